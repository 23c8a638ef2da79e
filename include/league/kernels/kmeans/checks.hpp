// Checks the arguments of k-means, and moves centroids between the caller's form and the kernels'.
#pragma once

#include <league/kernels/kmeans/fit.hpp>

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

// Copies the caller's centroids, or throws. With scales they get a length of one.
template <class Unit, class Centroid, class Sum>
void load_centroids(const site<Unit>& at, const view<Centroid, 3>& centroids, Sum* scales, Sum* to) {
  const auto from = detail::validated(at, "centroids", detail::points_of(centroids), scales);
  detail::for_each_point(
      at, from, gather_points<std::remove_const_t<Centroid>, Sum>{from, {}, {to, from.cols, 1}, from.rows * from.cols});
}

template <class Unit, class Source, class T, class Centroid>
std::vector<kmeans_result> fit_arguments(const site<Unit>& at, const Source& source,
                                         const kmeans_arguments<T, Centroid>& a, const kmeans_options& options) {
  using sum = accumulator_t<T>;
  kmeans_shape shape = a.shape();
  index_t weights = a.weights.size();
  source.join(&shape.rows, 1);
  source.join(&weights, 1);
  if (weights > 0) detail::check_total_weights(at, source, shape.items);
  const scratch<sum> best(at, a.centroids.size());
  if (options.init == kmeans_init::given) {
    const scratch<sum> scales(at, options.metric == metric::cosine ? shape.items * shape.k : 0);
    detail::load_centroids(at, a.centroids, scales.data(), best.data());
  }
  std::vector<kmeans_result> results = detail::fit(at, source, shape, options, is_16_bit_float<Centroid>, best.data());
  const point_set<sum> found = detail::dense_points<sum>(best.data(), shape.items, shape.k, shape.cols);
  detail::for_each_point(
      at, found,
      gather_points<sum, Centroid>{
          found, {}, {a.centroids.data(), a.centroids.stride(1), a.centroids.stride(2)}, a.centroids.stride(0)});
  return results;
}

template <class Unit, class T, class Centroid>
void assign_arguments(const site<Unit>& at, const kmeans_arguments<T, Centroid>& a, bool is_cosine) {
  using sum = accumulator_t<T>;
  const kmeans_shape shape = a.shape();
  const resident_points<T> source(at, a.whole(), is_cosine);
  const scratch<sum> dense(at, a.centroids.size());
  const scratch<sum> scales(at, is_cosine ? shape.items * shape.k : 0);
  detail::load_centroids<Unit, Centroid, sum>(at, a.centroids, nullptr, dense.data());
  point_set<sum> centroids = detail::dense_points<sum>(dense.data(), shape.items, shape.k, shape.cols);
  if (is_cosine) centroids = detail::validated(at, "centroids", centroids, scales.data());
  const scratch<std::uint8_t> active(at, shape.items);
  const scratch<index_t> changed(at, shape.items);
  detail::upload(at, std::vector<std::uint8_t>(static_cast<std::size_t>(shape.items), 1), active.data());
  detail::set_all(at, changed.data(), shape.items, index_t{0});
  source.clear_labels(at);
  source.for_each_chunk(label_use::update, [&](const point_chunk<T>& all) {
    const lloyd_problem<T> p{all.points, centroids, {}, all.labels, active.data(), changed.data(), nullptr};
    at.is_gpu() ? gpu::assign(at, p) : detail::cpu_lloyd(at, p);
  });
}

}  // namespace league::detail
