// Task sizes of the CPU's sparse triangular solves, in steps: a row's entries in the triangle, and row_steps more.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_triangular_tuning {

inline constexpr index_t row_steps = 4;  // chosen

// Runs of adjacent rows are tried at these lengths. Long ones stream best, and short ones leave more to do at once.
inline constexpr index_t longest_run = 32 * 1024;  // chosen
inline constexpr index_t shortest_run = 2048;      // chosen
inline constexpr index_t run_ratio = 4;

inline constexpr index_t least_task = 2048;     // chosen: several times the cost of claiming it
inline constexpr index_t level_steps = 1024;    // chosen: the cost of passing results from one core to another
inline constexpr index_t thread_steps = 16384;  // chosen: the least that pays for a thread

// Threads are used if the estimate of their time is below this share of a serial solve's.
inline constexpr double worthwhile_share = 0.8;  // chosen

inline constexpr index_t lookahead_steps = 512;      // measured on Zen 5: between a prefetch and its use
inline constexpr index_t cached_steps = 512 * 1024;  // chosen: a smaller triangle is not prefetched

inline constexpr int spins = 2000;  // chosen: then a waiting thread yields

}  // namespace league::detail::cpu_triangular_tuning
