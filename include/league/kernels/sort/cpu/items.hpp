// Keys with their values, as the CPU's sort reads and moves them.
#pragma once

#include <cstring>

#include <league/cpu/simd_memory.hpp>
#include <league/kernels/sort/problem.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

// The user's elements may be of any type, so they are touched only as bytes.
template <class T>
[[gnu::always_inline]] inline T read(const T* from) {
  T x;
  __builtin_memcpy(&x, from, sizeof x);
  return x;
}

template <class T>
[[gnu::always_inline]] inline void write(T* to, T x) {
  __builtin_memcpy(to, &x, sizeof x);
}

// An array that is wanted next. It may end before a loop does.
struct upcoming {
  const void* data = nullptr;
  index_t element_size = 0;
};

template <class T>
upcoming upcoming_from(const T* data, index_t first = 0) {
  if (std::is_same_v<T, no_value> || data == nullptr) return {};
  return {bit_cast<const void*>(bit_cast<std::uintptr_t>(data) + static_cast<std::uintptr_t>(first) * sizeof(T)),
          sizeof(T)};
}

// Calls step(0) to step(n - 1), and meanwhile fetches n elements of each array. The counting and scattering loops work
// in the cache, so memory is otherwise idle while they run.
template <class Step, class... Upcoming>
[[gnu::always_inline]] inline void for_each_fetching(index_t n, Step step, Upcoming... arrays) {
  constexpr int group = 8;
  index_t i = 0;
  for (; i + group <= n; i += group) {
    (cpu::prefetch(static_cast<const char*>(arrays.data), i * arrays.element_size), ...);
    LEAGUE_EACH_REGISTER
    for (int j = 0; j < group; ++j) step(i + j);
  }
  LEAGUE_PRAGMA(GCC unroll 1)
  for (; i < n; ++i) step(i);
}

// Passed by value: a store of bytes could otherwise change the pointers, and they would be loaded again.
template <class Bits, class Value>
struct items {
  static constexpr bool has_values = !std::is_same_v<Value, no_value>;
  static constexpr int value_bytes = has_values ? sizeof(Value) : 0;
  static constexpr int bytes = sizeof(Bits) + value_bytes;

  struct item {
    Bits key;
    Value value;
  };

  Bits* keys;
  Value* values;

  items operator+(index_t i) const { return {keys + i, has_values ? values + i : nullptr}; }

  Bits key(index_t i) const { return read(keys + i); }

  item get(index_t i) const {
    if constexpr (has_values) {
      return {read(keys + i), read(values + i)};
    } else {
      return {read(keys + i), {}};
    }
  }

  void set(index_t i, item x) const {
    write(keys + i, x.key);
    if constexpr (has_values) write(values + i, x.value);
  }

  // From the same place, or from one that does not overlap.
  void assign(items from, index_t n) const {
    if (from.keys == keys) return;
    std::memcpy(keys, from.keys, static_cast<std::size_t>(n) * sizeof(Bits));
    if constexpr (has_values) std::memcpy(values, from.values, static_cast<std::size_t>(n) * sizeof(Value));
  }
};

// `n` items to be sorted into `home`. They are now there or in `spare`, and the other place is free.
template <class Items>
struct part {
  Items home;
  Items spare;
  index_t n;
  bool is_home;

  Items source() const { return is_home ? home : spare; }
  Items vacant() const { return is_home ? spare : home; }
  part slice(index_t first, index_t last, bool at_home) const {
    return {home + first, spare + first, last - first, at_home};
  }
};

template <class Order>
struct ranking {
  using bits = typename Order::bits;
  using rank = std::conditional_t<sizeof(bits) == 8, std::uint64_t, std::uint32_t>;

  Order order;
  bits mask;

  rank operator()(bits key) const { return Order::is_float ? order.rank(key) : order.rank(key) & mask; }

  ranking reversed() const { return {{static_cast<bits>(~order.flip), order.infinity}, mask}; }

  // Whether a float is -0 or NaN, which key_of does not give back.
  bool is_ambiguous(bits key) const {
    return Order::is_float && ((key == Order::sign) | ((key & (Order::sign - 1)) > order.infinity));
  }

  // The inverse, under a full mask.
  bits key_of(rank r) const {
    const auto ascending = static_cast<bits>(r ^ order.flip);
    if (!Order::is_float) return ascending;
    return static_cast<bits>(ascending >= Order::sign ? ascending - Order::sign : -ascending | Order::sign);
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
