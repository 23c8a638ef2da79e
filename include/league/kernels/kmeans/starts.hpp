// Greedy k-means++ (Arthur and Vassilvitskii, SODA 2007), on the device. Each centroid is the best of 2 + ln k
// candidates, which are drawn in proportion to weight times distance to the centroids so far. It costs one pass over
// the points, and a second over those that it takes.
#pragma once

#include <cmath>

#include <league/kernels/kmeans/cpu/kmeans.hpp>
#include <league/kernels/kmeans/draw.hpp>
#include <league/kernels/kmeans/gpu/kmeans.hpp>
#include <league/kernels/kmeans/source.hpp>
#include <league/kernels/kmeans/sum_tree.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Descends the tree of an item's latest winner. At each node the children race, so no running sum is needed, and one
// with no weight never beats one that has some.
template <class T>
struct draw_candidates {
  using sum = accumulator_t<T>;

  point_set<T> points;
  weighted<sum> terms;
  sum_tree tree;
  const std::int32_t* winners;  // or null if the tree has one row for each item
  random_draws draws;           // of the first candidate
  index_t count;
  sum* candidates;

  template <class Group>
  void operator()(Group g, index_t item, index_t candidate) const {
    const index_t row = winners != nullptr ? item * (tree.rows / points.items) + g.global(winners)[item] : item;
    constexpr int most_levels = 8;
    const index_t first_draw = candidate * most_levels * sum_tree::fan;
    index_t node = 0;
    for (int level = tree.top() - 1; level >= 0; --level) {
      const index_t first = node * sum_tree::fan;
      const point<double> children{g.global(tree.nodes) + tree.offset(level) + row * tree.width(level) + first, 1, 1};
      node = first + race(g, tree.width(level) - first, children, first_draw + (level + 1) * sum_tree::fan);
    }
    node *= sum_tree::fan;
    const point<T> x =
        point_of(g, points, item, node + race(g, points.rows - node, terms.from(g, item, node), first_draw));
    sum* const to = g.global(candidates) + (item * count + candidate) * points.cols;
    for (index_t c = g.first; c < points.cols; c += g.step) to[c] = x(c);
  }

  template <class Group, class Weights>
  int race(Group g, index_t runners, Weights weight, index_t first_draw) const {
    double best = -1;
    int winner = 0;
    for (index_t i = g.first; i < min<index_t>(runners, sum_tree::fan); i += g.step) {
      const double speed = draws.speed(weight(i), first_draw + i);
      winner = speed > best ? static_cast<int>(i) : winner;
      best = max(best, speed);
    }
    const double fastest = g.reduce(best, greater_of{});
    return g.reduce(best == fastest ? winner : sum_tree::fan, lesser_of{});
  }
};

template <class Sum>
struct take_winners {
  point_set<Sum> candidates;
  const double* potentials;
  std::int32_t* winners;
  strided_rows<Sum> centroids;  // the new one of each item

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t item) const {
    const double* const mine = g.global(potentials) + item * candidates.rows;
    int winner = 0;
    for (int j = 1; j < candidates.rows; ++j) winner = mine[j] < mine[winner] ? j : winner;
    if (g.leads()) g.global(winners)[item] = winner;
    for (index_t c = g.first; c < candidates.cols; c += g.step) {
      g.global(centroids.data)[centroids.offset(item, c)] = g.global(candidates.row(item, winner))[c];
    }
  }
};

template <class T>
struct lower_closest {
  using sum = accumulator_t<T>;

  point_set<T> points;
  point_set<sum> candidates;
  const std::int32_t* winners;
  const std::uint16_t* improves;
  sum* closest;

  template <class Group>
  void operator()(Group g, index_t item, index_t row) const {
    const int winner = g.global(winners)[item];
    const bool is_taken = (g.global(improves)[item * points.rows + row] >> winner & 1) != 0;
    const sum distance = detail::direct_distance(g, is_taken ? points.cols : 0, point_of(g, points, item, row),
                                                 point_of(g, candidates, item, winner));
    if (is_taken && g.leads()) g.global(closest)[item * points.rows + row] = distance;
  }
};

LEAGUE_END_INLINE

// `centroids` is (item, k, cols).
template <class Unit, class T>
void start_plus_plus(const site<Unit>& at, const point_chunk<T>& from, index_t k, random_draws draws,
                     accumulator_t<T>* centroids) {
  using sum = accumulator_t<T>;
  const point_set<T>& points = from.points;
  const index_t items = points.items;
  const index_t most = min<index_t>(most_candidates, 2 + static_cast<index_t>(std::log(static_cast<double>(k))));
  const scratch<double> nodes(at, sum_tree{nullptr, items * most, points.rows}.size());
  const scratch<sum> closest(at, items * points.rows);
  const scratch<std::uint16_t> improves(at, items * points.rows);
  const scratch<sum> drawn(at, items * most * points.cols);
  const scratch<std::int32_t> winners(at, items);

  weighted<sum> terms{{}, from.weights};
  sum_tree tree{nodes.data(), items, points.rows};
  detail::add_up(at, tree, terms);
  detail::set_all(at, closest.data(), items * points.rows, std::numeric_limits<sum>::max());
  for (index_t j = 0; j < k; ++j) {
    const point_set<sum> candidates = detail::dense_points<sum>(drawn.data(), items, j == 0 ? 1 : most, points.cols);
    detail::for_each_row(at, items, candidates.rows, sum_tree::fan,
                         draw_candidates<T>{points, terms, tree, j == 0 ? nullptr : winners.data(), draws.step(j),
                                            candidates.rows, drawn.data()});
    terms.values = {closest.data(), points.rows, 1};
    tree.rows = items * candidates.rows;
    const trial_problem<T> trial{points, candidates, from.weights, closest.data(), improves.data(), tree.nodes};
    at.is_gpu() ? gpu::trial(at, trial) : detail::cpu_trial(at, trial);
    detail::add_up(at, tree);
    detail::for_each_row(
        at, 1, items, points.cols,
        take_winners<sum>{candidates, tree.roots(), winners.data(), {centroids + j * points.cols, k * points.cols, 1}});
    if (j + 1 == k) break;
    detail::for_each_point(at, points,
                           lower_closest<T>{points, candidates, winners.data(), improves.data(), closest.data()});
  }
}

}  // namespace league::detail
