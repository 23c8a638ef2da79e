// The fused assignment of flash-kmeans, on the tile layer. A team takes a tile of points past every centroid, and
// assign_rules turns their scores into labels. It writes at most four bytes for each point.
#pragma once

#include <league/kernels/kmeans/gpu/direct.hpp>
#include <league/kernels/knn/gpu/scores.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// From tiles of scores to labels. Each lane keeps the two best scores of its rows. A point whose best leads by more
// than the margin of error gets its label. If only the runner-up is within it, the warp measures the two directly, and
// if more may be, the point is listed for another kernel.
//
// It is for a team of Rows points, whose lanes hold scores as a score_layout says.
template <class T, int Rows, class Layout, class Math = rounded_math>
struct assign_rules {
  using sum = accumulator_t<T>;
  using layout = Layout;
  using lane_scores = two_least<sum, layout::rows>;  // a tile is known by its first label

  // Only the best of a lane has a known label, so the runner-up is the best of another lane.
  struct top_two {
    sum best[Rows];
    sum runner_up[Rows];
    sum rest[Rows];  // the least of all other scores
    int best_label[Rows];
    int runner_up_label[Rows];
  };

  point_set<T> points;
  const sum* exact_centroids;  // the parts of a dense point_set: a whole one would spill AMD's scalar registers
  const sum* centroid_scales;
  const sum* origin;
  prepared_points<T> centroids;
  label_sink sink;
  doubtful_points doubtful;
  int k;
  unsigned tiles;  // of each item's points
  bool is_euclidean;

  // `s` may share its memory with the tiles.
  void conclude(team t, top_two& s, const lane_scores& found) const {
    const item_part mine{t, tiles};
    t.barrier();
    LEAGUE_UNROLL
    for (int r = 0; r < layout::rows; ++r) join_lanes(t.afresh(), s, found, r);
    t.barrier();
    if (t.thread() < Rows) decide(t.afresh(), s, mine.item, mine.part * Rows + t.thread());
  }

  void join_lanes(team t, top_two& s, const lane_scores& found, int r) const {
    constexpr int width = layout::col_lanes::count;
    const sum best = found.best[r];
    const int label = found.tile[r] + layout::col(t.thread(), found.template column<layout::cols>(r));
    const int row = layout::row(t.thread(), r);
    // Of lanes with equal scores the first places. The others count among the rest.
    const bool wins = is_first_least<width>(t, best);
    const bool is_runner_up = is_first_least<width>(t, wins ? std::numeric_limits<sum>::max() : best);
    const sum rest = t.template warp_reduce<width>(wins || is_runner_up ? +found.second[r] : best, least_of{});
    if (wins || is_runner_up) {
      (wins ? s.best : s.runner_up)[row] = best;
      (wins ? s.best_label : s.runner_up_label)[row] = label;
    }
    if (wins) s.rest[row] = rest;
  }

  void decide(team t, const top_two& s, index_t item, index_t row) const {
    const sum* const from = origin + item * points.cols;
    const point_reach<sum>* const reach = centroids.reach + item * centroids.rows;
    local<score_error<T, Math>> error{t, from, points.cols, reach, centroids.rows, is_euclidean};
    const int mine = t.thread();
    int label = s.best_label[mine];
    bool is_known = false;
    bool is_close = false;
    if (row < points.rows) {
      const sum best = s.best[mine];
      const sum runner_up = s.runner_up[mine];
      const sum margin = error.template margin<false>({radius(t, item, row, from), 0}, t.global(reach)[label].radius);
      // A subnormal score may have been flushed, and its column with it.
      is_known = s.rest[mine] - best > margin && min(max(best, -best), max(runner_up, -runner_up)) >= error.underflow();
      is_close = is_known && !(runner_up - best > margin);
      if (!is_known) {
        const index_t place = atomic_ref(t.global(doubtful.counts) + item).fetch_add(1);
        t.global(doubtful.rows)[item * points.rows + place] = static_cast<std::uint32_t>(row);
      }
    }
    LEAGUE_NO_UNROLL
    for (std::uint64_t due = t.ballot(is_close); due != 0; due &= due - 1) {
      const int away = __builtin_ctzll(due) - t.lane();
      const int winner =
          compare_exactly(t, item, row + away, s.best_label[mine + away], s.runner_up_label[mine + away]);
      label = away == 0 ? winner : label;
    }
    sink.count(t, item, is_known ? sink.store(t, item, row, label) : 0);
  }

  // By the whole warp.
  template <class Team>
  int compare_exactly(Team t, index_t item, index_t row, int one, int other) const {
    const point<T> x = point_of(t, points, item, row);
    const point_set<sum> exact = dense_points(exact_centroids, 1, k, points.cols, centroid_scales);
    const point<sum> low = point_of(t, exact, item, min(one, other));
    const point<sum> high = point_of(t, exact, item, max(one, other));
    sum to_low = 0;
    sum to_high = 0;
    LEAGUE_NO_UNROLL
    for (index_t c = t.lane(); c < points.cols; c += Team::lanes) {
      const sum value = Team::arch::pinned(x(c));
      to_low = add_term<false>(to_low, value, Team::arch::pinned(low(c)));
      to_high = add_term<false>(to_high, value, Team::arch::pinned(high(c)));
    }
    to_low = t.warp_reduce(to_low, plus{});
    return t.warp_reduce(to_high, plus{}) < to_low ? max(one, other) : min(one, other);
  }

  sum radius(team t, index_t item, index_t row, const sum* from) const {
    const point<T> x{t.global(points.row(item, row)), points.col_stride, 1};
    return Math::root(t, measure_pair<false>(t, points.cols, x, point<sum>{t.global(from), 1, 1}));
  }
};

template <isa Isa, class Tiling>
struct assign_tiles : assign_rules<typename Tiling::engine::element, Tiling::rows, score_layout<Tiling>> {
  using layout = score_layout<Tiling>;
  using rules = assign_rules<typename Tiling::engine::element, Tiling::rows, layout>;
  using stage = typename tile_product<Tiling>::stage;
  using rules::centroids;
  using rules::points;
  static constexpr unsigned runs_on = Isa;
  static constexpr int threads = Tiling::threads;

  union shared {
    stage ring[Tiling::stages];
    typename rules::top_two found;
  };

  int stages;

  void operator()(team t, shared& s) const {
    const item_part mine{t, this->tiles};
    if (this->sink.skips(t, mine.item)) return;
    this->conclude(t, s.found, sweep(t, s, mine.item, mine.part * Tiling::rows));
  }

  template <class Team>
  typename rules::lane_scores sweep(Team t, shared& s, index_t item, index_t first) const {
    const auto rows = static_cast<int>(min<index_t>(points.rows - first, Tiling::rows));
    local<score_sweep<Team, Tiling>> tiles_of{t,
                                              s.ring,
                                              is_measured<assign_tiles> ? stages : Tiling::stages,
                                              {{points.row(item, first), points.row_stride, points.col_stride, rows},
                                               centroids.operand + item * centroids.rows * centroids.pitch,
                                               centroids.pitch,
                                               1,
                                               centroids.rows,
                                               points.cols},
                                              centroids.terms + item * centroids.rows};
    local<typename rules::lane_scores> found = rules::lane_scores::below(no_score<typename rules::sum>());
    LEAGUE_NO_UNROLL
    for (int top = 0; top < centroids.rows; top += Tiling::cols) {
      local<typename layout::scores> scores = tiles_of.next(t, top);
      found.take(scores, top);
    }
    return found;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
