// Part sizes and thresholds of the CPU's sparse product. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_spmv_tuning {

// The merge path is cut into ever more parts of the least length, then into longer ones, then into more again.
inline constexpr index_t least_steps = 2048;        // measured: also the least that pays for a thread
inline constexpr index_t enough_parts = 256;        // chosen
inline constexpr index_t enough_steps = 16 * 1024;  // chosen
inline constexpr index_t most_parts = 4096;         // chosen

// Threads take runs of parts as they come free, because equal steps are not equal time where rows vary.
inline constexpr index_t runs_per_thread = 16;   // chosen
inline constexpr index_t run_steps = 64 * 1024;  // chosen: the least that pays for the search for a run's start

// The kernels that split no row deal out tasks of at least least_steps, and then of ever more.
constexpr index_t row_tasks(index_t steps) {
  return max(min(max<index_t>(steps / least_steps, 1), index_t{64}), min(steps / (4 * run_steps), most_parts));
}

// Up to this many steps for each, a thread has one task. It then finds its rows, and its part of the vectors, where the
// last product left them in its own caches.
inline constexpr index_t cached_steps = 1024 * 1024;  // chosen

// Entries between a prefetch and its use.
inline constexpr index_t matrix_lookahead = 512;  // measured
inline constexpr index_t x_lookahead = 128;       // measured
inline constexpr index_t run_lookahead = 3;       // chosen: runs of repeated rows
inline constexpr index_t shifted_lookahead = 48;  // chosen: elements of x and y

// Columns that are checked at a time. They are within matrix_lookahead, and so in cache.
inline constexpr index_t checked_entries = 384;  // chosen

// x is prefetched in a long part whose first columns are scattered, if x is too large for the second-level cache.
inline constexpr index_t sampled_steps = 8 * 1024;       // chosen: the least, so that sampling costs about 1%
inline constexpr int sampled_entries = 64;               // chosen
inline constexpr int scattered_lines = 32;               // chosen: a 27-point stencil's sample touches about 20
inline constexpr index_t scattered_bytes = 1024 * 1024;  // chosen

}  // namespace league::detail::cpu_spmv_tuning
