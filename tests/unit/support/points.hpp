// Sets of points for the tests of knn and k-means, and their exact distances.
#pragma once

#include <league/core/metric.hpp>

#include "support/line.hpp"
#include "support/operand.hpp"

namespace league::test {

// All but the first two are small integers apart, so that near distances are exact and ties are common.
enum class cloud {
  uniform,
  tiny,  // uniform, and subnormal in half
  lattice,
  drifting,    // a lattice whose first coordinate rises with the row
  far,         // as far from the origin as the type has integers
  two_scales,  // half there and half at the origin, so that no shift serves both
  outlier,     // a lattice with one point far away
};

template <class T>
std::vector<T> draw_points(index_t rows, index_t cols, cloud kind) {
  const double far = std::is_same_v<T, half> ? 2000 : (std::is_same_v<T, bfloat16> ? 240 : 4e6);
  return generate(rows * cols, [&](index_t i) {
    if (kind == cloud::uniform) return random_number<T>();
    if (kind == cloud::tiny) return detail::convert<T>(0x1p-14 * random_number<double>());
    const index_t row = i / cols;
    if (kind == cloud::drifting && i % cols == 0) return detail::convert<T>(row * 100 / rows);
    const bool is_far = kind == cloud::far || (kind == cloud::two_scales && row % 2 == 1) ||
                        (kind == cloud::outlier && row == rows / 2);
    return detail::convert<T>((is_far ? far : 0) + random_below(5));
  });
}

// An operand that holds these elements, given in row-major order.
template <int Rank, class T>
operand<T, Rank> holding(const std::vector<T>& elements, const std::array<index_t, std::size_t{Rank}>& extents,
                         layout order = rows_aligned) {
  operand<T, Rank> made(extents, order);
  auto next = elements.begin();
  made.set([&] { return *next++; });
  return made;
}

// A distance or a negated product, and what rounding in the accumulator's type can add to it.
struct bounded_cost {
  long double cost;
  long double error;
};

template <class X, class Y>
bounded_cost cost_of(metric measure, const X* x, const Y* y, index_t cols) {
  long double product = 0;
  long double size = 0;
  long double distance = 0;
  long double x_square = 0;
  long double y_square = 0;
  bool is_whole = true;
  for (index_t c = 0; c < cols; ++c) {
    const auto a = detail::convert<double>(x[c]);
    const auto b = detail::convert<double>(y[c]);
    is_whole = is_whole && a == static_cast<int>(a) && b == static_cast<int>(b);
    product += static_cast<long double>(a) * b;
    size += std::fabs(a * b);
    distance += (static_cast<long double>(a) - b) * (static_cast<long double>(a) - b);
    x_square += static_cast<long double>(a) * a;
    y_square += static_cast<long double>(b) * b;
  }
  const long double unit = static_cast<long double>(cols + 4) * unit_roundoff<detail::accumulator_t<X>>();
  // Each of the two scales is wrong by half a unit, which moves a distance of at most 2 by two units.
  if (measure == metric::cosine) return {1 - product / std::sqrt(x_square * y_square), 4 * unit};
  const bounded_cost whole =
      measure == metric::inner_product ? bounded_cost{-product, size} : bounded_cost{distance, distance};
  return {whole.cost, is_whole && whole.error < 0x1p24L ? 0 : unit * whole.error};
}

}  // namespace league::test
