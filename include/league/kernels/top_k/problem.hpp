// The choice of each row's first k keys in an order, as the kernels see it.
#pragma once

#include <league/core/key_order.hpp>
#include <league/core/strided_rows.hpp>

namespace league::detail {

inline constexpr int most_selected = 1024;

// Positions are kept in 32 bits, and the last value marks none.
inline constexpr index_t most_selected_from = 0xffffffff;

// Where the chosen keys go, best first, and their positions, as 32- or 64-bit integers.
template <class T>
struct selection {
  int k;
  strided_rows<T> values;
  strided_rows<void> indices;
  bool has_wide_indices;

  // `memory` is a GPU team, or host_memory.
  template <class Memory>
  void store(Memory memory, index_t row, int place, T value, std::uint32_t index) const {
    memory.global(values.data)[values.offset(row, place)] = value;
    if (has_wide_indices) {
      memory.global(static_cast<unsigned_of<8>*>(indices.data))[indices.offset(row, place)] = index;
    } else {
      memory.global(static_cast<unsigned_of<4>*>(indices.data))[indices.offset(row, place)] = index;
    }
  }
};

// The k keys of least rank, and of equal ranks the earliest. They keep their bits. There is at least one row, and
// 1 <= k <= min(n, most_selected). Order is a key_order, and the pointers are the user's, cast.
template <class Order>
struct top_k_problem {
  using bits = typename Order::bits;

  strided_rows<const bits> keys;
  index_t rows;
  index_t n;
  Order order;
  selection<bits> out;
};

// The order in which a selection visits its blocks of keys.
//
// A selection is slow for each key that beats the best so far, which in sorted or drifting input is every key. In this
// order the blocks come ever closer together over the whole range, so only about log2(count) of them hold such keys.
//
// The last block comes first, and then the others by their numbers with the bits reversed:
// 8, 0, 4, 2, 6, 1, 5, 3, 7 for 9.
struct scattered_order {
  static constexpr unsigned end = ~0U;

  unsigned last;  // the count less one

  // `end` follows the final block.
  [[gnu::always_inline]] unsigned after(unsigned block) const {
    if (block == last) return last > 0 ? 0 : end;
    for (unsigned bit = 1U << 31 >> __builtin_clz(last); bit != 0; bit /= 2) {
      if ((block & bit) == 0 && (block | bit) < last) return block | bit;
      block &= ~bit;
    }
    return end;
  }
};

}  // namespace league::detail
