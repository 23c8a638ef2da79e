// The order in which a selection visits its blocks of keys.
//
// A selection is slow for each key that beats the best so far, which in sorted or drifting input is every key. In this
// order the blocks come ever closer together over the whole range, so only about log2(count) of them hold such keys.
#pragma once

#include <league/core/config.hpp>

namespace league::detail {

// The last block first, and then the others by their numbers with the bits reversed: 8, 0, 4, 2, 6, 1, 5, 3, 7 for 9.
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
