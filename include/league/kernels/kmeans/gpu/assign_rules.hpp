// From tiles of scores to labels. Each lane keeps the two best scores of its rows. A point whose best leads by more
// than the margin of error gets its label. If one rival is within the margin, the warp measures the two directly, and
// if more may be, the point is listed for another kernel.
#pragma once

#include <league/kernels/kmeans/gpu/labels.hpp>
#include <league/kernels/knn/gpu/direct.hpp>
#include <league/kernels/knn/gpu/frame.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// For a team of Rows points, whose lanes hold scores as a score_layout says.
template <class T, int Rows, class Layout, class Math = rounded_math>
struct assign_rules {
  using sum = accumulator_t<T>;
  using word = unsigned_of<sizeof(sum)>;
  using layout = Layout;
  static constexpr int rows = Rows;

  struct lane_scores {
    sum best[layout::rows];
    sum second[layout::rows];
    int top[layout::rows];  // the first label of the best one's tile
  };

  // Only the best of a lane has a known label, so the rival is the best of another lane.
  struct standings {
    sum best[Rows];
    sum rival[Rows];
    sum rest[Rows];  // the least of all other scores
    int best_label[Rows];
    int rival_label[Rows];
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

  // A score carries its column in its lowest bits, so that choosing the least needs no comparison.
  static constexpr word column_bits = 31;

  static lane_scores none_yet() {
    local<lane_scores> found{};
    LEAGUE_UNROLL
    for (int r = 0; r < layout::rows; ++r) found.best[r] = found.second[r] = no_score<sum>();
    return found;
  }

  // `top` is the label of the tile's first column.
  static void keep_best(lane_scores& found, const typename layout::scores& scores, int top) {
    LEAGUE_UNROLL
    for (int r = 0; r < layout::rows; ++r) {
      const sum before = found.best[r];
      LEAGUE_UNROLL
      for (int c = 0; c < layout::cols; ++c) {
        const sum score = bit_cast<sum>((bit_cast<word>(+scores.v[r][c]) & ~column_bits) | static_cast<word>(c));
        found.second[r] = least(found.second[r], greatest(found.best[r], score));
        found.best[r] = least(found.best[r], score);
      }
      found.top[r] = found.best[r] < before ? top : +found.top[r];
    }
  }

  // `s` may share its memory with the tiles.
  template <class Team>
  void conclude(Team t, standings& s, const lane_scores& found) const {
    const item_part mine{t, tiles};
    t.barrier();
    LEAGUE_UNROLL
    for (int r = 0; r < layout::rows; ++r) join_lanes(t.afresh(), s, r, found.best[r], found.second[r], found.top[r]);
    t.barrier();
    if (t.thread() < Rows) decide(t.afresh(), s, mine.item, mine.part * Rows + t.thread());
  }

  template <class Team>
  void join_lanes(Team t, standings& s, int r, sum best, sum second, int top) const {
    constexpr int width = layout::col_lanes::count;
    const int label = top + layout::col(t.thread(), static_cast<int>(bit_cast<word>(best) & (layout::cols - 1)));
    const int row = layout::row(t.thread(), r);
    // Of lanes with equal scores the first places. The others count among the rest.
    const bool wins = is_first_least<width>(t, best);
    const bool is_rival = is_first_least<width>(t, wins ? std::numeric_limits<sum>::max() : best);
    const sum rest = t.template warp_reduce<width>(wins || is_rival ? second : best, lesser_of{});
    if (wins || is_rival) {
      (wins ? s.best : s.rival)[row] = best;
      (wins ? s.best_label : s.rival_label)[row] = label;
    }
    if (wins) s.rest[row] = rest;
  }

  // In exactly one of each group of Width lanes, unless its scores are NaN, as those of a row past the last may be.
  template <int Width, class Team>
  static bool is_first_least(Team t, sum score) {
    const std::uint64_t votes = t.ballot(score == t.template warp_reduce<Width>(score, lesser_of{}));
    const int place = t.lane() % Width;
    return (static_cast<unsigned>(votes >> (t.lane() - place)) & ((2U << place) - 1)) == 1U << place;
  }

  template <class Team>
  void decide(Team t, const standings& s, index_t item, index_t row) const {
    const sum* const from = origin + item * points.cols;
    const point_reach<sum>* const reach = centroids.reach + item * centroids.rows;
    local<score_error<T, Math>> error{t, from, points.cols, reach, centroids.rows, is_euclidean};
    const int mine = t.thread();
    int label = s.best_label[mine];
    bool is_known = false;
    bool is_contested = false;
    if (row < points.rows) {
      const sum best = s.best[mine];
      const sum rival = s.rival[mine];
      const sum margin = error.template margin<false>({radius(t, item, row, from), 0}, t.global(reach)[label].radius);
      // A subnormal score may have been flushed, and its column with it.
      is_known = s.rest[mine] - best > margin && min(max(best, -best), max(rival, -rival)) >= error.underflow();
      is_contested = is_known && !(rival - best > margin);
      if (!is_known) {
        const index_t place = atomic_ref(t.global(doubtful.counts) + item).fetch_add(1);
        t.global(doubtful.rows)[item * points.rows + place] = static_cast<std::uint32_t>(row);
      }
    }
    LEAGUE_NO_UNROLL
    for (std::uint64_t due = t.ballot(is_contested); due != 0; due &= due - 1) {
      const int away = __builtin_ctzll(due) - t.lane();
      const int winner = duel(t, item, row + away, s.best_label[mine + away], s.rival_label[mine + away]);
      label = away == 0 ? winner : label;
    }
    sink.count(t, item, is_known ? sink.store(t, item, row, label) : 0);
  }

  // By the whole warp.
  template <class Team>
  int duel(Team t, index_t item, index_t row, int one, int other) const {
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

  template <class Team>
  sum radius(Team t, index_t item, index_t row, const sum* from) const {
    const point<T> x{t.global(points.row(item, row)), points.col_stride, 1};
    return Math::root(t, measure_pair<false>(t, points.cols, x, point<sum>{t.global(from), 1, 1}));
  }
};

LEAGUE_END_INLINE

// The origin and the shifted centroids of one assignment.
template <class T>
class assign_plan {
 public:
  template <class Unit>
  assign_plan(const site<Unit>& at, const lloyd_problem<T>& p, int tile_cols)
      : origin_(at, p.points.items * p.points.cols),
        centroids_(at, p.centroids, find(at, p), is_euclidean(p), tile_cols, true, true) {}

  template <class Rules>
  Rules rules(const lloyd_problem<T>& p, doubtful_points doubtful) const {
    return {p.points,
            p.centroids.data,
            p.centroids.scales,
            origin_.data(),
            centroids_.arrays(),
            {p.labels, p.active, p.changed},
            doubtful,
            static_cast<int>(p.centroids.rows),
            static_cast<unsigned>(ceil_div<index_t>(p.points.rows, Rules::rows)),
            is_euclidean(p)};
  }

 private:
  static bool is_euclidean(const lloyd_problem<T>& p) { return p.points.scales == nullptr; }

  template <class Unit>
  const accumulator_t<T>* find(const site<Unit>& at, const lloyd_problem<T>& p) {
    gpu::find_origin<T>(at, p.centroids, is_euclidean(p), origin_.data());
    return origin_.data();
  }

  scratch<accumulator_t<T>> origin_;
  prepared_side<T> centroids_;
};

}  // namespace league::detail::gpu
