// Scans, and the selections that are built on one. Each is a single pass over memory.
//
// Inputs and operators are as in reduce.hpp. `out` may be `in` itself, or a view under a lazy `in`, but shares no
// element with an input otherwise.
#pragma once

#include <league/kernels/algorithm/keyed_scan.hpp>
#include <league/reduce.hpp>

namespace league {
namespace detail {

template <bool Inclusive, class Unit, class In, class Out, class Init, class Op>
void scan(const char* operation, In&& in, Out&& out, [[maybe_unused]] const Init& init, const Op& op) {
  const auto terms = detail::input(operation, "in", in);
  const auto results = detail::output(operation, "out", out);
  using T = combined_t<input_element_t<In>, input_element_t<Out>, Op>;
  check_operator<T, Op>();
  detail::check_same_size(operation, terms, results);
  detail::check_aliasing(operation, results, terms, aliasing::in_place);
  if (terms.size() == 0) return;
  auto combine = detail::operator_for<T>(op);
  scan_problem<fold<decltype(terms.items), T, decltype(combine)>, scan_output<T, decltype(results.items), Inclusive>,
               !Inclusive>
      p{{terms.items, combine}, {results.items}, {}};
  if constexpr (!Inclusive) p.init = detail::hold(detail::first_value<T, input_element_t<Out>>(operation, init));
  detail::run_scan(site<Unit>(operation, terms.where()), p);
}

template <bool Inclusive, class Unit, class Keys, class Values, class Out, class Init, class Op, class Equal>
void scan_by_key(const char* operation, Keys& keys, Values& values, Out& out, [[maybe_unused]] const Init& init,
                 const Op& op, const Equal& equal) {
  const auto labels = detail::input(operation, "keys", keys);
  const auto terms = detail::input(operation, "values", values);
  const auto results = detail::output(operation, "out", out);
  using T = combined_t<input_element_t<Values>, input_element_t<Out>, Op>;
  check_operator<T, Op>();
  check_callable<Equal>();
  detail::check_same_size(operation, labels, terms);
  detail::check_same_size(operation, terms, results);
  detail::check_aliasing(operation, results, labels, aliasing::none);
  detail::check_aliasing(operation, results, terms, aliasing::in_place);
  if (terms.size() == 0) return;
  auto combine = detail::operator_for<T>(op);
  const auto starts = detail::derive(detail::with_previous(labels.items), starts_run<Equal>{equal});
  auto tails = detail::derive(detail::zip(starts, terms.items), tail_step<T>{});
  scan_problem<fold<decltype(tails), run_tail<T>, join_tails<T, decltype(combine)>>,
               keyed_scan_output<T, decltype(results.items), decltype(combine), Inclusive>, false>
      p{{tails, {combine}}, {results.items, combine, {}}, {}};
  if constexpr (!Inclusive) p.out.init = detail::hold(detail::first_value<T, input_element_t<Out>>(operation, init));
  detail::run_scan(site<Unit>(operation, terms.where()), p);
}

struct inclusive_scan_function {
  template <class In, class Out, class Op = std::plus<>, class Unit = this_unit>
  void operator()(In&& in, Out&& out, Op op = {}) const {
    detail::scan<true, Unit>("inclusive_scan", in, out, nullptr, op);
  }
};

struct exclusive_scan_function {
  template <class In, class Out, class Init = accumulator_t<input_element_t<Out>>, class Op = std::plus<>,
            class Unit = this_unit>
  void operator()(In&& in, Out&& out, Init init = {}, Op op = {}) const {
    detail::scan<false, Unit>("exclusive_scan", in, out, init, op);
  }
};

// The steps to a marked element: from an element, from one zipped with its answer, and from with_previous.
template <class Predicate>
struct mark_if {
  Predicate predicate;

  template <class Access, class T>
  marked<T> operator()(Access /*a*/, index_t /*i*/, const T& x) const {
    return {detail::hold(x), static_cast<bool>(detail::call(predicate, x))};
  }
};

struct mark_by_answer {
  template <class Access, class T, class Answer>
  marked<T> operator()(Access /*a*/, index_t /*i*/, const std::tuple<T, Answer>& pair) const {
    return {detail::hold(std::get<0>(pair)), static_cast<bool>(std::get<1>(pair))};
  }
};

template <class Equal>
struct mark_starts {
  starts_run<Equal> starts;

  template <class Access, class T>
  marked<T> operator()(Access a, index_t i, const std::tuple<T, T>& pair) const {
    return {detail::hold(std::get<1>(pair)), starts(a, i, pair)};
  }
};

struct is_kept_step {
  template <class Access, class T>
  bool operator()(Access /*a*/, index_t /*i*/, const marked<T>& x) const {
    return x.keep;
  }
};

template <class Unit, class Marked, class Out>
index_t select(const char* operation, const Marked& in, const argument<Out>& out, bool in_place) {
  if (in.size() == 0) return 0;
  const site<Unit> at(operation, in.where());
  detail::check_room(at, detail::derive(in, is_kept_step{}), out.name, out.size());
  return detail::run_select(at, select_problem<Marked, Out, false>{in, out.items, nullptr, in_place});
}

struct copy_if_function {
  template <class In, class Out, class Predicate, class Unit = this_unit>
  index_t operator()(In&& in, Out&& out, Predicate predicate) const {
    check_callable<Predicate>();
    const auto from = detail::input("copy_if", "in", in);
    const auto to = detail::output("copy_if", "out", out);
    detail::check_moves("copy_if", from, to);
    const bool in_place = detail::check_aliasing("copy_if", to, from, aliasing::in_place);
    return detail::select<Unit>("copy_if", detail::derive(from.items, mark_if<Predicate>{predicate}), to, in_place);
  }

