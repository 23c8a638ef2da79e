// Tuning of the vector operations on a GPU. All are chosen, not measured.
#pragma once

#include <league/core/tuned.hpp>

namespace league::detail::gpu {

struct blas_tuning {
  static constexpr int threads = 256;
  static constexpr int teams_per_processor = tuned("blas.teams_per_processor", 8);

  // gemv gives a row more threads, and then more teams, while each thread still has this many terms.
  static constexpr int least_terms = 8;
  static constexpr int most_splits = 256;

  // Threads side by side along the matrix's fastest dimension: across a row-major row, or down a column.
  static constexpr int least_row_threads = 8;
  static constexpr int least_column_threads = 64;
};

}  // namespace league::detail::gpu
