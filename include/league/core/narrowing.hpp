// Which conversions keep a number's value, and the types in which sums keep theirs.
#pragma once

#include <functional>
#include <limits>
#include <tuple>

#include <league/core/error.hpp>
#include <league/core/number.hpp>

namespace league::detail {

template <class T>
inline constexpr bool is_real_number = std::is_arithmetic_v<T> || is_narrow_float<T>;

// Whether a conversion can cut off a fraction or high bits. One to a float only rounds.
template <class From, class To>
inline constexpr bool truncates = is_real_number<From> && std::is_integral_v<To> && !std::is_same_v<To, bool> &&
                                  (!std::is_integral_v<From> || sizeof(From) > sizeof(To));

template <class... From, class... To>
inline constexpr bool truncates<std::tuple<From...>, std::tuple<To...>> = [] {
  if constexpr (sizeof...(From) == sizeof...(To)) {
    return (truncates<From, To> || ...);
  } else {
    return false;
  }
}();

template <class... From, class A, class B>
inline constexpr bool truncates<std::tuple<From...>, std::pair<A, B>> =
    truncates<std::tuple<From...>, std::tuple<A, B>>;

template <class A, class B, class... To>
inline constexpr bool truncates<std::pair<A, B>, std::tuple<To...>> = truncates<std::tuple<A, B>, std::tuple<To...>>;

// Whether the bits of an integer type hold x, as a signed number or as an unsigned one: -1 is a usual way to write all
// ones.
template <class To, class From>
bool fits_bits_of(From x) {
  constexpr auto least = std::numeric_limits<std::make_signed_t<To>>::min();
  constexpr auto most = std::numeric_limits<std::make_unsigned_t<To>>::max();
  if constexpr (std::is_integral_v<From>) {
    return x > From{} ? static_cast<std::uint64_t>(x) <= most : static_cast<std::int64_t>(x) >= least;
  } else {
    const auto real = detail::convert<double>(x);
    return is_finite(real) && __builtin_trunc(real) == real &&
           real >= static_cast<double>(std::numeric_limits<To>::min()) &&
           real < __builtin_ldexp(1, std::numeric_limits<To>::digits);
  }
}

// value_cast of a scalar argument. Throws if that would cut anything off.
template <class To, class From>
To checked_cast([[maybe_unused]] const char* operation, [[maybe_unused]] const char* name, const From& x) {
  if constexpr (is_real_number<From> && truncates<From, To>) {
    if (!detail::fits_bits_of<To>(x)) {
      fail(operation, ": ", name, " is ", +detail::convert<accumulator_t<From>>(x), ", which an integer of ",
           8 * sizeof(To), " bits cannot hold");
    }
  }
  return detail::value_cast<To>(x);
}

// What elements of In are combined in on their way to an output of Out: a type that holds both.
template <class In, class Out>
constexpr auto holder_of_both() {
  using in = accumulator_t<In>;
  using out = accumulator_t<Out>;
  if constexpr (is_complex<in> && is_complex<out>) {
    return type_tag<std::conditional_t<(sizeof(in) > sizeof(out)), in, out>>{};
  } else if constexpr (!std::is_arithmetic_v<in> || !std::is_arithmetic_v<out> || std::is_same_v<out, bool>) {
    return type_tag<out>{};
  } else if constexpr (std::is_integral_v<in> != std::is_integral_v<out>) {
    return type_tag<std::common_type_t<in, out, double>>{};
  } else if constexpr (std::is_unsigned_v<in> && std::is_signed_v<out> && sizeof(in) > sizeof(out)) {
    return type_tag<std::int64_t>{};
  } else {
    return type_tag<std::conditional_t<(sizeof(in) > sizeof(out)), in, out>>{};
  }
}

// Out's own type if the operator cannot take the wider one.
template <class In, class Out, class Op, class Both = typename decltype(detail::holder_of_both<In, Out>())::type>
using combined_t = std::conditional_t<std::is_invocable_v<const Op&, Both, Both>, Both, accumulator_t<Out>>;

// An init, as the accumulator T. An integer must fit an output of integers too, and means what it would there.
template <class T, class Out, class Init>
T first_value(const char* operation, const Init& init) {
  if constexpr (std::is_integral_v<Init> && std::is_integral_v<Out> && !std::is_same_v<Out, bool>) {
    return detail::value_cast<T>(detail::checked_cast<Out>(operation, "init", init));
  } else {
    return detail::checked_cast<T>(operation, "init", init);
  }
}

template <class Op>
inline constexpr bool is_plus = false;
template <class T>
inline constexpr bool is_plus<std::plus<T>> = true;

// The operator for sums in T: std::plus<int> would cut a wider one back.
template <class T, class Op>
auto operator_for([[maybe_unused]] const Op& op) {
  if constexpr (is_plus<Op> && std::is_arithmetic_v<T>) {
    return std::plus<>{};
  } else {
    return op;
  }
}

}  // namespace league::detail
