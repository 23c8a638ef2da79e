// The sources of a k-means problem's points, which all have the interface of resident_points.
#pragma once

#include <algorithm>

#include <league/kernels/copy/pipeline.hpp>
#include <league/kernels/kmeans/checks.hpp>
#include <league/kernels/knn/run.hpp>
#include <league/kernels/random/philox.hpp>

namespace league::detail {

// The random choices of k-means. Each is a function of the seed and of its own number, so no device or thread count
// changes it.
struct random_draws {
  std::uint64_t seed;
  std::uint64_t stream;

  static random_draws of_restart(std::uint64_t seed, int restart) {
    return {seed, static_cast<std::uint64_t>(restart) << 32};
  }

  // Independent draws for each step below 2^32.
  random_draws step(index_t number) const { return {seed, stream + static_cast<std::uint64_t>(number)}; }

  [[gnu::always_inline]] std::uint64_t word(index_t number) const {
    const philox_block block = random_block(seed, stream, static_cast<std::uint64_t>(number));
    return joined_words(block.w0, block.w1);
  }

  // Strictly between 0 and 1.
  [[gnu::always_inline]] double fraction(index_t number) const {
    return (static_cast<double>(static_cast<index_t>(word(number) >> 12)) + 0.5) * 0x1p-52;
  }

  // A weight over an exponential draw. The greatest of several is each one's in proportion to its weight.
  [[gnu::always_inline]] double speed(double weight, index_t number) const {
    return weight / minus_log(fraction(number));
  }
};

// What a pass does with the labels.
enum class label_use { none, read, update };

// Negated distances and their rows, sorted.
template <class Sum>
using far_points = std::vector<std::pair<Sum, index_t>>;

template <class Sum>
void keep_farthest(far_points<Sum>& list, index_t most) {
  std::sort(list.begin(), list.end());
  list.resize(min(list.size(), static_cast<std::size_t>(most)));
}

// How a source joins what it finds with what other processes do, when there are none. mpi/kmeans.hpp has the other
// kind.
struct sole_source {
  // Each replaces values, on the host or on the device, by their totals.
  template <class Number>
  void join(Number* /*values*/, index_t /*count*/) const {}
  void join_on_device(double* /*values*/, index_t /*count*/) const {}

  template <class Sum>
  void join_farthest(far_points<Sum>& /*list*/, index_t /*most*/) const {}
};

// Points that are all on the device.
template <class T>
class resident_points : public sole_source {
 public:
  using element = T;
  static constexpr bool is_whole = true;  // there is one chunk, and nothing to join

  // Throws if a point or a weight is bad.
  template <class Unit>
  resident_points(const site<Unit>& at, const point_chunk<T>& all, bool is_cosine)
      : scales_(at, is_cosine ? all.points.items * all.points.rows : 0), all_(all) {
    all_.points.scales = scales_.data();
    detail::check_points(at, "points", all_.points, all.weights);
  }

  template <class Visit>
  void for_each_chunk(label_use /*use*/, const Visit& visit) const {
    visit(all_);
  }

  // Visits the points that starts are chosen from: at least k of them.
  template <class Visit>
  void with_sample(random_draws /*draws*/, const Visit& visit) const {
    visit(all_);
  }

  // No label is then that of a centroid.
  template <class Unit>
  void clear_labels(const site<Unit>& at) const {
    detail::for_each_row(at, all_.points.items, all_.points.rows, 1, set_elements<std::int32_t>{all_.labels, -1});
  }

 private:
  scratch<accumulator_t<T>> scales_;
  point_chunk<T> all_;
};

template <class T>
index_t chunk_rows(kmeans_shape shape, index_t bytes) {
  constexpr index_t beside_point = 32;  // its label and weight, and half of a pass's scratch for it
  return min(min(max(bytes / (shape.cols * index_t{sizeof(T)} + beside_point), shape.k), shape.rows), most_points);
}

// Points that stay on the host with their weights and labels. Each pass streams them through the device.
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
