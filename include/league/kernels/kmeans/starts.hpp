// The first centroids: distinct points at random, or greedy k-means++ (Arthur and Vassilvitskii, SODA 2007).
//
// There each centroid is the best of 2 + ln k candidates, which are drawn in proportion to weight times distance to the
// centroids so far. It costs one pass over the points, and a second over those that it takes.
#pragma once

#include <cmath>
#include <set>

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
    constexpr index_t fan = sum_tree::fan;
    const index_t first_draw = candidate * 8 * fan;  // each level has `fan` draws; a wider top has its own range
    index_t node = 0;
    LEAGUE_NO_UNROLL
    for (int level = 2; level > 0; --level) {
      const index_t width = level == 2 ? tree.groups() : tree.blocks();
      const index_t first = node * fan;
      const point<double> children{g.global(level == 2 ? tree.group_sums() : tree.nodes) + row * width + first, 1, 1};
      const index_t runners = level == 2 ? width : min(width - first, fan);
      node = first + race(g, runners, children, runners <= fan ? first_draw + level * fan : (candidate + 1) << 32);
    }
    node *= fan;
    node += race(g, min(points.rows - node, fan), terms.from(g, item, node), first_draw);
    const point<T> x = point_of(g, points, item, node);
    sum* const to = g.global(candidates) + (item * count + candidate) * points.cols;
    for (index_t c = g.first; c < points.cols; c += g.step) to[c] = x(c);
  }

  template <class Group, class Weights>
  int race(Group g, index_t runners, Weights weight, index_t first_draw) const {
    double best = -1;
    int winner = 0;
    for (index_t i = g.first; i < runners; i += g.step) {
      const double speed = draws.speed(weight(i), first_draw + i);
      winner = speed > best ? static_cast<int>(i) : winner;
      best = max(best, speed);
    }
    const double fastest = g.reduce(best, greater_of{});
    return g.reduce(best == fastest ? winner : std::numeric_limits<int>::max(), lesser_of{});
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
  strided_rows<sum> centroids;  // as take_winners left them
  const std::int32_t* winners;
  const std::uint16_t* improves;
  sum* closest;

  template <class Group>
  void operator()(Group g, index_t item, index_t row) const {
    const int winner = g.global(winners)[item];
    const bool is_taken = (g.global(improves)[item * points.rows + row] >> winner & 1) != 0;
    const sum distance = detail::direct_distance(g, is_taken ? points.cols : 0, point_of(g, points, item, row),
                                                 point<sum>{g.global(centroids.at(item, 0)), 1, 1});
    if (is_taken && g.leads()) g.global(closest)[item * points.rows + row] = distance;
  }
};

LEAGUE_END_INLINE

// `count` distinct numbers below n, in rising order, by Floyd's algorithm.
template <class Index>
std::vector<Index> draw_distinct(random_draws draws, Index n, Index count) {
  std::set<Index> chosen;
  for (index_t last = n - count; last < n; ++last) {
    if (!chosen.insert(static_cast<index_t>(draws.word(last) % static_cast<std::uint64_t>(last + 1))).second) {
      chosen.insert(last);
    }
  }
  return {chosen.begin(), chosen.end()};
}

// The same in proportion to n weights (Efraimidis and Spirakis, 2006), in any order.
template <class Weight>
std::vector<index_t> draw_weighted(random_draws draws, const Weight* weights, index_t n, index_t count) {
  std::vector<std::pair<double, index_t>> runners(static_cast<std::size_t>(n));
  for (index_t i = 0; i < n; ++i) runners[i] = {-draws.speed(weights[i], i), i};
  std::partial_sort(runners.begin(), runners.begin() + count, runners.end());
  std::vector<index_t> chosen(static_cast<std::size_t>(count));
  for (index_t i = 0; i < count; ++i) chosen[i] = runners[i].second;
  return chosen;
}

// `centroids` is (item, k, cols).
template <class Unit, class T>
void start_at_random(const site<Unit>& at, const point_chunk<T>& from, index_t k, random_draws draws,
                     accumulator_t<T>* centroids) {
  using sum = accumulator_t<T>;
  const point_set<T>& points = from.points;
  std::vector<index_t> rows;
  if (from.weights.data == nullptr) {
    rows = detail::draw_distinct(draws, points.rows, k);
  } else {
    const scratch<sum> dense(at, points.items * points.rows);
    const point_set<sum> column{
        from.weights.data, from.weights.row_stride, from.weights.col_stride, 1, points.items, points.rows, 1, nullptr};
    detail::for_each_row(at, points.items, points.rows, 1,
                         gather_points<sum, sum>{column, {}, {dense.data(), 1, 1}, points.rows});
    const std::vector<sum> weights = detail::download(at, dense.data(), points.items * points.rows);
    for (index_t item = 0; item < points.items; ++item) {
      const std::vector<index_t> more = detail::draw_weighted(draws, &weights[item * points.rows], points.rows, k);
      rows.insert(rows.end(), more.begin(), more.end());
    }
  }
  const scratch<index_t> listed(at, static_cast<index_t>(rows.size()));
  detail::upload(at, rows, listed.data());
  const strided_rows<const index_t> list{listed.data(), from.weights.data != nullptr ? k : 0, 1};
  detail::for_each_row(at, points.items, k, points.cols,
                       gather_points<T, sum>{points, list, {centroids, points.cols, 1}, k * points.cols});
}

// Likewise. trial(pass, problem) draws the candidates by the one, and then measures them by the other.
template <class Unit, class T, class Trial>
void start_plus_plus(const site<Unit>& at, const point_chunk<T>& from, index_t k, random_draws draws,
                     accumulator_t<T>* centroids, const Trial& trial) {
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
  detail::run_passes(at, detail::sum_blocks(tree, terms), sum_groups(tree), sum_totals(tree, tree.totals()));
  detail::set_all(at, closest.data(), items * points.rows, std::numeric_limits<sum>::max());
  for (index_t j = 0; j < k; ++j) {
    const point_set<sum> candidates = detail::dense_points<sum>(drawn.data(), items, j == 0 ? 1 : most, points.cols);
    const draw_candidates<T> draw{points,        terms,           tree,        j == 0 ? nullptr : winners.data(),
                                  draws.step(j), candidates.rows, drawn.data()};
    trial({items, candidates.rows, sum_tree::fan, draw},
          {points, candidates, from.weights, closest.data(), improves.data(), tree.nodes});
    terms.values = {closest.data(), points.rows, 1};
    tree.rows = items * candidates.rows;
    const strided_rows<sum> chosen{centroids + j * points.cols, k * points.cols, 1};
    auto lower = detail::each_point(at, points,
                                    lower_closest<T>{points, chosen, winners.data(), improves.data(), closest.data()});
    if (j + 1 == k) lower.items = 0;
    detail::run_passes(
        at, sum_groups(tree), sum_totals(tree, tree.totals()),
        row_pass{1, items, points.cols, take_winners<sum>{candidates, tree.totals(), winners.data(), chosen}}, lower);
  }
}

}  // namespace league::detail
