// Lloyd's algorithm for a batch, on any device. Points, labels and centroids stay there: an iteration brings the host
// three numbers for each item. source.hpp has the interface of a Source.
#pragma once

#include <algorithm>

#include <league/kernels/kmeans/cpu/kmeans.hpp>
#include <league/kernels/kmeans/gpu/kmeans.hpp>
#include <league/kernels/kmeans/source.hpp>
#include <league/kernels/kmeans/steps.hpp>
#include <league/kernels/kmeans/sum_tree.hpp>
#include <league/kernels/top_k/cpu/top_k.hpp>
#include <league/kernels/top_k/gpu/top_k.hpp>

namespace league::detail {

template <class Unit, class T>
void lloyd_pass(const site<Unit>& at, const lloyd_problem<T>& p) {
  if (!at.is_gpu()) return detail::cpu_lloyd(at, p);
  if (p.changed != nullptr) gpu::assign(at, p);
  gpu::add_clusters(at, p);
}

// What one step did to one item.
struct lloyd_report {
  index_t changed = 0;
  index_t empties = 0;
  index_t moved = 0;  // points that were given to empty clusters
  double shift = 0;
};

// The centroids of a run, and the steps that can be taken from them.
template <class Unit, class Source>
class lloyd_state {
  using T = typename Source::element;
  using sum = accumulator_t<T>;

 public:
  lloyd_state(const site<Unit>& at, const Source& source, kmeans_shape shape, bool is_cosine, bool is_narrow)
      : at_(at),
        source_(source),
        shape_(shape),
        is_narrow_(is_narrow),
        centroids_(at, 2 * clusters() * shape.cols),
        scales_(at, is_cosine ? clusters() : 0),
        sums_(at, clusters() * (shape.cols + 2)),
        counters_(at, 2 * shape.items),
        flags_(at, shape.items + clusters()),
        current_(centroids_.data()),
        next_(current_ + clusters() * shape.cols) {}

  // (item, centroid, coordinate)
  sum* centroids() const { return current_; }

  // Before the first iteration from new centroids.
  void begin_run() {
    inertia_at_move_.assign(static_cast<std::size_t>(shape_.items), std::numeric_limits<double>::max());
  }

  // Steps leave the other items as they are.
  void set_active(const std::vector<std::uint8_t>& is_active) const { detail::upload(at_, is_active, flags_.data()); }

  // Labels the points, fills empty clusters, and moves the centroids to the means.
  std::vector<lloyd_report> iterate() {
    std::vector<lloyd_report> reports = assign();
    const std::vector<label_move> moves = find_moves(reports);
    if (!moves.empty()) {
      const std::vector<lloyd_report> again = pass(nullptr, moves);
      for (const label_move& move : moves) ++reports[move.item].moved;
      for (index_t item = 0; item < shape_.items; ++item) reports[item].shift = again[item].shift;
    }
    std::swap(current_, next_);
    return reports;
  }

  // Labels the points. The centroids stay.
  std::vector<lloyd_report> assign() const { return pass(counters_.data(), {}); }

  // Of the labels as they are.
  void move_to_means() {
    pass(nullptr, {});
    std::swap(current_, next_);
  }

  // Of every item: the sum of weight times direct distance.
  std::vector<double> inertia() const {
    std::vector<double> totals(static_cast<std::size_t>(shape_.items));
    measure(totals, [](const point_chunk<T>& /*chunk*/, const sum* /*distances*/) {});
    return totals;
  }

 private:
  index_t clusters() const { return shape_.items * shape_.k; }
  std::uint8_t* is_empty() const { return flags_.data() + shape_.items; }

  point_set<sum> scaled_centroids() const {
    return detail::with_scales(at_, detail::dense_points<sum>(current_, shape_.items, shape_.k, shape_.cols),
                               scales_.data());
  }

  // Puts the means in next_. First it makes the moves, or unless `changed` is null finds the labels.
  std::vector<lloyd_report> pass(index_t* changed, const std::vector<label_move>& moves) const {
    const auto move_count = static_cast<index_t>(moves.size());
    const scratch<label_move> listed(at_, move_count);
    detail::upload(at_, moves, listed.data());
    const index_t items = shape_.items;
    const point_set<sum> from = scaled_centroids();
    double* const shifts = sums_.data() + clusters() * (shape_.cols + 1);
    detail::set_all(at_, sums_.data(), shifts - sums_.data(), 0.0);
    detail::set_all(at_, counters_.data(), 2 * items, index_t{0});
    source_.for_each_chunk(label_use::update, [&](const point_chunk<T>& chunk) {
      detail::for_each_row(at_, 1, move_count, 1,
                           move_labels{listed.data(), chunk.labels, chunk.first, chunk.points.rows});
      detail::lloyd_pass(
          at_, lloyd_problem<T>{chunk.points, from, chunk.weights, chunk.labels, flags_.data(), changed, sums_.data()});
    });
    source_.join_on_device(sums_.data(), shifts - sums_.data());
    detail::for_each_row(at_, items, shape_.k, shape_.cols,
                         take_means<T>{from, sums_.data(), flags_.data(), is_narrow_, next_, shifts, is_empty(),
                                       counters_.data() + items});

    std::vector<double> shift(static_cast<std::size_t>(items));
    detail::add_rows(at_, weighted<double>{{shifts, shape_.k, 1}, {}}, shape_.k, shift);
    std::vector<index_t> counts = detail::download(at_, counters_.data(), 2 * items);
    source_.join(counts.data(), items);
    std::vector<lloyd_report> reports;
    reports.reserve(shift.size());
    for (index_t item = 0; item < items; ++item)
      reports.push_back({counts[item], counts[items + item], 0, shift[item]});
    return reports;
  }

