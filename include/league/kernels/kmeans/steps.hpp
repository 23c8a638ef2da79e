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

template <class T>
struct round_starts {
  accumulator_t<T>* centroids;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t i) const {
    if (g.leads()) g.global(centroids)[i] = as_stored<T>(true, g.global(centroids)[i]);
  }
};

// A cluster keeps its centroid if it has no weight, or under the cosine no direction.
template <class T>
struct take_means {
  using sum = accumulator_t<T>;

  point_set<sum> old;
  const double* sums;
  const std::uint8_t* active;
  bool is_narrow;
  sum* centroids;
  double* shifts;          // squared, of each centroid
  std::uint8_t* is_empty;  // likewise
  index_t* empties;        // grows, for each item

  struct means {
    const double* sums;
    double mass;

    double operator()(index_t c) const { return sums[c] / mass; }
  };

  template <class Group>
  void operator()(Group g, index_t item, index_t row) const {
    const index_t place = item * old.rows + row;
    const double* const mine = g.global(sums) + place * (old.cols + 1);
    const bool has_mass = mine[old.cols] > 0;
    const means mean{mine, has_mass ? mine[old.cols] : 1};
    const double length = old.scales != nullptr ? square_root(g.sum(old.cols, squares<means>{mean})) : 1;
    const bool moves = has_mass && length > shortest_length<sum>;
    double shift = 0;
    for (index_t c = g.first; c < old.cols; c += g.step) {
      const sum before = g.global(old.data)[place * old.cols + c];
      const sum after = moves ? as_stored<T>(is_narrow, static_cast<sum>(mean(c) / length)) : before;
      g.global(centroids)[place * old.cols + c] = after;
      shift += static_cast<double>(after - before) * (after - before);
    }
    shift = g.reduce(shift, gpu::plus{});
    if (!g.leads()) return;
    const bool counts_as_empty = !has_mass && g.global(active)[item] != 0;
    g.global(shifts)[place] = shift;
    g.global(is_empty)[place] = counts_as_empty ? 1 : 0;
    if (counts_as_empty) g.add(empties + item, 1);
  }
};

// Each point's direct distance to its centroid, or zero if it has no weight.
template <class T>
struct measure_members {
  using sum = accumulator_t<T>;

  point_set<T> points;
  point_set<sum> centroids;
  strided_rows<const sum> weights;
  strided_rows<std::int32_t> labels;
  sum* distances;

  template <class Group>
  void operator()(Group g, index_t item, index_t row) const {
    const index_t label = g.global(labels.data)[labels.offset(item, row)];
    const sum distance = min(
        detail::direct_distance(g, points.cols, point_of(g, points, item, row), point_of(g, centroids, item, label)),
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

template <class Sum>
struct copy_items {
  const Sum* from;
  Sum* to;
  index_t length;
  const std::uint8_t* is_wanted;

  template <class Group>
  void operator()(Group g, index_t item, index_t i) const {
    if (g.leads() && g.global(is_wanted)[item] != 0)
      g.global(to)[item * length + i] = g.global(from)[item * length + i];
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
