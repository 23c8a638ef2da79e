// Checks the arguments of the tables' and filters' calls, and refuses a call that would race with another thread's.
// Keys and values may be given in any type that loses nothing on the way in.
#pragma once

#include <limits>

#include <league/core/sequence.hpp>
#include <league/kernels/algorithm/checks.hpp>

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

// The calls in progress on one object. A move leaves them behind.
class usage {
 public:
  usage() = default;
  usage(usage&& /*other*/) noexcept {}
  usage& operator=(usage&& /*other*/) noexcept { return *this; }

  // One call, while it lives.
  class guard {
   public:
    guard(const char* operation, const usage& of, bool writes) : calls_(of.calls_), weight_(writes ? writer : 1) {
      int seen = __atomic_load_n(&calls_, __ATOMIC_RELAXED);
      do {
        if (seen + weight_ > writer) {
          fail(operation,
               ": another thread is in a bulk call on it, and only lookups may run at once; take turns, or use a ref");
        }
      } while (!__atomic_compare_exchange_n(&calls_, &seen, seen + weight_, true, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
    }

    guard(const guard&) = delete;
    guard& operator=(const guard&) = delete;
    ~guard() { __atomic_fetch_sub(&calls_, weight_, __ATOMIC_RELEASE); }

   private:
    int& calls_;
    int weight_;
  };

 private:
  static constexpr int writer = 1 << 29;  // more than there can be readers

  mutable int calls_ = 0;
};

// A table's bulk call, while it lives.
struct table_call {
  table_call(const char* type, const char* member, device table_device, const usage& of, bool writes)
      : name(join(type, "::", member)), where(table_device), guard(operation, of, writes) {}

  template <class Unit>
  site<Unit> at() const {
    return {operation, where};
  }

  std::string name;
  const char* operation = name.c_str();
  device where;
  usage::guard guard;
};

// `owner` is the table or filter, which is on `where`.
template <class Key, class Keys>
auto checked_keys(const char* operation, Keys& keys, const char* owner, device where) {
  check_key_type<input_element_t<Keys>, Key>();
  const auto in = detail::input(operation, "keys", keys);
  if (in.size() > 0) check_same_device(operation, "keys", in.where(), owner, where);
  return in;
}

template <class Key, class Keys>
auto checked_keys(const table_call& call, Keys& keys) {
  return detail::checked_keys<Key>(call.operation, keys, "the table", call.where);
}

template <class Value, class Values, class Keys>
auto checked_values(const table_call& call, const char* name, Values& values, const argument<Keys>& keys) {
  check_value_type<input_element_t<Values>, Value>();
  const auto in = detail::input(call.operation, name, values);
  detail::check_same_size(call.operation, keys, in);
  return in;
}

template <class T, class Out>
argument<stored_sequence<T>> checked_output(const table_call& call, const char* name, Out& out) {
  const auto result = detail::output(call.operation, name, out);
  static_assert(std::is_same_v<decltype(result.items), stored_sequence<T>>,
                "league: an output is one view: of the table's own keys or values, or of std::uint8_t for flags");
  if (result.size() > 0) check_same_device(call.operation, name, result.where(), "the table", call.where);
  return result;
}

// The default of an output that a caller may leave out. It is empty, and no caller's argument has its type.
using no_output = stored_sequence<std::uint8_t>;

// An output with an element for each key.
template <class T, class Out, class Keys>
auto checked_answers(const table_call& call, const char* name, Out& out, const argument<Keys>& keys) {
  const auto result = detail::checked_output<T>(call, name, out);
  if (!std::is_same_v<Out, no_output>) detail::check_same_size(call.operation, keys, result);
  detail::check_aliasing(call.operation, result, keys, aliasing::none);
  return result;
}

template <class Out>
void check_output_room(const table_call& call, const argument<Out>& out, index_t count) {
  if (count > out.size())
    fail(call.operation, ": the result has ", count, " elements, but ", out.name, " has room for ", out.size());
}

inline index_t checked_entries(const char* operation, index_t count) {
  if (count < 0) fail(operation, ": the number of entries is ", count, ", but cannot be negative");
  return count;
}

inline double checked_load(const char* operation, double load) {
  const auto bits = bit_cast<std::uint64_t, double>;  // which refuse NaN under -ffast-math too
  if (bits(load) < bits(0.01) || bits(load) > bits(0.95))
    fail(operation, ": max_load is ", load, ", but must be from 0.01 to 0.95");
  return load;
}

}  // namespace league::detail
