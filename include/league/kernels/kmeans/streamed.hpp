// The points of a k-means problem, when they stay on the host with their weights and labels. Each pass streams them
// through the device. The interface is that of source.hpp.
#pragma once

#include <league/kernels/copy/pipeline.hpp>
#include <league/kernels/kmeans/checks.hpp>
#include <league/kernels/kmeans/source.hpp>

namespace league::detail {

template <class T>
index_t chunk_rows(kmeans_shape shape, index_t bytes) {
  constexpr index_t beside_point = 32;  // its label and weight, and half of a pass's scratch for it
  return min(min(max(bytes / (shape.cols * index_t{sizeof(T)} + beside_point), shape.k), shape.rows), most_points);
}

template <class Unit, class T>
class streamed_points : public sole_source {
  using sum = accumulator_t<T>;

 public:
  using element = T;
  static constexpr bool is_whole = false;

  // Throws if a point or a weight is bad.
  template <class Centroid>
  streamed_points(const site<Unit>& at, const kmeans_arguments<T, Centroid>& a, const kmeans_options& options)
      : at_(at),
        host_points_(first_item(a.points)),
        host_weights_(a.weights.size() > 0 ? transposed(a.weights)
                                           : view_of<const sum>(device::host(), nullptr, a.shape().rows, 0)),
        host_labels_(transposed(a.labels)),
        chunk_(chunk_rows<T>(a.shape(), options.chunk_bytes)),
        points_(at, host_points_, chunk_),
        weights_(at, host_weights_, chunk_),
        labels_(at, host_labels_, chunk_),
        scales_(at, options.metric == metric::cosine ? chunk_ : 0) {
    stream(label_use::none, [&](const point_chunk<T>& part) {
      detail::check_points(at, "points", part.points, part.weights, part.first);
    });
  }

  template <class Visit>
  void for_each_chunk(label_use use, const Visit& visit) const {
    stream(use, [&](const point_chunk<T>& part) { visit(scaled(part)); });
  }

  // One point from each of a chunk's worth of equal stretches, which is drawn by weight and stands for the weight of
  // all. A chunk has at least k.
  template <class Visit>
  void with_sample(random_draws draws, const Visit& visit) const {
    const index_t rows = host_points_.extent(0);
    const index_t cols = host_points_.extent(1);
    std::vector<T> points(static_cast<std::size_t>(chunk_ * cols));
    std::vector<sum> weights(static_cast<std::size_t>(chunk_ * host_weights_.extent(1)));
    const random_draws own = draws.step(0xffffffff);
    for (index_t i = 0, first = 0; i < chunk_; ++i) {
      const index_t count = (rows - first) / (chunk_ - i);
      index_t row = first + static_cast<index_t>(own.word(i) % static_cast<std::uint64_t>(count));
      if (!weights.empty()) {
        double total = 0;
        for (index_t r = first; r < first + count; ++r) total += host_weights_(r, 0);
        weights[i] = static_cast<sum>(total);
        double left = total * own.fraction(i);
        for (row = first; row + 1 < first + count && left >= host_weights_(row, 0); ++row)
          left -= host_weights_(row, 0);
      }
      for (index_t c = 0; c < cols; ++c) points[i * cols + c] = host_points_(row, c);
      first += count;
    }
    detail::upload(at_, points, points_.data(0));
    detail::upload(at_, weights, weights_.data(0));
    visit(scaled(chunk_at({0, 0, chunk_})));
  }

  void clear_labels(const site<Unit>& /*at*/) const { detail::run_fill<Unit>(host_labels_, -1); }

 private:
  point_chunk<T> chunk_at(chunk_place place) const {
    return {detail::dense_points<T>(points_.data(place.slot), 1, place.count, host_points_.extent(1), scales_.data()),
            {weights_.data(place.slot), 0, 1},
            {labels_.data(place.slot), 0, 1},
            place.first};
  }

  point_chunk<T> scaled(const point_chunk<T>& part) const {
    detail::find_scales(at_, part.points);
    return part;
  }

  template <class Visit>
  void stream(label_use use, const Visit& visit) const {
    const auto load = [&](chunk_place place) {
      points_.load(place);
      weights_.load(place);
      if (use != label_use::none) labels_.load(place);
    };
    detail::for_each_chunk(host_points_.extent(0), chunk_, load, [&](chunk_place place) {
      visit(chunk_at(place));
      if (use == label_use::update) labels_.store(place);
    });
  }

  const site<Unit>& at_;
  view<const T, 2> host_points_;
  view<const sum, 2> host_weights_;  // a column, or none
  view<std::int32_t, 2> host_labels_;
  index_t chunk_;
  staged_rows<Unit, const T> points_;
  staged_rows<Unit, const sum> weights_;
  staged_rows<Unit, std::int32_t> labels_;
  scratch<sum> scales_;
};

}  // namespace league::detail
