// Block sizes and thresholds of the CPU's products with quantised weights.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_weight_tuning {

inline constexpr index_t few_rows = 16;       // chosen: up to so many rows of x, the weights are not packed
inline constexpr index_t dot_task_cols = 64;  // chosen: rows of weights that a thread takes at a time; whole lines of y
inline constexpr index_t depth_block = 512;   // as gemm's; whole slices

}  // namespace league::detail::cpu_weight_tuning
