// A whole k-means, and the passes that it sends to its device's kernels. Points, labels and centroids stay there: a
// pass brings the host three numbers for each item. source.hpp has the interface of a Source.
#pragma once

#include <league/kernels/kmeans/cpu/lloyd.hpp>
#include <league/kernels/kmeans/cpu/trial.hpp>
#include <league/kernels/kmeans/gpu/kmeans.hpp>
#include <league/kernels/kmeans/lloyd.hpp>
#include <league/kernels/kmeans/starts.hpp>

namespace league::detail {

// The centroids of a run, and the passes that can be made from them.
template <class Unit, class Source>
class lloyd_state {
 public:
  using T = typename Source::element;
  using sum = accumulator_t<T>;

  const site<Unit>& at;
  const Source& source;
  const kmeans_shape shape;

  // `is_narrow` says that the centroids are returned in 16 bits. With a `sole_label`, which holds zero, all points are
  // in one cluster and have weights of one.
  lloyd_state(const site<Unit>& where, const Source& points, kmeans_shape sizes, bool is_cosine, bool is_narrow,
              std::int32_t* sole_label = nullptr)
      : at(where),
        source(points),
        shape(sizes),
        is_cosine_(is_cosine),
        is_narrow_(is_narrow),
        sole_label_(sole_label),
        centroids_(at, 2 * table_size()),
        shifts_(at, clusters()),
        totals_(at, table_size() + shape.items),
        flags_(at, shape.items),
        reports_(at, shape.items) {}

  point_set<sum> centroids() const {
    return detail::dense_points<sum>(current(), shape.items, shape.k, shape.cols,
                                     is_cosine_ ? current() + clusters() * shape.cols : nullptr);
  }
  sum* current() const { return centroids_.data() + (is_swapped_ ? table_size() : 0); }
  std::vector<double> shifts() const { return detail::download(at, shifts_.data(), clusters()); }

  // Passes and copies leave the other items as they are.
  void set_active(const std::vector<std::uint8_t>& is_active) {
    is_active_ = is_active;
    if (std::count(is_active.begin(), is_active.end(), 0) == 0) is_active_.clear();
    detail::upload(at, is_active_, flags_.data());
  }

  // Of (item, centroid, coordinate). It rounds them as they will be returned.
  void copy_centroids(const sum* from, sum* to) const {
    const index_t length = shape.k * shape.cols;
    detail::for_each_row(at, shape.items, length, 1, copy_items<T>{from, to, length, active(), is_narrow_});
  }

  // Labels the points if asked, or else makes the moves. Then it finds the means, which adopt_means makes current.
  std::vector<lloyd_report> pass(bool assigns, const std::vector<label_move>& moves = {}) const {
    const auto move_count = static_cast<index_t>(moves.size());
    const scratch<label_move> listed(at, move_count);
    detail::upload(at, moves, listed.data());
    auto* const sums = reinterpret_cast<double*>(totals_.data());
    auto* const changed = reinterpret_cast<index_t*>(totals_.data() + table_size());
    const row_pass means{
        1, clusters(), shape.cols,
        take_means<T>{current(), centroids_.data() + (is_swapped_ ? 0 : table_size()), sums, shifts_.data(), shape.cols,
                      static_cast<std::uint32_t>(clusters()), is_cosine_, is_narrow_}};
    const row_pass report{1, shape.items, shape.k, report_items{shifts_.data(), shape.k, changed, reports_.data()}};
    for_each_chunk(label_use::update, [&](const point_chunk<T>& chunk) {
      detail::for_each_row(at, 1, move_count, 1,
                           move_labels{listed.data(), chunk.labels, chunk.first, chunk.points.rows});
      const lloyd_problem<T> p{
          chunk.points, centroids(), chunk.weights, chunk.labels, active(), assigns ? changed : nullptr, sums};
      at.is_gpu() ? gpu::lloyd_pass(at, p, Source::is_whole, means, report) : cpu::lloyd(at, p);
    });
    if (!at.is_gpu() || !Source::is_whole) {
      source.join_on_device(sums, table_size());
      detail::run_passes(at, means, report);
    }
    std::vector<lloyd_report> reports(reports_.data(), reports_.data() + shape.items);
    for (std::size_t item = 0; item < reports.size(); ++item) {
      if (!is_active_.empty() && is_active_[item] == 0) reports[item] = {};
      source.join(&reports[item].changed, 1);
    }
    return reports;
  }

