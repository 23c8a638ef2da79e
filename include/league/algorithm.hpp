// The element-wise algorithms and the binary searches. This header also brings the reductions, scans, merge and
// histograms.
//
// An input is a view or a lazy input (lazy.hpp), and elements convert to the output's type. Callables run on the data's
// device, in any order.
#pragma once

#include <league/histogram.hpp>
#include <league/merge.hpp>
#include <league/scan.hpp>

namespace league {

struct index_options {
  // A pass over the indices first, and one after a scatter, so that a bad one throws. Without it, a bad one is
  // undefined behaviour.
  bool check_indices = true;
};

namespace detail {

struct for_each_function {
  template <class In, class F, class Unit = this_unit>
  void operator()(In&& in, F f) const {
    check_callable<F>();
    const auto items = detail::as_sequence("for_each", "in", in);
    if (items.size() == 0) return;
    detail::check_written<F>("for_each", items);
    detail::run_for_each(site<Unit>("for_each", items.where()), call_output<plain_t<decltype(items)>, F>{items, f});
  }
};

struct transform_function {
  template <class In, class Out, class F, class Unit = this_unit>
  void operator()(In&& in, Out&& out, F f) const {
    run<Unit>(detail::output("transform", "out", out), f, detail::input("transform", "in", in));
  }

  template <class A, class B, class Out, class F, class Unit = this_unit>
  void operator()(A&& a, B&& b, Out&& out, F f) const {
    run<Unit>(detail::output("transform", "out", out), f, detail::input("transform", "a", a),
              detail::input("transform", "b", b));
  }

 private:
  template <class Unit, class Out, class F, class... In>
  static void run(const Out& out, const F& f, const In&... in) {
    (detail::check_same_size("transform", in, out), ...);
    (detail::check_aliasing("transform", out, in, aliasing::in_place), ...);
    if (out.size() == 0) return;
    const site<Unit> at("transform", out.where());
    if constexpr (sizeof...(In) == 1) {
      detail::run_map(at, league::transformed(in.items..., f), out.items);
    } else {
      detail::run_map(at, league::transformed(detail::zip(in.items...), f), out.items);
    }
  }
};

struct iota_function {
  template <class Out, class First = int, class Step = int, class Unit = this_unit>
  void operator()(Out&& out, First first = 0, Step step = 1) const {
    const auto to = detail::output("iota", "out", out);
    using element = input_element_t<Out>;
    static_assert(std::is_arithmetic_v<accumulator_t<element>>, "league: iota fills a view of real numbers");
    using T = std::conditional_t<std::is_integral_v<element> && all_integers<First, Step>, element, double>;
    if (to.size() == 0) return;
    if constexpr (!std::is_same_v<T, element>) {
      detail::checked_cast<element>("iota", "first", __builtin_trunc(detail::convert<double>(first)));
    }
    const counting_sequence<T> numbers{detail::checked_cast<T>("iota", "first", first),
                                       detail::checked_cast<T>("iota", "step", step), to.size(), to.where()};
    detail::run_map(site<Unit>("iota", to.where()), numbers, to.items);
  }
};

template <bool Upper, class Less>
struct precedes_needle {
  Less less;

