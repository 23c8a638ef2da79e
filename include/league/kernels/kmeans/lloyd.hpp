// One run of Lloyd's algorithm for a batch: the filling of empty clusters, and the rules for stopping, which are
// scikit-learn's. A State is run.hpp's lloyd_state.
#pragma once

#include <algorithm>

#include <league/kernels/kmeans/options.hpp>
#include <league/kernels/kmeans/source.hpp>
#include <league/kernels/kmeans/steps.hpp>
#include <league/kernels/top_k/run.hpp>

namespace league::detail {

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
