// Thresholds of the CPU's product of sparse matrices.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_spgemm_tuning {

inline constexpr double thread_products = 16384;  // chosen: the least that pays for a thread
inline constexpr index_t tasks_per_thread = 64;   // chosen: rows differ greatly in cost

// A row whose columns lie this close, or no further apart than `window_per_product` each, is summed in a window.
inline constexpr index_t narrow_span = 4096;        // chosen
inline constexpr index_t window_per_product = 256;  // chosen

// Other rows are hashed, up to this many products. Beyond it they take several windows.
inline constexpr index_t most_hashed = 8192;       // chosen: the table stays in the second-level cache
inline constexpr index_t widest_window = 1 << 20;  // chosen

// A hashed row is sorted by buckets of its columns' range, and then by insertion, unless a bucket has more than this.
inline constexpr int most_inserted = 24;  // chosen

}  // namespace league::detail::cpu_spgemm_tuning
