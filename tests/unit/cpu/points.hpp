// Sets of points for the tests of the CPU's knn and k-means, and their exact distances.
#pragma once

#include <league/kernels/knn/problem.hpp>

#include "cpu/support.hpp"

namespace league::detail::cpu_test {

// All but the first two are small integers apart, so that near distances are exact in float and ties are common.
enum class cloud {
  uniform,
  minute,      // so small that the squares' rounding errors underflow
  lattice,     // at the origin
  far,         // around 4,000,000
  two_scales,  // half at the origin and half around 4,000,000, so that no origin serves both
  outlier,     // one point at 10^15
};

inline bool is_exact(cloud kind) { return kind != cloud::uniform && kind != cloud::minute; }

template <class T>
struct point_cloud {
  using sum = accumulator_t<T>;

  index_t items;
  index_t rows;
  index_t cols;
  matrices<T> values;
  std::vector<sum> scales;

  point_cloud(std::mt19937& random, index_t item_count, index_t row_count, index_t col_count, layout order, cloud kind,
              bool is_scaled = false)
      : items(item_count), rows(row_count), cols(col_count), values(random, items, rows, cols, order) {
    for (index_t i = 0; i < items * rows; ++i) {
      const bool is_far = kind == cloud::far || (kind == cloud::two_scales && i % 2 == 1);
      const double base = is_far ? 4e6 : (kind == cloud::outlier && i == rows / 2 ? 1e15 : 0);
      double square = 0;
      for (index_t col = 0; col < cols; ++col) {
        T& x = values.at(i / rows, i % rows, col);
        if (is_exact(kind)) x = convert<T>(base + static_cast<double>(random() % 5));
        if (kind == cloud::minute) x = convert<T>(convert<double>(x) * 1e-17);
        square += convert<double>(x) * convert<double>(x);
      }
      if (is_scaled) scales.push_back(static_cast<sum>(1 / std::sqrt(square)));
    }
  }

  point_set<T> set() {
    return {values.data(),
            values.batch_stride,
            values.row_stride,
            values.col_stride,
            items,
            rows,
            cols,
            scales.empty() ? nullptr : scales.data()};
  }

  // (item, row, column) with no gaps.
  std::vector<sum> dense(bool with_scales) {
    std::vector<sum> all;
    for (index_t i = 0; i < items * rows; ++i) {
      const sum scale = with_scales && !scales.empty() ? scales[i] : 1;
      for (index_t col = 0; col < cols; ++col) all.push_back(scale * convert<sum>(values.at(i / rows, i % rows, col)));
    }
    return all;
  }
};

template <class Sum>
long double exact_distance(const Sum* x, const Sum* y, index_t cols) {
  long double sum = 0;
  for (index_t col = 0; col < cols; ++col) {
    const long double gap = static_cast<long double>(x[col]) - y[col];
    sum += gap * gap;
  }
  return sum;
}

// Of a direct distance, or of a sum of products whose magnitudes add up to that.
template <class Sum>
long double direct_error(long double distance, index_t cols) {
  using limits = std::numeric_limits<Sum>;
  return static_cast<long double>(cols + 3) * (limits::epsilon() / 2 * distance + limits::min());
}

// Between points of an exact cloud, a distance below this has no error.
inline constexpr long double exact_below = 1e6;

}  // namespace league::detail::cpu_test
