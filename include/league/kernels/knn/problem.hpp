// Sets of points, and the search for the nearest of them, as the kernels see it.
//
// The direct distance of two points is the sum of (scale_x x - scale_y y)^2 in the accumulator's type, in any fixed
// order. Every answer is either the mathematically exact one or the one that direct distances give, with ties to the
// lowest index. The faster form |y|^2 / 2 - x.y cancels, so it may only rule out what its error bound rules out.
#pragma once

#include <league/core/metric.hpp>
#include <league/core/number.hpp>
#include <league/kernels/top_k/problem.hpp>

namespace league::detail {

// Lengths whose squares, and sums of a few of those, stay normal numbers.
template <class Sum>
inline constexpr Sum longest_point = static_cast<Sum>(sizeof(Sum) == 4 ? 1e18 : 1e140);
template <class Sum>
inline constexpr Sum shortest_length = static_cast<Sum>(sizeof(Sum) == 4 ? 1e-15 : 1e-140);

// A ceiling on direct distances. For the cosine it is that of opposite points, which rounding could pass. Otherwise
// none reaches it.
template <class Sum>
constexpr Sum greatest_distance(bool is_cosine) {
  return is_cosine ? 4 : 16 * longest_point<Sum> * longest_point<Sum>;
}

// A batch of `items` sets of `rows` points. Kernels get only points that are finite and within longest_point, and no
// extent is zero.
template <class T>
struct point_set {
  const T* data;
  index_t item_stride;
  index_t row_stride;
  index_t col_stride;
  index_t items;
  index_t rows;
  index_t cols;
  const accumulator_t<T>* scales;  // (item, row): one over the length for cosine, or null for scales of one

  const T* row(index_t item, index_t i) const { return data + item * item_stride + i * row_stride; }
};

// The nearest out.k points to each query; both sets have one item. The values stored are direct distances, halved for
// cosine, or else inner products. 1 <= k <= min(points.rows, most_selected), and points.rows <= most_selected_from.
template <class T>
struct knn_problem {
  point_set<T> points;
  point_set<T> queries;
  metric measure;
  selection<accumulator_t<T>> out;
};

}  // namespace league::detail
