// Sizes and thresholds of the CPU's searches for near points. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_nearest_tuning {

inline constexpr int origin_samples = 9;  // chosen: their median survives four outliers
inline constexpr int direct_rows = 4;     // chosen: of a tile of direct distances, which needs registers to subtract in
inline constexpr int narrow_cols = 4;     // chosen: each number of dimensions up to this has code of its own

inline constexpr index_t panel_bytes = 192 * 1024;  // chosen: packed points or queries, in the second-level cache
inline constexpr index_t row_bytes = 64 * 1024;     // chosen: the rows that each panel meets in turn
inline constexpr index_t least_rows = 48;           // chosen
inline constexpr index_t most_rows = 768;           // chosen
inline constexpr index_t least_queries = 96;        // chosen: in a block, to pay for shifting the points
inline constexpr index_t most_queries = 768;        // chosen
inline constexpr index_t split_points = 16;         // chosen: the least in a share of the points, for each neighbour

inline constexpr index_t few_queries = 4;         // chosen: up to this many take direct distances to every point
inline constexpr index_t lookahead_bytes = 2048;  // chosen: between the prefetch of such a point and its use
inline constexpr index_t streamed_blocks = 8;     // chosen: of such points in a row, since a jump stops the prefetches

inline constexpr double thread_work = 32 * 1024;  // chosen: the least vector operations that pay for a thread

}  // namespace league::detail::cpu_nearest_tuning
