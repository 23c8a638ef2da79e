// What the light passes over points share. They are operations on rows, and run on any device.
#pragma once

#include <league/core/series.hpp>
#include <league/kernels/knn/problem.hpp>
#include <league/kernels/rows/run.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

template <class T>
point_set<T> dense_points(const T* data, index_t items, index_t rows, index_t cols,
                          const accumulator_t<T>* scales = nullptr) {
  return {data, rows * cols, cols, 1, items, rows, cols, scales};
}

// One point's coordinates, times its scale.
template <class T>
struct point {
  using sum = accumulator_t<T>;

  const T* data;
  index_t stride;
  sum scale;

  sum operator()(index_t c) const { return scale * convert<sum>(data[c * stride]); }
};

// `memory` is a team or a group.
template <class Memory, class T>
point<T> point_of(Memory memory, const point_set<T>& set, index_t item, index_t row) {
  return {memory.global(set.row(item, row)), set.col_stride,
          set.scales != nullptr ? memory.global(set.scales)[item * set.rows + row] : 1};
}

// An element of rows that stand for ones if they are null.
template <class Memory, class T>
T factor_of(Memory memory, const strided_rows<const T>& factors, index_t row, index_t col) {
  return factors.data != nullptr ? memory.global(factors.data)[factors.offset(row, col)] : 1;
}

template <class X>
struct squares {
  X x;

  auto operator()(index_t c) const {
    const auto value = x(c);
    return value * value;
  }
};

template <class X, class Y>
struct differences {
  X x;
  Y y;

  auto operator()(index_t c) const { return x(c) - y(c); }
};

// The second form has constant strides, which a CPU needs for its vector loads.
template <class Group, class T, class U>
accumulator_t<T> direct_distance(Group g, index_t cols, const point<T>& x, const point<U>& y) {
  using terms = squares<differences<point<T>, point<U>>>;
  if (x.stride != 1 || y.stride != 1) return g.sum(cols, terms{{x, y}});
  return g.sum(cols, terms{{{x.data, 1, x.scale}, {y.data, 1, y.scale}}});
}

template <class Group, class T>
accumulator_t<T> squared_length(Group g, index_t cols, const point<T>& x) {
  return x.stride != 1 ? g.sum(cols, squares<point<T>>{x}) : g.sum(cols, squares<point<T>>{{x.data, 1, x.scale}});
}

// Of a point with this squared length, for the cosine.
template <class Sum>
Sum scale_of(Sum square) {
  return 1 / square_root(max(square, shortest_length<Sum> * shortest_length<Sum>));
}

// Copies the listed points, or all of them, times their scales. `list` has a row for each item.
template <class T, class To>
struct gather_points {
  point_set<T> from;
  strided_rows<const index_t> list;
  strided_rows<To> to;
  index_t to_item_stride;

  template <class Group>
  void operator()(Group g, index_t item, index_t row) const {
    const point<T> x =
        point_of(g, from, item, list.data != nullptr ? g.global(list.data)[list.offset(item, row)] : row);
    To* const target = g.global(to.data) + item * to_item_stride;
    for (index_t c = g.first; c < from.cols; c += g.step) target[to.offset(row, c)] = convert<To>(x(c));
  }
};

LEAGUE_END_INLINE

}  // namespace league::detail
