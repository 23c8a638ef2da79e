// A whole k-means: the starts, the rules for stopping, which are scikit-learn's, and the restarts.
#pragma once

#include <league/kernels/kmeans/lloyd.hpp>
#include <league/kernels/kmeans/options.hpp>
#include <league/kernels/kmeans/plus_plus.hpp>

namespace league::detail {

// One cluster that has all of a source's points, with weights of one.
template <class Source>
struct as_one_cluster {
  using element = typename Source::element;

  const Source& source;
  std::int32_t* zero;

  template <class Visit>
  void for_each_chunk(label_use /*use*/, const Visit& visit) const {
    source.for_each_chunk(label_use::none, [&](const point_chunk<element>& chunk) {
      visit(point_chunk<element>{chunk.points, {}, {zero, 0, 0}, chunk.first});
    });
  }

  template <class Number>
  void join(Number* values, index_t count) const {
    source.join(values, count);
  }
  void join_on_device(double* values, index_t count) const { source.join_on_device(values, count); }
};

// The shift that ends each item's run.
template <class Unit, class Source>
std::vector<double> shift_limits(const site<Unit>& at, const Source& source, kmeans_shape shape, double tolerance) {
  if (tolerance == 0) return std::vector<double>(static_cast<std::size_t>(shape.items));
  const scratch<std::int32_t> zero(at, 1);
  detail::set_all(at, zero.data(), 1, 0);
  const as_one_cluster<Source> all{source, zero.data()};
  lloyd_state state(at, all, {shape.items, shape.rows, shape.cols, 1}, false, false);
  detail::set_all(at, state.centroids(), shape.items * shape.cols, accumulator_t<typename Source::element>{0});
  state.set_active(std::vector<std::uint8_t>(static_cast<std::size_t>(shape.items), 1));
  state.move_to_means();
  std::vector<double> limits = state.inertia();
  for (double& limit : limits) limit *= tolerance / static_cast<double>(shape.rows) / static_cast<double>(shape.cols);
  return limits;
}

template <class Unit, class Source>
void check_total_weights(const site<Unit>& at, const Source& source, index_t items) {
  using T = typename Source::element;
  std::vector<double> totals(static_cast<std::size_t>(items));
  source.for_each_chunk(label_use::none, [&](const point_chunk<T>& chunk) {
    detail::add_rows(at, weighted<accumulator_t<T>>{{}, chunk.weights}, chunk.points.rows, totals);
  });
  source.join(totals.data(), items);
  const index_t item = std::find(totals.begin(), totals.end(), 0.0) - totals.begin();
  if (item < items) fail(at.operation, ": the weights", items > 1 ? join(" of item ", item) : "", " are all zero");
}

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
    detail::for_each_point(at, column, gather_points<sum, sum>{column, {}, {dense.data(), 1, 1}, points.rows});
    const std::vector<sum> weights = detail::download(at, dense.data(), points.items * points.rows);
    for (index_t item = 0; item < points.items; ++item) {
      const std::vector<index_t> more = detail::draw_weighted(draws, &weights[item * points.rows], points.rows, k);
      rows.insert(rows.end(), more.begin(), more.end());
    }
  }
  const scratch<index_t> listed(at, static_cast<index_t>(rows.size()));
  detail::upload(at, rows, listed.data());
  detail::for_each_row(at, points.items, k, points.cols,
                       gather_points<T, sum>{points,
                                             {listed.data(), from.weights.data != nullptr ? k : 0, 1},
                                             {centroids, points.cols, 1},
                                             k * points.cols});
}

