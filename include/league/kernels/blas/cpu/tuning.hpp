// Block sizes and thresholds of the CPU's vector and matrix-vector operations. "Measured" is on Zen 3 with AVX2.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::cpu_blas_tuning {

inline constexpr double thread_bytes = 192 * 1024;  // measured: the least traffic that pays for a thread

// Reductions and axpy.
inline constexpr index_t block_bytes = 16 * 1024;  // chosen: summed in registers, and still cached for a second look
inline constexpr index_t most_parts = 512;         // chosen: partial sums, so also the most threads that can help
inline constexpr int chains = 4;                   // chosen: independent sums, which hide the latency of one

// gemv and ger. A piece of each vector is kept contiguous in the first-level cache.
inline constexpr index_t piece_bytes = 16 * 1024;  // chosen
inline constexpr int column_streams = 8;           // chosen: real columns read side by side

// Rows this short are gathered as columns, since summing a vector's lanes costs more than filling them.
inline constexpr index_t short_row = 5;  // chosen

// gemv sums a matrix with few rows in slices of columns.
inline constexpr index_t most_slices = 64;           // chosen
inline constexpr index_t slice_bytes = 64 * 1024;    // chosen: the least
inline constexpr index_t slice_cols = 256;           // chosen: the least, so that adding slices costs under 1%
inline constexpr index_t sliced_rows = 1024;         // chosen: the most, where rows are contiguous
inline constexpr index_t sliced_column = 64 * 1024;  // chosen: the most rows, where columns are contiguous

}  // namespace league::detail::cpu_blas_tuning
