// Adds weighted points to the sums of their clusters, in double.
#pragma once

#include <league/kernels/kmeans/cpu/assign.hpp>
#include <league/kernels/kmeans/problem.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

template <int Count, class Sum>
inline void add_columns(double* to, const Sum* from, double factor) {
  typename vector_of<Sum, Count>::type x;
  typename vector_of<double, Count>::type sums;
  __builtin_memcpy(&x, from, sizeof x);
  __builtin_memcpy(&sums, to, sizeof sums);
  sums += factor * __builtin_convertvector(x, decltype(sums));
  __builtin_memcpy(to, &sums, sizeof sums);
}

// For points of weight one that lie back to back.
template <int Cols, class Sum>
inline void add_narrow(const Sum* row, index_t count, const std::int32_t* labels, double* table) {
  constexpr int paired = Cols / 2 * 2;
  static_assert(paired <= 4, "league: a narrow point is one vector of doubles, and perhaps one more");
  for (index_t i = 0; i < count; ++i, row += Cols) {
    if (labels[i] == in_doubt) continue;
    double* const to = table + index_t{labels[i]} * (Cols + 1);
    if constexpr (paired > 0) add_columns<paired>(to, row, 1);
    if constexpr (paired < Cols) to[paired] += row[paired];
    to[Cols] += 1;
  }
}

// The points of one item.
template <class T>
class point_adder {
 public:
  using sum = accumulator_t<T>;

  // `buffer` holds a padded row.
  point_adder(const lloyd_problem<T>& p, index_t item, sum* buffer)
      : points_(item_of(p.points, item)),
        scales_(points_.scales),
        weights_(p.weights.data == nullptr ? nullptr : p.weights.data + p.weights.offset(item, 0)),
        weight_stride_(p.weights.col_stride),
        buffer_(buffer) {
    points_.scales = nullptr;  // they are applied in double
  }

  // The `count` points from `first` on, but for those in doubt. `table` is (centroid, cols + 1).
  [[gnu::noinline]] void add(index_t first, index_t count, const std::int32_t* labels, double* table) const {
    const auto add_plain = [&](auto cols) { add_narrow<cols>(points_.data + first * cols, count, labels, table); };
    if (weights_ == nullptr && scales_ == nullptr && with_narrow_cols(points_, add_plain)) return;
    const point_adder self = *this;  // no store can change a copy
    const index_t cols = points_.cols;
    for (index_t i = first; i < first + count; ++i, ++labels) {
      if (*labels == in_doubt) continue;
      const double weight = self.weights_ == nullptr ? 1 : self.weights_[i * self.weight_stride_];
      const double factor = self.scales_ == nullptr ? weight : weight * self.scales_[i];
      const sum* const row = row_of(self.points_, i, self.buffer_);
      double* const to = table + *labels * (cols + 1);
      index_t col = 0;
#pragma GCC unroll 1
      for (; col + 4 <= cols; col += 4) add_columns<4>(to + col, row + col, factor);
      if ((cols & 2) != 0) add_columns<2>(to + col, row + col, factor);
      if ((cols & 1) != 0) to[cols - 1] += factor * row[cols - 1];
      to[cols] += weight;
    }
  }

  // All the points whose labels are in [low, high), in order.
  void add_clusters(const std::int32_t* labels, index_t stride, index_t low, index_t high, double* table) const {
    constexpr index_t block = 4 * cpu_kmeans_tuning::block_points;
    constexpr index_t ahead = 4;
    index_t mine[block + 1];
    for (index_t first = 0; first < points_.rows; first += block) {
      index_t count = 0;
      for (index_t i = first; i < min(first + block, points_.rows); ++i) {
        mine[count] = i;
        count += static_cast<std::uint64_t>(labels[i * stride] - low) < static_cast<std::uint64_t>(high - low) ? 1 : 0;
      }
      for (index_t m = 0; m < count; ++m) {
        const T* const next = points_.row(0, mine[min(m + ahead, count - 1)]);
        for (index_t col = 0; col < points_.cols; col += line_of<T>) prefetch(next, col * points_.col_stride);
        add(mine[m], 1, labels + mine[m] * stride, table);
      }
    }
  }

 private:
  point_set<T> points_;
  const sum* scales_;
  const sum* weights_;
  index_t weight_stride_;
  sum* buffer_;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
