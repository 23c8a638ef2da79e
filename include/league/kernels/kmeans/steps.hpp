// The light steps of Lloyd's algorithm, as operations on rows for any device.
#pragma once

#include <league/kernels/kmeans/problem.hpp>
#include <league/kernels/knn/rows.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Centroids that are returned in 16 bits are rounded as they are made, so that the labels match what is returned.
template <class T>
accumulator_t<T> as_stored(bool is_narrow, accumulator_t<T> x) {
  return is_narrow ? convert<accumulator_t<T>>(convert<T>(x)) : x;
}

// A cluster keeps its centroid if it has no weight, or under the cosine no direction. It leaves the sums zero.
template <class T>
struct take_means {
  using sum = accumulator_t<T>;

  const sum* old;
  sum* centroids;  // and then, for the cosine, their scales
  double* sums;
  double* shifts;  // squared, of each centroid; -1 if it has no weight
  index_t cols;
  std::uint32_t clusters;
  bool is_cosine;
  bool is_narrow;

  struct means {
    const double* sums;
    double mass;

    double operator()(index_t c) const { return sums[c] / mass; }
  };

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t cluster) const {
    double* const mine = g.global(sums) + cluster * (cols + 1);
    sum* const to = g.global(centroids) + cluster * cols;
    const double mass = g.reduce(g.leads() ? mine[cols] : 0, gpu::plus{});
    const means mean{mine, mass > 0 ? mass : 1};
    const double length = is_cosine ? square_root(g.sum(cols, squares<means>{mean})) : 1;
    const bool moves = mass > 0 && length > shortest_length<sum>;
    double shift = 0;
    for (index_t c = g.first; c < cols; c += g.step) {
      const sum before = g.global(old)[cluster * cols + c];
      const sum after = moves ? as_stored<T>(is_narrow, static_cast<sum>(mean(c) / length)) : before;
      to[c] = after;
      mine[c] = 0;
      shift += static_cast<double>(after - before) * (after - before);
    }
    shift = g.reduce(shift, gpu::plus{});
    const sum square = is_cosine ? g.sum(cols, squares<point<sum>>{{to, 1, 1}}) : 0;
    if (!g.leads()) return;
    mine[cols] = 0;
    g.global(shifts)[cluster] = mass > 0 ? shift : -1;
    if (is_cosine) g.global(centroids)[clusters * cols + cluster] = scale_of(square);
  }
};

// What one pass did to one item.
struct lloyd_report {
  index_t changed;
  index_t empties;
  double shift;
};

// It leaves the counts of changed labels zero.
struct report_items {
  const double* shifts;
  index_t k;
  index_t* changed;
  lloyd_report* reports;  // of a host_result

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t item) const {
    index_t empties = 0;
    double shift = 0;
    LEAGUE_UNROLL_BY(4)
    for (index_t i = g.first; i < k; i += g.step) {
      const double one = g.global(shifts)[item * k + i];
      empties += one < 0 ? 1 : 0;
      shift += max(one, 0.0);
    }
    empties = g.reduce(empties, gpu::plus{});
    shift = g.reduce(shift, gpu::plus{});
    if (!g.leads()) return;
    g.global(reports)[item] = {g.global(changed)[item], empties, shift};
    g.global(changed)[item] = 0;
  }
};

// Each point's direct distance to its centroid, or zero if it has no weight.
template <class T>
struct measure_members {
  using sum = accumulator_t<T>;

  point_set<T> points;
  const sum* centroids;  // the parts of a dense point_set: a whole one would not fit the launch
  const sum* scales;
  index_t k;
  strided_rows<const sum> weights;
  strided_rows<std::int32_t> labels;
  sum* distances;

  template <class Group>
  void operator()(Group g, index_t item, index_t row) const {
    const index_t label = g.global(labels.data)[labels.offset(item, row)];
    const point<sum> centroid = point_of(g, dense_points(centroids, points.items, k, points.cols, scales), item, label);
    const sum distance = min(detail::direct_distance(g, points.cols, point_of(g, points, item, row), centroid),
                             greatest_distance<sum>(points.scales != nullptr));
    if (g.leads()) g.global(distances)[item * points.rows + row] = factor_of(g, weights, item, row) > 0 ? distance : 0;
  }
};

struct label_move {
  index_t item;
  index_t row;
  index_t label;
};

// Makes the moves that fall among `rows` points from `first`.
struct move_labels {
  const label_move* moves;
  strided_rows<std::int32_t> labels;
  index_t first;
  index_t rows;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t i) const {
    const label_move& move = g.global(moves)[i];
    if (!g.leads() || move.row < first || move.row >= first + rows) return;
    g.global(labels.data)[labels.offset(move.item, move.row - first)] = static_cast<std::int32_t>(move.label);
  }
};

template <class T>
struct copy_items {
  const accumulator_t<T>* from;
  accumulator_t<T>* to;
  index_t length;
  const std::uint8_t* active;  // or null for all
  bool is_narrow;

  template <class Group>
  void operator()(Group g, index_t item, index_t i) const {
    if (g.leads() && (active == nullptr || g.global(active)[item] != 0))
      g.global(to)[item * length + i] = as_stored<T>(is_narrow, g.global(from)[item * length + i]);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
