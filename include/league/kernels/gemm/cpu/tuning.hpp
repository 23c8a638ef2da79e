// Block sizes and thresholds of the CPU's matrix product. "Measured" is on Zen 3 with AVX2: 32 KiB of first-level and
// 512 KiB of second-level cache.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_gemm_tuning {

// Cache blocks. A strip of a, with real rows `depth_bytes` long, stays in the first level, and a block of b in the
// second (cpu/caches.hpp).
inline constexpr index_t depth_bytes = 2048;  // measured
inline constexpr index_t row_block = 96;      // measured: rows packed, or finished, at a time; whole tiles

// With few rows much of the time goes in fetching b, which is faster in longer pieces of its rows.
inline constexpr index_t shallow_rows = 64;    // measured
inline constexpr index_t shallow_bytes = 512;  // measured: in place of depth_bytes

// The largest task. Its packed a, or its staged c, is a thread's share of the last-level cache.
inline constexpr index_t task_rows = 1056;   // measured
inline constexpr index_t staged_side = 768;  // chosen
inline constexpr index_t packing_cost = 16;  // chosen: packing an element takes as long as this many multiply-adds

// When operands are read in place.
inline constexpr index_t small_side = 40;              // chosen: a product within this is not planned at all
inline constexpr index_t in_place_bytes = 128 * 1024;  // measured: an operand this small needs no packing
inline constexpr index_t few_rows = 12;                // measured: nor does a b that meets only this many rows
inline constexpr index_t streamed_depth = 8;  // measured: rows of such a b side by side; twice that for two strips
inline constexpr index_t streamed_bytes = 8 * 1024;  // measured: and the length of each
inline constexpr index_t pack_a_cols = 1024;         // measured: contiguous rows of a are packed for this many columns

// Thin products along contiguous depth are dot products.
inline constexpr index_t dot_depth_per_row = 16;       // measured: the depth that pays for summing the lanes
inline constexpr index_t dot_depth_bytes = 32 * 1024;  // measured

// A small c with a great depth is summed in slices.
inline constexpr index_t sliced_elements = 1024 * 1024;  // chosen: the most partial sums
inline constexpr index_t slice_depth = 2048;             // chosen: the least
inline constexpr index_t streamed_slice_depth = 512;     // chosen: the least where few rows meet a wide b
inline constexpr index_t most_slices = 64;               // chosen

// int8. A task's packed b stays in the second-level cache.
inline constexpr index_t byte_words = 512;           // chosen: the depth of a block, in 32-bit words
inline constexpr index_t byte_rows = 768;            // chosen: the largest task
inline constexpr index_t byte_cols = 192;            // chosen
inline constexpr index_t byte_tasks_per_thread = 4;  // chosen

// Threads. Work is counted in vector multiply-adds.
inline constexpr double thread_work = 12000;          // measured: the least that pays for a thread
inline constexpr double product_work = 60;            // chosen: the fixed cost of one product
inline constexpr index_t tasks_per_thread = 8;        // chosen: for batches, so that a late thread costs little
inline constexpr index_t group_runs_per_thread = 64;  // chosen: finer, because a group's products are uneven

inline constexpr index_t stack_bytes = 32 * 1024;  // chosen: a workspace this small is on the stack

}  // namespace league::detail::cpu_gemm_tuning
