// Checks the arguments of a search. On the device it refuses points and weights that the kernels cannot measure, and
// finds the scales of points on the way.
#pragma once

#include <league/kernels/knn/rows.hpp>
#include <league/kernels/top_k/checks.hpp>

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

  point_set<T> points;  // their scales, if any, are scratch that this fills
  strided_rows<const sum> weights;
  index_t* report;  // or null: 4 times the points from the first bad one to the end, plus its fault

  template <class Group>
  void operator()(Group g, index_t item, index_t row) const {
    constexpr sum longest = longest_point<sum>;
    constexpr sum least_square = shortest_length<sum> * shortest_length<sum>;
    const point<T> x{g.global(points.row(item, row)), points.col_stride, 1};
    const sum square = detail::squared_length(g, points.cols, x);
    if (!g.leads()) return;
    if (points.scales != nullptr)
      const_cast<sum*>(g.global(points.scales))[item * points.rows + row] = scale_of(square);
    if (report == nullptr) return;
    const index_t rank = 4 * ((points.items - item) * points.rows - row);
    if (!is_between_zero_and(longest * longest, square)) {
      g.raise(report, rank + static_cast<index_t>(point_fault::too_long));
    } else if (points.scales != nullptr && square < least_square) {
      g.raise(report, rank + static_cast<index_t>(point_fault::too_short));
    } else if (!is_between_zero_and(static_cast<sum>(1e18), factor_of(g, weights, item, row))) {
      g.raise(report, rank + static_cast<index_t>(point_fault::weight));
    }
  }
};

LEAGUE_END_INLINE

template <class T>
point_set<std::remove_const_t<T>> points_of(const view<T, 3>& v,
                                            const accumulator_t<std::remove_const_t<T>>* scales = nullptr) {
  return {v.data(), v.stride(0), v.stride(1), v.stride(2), v.extent(0), v.extent(1), v.extent(2), scales};
}

template <class T>
strided_rows<T> rows_of(const view<T, 2>& v) {
  return {v.data(), v.stride(0), v.stride(1)};
}

// Throws if inspect_points has `found` one.
template <class T>
void refuse_bad_point(const char* operation, const char* name, const point_set<T>& points, index_t found,
                      index_t first_row = 0) {
  if (found == 0) return;
  const index_t place = points.items * points.rows - found / 4;
  const std::string row =
      join("row ", first_row + place % points.rows, points.items > 1 ? join(" of item ", place / points.rows) : "");
  constexpr bool is_float = sizeof(accumulator_t<T>) == 4;
  const char* const longest = is_float ? "1e18" : "1e140";
  switch (static_cast<point_fault>(found % 4)) {
    case point_fault::weight:
      fail(operation, ": the weight of ", row, " is not a number from 0 to 1e18");
    case point_fault::too_short:
      fail(operation, ": ", row, " of ", name, " has no direction for the cosine: it is zero, or shorter than ",
           is_float ? "1e-15" : "1e-140");
    default:
      fail(operation, ": ", row, " of ", name, " is not finite, or is longer than ", longest);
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

template <class Points, class Queries, class Distances, class Indices>
auto checked_knn(const char* operation, Points& points, Queries& queries, Distances& distances, Indices& indices,
                 metric measure) {
  using T = value_of<Points>;
  using sum = accumulator_t<T>;
  check_point_type<T>();
  static_assert(std::is_same_v<value_of<Queries>, T> && std::is_same_v<value_of<Distances>, sum>,
                "league: knn's queries have the points' type, and its distances are float, or double for double");
  static_assert(rank_of<Points> == 2 && rank_of<Queries> == 2 && rank_of<Distances> == 2 && rank_of<Indices> == 2,
                "league: knn takes four matrices");
  const view<const T, 2> base = detail::stored_view(points);
  const view<const T, 2> asked = detail::stored_view(queries);
  const auto values = detail::output_view(distances);
  const auto places = detail::output_view(indices);
  detail::check_same_dimensions(operation, "points", base, "queries", asked);
  if (values.extent(0) != asked.extent(0)) detail::fail_shapes(operation, "queries", asked, "distances", values);
  const auto out = detail::checked_selection<sum>(operation, "distances", values, places, "points", base.extent(0));
  for (const auto& [name, in] : {std::pair{"points", base}, std::pair{"queries", asked}}) {
    detail::check_beside(operation, "distances", values, name, in);
    detail::check_beside(operation, "indices", places, name, in);
  }
  return knn_problem<T>{detail::points_of(as_batch<3>(base)), detail::points_of(as_batch<3>(asked)), measure, out};
}

}  // namespace league::detail
