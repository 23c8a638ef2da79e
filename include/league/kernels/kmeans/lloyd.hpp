// One run of Lloyd's algorithm for a batch: its light steps, as operations on rows for any device; the filling of empty
// clusters; and the rules for stopping, which are scikit-learn's. A State is run.hpp's lloyd_state.
#pragma once

#include <algorithm>

#include <league/kernels/kmeans/options.hpp>
#include <league/kernels/kmeans/source.hpp>
#include <league/kernels/top_k/run.hpp>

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

// Keeps each item's `most` farthest points, of those that it has and the chunk's.
template <class Unit, class T, class Sum>
void add_farthest(const site<Unit>& at, const point_chunk<T>& chunk, const Sum* distances, index_t most,
                  std::vector<far_points<Sum>>& farthest) {
  using bits = unsigned_of<sizeof(Sum)>;
  const index_t items = chunk.points.items;
  const index_t n = chunk.points.rows;
  const index_t k = min(most, n);
  const gpu::host_result<bits> values(at, items * k);
  const gpu::host_result<std::uint32_t> rows(at, items * k);
  const selection<bits> out{static_cast<int>(k), {values.data(), k, 1}, {rows.data(), k, 1}, false};
  detail::run_top_k(at, top_k_problem<key_order_t<Sum>>{
                            {reinterpret_cast<const bits*>(distances), n, 1}, items, n, order_of<Sum>(true), out});
  for (index_t item = 0; item < items; ++item) {
    far_points<Sum>& list = farthest[item];
    for (index_t i = item * k; i < (item + 1) * k; ++i)
      list.emplace_back(-bit_cast<Sum>(values.data()[i]), chunk.first + rows.data()[i]);
    detail::keep_farthest(list, most);
  }
}

// Each empty cluster takes one of the points that are farthest from their centroids, unless those are at no distance.
// Past most_selected, the rest wait for the next iteration.
template <class State>
std::vector<label_move> find_moves(const State& state, const std::vector<lloyd_report>& reports,
                                   std::vector<double>& inertia_at_move) {
  using sum = typename State::sum;
  index_t most = 0;
  for (const lloyd_report& report : reports) most = max(most, min<index_t>(report.empties, most_selected));
  if (most == 0) return {};
  std::vector<far_points<sum>> farthest(reports.size());
  const std::vector<double> inertias = state.inertia([&](const auto& chunk, const sum* distances) {
    detail::add_farthest(state.at, chunk, distances, most, farthest);
  });
  for (far_points<sum>& list : farthest) state.source.join_farthest(list, most);

  const std::vector<double> shifts = state.shifts();
  std::vector<label_move> moves;
  for (index_t item = 0; item < state.shape.items; ++item) {
    // A move lowers the inertia. If the last did not, the distances are only the means' rounding errors, and equal
    // points would pass from cluster to cluster for ever.
    if (reports[item].empties == 0 || inertias[item] >= inertia_at_move[item]) continue;
    inertia_at_move[item] = inertias[item];
    auto next = farthest[item].begin();
    for (index_t label = 0; label < state.shape.k && next != farthest[item].end() && next->first < 0; ++label) {
      if (shifts[item * state.shape.k + label] < 0) moves.push_back({item, (next++)->second, label});
    }
  }
  return moves;
}

// From the state's centroids, with every item active. Returns false if the caller asked to stop.
template <class State>
bool run_lloyd(State& state, const std::vector<double>& limits, const kmeans_options& options, int restart,
               std::vector<kmeans_result>& results) {
  const std::size_t items = results.size();
  std::vector<std::uint8_t> is_running(items, 1);
  std::vector<std::uint8_t> is_stale(items, 1);  // the labels may not be those of the centroids
  std::vector<index_t> moved_before(items);      // points that were given to empty clusters
  std::vector<double> inertia_at_move(items, std::numeric_limits<double>::max());
  std::size_t running = items;
  bool goes_on = true;
  for (int done = 0; done < options.max_iterations && running > 0 && goes_on; ++done) {
    const std::vector<lloyd_report> reports = state.pass(true);
    const std::vector<label_move> moves = detail::find_moves(state, reports, inertia_at_move);
    const std::vector<lloyd_report> after_moves = moves.empty() ? reports : state.pass(false, moves);
    state.adopt_means();
    std::vector<index_t> moved(items);
    for (const label_move& move : moves) ++moved[move.item];

    kmeans_progress progress{restart, done + 1, 0, 0};
    const std::size_t ran = running;
    for (std::size_t item = 0; item < items; ++item) {
      if (is_running[item] == 0) continue;
      // A point that was given to an empty cluster counts as changing its label in the next iteration.
      const index_t changed = reports[item].changed + std::exchange(moved_before[item], moved[item]);
      const double shift = after_moves[item].shift;
      is_stale[item] = changed + moved[item] > 0 ? 1 : 0;
      results[item] = {0, done + 1, is_stale[item] == 0 || shift <= limits[item],
                       state.shape.k - reports[item].empties};
      progress.labels_changed += changed;
      progress.shift += shift;
      is_running[item] = results[item].converged ? 0 : 1;
      running -= results[item].converged ? 1 : 0;
    }
    if (running != ran && running > 0) state.set_active(is_running);
    goes_on = !options.progress || options.progress(progress);
  }

  if (std::count(is_stale.begin(), is_stale.end(), 1) > 0) {
    state.set_active(is_stale);
    const std::vector<lloyd_report> reports = state.pass(true);
    for (std::size_t item = 0; item < items; ++item) {
      if (is_stale[item] != 0) results[item].clusters_used = state.shape.k - reports[item].empties;
    }
  }
  const std::vector<double> inertia = state.inertia();
  for (std::size_t item = 0; item < items; ++item) {
    results[item].inertia = options.metric == metric::cosine ? inertia[item] / 2 : inertia[item];
  }
  return goes_on;
}

}  // namespace league::detail
