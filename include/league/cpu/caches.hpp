// The host's caches, for block sizes that leave every sum's order alone.
#pragma once

#include <unistd.h>

#include <league/core/config.hpp>

namespace league::detail::cpu {

// Of one core. Where the system does not say, it is Zen 3's, on which the blocks were measured.
inline index_t second_level_bytes() {
  static const index_t bytes = [] {
    index_t found = 0;
#ifdef _SC_LEVEL2_CACHE_SIZE
    found = sysconf(_SC_LEVEL2_CACHE_SIZE);
#endif
    // A larger one is shared among cores.
    return found > 0 ? min<index_t>(max<index_t>(found, 256 * 1024), 2048 * 1024) : 512 * 1024;
  }();
  return bytes;
}

// What a packed block may take of it, beside the operands that stream past. Measured.
inline index_t cached_block_bytes() { return second_level_bytes() / 8 * 3; }

}  // namespace league::detail::cpu
