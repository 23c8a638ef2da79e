// Reductions: of everything, of segments, and of runs of equal keys.
//
// An input is a view or a lazy input (lazy.hpp). An operator must be associative, but need not commute. It is called on
// the data's device, and on real elements only. The same call gives the same bits every time.
#pragma once

#include <league/kernels/algorithm/by_key.hpp>
#include <league/kernels/algorithm/extreme.hpp>
#include <league/kernels/algorithm/validate.hpp>
#include <league/lazy.hpp>

namespace league {

// The default operator.
inline constexpr std::plus<> plus{};

namespace detail {

template <class Element, class Init, class = void>
struct reduce_result {
  static_assert(sizeof(Init) == 0,
                "league: the elements and init have no common type; convert the elements with transformed()");
};

template <class Element, class Init>
struct reduce_result<Element, Init, std::void_t<std::common_type_t<accumulator_t<Element>, accumulator_t<Init>>>>
    : std::common_type<accumulator_t<Element>, accumulator_t<Init>> {};

// The common type of the elements and init. A sum of integers has 64 bits, and an operator may return a wider number.
template <class Element, class Init, class Op>
constexpr auto reduction_type() {
  using common = typename reduce_result<Element, Init>::type;
  if constexpr (std::is_integral_v<common> && sizeof(common) < 8 && is_plus<Op>) {
    constexpr bool is_unsigned = std::is_unsigned_v<Element> && std::is_unsigned_v<Init> && sizeof(common) == 4;
    return type_tag<std::conditional_t<is_unsigned, std::uint64_t, std::int64_t>>{};
  } else if constexpr (std::is_arithmetic_v<common> && std::is_invocable_v<const Op&, common, common>) {
    using result = plain_t<std::invoke_result_t<const Op&, common, common>>;
    constexpr bool is_wider = std::is_arithmetic_v<result> && sizeof(result) > max(sizeof(common), sizeof(int));
    return type_tag<std::conditional_t<is_wider && (std::is_floating_point_v<result> || std::is_integral_v<common>),
                                       result, common>>{};
  } else {
    return type_tag<common>{};
  }
}

template <class Unit, class Sequence, class Init, class Op>
auto reduce_sequence(const char* operation, const Sequence& in, const Init& init, const Op& op) {
  using T = typename decltype(detail::reduction_type<typename Sequence::value_type, Init, Op>())::type;
  check_operator<T, Op>();
  const T first = detail::value_cast<T>(init);
  return in.size() == 0 ? first
                        : detail::run_reduce(site<Unit>(operation, in.where()), in, first, detail::operator_for<T>(op));
}

// As with an init of 0, narrow integers and bools are combined in at least int.
template <class T>
using default_init_t = std::conditional_t<std::is_integral_v<T> && sizeof(T) < sizeof(int), int, accumulator_t<T>>;

struct reduce_function {
  template <class In, class Init = default_init_t<input_element_t<In>>, class Op = std::plus<>, class Unit = this_unit>
  auto operator()(In&& in, Init init = {}, Op op = {}) const {
    return detail::reduce_sequence<Unit>("reduce", detail::input("reduce", "in", in).items, init, op);
  }
};

struct transform_reduce_function {
  template <class In, class Init, class Op, class F, class Unit = this_unit>
  auto operator()(In&& in, Init init, Op op, F f) const {
    const auto terms = league::transformed(detail::input("transform_reduce", "in", in).items, f);
    return detail::reduce_sequence<Unit>("transform_reduce", terms, init, op);
  }

