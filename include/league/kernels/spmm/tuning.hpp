// The sizes of a sparse product with several vectors. All are chosen, not measured.
#pragma once

#include <league/core/tuned.hpp>

namespace league::detail::spmm_tuning {

// A CPU's part is worth a thread, and there are few enough that their ends take little memory.
inline constexpr index_t cpu_part_products = 32 * 1024;
inline constexpr index_t cpu_least_steps = 64;
inline constexpr index_t cpu_most_parts = 1024;
inline constexpr index_t cpu_lookahead = 12;  // entries between the prefetch of a row of the vectors and its use
inline constexpr index_t cpu_matrix_lookahead = 256;

// A GPU's parts fill it once or twice, and each pays for the search for its start.
inline constexpr index_t gpu_threads_per_processor = tuned("spmm.threads_per_processor", 2048);
inline constexpr index_t gpu_least_steps = 64;

}  // namespace league::detail::spmm_tuning
