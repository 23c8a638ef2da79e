// k-means of points that are divided among the ranks. Each labels its own, and the clusters' sums are added over all.
#pragma once

#include <league/algorithm.hpp>
#include <league/copy.hpp>
#include <league/kmeans.hpp>
#include <league/mpi/communicator.hpp>

namespace league {
namespace detail::net {

struct range_of_rows {
  index_t first;  // of this rank's
  index_t all;
};

// A source of points, as in kernels/kmeans/source.hpp. Rows count through all ranks' points.
template <class Unit, class T>
class divided_points {
  using sum = accumulator_t<T>;

 public:
  using element = T;
  static constexpr bool is_whole = false;

  template <class Centroid>
  divided_points(const call& c, const site<Unit>& at, const kmeans_arguments<T, Centroid>& a, range_of_rows rows,
                 bool has_weights, const kmeans_options& options)
      : c_(c),
        at_(at),
        own_(at, a.whole(), options.metric == metric::cosine),
        points_(first_item(a.points)),
        weights_(first_item(a.weights)),
        rows_(rows),
        sample_rows_(chunk_rows<T>({1, rows.all, points_.extent(1), a.shape().k}, options.chunk_bytes)),
        has_weights_(has_weights),
        is_cosine_(options.metric == metric::cosine) {}

  template <class Visit>
  void for_each_chunk(label_use use, const Visit& visit) const {
    if (points_.size() == 0) return;
    own_.for_each_chunk(use, [&](point_chunk<T> chunk) {
      chunk.first = rows_.first;
      visit(chunk);
    });
  }

  // One point from each of a chunk's worth of equal stretches, with its weight. Every rank gets the same ones, however
  // the points are divided, and so finds the same starts.
  template <class Visit>
  void with_sample(random_draws draws, const Visit& visit) const {
    const random_draws own = draws.step(0xffffffff);
    std::vector<index_t> mine;
    for (index_t i = 0, first = 0; i < sample_rows_; ++i) {
      const index_t count = (rows_.all - first) / (sample_rows_ - i);
      const index_t row = first + static_cast<index_t>(own.word(i) % static_cast<std::uint64_t>(count)) - rows_.first;
      if (row >= 0 && row < points_.extent(0)) mine.push_back(row);
      first += count;
    }
    const auto listed = to_device(at_.where, view_of(mine));
    const auto points = of_all_ranks(points_, listed);
    const auto weights = has_weights_ ? of_all_ranks(transposed(as_batch<2>(weights_)), listed) : tensor<sum, 1>();
    const scratch<sum> scales(at_, is_cosine_ ? sample_rows_ : 0);
    const point_set<T> sample =
        detail::dense_points<T>(points.data(), 1, sample_rows_, points_.extent(1), scales.data());
    detail::find_scales(at_, sample);
    visit(point_chunk<T>{sample, {weights.data(), 0, 1}, {}, 0});
  }

  void clear_labels(const site<Unit>& at) const { own_.clear_labels(at); }

  void join(double* values, index_t count) const { net::sum(c_, values, count); }
  void join(index_t* counts, index_t count) const {
    for (index_t i = 0; i < count; ++i) counts[i] = total(c_, counts[i]);
  }
  void join_on_device(double* values, index_t count) const { sum_on_device(c_, values, count); }

  void join_farthest(far_points<sum>& list, index_t most) const {
    list = net::concatenate(c_, list);
    detail::keep_farthest(list, most);
  }

 private:
  template <class E>
  tensor<E, 1> of_all_ranks(view<const E, 2> from, view<const index_t, 1> listed) const {
    const index_t cols = from.extent(1);
    const work_array<E> picked(c_, listed.size() * cols);
    league::transform(counting(at_.where, listed.size() * cols), *picked,
                      [=](index_t i) { return from(listed(i / cols), i % cols); });
    return to_device(at_.where, view_of(net::concatenate(c_, to_vector(*picked))));
  }

  const call& c_;
  const site<Unit>& at_;
  resident_points<T> own_;
  view<const T, 2> points_;
  view<const sum, 1> weights_;
  range_of_rows rows_;
  index_t sample_rows_;
  bool has_weights_;
  bool is_cosine_;
};

// Of the elements' values, so that it does not depend on their strides.
template <class Unit, class Centroids>
std::uint64_t fingerprint(const Centroids& centroids) {
  const auto all = to_vector(centroids);
  return hash_text({reinterpret_cast<const char*>(all.data()), all.size() * sizeof all[0]}, 0);
}

}  // namespace detail::net

namespace mpi {

// league::kmeans of all ranks' points, one rank's after another's. A rank has its own points, labels and weights, and
// all k centroids; each gets the same centroids and result. Starts are chosen from all the points if those fit in
// options.chunk_bytes, and else from that much of them. `progress` may be set on some ranks alone, and stops all.
template <class Points, class Centroids, class Labels, class Weights, class Unit = detail::this_unit,
          detail::if_not<Weights, kmeans_options> = 0>
kmeans_result kmeans(const communicator& ranks, Points&& points, Centroids&& centroids, Labels&& labels,
                     const Weights& weights, const kmeans_options& options = {}) {
  static_assert(detail::rank_of<Points> == 2, "league: k-means over ranks takes one problem, not a batch");
  namespace net = detail::net;
  constexpr bool has_weights = !std::is_same_v<Weights, detail::no_weights>;
  return net::collective(ranks, "mpi::kmeans", [&](const net::call& c) {
    const auto a =
        detail::checked_kmeans(c.operation, points, detail::output_view(centroids), labels, weights, options);
    net::check_here(c, "centroids", a.centroids);
    detail::check_resident(c.operation, a);
    const std::vector<index_t> starts = net::gather_starts(c, a.shape().rows);
    detail::check_fit(c.operation, a, starts.back(), options);
    const bool is_given = options.init == kmeans_init::given;
    net::check_agreed(c, {{"the type of the points", net::type_code<detail::value_of<Points>>},
                          {"k", a.shape().k},
                          {"the number of coordinates", a.shape().cols},
                          {"having weights", has_weights},
                          {"init", options.init},
                          {"max_iterations", options.max_iterations},
                          {"tolerance", options.tolerance},
                          {"seed", options.seed},
                          {"restarts", options.restarts},
                          {"metric", options.metric},
                          {"chunk_bytes", options.chunk_bytes},
                          {"a given centroid", is_given ? net::fingerprint<Unit>(a.centroids) : 0}});
    kmeans_options voted = options;
    if (net::total(c, options.progress ? 1 : 0) > 0) {
      voted.progress = [&](const kmeans_progress& state) {
        return net::total(c, !options.progress || options.progress(state) ? 0 : 1) == 0;
      };
    }
    const detail::site<Unit> at(c.operation, ranks.where());
    const net::divided_points source(c, at, a, {starts[ranks.rank()], starts.back()}, has_weights, options);
    return detail::run_kmeans(at, source, a, voted).front();
  });
}

template <class Points, class Centroids, class Labels, class Unit = detail::this_unit>
kmeans_result kmeans(const communicator& ranks, Points&& points, Centroids&& centroids, Labels&& labels,
                     const kmeans_options& options = {}) {
  return mpi::kmeans<Points&, Centroids&, Labels&, detail::no_weights, Unit>(ranks, points, centroids, labels, {},
                                                                             options);
}

}  // namespace mpi
}  // namespace league
