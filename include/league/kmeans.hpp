// k-means, with no matrix of distances.
#pragma once

#include <league/copy.hpp>
#include <league/kernels/kmeans/run.hpp>

namespace league {

// Lloyd's algorithm, with scikit-learn's conventions. `points` is (n, d), `centroids` (k, d) and `labels` (n), with any
// strides, and 1 <= k <= n. With a leading extent on each they are a batch of independent problems, and the result is a
// std::vector. Each final label is that of the nearest final centroid, and the lowest of ties.
//
// Points are half, bfloat16, float or double, and must be finite. Centroids have their type, or are float for 16-bit
// points. Labels are std::int32_t. `weights`, if given, has the labels' shape, and is float, or double for double
// points. A call has fewer than 2^32 points.
template <class Points, class Centroids, class Labels, class Weights, class Unit = detail::this_unit,
          detail::if_any_operand<Points, Centroids, Labels> = 0, detail::if_not<Weights, kmeans_options> = 0>
auto kmeans(Points&& points, Centroids&& centroids, Labels&& labels, const Weights& weights,
            const kmeans_options& options = {}) {
  const char* const operation = "kmeans";
  const auto a = detail::checked_kmeans(operation, points, detail::output_view(centroids), labels, weights, options);
  detail::check_fit(operation, a, a.shape().rows, options);
  detail::check_resident(operation, a);
  std::vector<kmeans_result> results;
  if (a.points.size() > 0) {
    const detail::site<Unit> at(operation, a.points.where());
    const detail::resident_points source(at, a.whole(), options.metric == metric::cosine);
    results = detail::run_kmeans(at, source, a, options);
  }
  if constexpr (detail::rank_of<Points> == 3) {
    return results;
  } else {
    return results.front();
  }
}

template <class Points, class Centroids, class Labels, class Unit = detail::this_unit,
          detail::if_any_operand<Points, Centroids, Labels> = 0>
auto kmeans(Points&& points, Centroids&& centroids, Labels&& labels, const kmeans_options& options = {}) {
  return league::kmeans<Points&, Centroids&, Labels&, detail::no_weights, Unit>(points, centroids, labels, {}, options);
}

// Labels each point with its nearest centroid. Of the options it reads the metric alone, and k may exceed n.
template <class Points, class Centroids, class Labels, class Unit = detail::this_unit,
          detail::if_any_operand<Points, Centroids, Labels> = 0>
void kmeans_assign(Points&& points, Centroids&& centroids, Labels&& labels, const kmeans_options& options = {}) {
  const char* const operation = "kmeans_assign";
  const auto a =
      detail::checked_kmeans(operation, points, detail::stored_view(centroids), labels, detail::no_weights{}, options);
  detail::check_resident(operation, a);
  if (a.points.size() == 0) return;
  detail::run_kmeans_assign(detail::site<Unit>(operation, a.points.where()), a, options.metric == metric::cosine);
}

// kmeans for any number of points, which stay on the host with their labels and weights. It runs on the centroids'
// device, which holds two chunks of options.chunk_bytes, or of k points if that is more. The starts are chosen from one
// chunk's worth of points, drawn evenly from all.
template <class Points, class Centroids, class Labels, class Weights, class Unit = detail::this_unit,
          detail::if_any_operand<Points, Centroids, Labels> = 0, detail::if_not<Weights, kmeans_options> = 0>
kmeans_result kmeans_streamed(Points&& points, Centroids&& centroids, Labels&& labels, const Weights& weights,
                              const kmeans_options& options = {}) {
  static_assert(detail::rank_of<Points> == 2, "league: kmeans_streamed takes one problem, not a batch");
  const char* const operation = "kmeans_streamed";
  const auto a = detail::checked_kmeans(operation, points, detail::output_view(centroids), labels, weights, options);
  detail::check_fit(operation, a, a.shape().rows, options);
  detail::check_streamed(operation, a, options);
  const detail::site<Unit> at(operation, a.centroids.where());
  const detail::streamed_points source(at, a, options);
  return detail::run_kmeans(at, source, a, options).front();
}

template <class Points, class Centroids, class Labels, class Unit = detail::this_unit,
          detail::if_any_operand<Points, Centroids, Labels> = 0>
kmeans_result kmeans_streamed(Points&& points, Centroids&& centroids, Labels&& labels,
                              const kmeans_options& options = {}) {
  return league::kmeans_streamed<Points&, Centroids&, Labels&, detail::no_weights, Unit>(points, centroids, labels, {},
                                                                                         options);
}

}  // namespace league
