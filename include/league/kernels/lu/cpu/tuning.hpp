// Block sizes and thresholds of the CPU's dense solvers.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_lu_tuning {

// Small items are the lanes of vectors, if there are enough of them.
inline constexpr int interleaved_side = 40;           // chosen
inline constexpr index_t least_interleaved = 4;       // chosen: items
inline constexpr int interleaved_depth = 4;           // chosen: steps of elimination that share a pass
inline constexpr index_t least_interleaved_cols = 8;  // chosen: of b at a time

// Large ones.
inline constexpr int block_cols = 96;           // chosen: of a panel and a task; whole tiles for every type
inline constexpr index_t separate_cols = 3;     // chosen: so few columns of b are solved one by one
inline constexpr int widest_leaf = 16;          // a vector of floats
inline constexpr index_t depth_block = 256;     // chosen: as gemm's
inline constexpr index_t packed_rows = 96;      // chosen: a product with this many rows packs its operands
inline constexpr double thread_work = 100'000;  // chosen: the least multiply-adds that pay for a thread
inline constexpr double item_work = 200;        // chosen: the fixed cost of an item, and of each row
inline constexpr index_t runs_per_thread = 8;   // chosen: so that a late thread costs little

}  // namespace league::detail::cpu_lu_tuning
