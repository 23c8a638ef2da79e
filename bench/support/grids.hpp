// Matrices of grids with a point's nearest neighbours alone, and of random graphs. They have sorted columns.
#pragma once

#include "support/matrices.hpp"

namespace league::bench {

// The 5-point stencil in two dimensions, or the 7-point one in three.
inline csr_matrix<double> star_stencil(index_t side, int dimensions) {
  const index_t rows = dimensions == 2 ? side * side : side * side * side;
  return generate_matrix(rows, 7 * rows, [=](index_t row, std::vector<std::int32_t>& columns) {
    for (index_t step = rows / side; step > 0; step /= side) {
      if (row / step % side > 0) columns.push_back(static_cast<std::int32_t>(row - step));
    }
    columns.push_back(static_cast<std::int32_t>(row));
    for (index_t step = 1; step < rows; step *= side) {
      if (row / step % side < side - 1) columns.push_back(static_cast<std::int32_t>(row + step));
    }
  });
}

// The diagonal, and up to `others` columns at random.
inline csr_matrix<double> random_rows(index_t rows, index_t others) {
  return generate_matrix(rows, (others + 1) * rows, [=](index_t row, std::vector<std::int32_t>& columns) {
    const auto first = static_cast<std::ptrdiff_t>(columns.size());
    columns.push_back(static_cast<std::int32_t>(row));
    for (index_t k = 0; k < others; ++k)
      columns.push_back(static_cast<std::int32_t>(random_word(8, row * others + k) % static_cast<std::uint64_t>(rows)));
    std::sort(columns.begin() + first, columns.end());
    columns.erase(std::unique(columns.begin() + first, columns.end()), columns.end());
  });
}

inline csr_matrix<double> matrix_on(device where, csr_view<double> a) {
  return {a.rows(), a.cols(), to_device(where, a.offsets()), to_device(where, a.columns()),
          to_device(where, a.values())};
}

}  // namespace league::bench
