// The host's caches, for block sizes that leave every sum's order alone.
#pragma once

#include <cstdio>
#include <cstdlib>

#include <league/core/config.hpp>

namespace league::detail::cpu {

// Of one core. Where Linux does not say, it is Zen 3's, on which the blocks were measured.
inline index_t second_level_bytes() {
  static const index_t bytes = [] {
    // Not sysconf, whose header would take names such as `link` and `pipe` from the user.
    char kib[16] = "";
    if (std::FILE* const file = std::fopen("/sys/devices/system/cpu/cpu0/cache/index2/size", "r")) {
      static_cast<void>(std::fgets(kib, sizeof kib, file) == nullptr);
      static_cast<void>(std::fclose(file));
    }
    const index_t found = std::strtol(kib, nullptr, 10) * 1024;
    // A larger one is shared among cores.
    return found > 0 ? min<index_t>(max<index_t>(found, 256 * 1024), 2048 * 1024) : 512 * 1024;
  }();
  return bytes;
}

// What a packed block may take of it, beside the operands that stream past. Measured.
inline index_t cached_block_bytes() { return second_level_bytes() / 8 * 3; }

}  // namespace league::detail::cpu
