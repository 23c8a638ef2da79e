// Refuses points and weights that the kernels cannot measure, and finds the scales of points on the way.
#pragma once

#include <limits>

#include <league/core/check.hpp>
#include <league/kernels/knn/rows.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

enum class point_fault : index_t { weight, too_short, too_long };

// By the bits, which also refuses NaN under -ffast-math.
template <class Sum>
bool is_between_zero_and(Sum limit, Sum x) {
  using word = unsigned_of<sizeof(Sum)>;
  return bit_cast<word>(x) <= bit_cast<word>(limit) || static_cast<word>(bit_cast<word>(x) << 1) == 0;
}

template <class T>
struct inspect_points {
  using sum = accumulator_t<T>;

  point_set<T> points;  // with no scales
  strided_rows<const sum> weights;
  sum* scales;      // or null
  index_t* report;  // or null: 4 times the points from the first bad one to the end, plus its fault

  template <class Group>
  void operator()(Group g, index_t item, index_t row) const {
    constexpr sum longest = longest_point<sum>;
    constexpr sum least_square = shortest_length<sum> * shortest_length<sum>;
    const sum square = detail::squared_length(g, points.cols, point_of(g, points, item, row));
    if (!g.leads()) return;
    if (scales != nullptr) g.global(scales)[item * points.rows + row] = 1 / square_root(max(square, least_square));
    if (report == nullptr) return;
    const index_t rank = 4 * ((points.items - item) * points.rows - row);
    if (!is_between_zero_and(longest * longest, square)) {
      g.raise(report, rank + static_cast<index_t>(point_fault::too_long));
    } else if (scales != nullptr && square < least_square) {
      g.raise(report, rank + static_cast<index_t>(point_fault::too_short));
    } else if (!is_between_zero_and(static_cast<sum>(1e18), factor_of(g, weights, item, row))) {
      g.raise(report, rank + static_cast<index_t>(point_fault::weight));
    }
  }
};

LEAGUE_END_INLINE

template <class T>
point_set<std::remove_const_t<T>> points_of(const view<T, 3>& v) {
  return {v.data(), v.stride(0), v.stride(1), v.stride(2), v.extent(0), v.extent(1), v.extent(2), nullptr};
}

template <class T>
strided_rows<T> rows_of(const view<T, 2>& v) {
  return {v.data(), v.stride(0), v.stride(1)};
}

// For points that are known to be sound. `scales` is null unless the metric is cosine.
template <class Unit, class T>
point_set<T> with_scales(const site<Unit>& at, point_set<T> points, accumulator_t<T>* scales) {
  if (scales != nullptr) detail::for_each_point(at, points, inspect_points<T>{points, {}, scales, nullptr});
  points.scales = scales;
  return points;
}

// The same for any points, or throws. Messages count the rows from `first_row`.
template <class Unit, class T>
point_set<T> validated(const site<Unit>& at, const char* name, point_set<T> points, accumulator_t<T>* scales,
                       strided_rows<const accumulator_t<T>> weights = {}, index_t first_row = 0) {
  const scratch<index_t> report(at, 1);
  detail::set_all(at, report.data(), 1, index_t{0});
  detail::for_each_point(at, points, inspect_points<T>{points, weights, scales, report.data()});
  const index_t found = detail::fetch(at.operation, at.where, report.data());
  points.scales = scales;
  if (found == 0) return points;

  const index_t place = points.items * points.rows - found / 4;
  const std::string row =
      join("row ", first_row + place % points.rows, points.items > 1 ? join(" of item ", place / points.rows) : "");
  constexpr bool is_float = sizeof(accumulator_t<T>) == 4;
  const char* const longest = is_float ? "1e18" : "1e140";
  switch (static_cast<point_fault>(found % 4)) {
    case point_fault::weight:
      fail(at.operation, ": the weight of ", row, " is not a number from 0 to 1e18");
    case point_fault::too_short:
      fail(at.operation, ": ", row, " of ", name, " has no direction for the cosine: it is zero, or shorter than ",
           is_float ? "1e-15" : "1e-140");
    default:
      fail(at.operation, ": ", row, " of ", name, " is not finite, or is longer than ", longest);
  }
}

template <class T>
constexpr void check_point_type() {
  static_assert(is_float_key<T>, "league: points are half, bfloat16, float or double");
}

template <class A, class B>
void check_same_dimensions(const char* operation, const char* name, const A& a, const char* other_name, const B& b) {
  if (a.extent(A::rank() - 1) != b.extent(B::rank() - 1)) detail::fail_shapes(operation, name, a, other_name, b);
  if (a.extent(A::rank() - 1) == 0) {
    fail(operation, ": ", name, " is ", detail::shape_text(a), ", but a point needs at least one coordinate");
  }
}

}  // namespace league::detail