  void adopt_means() { is_swapped_ = !is_swapped_; }

  // Of every item: the sum of weight times direct distance. It calls visit(chunk, distances) on the way.
  template <class Visit = void (*)(const point_chunk<T>&, const sum*)>
  std::vector<double> inertia(Visit visit = [](const point_chunk<T>& /*chunk*/, const sum* /*distances*/) {}) const {
    std::vector<double> totals(static_cast<std::size_t>(shape.items));
    for_each_chunk(label_use::read, [&](const point_chunk<T>& chunk) {
      const index_t n = chunk.points.rows;
      const scratch<sum> distances(at, shape.items * n);
      const measure_members<T> measure{chunk.points,  current(),    centroids().scales, shape.k,
                                       chunk.weights, chunk.labels, distances.data()};
      detail::add_rows(at, weighted<sum>{{distances.data(), n, 1}, chunk.weights}, n, totals,
                       detail::each_point(at, chunk.points, measure));
      visit(chunk, distances.data());
    });
    source.join(totals.data(), shape.items);
    return totals;
  }

 private:
  index_t clusters() const { return shape.items * shape.k; }
  index_t table_size() const { return clusters() * (shape.cols + 1); }
  const std::uint8_t* active() const { return is_active_.empty() ? nullptr : flags_.data(); }

  template <class Visit>
  void for_each_chunk(label_use use, const Visit& visit) const {
    source.for_each_chunk(sole_label_ != nullptr ? label_use::none : use, [&](const point_chunk<T>& chunk) {
      visit(sole_label_ != nullptr ? point_chunk<T>{chunk.points, {}, {sole_label_, 0, 0}, chunk.first} : chunk);
    });
  }

