// The points of a k-means problem, when they are all on the device. streamed.hpp has the same interface.
#pragma once

#include <league/kernels/kmeans/draw.hpp>
#include <league/kernels/kmeans/problem.hpp>
#include <league/kernels/knn/run.hpp>

namespace league::detail {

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

}  // namespace league::detail
