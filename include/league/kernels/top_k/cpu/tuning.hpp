// Sizes and thresholds of the CPU's selection. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_select_tuning {

inline constexpr int chunk_keys = 4096;  // chosen: their ranks stay in the first-level cache
inline constexpr int step_keys = 64;     // the bits of a word, one for each key that passes the filter
inline constexpr int least_spare = 8;    // chosen: a list takes k more entries between cuts, or this many
inline constexpr int few_entries = 16;   // chosen: ordered by counting

inline constexpr index_t thread_keys = 16 * 1024;  // chosen: the least that pays for a thread
inline constexpr index_t entry_keys = 32;          // chosen: the keys that can be read while one entry is ordered
inline constexpr index_t tasks_per_thread = 4;     // chosen: with fewer rows than this, they are split

}  // namespace league::detail::cpu_select_tuning