  template <class A, class B, class Init, class Op, class F, class Unit = this_unit>
  auto operator()(A&& a, B&& b, Init init, Op op, F f) const {
    const auto left = detail::input("transform_reduce", "a", a);
    const auto right = detail::input("transform_reduce", "b", b);
    detail::check_same_size("transform_reduce", left, right);
    const auto terms = league::transformed(detail::zip(left.items, right.items), f);
    return detail::reduce_sequence<Unit>("transform_reduce", terms, init, op);
  }
};

struct to_bool_step {
  template <class Access, class X>
  bool operator()(Access /*a*/, index_t /*i*/, const X& x) const {
    return static_cast<bool>(x);
  }
};

struct count_if_function {
  template <class In, class Predicate, class Unit = this_unit>
  index_t operator()(In&& in, Predicate predicate) const {
    const auto answers = league::transformed(detail::input("count_if", "in", in).items, predicate);
    return detail::reduce_sequence<Unit>("count_if", detail::derive(answers, to_bool_step{}), index_t{0}, plus);
  }
};

template <bool Largest>
struct extreme_function {
  template <class In, class Less = key_less, class Unit = this_unit>
  index_t operator()(In&& in, Less less = {}) const {
    check_callable<Less>();
    const char* const operation = Largest ? "max_element" : "min_element";
    const auto items = detail::input(operation, "in", in).items;
    return items.size() == 0 ? 0 : detail::find_extreme<Largest>(site<Unit>(operation, items.where()), items, less);
  }
};

}  // namespace detail

// reduce(in, init = 0, op = plus) returns init and all the elements, combined. It accumulates in the common type of the
// elements and init, with float for 16-bit floats. A sum of integers has 64 bits.
inline constexpr detail::reduce_function reduce{};

// transform_reduce(in, init, op, f) is reduce(transformed(in, f), init, op).
// transform_reduce(a, b, init, op, f) does the same with f(a(i), b(i)).
inline constexpr detail::transform_reduce_function transform_reduce{};

// count_if(in, predicate) returns how many elements satisfy it.
inline constexpr detail::count_if_function count_if{};

// min_element(in[, less]) and max_element(in[, less]) return the index of the first such element, or 0 if `in` is
// empty. By default numbers are in the sort's order, in which a NaN is largest.
inline constexpr detail::extreme_function<false> min_element{};
inline constexpr detail::extreme_function<true> max_element{};

// out(s) becomes init and the elements from offsets(s) up to offsets(s + 1), combined as by a scan. The offsets, one
// more than `out` has elements, do not decrease and lie from 0 to in.size(). `out` shares no element with an input.
template <class In, class Offsets, class Out, class Init = detail::accumulator_t<detail::input_element_t<Out>>,
          class Op = std::plus<>, class Unit = detail::this_unit, detail::if_any_operand<In, Offsets, Out> = 0>
void segmented_reduce(In&& in, Offsets&& offsets, Out&& out, Init init = {}, Op op = {}) {
  const char* const operation = "segmented_reduce";
  const auto terms = detail::input(operation, "in", in);
  const auto bounds = detail::input(operation, "offsets", offsets);
  const auto results = detail::output(operation, "out", out);
  using T = detail::combined_t<detail::input_element_t<In>, detail::input_element_t<Out>, Op>;
  detail::check_operator<T, Op>();
  if (results.size() == 0 && bounds.size() == 0) return;
  if (bounds.size() != results.size() + 1) {
    detail::fail(operation, ": out has ", results.size(), " elements, so offsets needs ", results.size() + 1,
                 ", but it has ", bounds.size());
  }
  detail::check_together(operation, terms, bounds);
  detail::check_aliasing(operation, results, terms, detail::aliasing::none);
  detail::check_aliasing(operation, results, bounds, detail::aliasing::none);
  const detail::site<Unit> at(operation, bounds.where());
  auto combine = detail::operator_for<T>(op);
  using problem = detail::segmented_problem<detail::fold<decltype(terms.items), T, decltype(combine)>,
                                            decltype(bounds.items), decltype(results.items)>;
  const auto first = detail::hold(detail::first_value<T, detail::input_element_t<Out>>(operation, init));
  detail::with_checked_offsets(at, bounds, "in", terms.size(), [&](const auto& check) {
    return detail::run_segmented(at, check, problem{{terms.items, combine}, bounds.items, results.items, first, true});
  });
}

// For each run of consecutive equal keys, writes its first key and its values combined as by a scan, and
// returns the number of runs. By default the two zeros are equal, and so are all NaNs. Outputs shorter than the inputs
// cost a pass that counts the runs first. An output shares no element with another argument.
template <class Keys, class Values, class KeysOut, class ValuesOut, class Op = std::plus<>,
          class Equal = detail::key_equal, class Unit = detail::this_unit,
          detail::if_any_operand<Keys, Values, KeysOut, ValuesOut> = 0>
index_t reduce_by_key(Keys&& keys, Values&& values, KeysOut&& keys_out, ValuesOut&& values_out, Op op = {},
                      Equal equal = {}) {
  const char* const operation = "reduce_by_key";
  const auto labels = detail::input(operation, "keys", keys);
  const auto terms = detail::input(operation, "values", values);
  const auto run_keys = detail::output(operation, "keys_out", keys_out);
  const auto results = detail::output(operation, "values_out", values_out);
  using T = detail::combined_t<detail::input_element_t<Values>, detail::input_element_t<ValuesOut>, Op>;
  detail::check_operator<T, Op>();
  detail::check_callable<Equal>();
  detail::check_same_size(operation, labels, terms);
  detail::check_moves(operation, labels, run_keys);
  detail::check_aliasing(operation, run_keys, labels, detail::aliasing::none);
  detail::check_aliasing(operation, run_keys, terms, detail::aliasing::none);
  detail::check_aliasing(operation, results, labels, detail::aliasing::none);
  detail::check_aliasing(operation, results, terms, detail::aliasing::none);
  detail::check_aliasing(operation, results, run_keys, detail::aliasing::none);
  if (labels.size() == 0) return 0;
  const detail::site<Unit> at(operation, labels.where());
  const auto starts = detail::derive(detail::with_previous(labels.items), detail::starts_run<Equal>{equal});
  detail::check_room(at, starts, run_keys.size() < results.size() ? run_keys.name : results.name,
                     detail::min(run_keys.size(), results.size()));
  return detail::reduce_runs<T>(at, starts, labels.items, terms.items, run_keys.items, results.items,
                                detail::operator_for<T>(op));
}

}  // namespace league
