// The points of k-means, and the two passes over them that each kind of device has its own kernels for.
#pragma once

#include <league/kernels/knn/problem.hpp>

namespace league::detail {

struct kmeans_shape {
  index_t items;
  index_t rows;
  index_t cols;
  index_t k;
};

// Points that are on the device together, from row `first` of each item.
template <class T>
struct point_chunk {
  point_set<T> points;
  strided_rows<const accumulator_t<T>> weights;
  strided_rows<std::int32_t> labels;
  index_t first;
};

// One pass of Lloyd's algorithm. Rows of `weights` and `labels` are items, and their columns points.
template <class T>
struct lloyd_problem {
  using sum = accumulator_t<T>;

  point_set<T> points;
  point_set<sum> centroids;         // row-major with no gaps, with scales if the points have them
  strided_rows<const sum> weights;  // null for weights of one; none is negative
  strided_rows<std::int32_t> labels;
  const std::uint8_t* active;  // for each item, or null for all; of the others, nothing is read or written

  // Unless null, each label becomes that of the nearest centroid, and changed[item] grows by those that differ from
  // what was there. If null, the labels are only read.
  index_t* changed;

  // Unless null, (item, centroid, cols + 1): grows by the sum of weight scale point over the label's points, and last
  // by that of their weights.
  double* sums;

  bool skips(index_t item) const { return active != nullptr && active[item] == 0; }
};

inline constexpr int most_candidates = 16;
inline constexpr int trial_block = 256;

// One pass of greedy k-means++: what the inertia would be with each of a few candidates as one more centroid.
template <class T>
struct trial_problem {
  using sum = accumulator_t<T>;

  point_set<T> points;
  point_set<sum> candidates;  // row-major with no gaps, at most most_candidates for each item, with no scales
  strided_rows<const sum> weights;
  const sum* closest;  // (item, point): the direct distance to the nearest centroid so far

  std::uint16_t* improves;  // (item, point): bit c says that candidate c is nearer than that
  double* potentials;       // (item, candidate, block of trial_block points): the sum of weight min(closest, distance)

  index_t blocks() const { return ceil_div<index_t>(points.rows, trial_block); }
};

}  // namespace league::detail