// One run from the state's centroids. Returns false if the caller asked to stop.
template <class State>
bool run_lloyd(State& state, index_t k, const std::vector<double>& limits, const kmeans_options& options, int restart,
               std::vector<kmeans_result>& results) {
  const std::size_t items = results.size();
  std::vector<std::uint8_t> is_running(items, 1);
  std::vector<std::uint8_t> is_stale(items, 1);  // the labels may not be those of the centroids
  std::vector<index_t> moved(items);
  std::size_t running = items;
  bool goes_on = true;
  state.begin_run();
  state.set_active(is_running);
  for (int done = 0; done < options.max_iterations && running > 0 && goes_on; ++done) {
    const std::vector<lloyd_report> reports = state.iterate();
    kmeans_progress progress{restart, done + 1, 0, 0};
    const std::size_t ran = running;
    for (std::size_t item = 0; item < items; ++item) {
      if (is_running[item] == 0) continue;
      const lloyd_report& report = reports[item];
      // A point that was given to an empty cluster counts as changing its label in the next iteration.
      const index_t changed = report.changed + std::exchange(moved[item], report.moved);
      is_stale[item] = changed + report.moved > 0 ? 1 : 0;
      results[item] = {0, done + 1, is_stale[item] == 0 || report.shift <= limits[item], k - report.empties};
      progress.labels_changed += changed;
      progress.shift += report.shift;
      is_running[item] = results[item].converged ? 0 : 1;
      running -= results[item].converged ? 1 : 0;
    }
    if (running != ran) state.set_active(is_running);
    goes_on = !options.progress || options.progress(progress);
  }

  if (std::count(is_stale.begin(), is_stale.end(), 1) > 0) {
    state.set_active(is_stale);
    const std::vector<lloyd_report> reports = state.assign();
    for (std::size_t item = 0; item < items; ++item) {
      if (is_stale[item] != 0) results[item].clusters_used = k - reports[item].empties;
    }
  }
  const std::vector<double> inertia = state.inertia();
  for (std::size_t item = 0; item < items; ++item) {
    results[item].inertia = options.metric == metric::cosine ? inertia[item] / 2 : inertia[item];
  }
  return goes_on;
}

// `best` is (item, k, cols), and holds the starts if they are given. `is_narrow` says that they are returned in 16
// bits.
template <class Unit, class Source>
std::vector<kmeans_result> fit(const site<Unit>& at, const Source& source, kmeans_shape shape,
                               const kmeans_options& options, bool is_narrow,
                               accumulator_t<typename Source::element>* best) {
  using T = typename Source::element;
  using sum = accumulator_t<T>;
  const auto items = static_cast<std::size_t>(shape.items);
  const index_t length = shape.k * shape.cols;
  const std::vector<double> limits = detail::shift_limits(at, source, shape, options.tolerance);
  lloyd_state state(at, source, shape, options.metric == metric::cosine, is_narrow);
  const scratch<std::uint8_t> flags(at, shape.items);
  const auto copy_centroids = [&](const std::vector<std::uint8_t>& which, const sum* from, sum* to) {
    detail::upload(at, which, flags.data());
    detail::for_each_row(at, shape.items, length, 1, copy_items<sum>{from, to, length, flags.data()});
  };

  std::vector<kmeans_result> kept(items);
  std::vector<std::uint8_t> is_kept(items, 1);  // the latest run
  const int runs = options.init == kmeans_init::given ? 1 : options.restarts;
  bool goes_on = true;
  for (int restart = 0; restart < runs && goes_on; ++restart) {
    const random_draws draws = random_draws::of_restart(options.seed, restart);
    if (options.init == kmeans_init::given) {
      copy_centroids(is_kept, best, state.centroids());
    } else {
      source.with_sample(draws, [&](const point_chunk<T>& sample) {
        options.init == kmeans_init::random ? detail::start_at_random(at, sample, shape.k, draws, state.centroids())
                                            : detail::start_plus_plus(at, sample, shape.k, draws, state.centroids());
      });
    }
    if constexpr (is_16_bit_float<T>) {
      if (is_narrow) detail::for_each_row(at, 1, shape.items * length, 1, round_starts<T>{state.centroids()});
    }
    source.clear_labels(at);
    std::vector<kmeans_result> results(items);
    goes_on = detail::run_lloyd(state, shape.k, limits, options, restart, results);
    for (std::size_t item = 0; item < items; ++item) {
      is_kept[item] = restart == 0 || results[item].inertia < kept[item].inertia ? 1 : 0;
      if (is_kept[item] != 0) kept[item] = results[item];
    }
    copy_centroids(is_kept, state.centroids(), best);
  }

  if (std::count(is_kept.begin(), is_kept.end(), 0) > 0) {
    for (std::uint8_t& flag : is_kept) flag ^= 1U;
    copy_centroids(is_kept, best, state.centroids());
    state.set_active(is_kept);
    state.assign();
  }
  return kept;
}

}  // namespace league::detail
