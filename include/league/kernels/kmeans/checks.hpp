// Checks the arguments of k-means.
#pragma once

#include <league/kernels/kmeans/options.hpp>
#include <league/kernels/kmeans/problem.hpp>
#include <league/kernels/knn/checks.hpp>

namespace league::detail {

// Points and labels are counted in 32 bits. The centroids' limit leaves room to pad a tile.
inline constexpr index_t most_points = 0xffffffff;
inline constexpr index_t most_centroids = index_t{1} << 30;

struct no_weights {};

// As batches. Without weights, that view is empty.
template <class T, class Centroid>
struct kmeans_arguments {
  using sum = accumulator_t<T>;

  view<const T, 3> points;
  view<Centroid, 3> centroids;
  view<std::int32_t, 2> labels;
  view<const sum, 2> weights;

  kmeans_shape shape() const { return {points.extent(0), points.extent(1), points.extent(2), centroids.extent(1)}; }
  point_chunk<T> whole() const { return {points_of(points), rows_of(weights), rows_of(labels), 0}; }
};

template <class Points, class Centroids, class Labels, class Weights>
auto checked_kmeans(const char* operation, Points& points, const Centroids& centroids, Labels& labels,
                    const Weights& weights, const kmeans_options& options) {
  using T = value_of<Points>;
  using sum = accumulator_t<T>;
  constexpr int rank = rank_of<Points>;
  check_point_type<T>();
  static_assert(std::is_same_v<value_of<Centroids>, T> || std::is_same_v<value_of<Centroids>, sum>,
                "league: centroids have the points' type, or are float for 16-bit points");
  static_assert(std::is_same_v<value_of<Labels>, std::int32_t>, "league: labels are std::int32_t");
  static_assert((rank == 2 || rank == 3) && Centroids::rank() == rank && rank_of<Labels> == rank - 1,
                "league: points and centroids are matrices and labels a row, or all three are batches of those");
  const auto in = detail::stored_view(points);
  const auto out = detail::output_view(labels);
  kmeans_arguments<T, typename Centroids::element_type> a{
      as_batch<3>(in), as_batch<3>(centroids), as_batch<2>(out), {}};
  const kmeans_shape shape = a.shape();
  detail::check_same_dimensions(operation, "points", in, "centroids", centroids);
  if (a.centroids.extent(0) != shape.items) detail::fail_shapes(operation, "points", in, "centroids", centroids);
  if (a.labels.extents() != std::array{shape.items, shape.rows})
    detail::fail_shapes(operation, "points", in, "labels", out);
  if (shape.k < 1 || shape.k > most_centroids) {
    fail(operation, ": k, the number of centroids, is ", shape.k, ", but must be from 1 to ", most_centroids);
  }
  if (options.metric == metric::inner_product) fail(operation, ": the metric must be squared_euclidean or cosine");
  detail::check_distinct_elements(operation, "labels", out);
  detail::check_beside(operation, "labels", out, "points", in);
  detail::check_no_overlap(operation, "labels", out, "centroids", centroids);
  if constexpr (!std::is_same_v<Weights, no_weights>) {
    static_assert(std::is_same_v<value_of<const Weights>, sum> && rank_of<const Weights> == rank - 1,
                  "league: weights have the labels' shape, and are float, or double for double points");
    const auto given = detail::stored_view(weights);
    if (given.extents() != out.extents()) detail::fail_shapes(operation, "points", in, "weights", given);
    detail::check_beside(operation, "labels", out, "weights", given);
    a.weights = as_batch<2>(given);
  }
  return a;
}

template <class Arguments>
void check_resident(const char* operation, const Arguments& a) {
  if (a.points.size() > 0) {
    detail::check_same_device(operation, "points", a.points.where(), "centroids", a.centroids.where());
  }
  if (a.labels.size() > most_points) {
    fail(operation, ": there are ", a.labels.size(), " points, but a device holds at most ", most_points,
         " of a call's");
  }
}

template <class Arguments>
void check_fit(const char* operation, const Arguments& a, index_t points, const kmeans_options& options) {
  if (a.shape().k > points) {
    fail(operation, ": k, the number of centroids, is ", a.shape().k, ", but there are only ", points, " points");
  }
  if (options.max_iterations < 0)
    fail(operation, ": max_iterations is ", options.max_iterations, ", but cannot be negative");
  if (options.restarts < 1) fail(operation, ": restarts is ", options.restarts, ", but must be at least 1");
  if (!is_between_zero_and(std::numeric_limits<double>::max(), options.tolerance)) {
    fail(operation, ": tolerance is ", options.tolerance, ", but must be finite and not negative");
  }
  detail::check_distinct_elements(operation, "centroids", a.centroids);
  detail::check_no_overlap(operation, "centroids", a.centroids, "points", a.points);
  detail::check_no_overlap(operation, "centroids", a.centroids, "weights", a.weights);
}

template <class Arguments>
void check_streamed(const char* operation, const Arguments& a, const kmeans_options& options) {
  if (!a.points.where().is_host())
    fail(operation, ": points is on ", describe(a.points.where()), ", but must be on the host");
  if (options.chunk_bytes < 1) fail(operation, ": chunk_bytes is ", options.chunk_bytes, ", but must be positive");
}

}  // namespace league::detail
