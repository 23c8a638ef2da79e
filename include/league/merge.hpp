// Merges two sorted sequences, in one pass over memory.
#pragma once

#include <league/kernels/algorithm/validate.hpp>
#include <league/lazy.hpp>

namespace league {
namespace detail {

// Throws if a sequence is out of order, and names its first element that is.
template <class Unit, class Sequence, class Less>
void report_disorder(const site<Unit>& at, const argument<Sequence>& list, const Less& less) {
  if (list.size() == 0) return;
  const auto worst =
      detail::run_least(at, detail::derive(detail::with_previous(list.items), order_verdict<Less>{less}));
  detail::report_order(at.operation, list, worst.rank == 0 ? list.size() - worst.index : 0);
}

struct merge_function {
  template <class A, class B, class Out, class Less = key_less, class Unit = this_unit>
  void operator()(A&& a, B&& b, Out&& out, Less less = {}) const {
    check_callable<Less>();
    static_assert(std::is_same_v<input_element_t<A>, input_element_t<B>>,
                  "league: merge's a and b have one type of element; convert one with transformed()");
    static_assert(sizeof(input_element_t<A>) <= largest_accumulator, "league: merge's elements have at most 256 bytes");
    const auto first = detail::input("merge", "a", a);
    const auto second = detail::input("merge", "b", b);
    const auto results = detail::output("merge", "out", out);
    if (results.size() != first.size() + second.size()) {
      fail("merge: a has ", first.size(), " elements and b has ", second.size(), ", but out has ", results.size());
    }
    detail::check_moves("merge", first, results);
    detail::check_moves("merge", second, results);
    detail::check_aliasing("merge", results, first, aliasing::none);
    detail::check_aliasing("merge", results, second, aliasing::none);
    if (results.size() == 0) return;
    const site<Unit> at("merge", results.where());
    const gpu::host_result<int> disorder(at);
    using problem = merge_problem<decltype(first.items), decltype(second.items), decltype(results.items), Less>;
    detail::run_merge(at, problem{first.items, second.items, results.items, less, disorder.data()});
    if (disorder.value() == 0) return;
    detail::report_disorder(at, first, less);
    detail::report_disorder(at, second, less);
    fail("merge: the comparison is not a strict weak order");
  }
};

}  // namespace detail

// merge(a, b, out[, less]): `out` becomes the elements of both in order, with a's before equal ones of b. The default
// order is the sort's. `out` shares no element with an input. An input that is out of order throws, when `out` has been
// written.
inline constexpr detail::merge_function merge{};

}  // namespace league