  template <class X, class Needle>
  bool operator()(const X& x, const Needle& needle) const {
    if constexpr (Upper) {
      return !less(needle, x);
    } else {
      return less(x, needle);
    }
  }
};

template <bool Upper>
struct bound_function {
  template <class Sorted, class Needles, class Out, class Less = key_less, class Unit = this_unit>
  void operator()(Sorted&& sorted, Needles&& needles, Out&& out, Less less = {}) const {
    check_callable<Less>();
    const char* const operation = Upper ? "upper_bound" : "lower_bound";
    const auto list = detail::input(operation, "sorted", sorted);
    const auto wanted = detail::input(operation, "needles", needles);
    const auto places = detail::output(operation, "out", out);
    detail::check_same_size(operation, wanted, places);
    detail::check_aliasing(operation, places, wanted, aliasing::in_place);
    detail::check_aliasing(operation, places, list, aliasing::none);
    detail::check_holds(operation, places, list.size());
    if (wanted.size() == 0) return;
    const site<Unit> at(operation, wanted.where());
    using problem = search_problem<decltype(list.items), decltype(wanted.items), decltype(places.items),
                                   precedes_needle<Upper, Less>>;
    const problem p{list.items, wanted.items, places.items, {less}};
    if constexpr (std::is_same_v<Less, key_less> && is_real_number<input_element_t<Sorted>>) {
      // Reading a list that is much longer than the needles would cost more than the searches.
      const bool is_short = list.size() > 1 && list.size() <= max<index_t>(wanted.size(), 4096);
      detail::report_order(operation, list, detail::run_search(at, detail::order_check(list.items, is_short), p));
    } else {
      detail::run_search(at, no_check{}, p);
    }
  }
};

// `wanted` is a sequence of bool, or nullptr for all.
template <class Unit, class From, class Indices, class Wanted, class To>
void scatter_where(const char* operation, From& from, Indices& indices, [[maybe_unused]] const Wanted& wanted, To& to,
                   const index_options& options) {
  static_assert(std::is_integral_v<input_element_t<Indices>>,
                "league: indices are integers; the order is scatter(from, indices, to)");
  const auto source = detail::input(operation, "from", from);
  const auto places = detail::input(operation, "indices", indices);
  const auto target = detail::output(operation, "to", to);
  detail::check_same_size(operation, source, places);
  detail::check_moves(operation, source, target);
  detail::check_aliasing(operation, target, places, aliasing::none);
  detail::check_aliasing(operation, target, source, aliasing::none);
  if constexpr (is_sequence<Wanted>) {
    detail::check_same_size(operation, source, argument<Wanted>{"stencil", wanted});
    detail::check_aliasing(operation, target, argument<Wanted>{"stencil", wanted}, aliasing::none);
  }
  if (places.size() == 0) return;
  const site<Unit> at(operation, places.where());
  const auto in_range = detail::index_check(places.items, target.size(), options.check_indices);
  const auto arrived = detail::arrival_check(places.items, source.items, target.items, options.check_indices);
  first_faults faults{};
  if constexpr (is_sequence<Wanted>) {
    faults = detail::run_checked_map(
        at, detail::check_if(wanted, in_range), detail::zip(places.items, source.items, wanted),
        scattered_if_output<decltype(target.items)>{target.items}, detail::check_if(wanted, arrived));
  } else {
    faults = detail::run_checked_map(at, in_range, detail::zip(places.items, source.items),
                                     scattered_output<decltype(target.items)>{target.items}, arrived);
  }
  detail::report_element(at, places, faults.before, " is outside the ", target.size(), " elements of to");
  detail::report_element(at, places, faults.after, " occurs again with another element");
}

}  // namespace detail

// for_each(in, f) calls f once on each element. Stored elements, zipped or not, are passed by reference. Calls
// run at once, so one may touch another's element only if both do so atomically.
inline constexpr detail::for_each_function for_each{};

// transform(in, out, f): out(i) becomes f(in(i)). transform(a, b, out, f): it becomes f(a(i), b(i)). `out` may be an
// input itself, but shares no element with one otherwise.
inline constexpr detail::transform_function transform{};

// iota(out, first = 0, step = 1): out(i) becomes first + i step. Integers wrap, and floats are computed in double.
inline constexpr detail::iota_function iota{};

// lower_bound(sorted, needles, out[, less]): out(i) becomes the number of sorted elements that are less than needle i.
// upper_bound also counts those equal to it. The default order is the sort's. `out` may be `needles`.
inline constexpr detail::bound_function<false> lower_bound{};
inline constexpr detail::bound_function<true> upper_bound{};

// to(i) becomes from(indices(i)). `to` may be `indices`, but shares no element with `from`.
template <class Indices, class From, class To, class Unit = detail::this_unit,
          detail::if_any_operand<Indices, From, To> = 0>
void gather(Indices&& indices, From&& from, To&& to, const index_options& options = {}) {
  static_assert(std::is_integral_v<detail::input_element_t<Indices>>,
                "league: indices are integers; the order is gather(indices, from, to)");
  const auto places = detail::input("gather", "indices", indices);
  const auto source = detail::input("gather", "from", from);
  const auto target = detail::output("gather", "to", to);
  detail::check_same_size("gather", places, target);
  detail::check_moves("gather", source, target);
  detail::check_aliasing("gather", target, places, detail::aliasing::in_place);
  detail::check_aliasing("gather", target, source, detail::aliasing::none);
  if (places.size() == 0) return;
  const detail::site<Unit> at("gather", places.where());
  const auto faults =
      detail::run_checked_map(at, detail::index_check(places.items, source.size(), options.check_indices),
                              detail::gathered(places.items, source.items), target.items);
  detail::report_element(at, places, faults.before, " is outside the ", source.size(), " elements of from");
}

// to(indices(i)) becomes from(i). An index that occurs twice with unequal elements throws, when `to` has been written.
// `to` shares no element with an input.
template <class From, class Indices, class To, class Unit = detail::this_unit,
          detail::if_any_operand<From, Indices, To> = 0>
void scatter(From&& from, Indices&& indices, To&& to, const index_options& options = {}) {
  detail::scatter_where<Unit>("scatter", from, indices, nullptr, to, options);
}

// The same, for each i at which stencil(i) satisfies the predicate. The other indices may be anything.
template <class From, class Indices, class Stencil, class To, class Predicate, class Unit = detail::this_unit,
          detail::if_any_operand<From, Indices, Stencil, To> = 0, detail::if_not<Predicate, index_options> = 0>
void scatter_if(From&& from, Indices&& indices, Stencil&& stencil, To&& to, Predicate predicate,
                const index_options& options = {}) {
  const auto answers = league::transformed(detail::input("scatter_if", "stencil", stencil).items, predicate);
  detail::scatter_where<Unit>("scatter_if", from, indices, detail::derive(answers, detail::to_bool_step{}), to,
                              options);
}

// For each i at which stencil(i) converts to true.
template <class From, class Indices, class Stencil, class To, class Unit = detail::this_unit,
          detail::if_any_operand<From, Indices, Stencil, To> = 0>
void scatter_if(From&& from, Indices&& indices, Stencil&& stencil, To&& to, const index_options& options = {}) {
  const auto tested = detail::input("scatter_if", "stencil", stencil).items;
  detail::scatter_where<Unit>("scatter_if", from, indices, detail::derive(tested, detail::to_bool_step{}), to, options);
}

}  // namespace league
