// Exact nearest neighbours, with no matrix of distances.
#pragma once

#include <league/kernels/knn/checks.hpp>
#include <league/kernels/knn/cpu/knn.hpp>
#include <league/kernels/knn/gpu/knn.hpp>
#include <league/kernels/top_k/checks.hpp>

namespace league {

struct knn_options {
  league::metric metric = league::metric::squared_euclidean;
};

// For each row of `queries`, stores the k nearest rows of `points` in a row of `indices`, nearest first, and their
// distances or inner products in a row of `distances`. k is the outputs' last extent, and at most 1024. Of equal
// distances the lowest index comes first.
//
// Points and queries are half, bfloat16, float or double, with any strides, and must be finite. Distances are float,
// or double for double. Indices are 32- or 64-bit integers, and there are fewer than 2^32 points.
template <class Points, class Queries, class Distances, class Indices, class Unit = detail::this_unit,
          detail::if_any_operand<Points, Queries, Distances, Indices> = 0>
void knn(Points&& points, Queries&& queries, Distances&& distances, Indices&& indices,
         const knn_options& options = {}) {
  using T = detail::value_of<Points>;
  using sum = detail::accumulator_t<T>;
  detail::check_point_type<T>();
  static_assert(std::is_same_v<detail::value_of<Queries>, T> && std::is_same_v<detail::value_of<Distances>, sum>,
                "league: knn's queries have the points' type, and its distances are float, or double for double");
  static_assert(detail::rank_of<Points> == 2 && detail::rank_of<Queries> == 2 && detail::rank_of<Distances> == 2 &&
                    detail::rank_of<Indices> == 2,
                "league: knn takes four matrices");
  const char* const operation = "knn";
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
  if (values.size() == 0) return;

  const detail::site<Unit> at(operation, base.where());
  const bool is_cosine = options.metric == metric::cosine;
  const detail::scratch<sum> point_scales(at, is_cosine ? base.extent(0) : 0);
  const detail::scratch<sum> query_scales(at, is_cosine ? asked.extent(0) : 0);
  const detail::knn_problem<T> p{
      detail::validated(at, "points", detail::points_of(detail::as_batch<3>(base)), point_scales.data()),
      detail::validated(at, "queries", detail::points_of(detail::as_batch<3>(asked)), query_scales.data()),
      options.metric, out};
  at.is_gpu() ? detail::gpu::knn(at, p) : detail::cpu_knn(at, p);
}

}  // namespace league
