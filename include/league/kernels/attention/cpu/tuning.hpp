// Block sizes and thresholds of attention on a CPU. "Measured" is on Zen 3 with AVX2: 32 KiB of first-level and 512 KiB
// of second-level cache. How a sum is split never depends on the number of threads.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_attention_tuning {

// Forward.
inline constexpr int key_block = 96;                // measured: whole register tiles
inline constexpr int exp_keys = 3;                  // measured: keys of a panel whose exponentials go in step
inline constexpr int row_block_bytes = 192 * 1024;  // chosen: a task's queries and sums, in the second level
inline constexpr int least_row_block = 96;          // chosen: rows that pay for copying the keys and values
inline constexpr int least_split_keys = 512;        // chosen

// Forward, with few rows to a key head.
inline constexpr int streamed_keys = 32;       // measured
inline constexpr int least_streamed_page = 8;  // chosen: smaller pages are gathered into whole blocks
inline constexpr int streamed_sums = 8;        // chosen: independent vector sums, for two multiply-adds a cycle

// Backward.
inline constexpr int square_side = 96;        // chosen: rows and keys of a block; whole tiles both ways on every target
inline constexpr int exp_vectors = 4;         // measured: exponentials that go in step
inline constexpr int least_chunk_blocks = 3;  // chosen: blocks of keys that pay for packing a block of rows
inline constexpr int wave_heads_per_thread = 8;  // chosen: key heads whose gradients are in scratch at once
inline constexpr int wave_bytes = 1 << 20;       // chosen: or as many as fill this, if they are small

// Threads. Work is counted in vector multiply-adds.
inline constexpr int wanted_tasks = 64;       // chosen: a problem with fewer is cut more finely
inline constexpr double thread_work = 12000;  // chosen: as for gemm

}  // namespace league::detail::cpu_attention_tuning