  bool is_cosine_;
  bool is_narrow_;
  std::int32_t* sole_label_;
  bool is_swapped_ = false;
  std::vector<std::uint8_t> is_active_;  // empty if all are
  scratch<sum> centroids_;               // two sets, each followed by its scales
  scratch<double> shifts_;
  gpu::zeroed_words totals_;  // the sums of lloyd_problem, and then its counts of changed labels
  scratch<std::uint8_t> flags_;
  gpu::host_result<lloyd_report> reports_;
};

// The shift that ends each item's run. The variance is the inertia of one cluster.
template <class Unit, class Source>
std::vector<double> shift_limits(const site<Unit>& at, const Source& source, kmeans_shape shape, double tolerance) {
  if (tolerance == 0) return std::vector<double>(static_cast<std::size_t>(shape.items));
  const gpu::zeroed_words zero(at, 1);
  lloyd_state state(at, source, {shape.items, shape.rows, shape.cols, 1}, false, false,
                    reinterpret_cast<std::int32_t*>(zero.data()));
  detail::set_all(at, state.current(), shape.items * shape.cols, accumulator_t<typename Source::element>{0});
  state.pass(false);
  state.adopt_means();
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

// Copies the caller's centroids, times their scales, or throws. It checks `points` in the same launch.
template <class Unit, class T, class Centroid>
void load_centroids(const site<Unit>& at, const point_set<T>& points, const point_set<Centroid>& from,
                    accumulator_t<T>* to) {
  const gather_points<Centroid, accumulator_t<T>> gather{from, {}, {to, from.cols, 1}, from.rows * from.cols};
  detail::check_both(at, points, "centroids", from, detail::each_point(at, from, gather));
}

template <class Unit, class Source, class T, class Centroid>
std::vector<kmeans_result> run_kmeans(const site<Unit>& at, const Source& source,
                                      const kmeans_arguments<T, Centroid>& a, const kmeans_options& options) {
  using sum = accumulator_t<T>;
  kmeans_shape shape = a.shape();
  index_t weights = a.weights.size();
  source.join(&shape.rows, 1);
  source.join(&weights, 1);
  if (weights > 0) detail::check_total_weights(at, source, shape.items);
  const std::vector<double> limits = detail::shift_limits(at, source, shape, options.tolerance);
  lloyd_state state(at, source, shape, options.metric == metric::cosine, is_16_bit_float<Centroid>);
  const auto trial = [&](const row_pass<draw_candidates<T>>& draw, const trial_problem<T>& p) {
    if (at.is_gpu()) return gpu::trial(at, draw, p);
    cpu::run_pass(at, draw);
    cpu::trial(at, p);
  };

  const int runs = options.init == kmeans_init::given ? 1 : options.restarts;
  const scratch<sum> best(at, runs > 1 ? a.centroids.size() : 0);
  std::vector<kmeans_result> kept(limits.size());
  std::vector<std::uint8_t> is_kept(limits.size(), 1);  // the latest run
  bool goes_on = true;
  for (int restart = 0; restart < runs && goes_on; ++restart) {
    const random_draws draws = random_draws::of_restart(options.seed, restart);
    if (options.init == kmeans_init::given) {
      detail::load_centroids(at, point_set<T>{}, detail::points_of(a.centroids, state.centroids().scales),
                             state.current());
    } else {
      source.with_sample(draws, [&](const point_chunk<T>& sample) {
        options.init == kmeans_init::random
            ? detail::start_at_random(at, sample, shape.k, draws, state.current())
            : detail::start_plus_plus(at, sample, shape.k, draws, state.current(), trial);
      });
    }
    state.set_active({});
    if (is_16_bit_float<Centroid>) state.copy_centroids(state.current(), state.current());
    detail::find_scales(at, state.centroids());
    source.clear_labels(at);
    std::vector<kmeans_result> results(limits.size());
    goes_on = detail::run_lloyd(state, limits, options, restart, results);
    for (std::size_t item = 0; item < limits.size(); ++item) {
      is_kept[item] = restart == 0 || results[item].inertia < kept[item].inertia ? 1 : 0;
      if (is_kept[item] != 0) kept[item] = results[item];
    }
    if (restart + 1 == runs) break;
    state.set_active(is_kept);
    state.copy_centroids(state.current(), best.data());
  }

  if (std::count(is_kept.begin(), is_kept.end(), 0) > 0) {
    for (std::uint8_t& flag : is_kept) flag ^= 1U;
    state.set_active(is_kept);
    state.copy_centroids(best.data(), state.current());
    detail::find_scales(at, state.centroids());
    state.pass(true);
  }
  const view<Centroid, 3>& out = a.centroids;
  const gather_points<sum, Centroid> store{detail::dense_points<sum>(state.current(), shape.items, shape.k, shape.cols),
                                           {},
                                           {out.data(), out.stride(1), out.stride(2)},
                                           out.stride(0)};
  detail::for_each_row(at, shape.items, shape.k, shape.cols, store);
  return kept;
}

template <class Unit, class T, class Centroid>
void run_kmeans_assign(const site<Unit>& at, const kmeans_arguments<T, Centroid>& a, bool is_cosine) {
  using sum = accumulator_t<T>;
  const kmeans_shape shape = a.shape();
  const scratch<sum> point_scales(at, is_cosine ? shape.items * shape.rows : 0);
  const scratch<sum> scales(at, is_cosine ? shape.items * shape.k : 0);
  const scratch<sum> dense(at, a.centroids.size());
  const scratch<index_t> changed(at, shape.items);  // nothing reads it, so a GPU clears neither it nor the labels
  const lloyd_problem<T> p{detail::points_of(a.points, point_scales.data()),
                           detail::dense_points<sum>(dense.data(), shape.items, shape.k, shape.cols, scales.data()),
                           {},
                           detail::rows_of(a.labels),
                           nullptr,
                           changed.data(),
                           nullptr};
  detail::load_centroids(at, p.points, detail::points_of(a.centroids), dense.data());
  if (is_cosine) detail::check_points(at, "centroids", p.centroids);
  if (at.is_gpu()) return gpu::assign(at, p, gpu::member_lists(at, p));
  cpu::run_pass(at, row_pass{shape.items, shape.rows, 1, set_elements<std::int32_t>{p.labels, -1}});
  cpu::lloyd(at, p);
}

}  // namespace league::detail
