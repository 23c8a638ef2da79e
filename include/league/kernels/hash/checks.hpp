// Checks the arguments of a table's bulk call, and refuses a call that would race with another thread's.
#pragma once

#include <league/kernels/algorithm/checks.hpp>
#include <league/kernels/hash/lossless.hpp>

namespace league::detail {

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

// An output with an element for each key.
template <class T, class Out, class Keys>
auto checked_answers(const table_call& call, const char* name, Out& out, const argument<Keys>& keys) {
  const auto result = detail::checked_output<T>(call, name, out);
  detail::check_same_size(call.operation, keys, result);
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

}  // namespace league::detail