  template <class In, class Stencil, class Out, class Predicate, class Unit = this_unit>
  index_t operator()(In&& in, Stencil&& stencil, Out&& out, Predicate predicate) const {
    const auto from = detail::input("copy_if", "in", in);
    const auto tested = detail::input("copy_if", "stencil", stencil);
    const auto to = detail::output("copy_if", "out", out);
    detail::check_moves("copy_if", from, to);
    detail::check_same_size("copy_if", from, tested);
    const bool over_in = detail::check_aliasing("copy_if", to, from, aliasing::in_place);
    const bool over_stencil = detail::check_aliasing("copy_if", to, tested, aliasing::in_place);
    const auto answered = detail::zip(from.items, league::transformed(tested.items, predicate));
    return detail::select<Unit>("copy_if", detail::derive(answered, mark_by_answer{}), to, over_in || over_stencil);
  }
};

struct partition_function {
  template <class In, class Out, class Predicate, class Unit = this_unit>
  index_t operator()(In&& in, Out&& out, Predicate predicate) const {
    check_callable<Predicate>();
    using T = input_element_t<In>;
    const auto from = detail::input("partition", "in", in);
    const auto to = detail::output("partition", "out", out);
    detail::check_same_size("partition", from, to);
    detail::check_moves("partition", from, to);
    const bool in_place = detail::check_aliasing("partition", to, from, aliasing::in_place);
    if (from.size() == 0) return 0;
    const site<Unit> at("partition", from.where());
    const scratch<held_t<T>> rejected(at, from.size());
    const auto marks = detail::derive(from.items, mark_if<Predicate>{predicate});
    return detail::run_select(at, select_problem<plain_t<decltype(marks)>, decltype(to.items), true>{
                                      marks, to.items, rejected.data(), in_place});
  }
};

struct unique_function {
  template <class In, class Out, class Equal = key_equal, class Unit = this_unit>
  index_t operator()(In&& in, Out&& out, Equal equal = {}) const {
    check_callable<Equal>();
    const auto from = detail::input("unique", "in", in);
    const auto to = detail::output("unique", "out", out);
    detail::check_moves("unique", from, to);
    const bool in_place = detail::check_aliasing("unique", to, from, aliasing::in_place);
    // A unique in place reads elements that it may have stored already, which is right only if storing changes nothing.
    if (in_place && !detail::is_same_memory(to.items, from.items)) {
      fail("unique: out is under in, but is not in itself");
    }
    return detail::select<Unit>(
        "unique", detail::derive(detail::with_previous(from.items), mark_starts<Equal>{{equal}}), to, in_place);
  }
};

}  // namespace detail

// inclusive_scan(in, out, op = plus): out(i) becomes elements 0 to i, combined.
// exclusive_scan(in, out, init = 0, op = plus): out(i) becomes init and elements 0 to i - 1, combined.
// Both accumulate in the wider of in's and out's types, which is at least float for 16-bit floats, and double between
// integers and floats. Each result then converts to out's type.
inline constexpr detail::inclusive_scan_function inclusive_scan{};
inline constexpr detail::exclusive_scan_function exclusive_scan{};

// The scans of `values`, starting afresh in each run of consecutive equal keys. Keys compare as in reduce_by_key. `out`
// may be `values`, but shares no element with `keys`.
template <class Keys, class Values, class Out, class Op = std::plus<>, class Equal = detail::key_equal,
          class Unit = detail::this_unit, detail::if_any_operand<Keys, Values, Out> = 0>
void inclusive_scan_by_key(Keys&& keys, Values&& values, Out&& out, Op op = {}, Equal equal = {}) {
  detail::scan_by_key<true, Unit>("inclusive_scan_by_key", keys, values, out, nullptr, op, equal);
}

template <class Keys, class Values, class Out, class Init = detail::accumulator_t<detail::input_element_t<Out>>,
          class Op = std::plus<>, class Equal = detail::key_equal, class Unit = detail::this_unit,
          detail::if_any_operand<Keys, Values, Out> = 0>
void exclusive_scan_by_key(Keys&& keys, Values&& values, Out&& out, Init init = {}, Op op = {}, Equal equal = {}) {
  detail::scan_by_key<false, Unit>("exclusive_scan_by_key", keys, values, out, init, op, equal);
}

// copy_if(in, out, predicate) copies the elements that satisfy it to the start of `out`, in order, and returns their
// number. copy_if(in, stencil, out, predicate) tests stencil(i) in place of in(i). An `out` shorter than `in` costs a
// pass that counts first, and throws if there is no room.
inline constexpr detail::copy_if_function copy_if{};

// partition(in, out, predicate) puts the elements that satisfy it first and then the others, each in order, and returns
// the number of the first. It takes scratch of in's size.
inline constexpr detail::partition_function partition{};

// unique(in, out[, equal]) copies the first of each run of consecutive equal elements, as copy_if would. By default the
// two zeros are equal, and so are all NaNs. In place, `in` and `out` are the same views.
inline constexpr detail::unique_function unique{};

}  // namespace league
