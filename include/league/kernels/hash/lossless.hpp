// Which types may be given as the keys and values of a table or a filter: those that lose nothing on the way in.
#pragma once

#include <limits>

#include <league/core/sequence.hpp>

namespace league::detail {

// The significant bits and the largest exponent of a real number's type, or zeros.
template <class T>
constexpr std::pair<int, int> digits_and_range() {
  if constexpr (std::is_same_v<T, half>) {
    return {11, 16};
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return {8, 128};
  } else if constexpr (std::is_arithmetic_v<T>) {
    using limits = std::numeric_limits<T>;
    return {limits::digits, limits::is_integer ? limits::digits : limits::max_exponent};
  } else {
    return {0, 0};
  }
}

// The language refuses a narrowing conversion within braces, even that of a constructor's argument.
template <class From, class To, class = void>
inline constexpr bool converts_in_braces = false;
template <class From, class To>
inline constexpr bool converts_in_braces<From, To, std::void_t<decltype(To{std::declval<const From&>()})>> = true;

template <class From, class To>
constexpr bool keeps_value();

template <class From, class To, std::size_t... N>
constexpr bool keeps_parts(std::index_sequence<N...> /*parts*/) {
  return (keeps_value<plain_t<std::tuple_element_t<N, From>>, plain_t<std::tuple_element_t<N, To>>>() && ...);
}

// Whether a To holds every value of a From.
template <class From, class To>
constexpr bool keeps_value() {
  constexpr auto from = digits_and_range<real_t<From>>();
  constexpr auto to = digits_and_range<real_t<To>>();
  if constexpr (std::is_same_v<From, To>) {
    return true;
  } else if constexpr (std::is_enum_v<From>) {
    return converts_in_braces<From, To> || keeps_value<std::underlying_type_t<From>, To>();
  } else if constexpr (std::is_enum_v<To>) {
    return keeps_value<From, std::underlying_type_t<To>>();
  } else if constexpr (from.first > 0 && to.first > 0) {
    const bool drops_a_part = (is_complex<From> && !is_complex<To>) ||
                              (std::is_integral_v<To> && !std::is_integral_v<From>) ||
                              (std::is_unsigned_v<To> && std::is_signed_v<From>);
    return !drops_a_part && from.first <= to.first && from.second <= to.second;
  } else if constexpr (is_tuple<From> && is_tuple<To>) {
    return keeps_parts<From, To>(std::make_index_sequence<std::tuple_size_v<To>>{});
  } else {
    return converts_in_braces<From, To>;
  }
}

template <class From, class To>
inline constexpr bool is_no_wider_integer =
    std::is_integral_v<From> && std::is_integral_v<To> && sizeof(From) <= sizeof(To);

// A change of sign keeps distinct keys distinct.
template <class Given, class Key>
constexpr void check_key_type() {
  static_assert(std::is_same_v<Given, Key> || is_no_wider_integer<Given, Key> ||
                    (std::is_convertible_v<Given, Key> && converts_in_braces<Given, Key>),
                "league: the keys must have the key type of the table or filter, or be integers that are no wider");
}

// So a value may change its sign too, and keep its bits: literals and counts are signed.
template <class Given, class Value>
constexpr void check_value_type() {
  static_assert(keeps_value<Given, Value>() || (is_no_wider_integer<Given, Value> && !std::is_same_v<Value, bool>),
                "league: the table's value type cannot hold every value of the given type; widen it, or convert first");
}

LEAGUE_BEGIN_INLINE

// These two are for the arguments of a ref's calls.
template <class Key, class Given>
Key as_key(const Given& key) {
  check_key_type<Given, Key>();
  return static_cast<Key>(key);
}

template <class Value, class Given>
Value as_value(const Given& value) {
  check_value_type<Given, Value>();
  return detail::element_cast<Value>(value);
}

LEAGUE_END_INLINE
}  // namespace league::detail