  template <class Visit>
  void measure(std::vector<double>& inertias, const Visit& visit) const {
    const point_set<sum> from = scaled_centroids();
    source_.for_each_chunk(label_use::read, [&](const point_chunk<T>& chunk) {
      const scratch<sum> distances(at_, shape_.items * chunk.points.rows);
      detail::for_each_point(at_, chunk.points,
                             measure_members<T>{chunk.points, from, chunk.weights, chunk.labels, distances.data()});
      detail::add_rows(at_, weighted<sum>{{distances.data(), chunk.points.rows, 1}, chunk.weights}, chunk.points.rows,
                       inertias);
      visit(chunk, distances.data());
    });
    source_.join(inertias.data(), shape_.items);
  }

  // Each empty cluster takes one of the points that are farthest from their centroids, unless those are at no distance.
  // Past most_selected, the rest wait for the next iteration.
  std::vector<label_move> find_moves(const std::vector<lloyd_report>& reports) {
    index_t most = 0;
    for (const lloyd_report& report : reports) most = max(most, min<index_t>(report.empties, most_selected));
    if (most == 0) return {};
    std::vector<far_points<sum>> farthest(reports.size());
    std::vector<double> inertias(reports.size());
    measure(inertias,
            [&](const point_chunk<T>& chunk, const sum* distances) { add_farthest(chunk, distances, most, farthest); });
    for (far_points<sum>& list : farthest) source_.join_farthest(list, most);

    const std::vector<std::uint8_t> empty = detail::download(at_, is_empty(), clusters());
    std::vector<label_move> moves;
    for (index_t item = 0; item < shape_.items; ++item) {
      // A move lowers the inertia. If the last did not, the distances are only the means' rounding errors, and equal
      // points would pass from cluster to cluster for ever.
      if (reports[item].empties == 0 || inertias[item] >= inertia_at_move_[item]) continue;
      inertia_at_move_[item] = inertias[item];
      auto next = farthest[item].begin();
      for (index_t label = 0; label < shape_.k && next != farthest[item].end() && next->first < 0; ++label) {
        if (empty[item * shape_.k + label] != 0) moves.push_back({item, (next++)->second, label});
      }
    }
    return moves;
  }

  void add_farthest(const point_chunk<T>& chunk, const sum* distances, index_t most,
                    std::vector<far_points<sum>>& farthest) const {
    using bits = unsigned_of<sizeof(sum)>;
    const index_t n = chunk.points.rows;
    const index_t k = min(most, n);
    const scratch<bits> values(at_, shape_.items * k);
    const scratch<std::uint32_t> rows(at_, shape_.items * k);
    const top_k_problem<key_order_t<sum>> p{{reinterpret_cast<const bits*>(distances), n, 1},
                                            shape_.items,
                                            n,
                                            order_of<sum>(true),
                                            {static_cast<int>(k), {values.data(), k, 1}, {rows.data(), k, 1}, false}};
    at_.is_gpu() ? gpu::top_k(at_, p) : detail::cpu_top_k(at_, p);
    const std::vector<bits> found = detail::download(at_, values.data(), shape_.items * k);
    const std::vector<std::uint32_t> places = detail::download(at_, rows.data(), shape_.items * k);
    for (index_t item = 0; item < shape_.items; ++item) {
      far_points<sum>& list = farthest[item];
      for (index_t i = item * k; i < (item + 1) * k; ++i)
        list.emplace_back(-bit_cast<sum>(found[i]), chunk.first + places[i]);
      std::sort(list.begin(), list.end());
      list.resize(min(list.size(), static_cast<std::size_t>(most)));
    }
  }

  const site<Unit>& at_;
  const Source& source_;
  kmeans_shape shape_;
  bool is_narrow_;
  scratch<sum> centroids_;
  scratch<sum> scales_;
  scratch<double> sums_;         // those of lloyd_problem, and then each centroid's shift
  scratch<index_t> counters_;    // each item's changed labels, and then its empty clusters
  scratch<std::uint8_t> flags_;  // which items are active, and then which clusters are empty
  sum* current_;
  sum* next_;
  std::vector<double> inertia_at_move_;
};

}  // namespace league::detail
