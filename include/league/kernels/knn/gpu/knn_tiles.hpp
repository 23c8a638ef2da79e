// The kNN kernel. A team takes a tile of queries past a span of the points, and lists for each query the points whose
// scores are within its limit: the k-th best score so far, and the margin of error. Only what is still listed at the
// end, or when ties crowd a list, is measured directly. It writes k entries for each query.
#pragma once

#include <league/kernels/knn/gpu/scores.hpp>
#include <league/kernels/top_k/gpu/shortlist.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// What a direct distance is reported as.
template <class Sum>
Sum reported(metric measure, Sum direct) {
  return measure == metric::cosine ? min(direct, greatest_distance<Sum>(true)) / 2 : direct;
}

template <class Sum>
constexpr key_order_t<Sum> nearest_first(metric measure) {
  return order_of<Sum>(measure == metric::inner_product);
}

template <isa Isa, class Tiling>
struct knn_tiles {
  using T = typename Tiling::engine::element;
  using sum = accumulator_t<T>;
  using key = unsigned_of<sizeof(sum)>;
  using layout = score_layout<Tiling>;
  using stage = typename tile_product<Tiling>::stage;
  static constexpr unsigned runs_on = Isa;
  static constexpr int threads = Tiling::threads;

  struct shared {
    sum limits[Tiling::rows];
    int counts[Tiling::rows];
    digit_bins bins[threads / fewest_lanes];
    stage ring[Tiling::stages];
  };

  point_set<T> points;
  point_set<T> queries;
  const sum* origin;
  prepared_points<T> point_side;
  prepared_points<T> query_side;
  shortlist<key> lists;  // (split, query, capacity): ranks of scores
  key* direct;           // likewise, of direct distances
  shortlist<key> found;  // (query, split, k)
  metric measure;
  int k;
  int full;  // a list longer than this may not have room for another tile
  unsigned splits;
  int stages;

  int capacity() const { return full + Tiling::cols; }

  // Teams that run together share their points in L2.
  struct task {
    unsigned split;
    index_t first_query;
    index_t first;  // points
    index_t end;
  };

  task find_task(team t) const {
    const auto query_tiles = static_cast<unsigned>(query_side.rows / Tiling::rows);
    const auto point_tiles = static_cast<unsigned>(point_side.rows / Tiling::cols);
    const unsigned split = static_cast<unsigned>(t.index()) / query_tiles;
    const index_t first = split * (point_tiles / splits) + min(split, point_tiles % splits);
    const index_t end = first + point_tiles / splits + (split < point_tiles % splits ? 1 : 0);
    return {split, (t.index() - split * query_tiles) * Tiling::rows, first * Tiling::cols,
            min(end * Tiling::cols, points.rows)};
  }

  void operator()(team t, shared& s) const {
    local<task> mine = find_task(t);
    const auto rows = static_cast<int>(min<index_t>(queries.rows - mine.first_query, Tiling::rows));
    if (t.thread() < Tiling::rows) {
      s.limits[t.thread()] = t.thread() < rows ? no_score<sum>() : -no_score<sum>();
      s.counts[t.thread()] = 0;
    }
    local<score_error<T>> error{t,
                                origin,
                                points.cols,
                                point_side.reach + mine.first,
                                mine.end - mine.first,
                                measure == metric::squared_euclidean};
    local<score_sweep<team, Tiling, true>> sweep{
        t,
        s.ring,
        is_measured<knn_tiles> ? stages : Tiling::stages,
        {{query_side.operand + mine.first_query * query_side.pitch, query_side.pitch, 1, rows},
         points.row(0, mine.first),
         points.row_stride,
         points.col_stride,
         mine.end - mine.first,
         points.cols},
        point_side.terms + mine.first};
    const scattered_order tiles{static_cast<unsigned>((mine.end - mine.first - 1) / Tiling::cols)};
    LEAGUE_NO_UNROLL
    for (unsigned tile = tiles.last; tile != scattered_order::end;) {
      const index_t first = index_t{tile} * Tiling::cols;
      local<typename layout::scores> scores = sweep.next(t, first);
      if (any_passes(t.afresh(), s, scores)) append(t.afresh(), s, mine, mine.first + first, scores);
      tile = tiles.after(tile);
      settle(t.afresh(), s, mine, error, tile == scattered_order::end);
    }
  }

  index_t list_start(const task& mine, int row) const {
    return (mine.split * queries.rows + mine.first_query + row) * capacity();
  }

  // One instruction for each score.
  static bool any_passes(team t, const shared& s, const typename layout::scores& scores) {
    const auto& best = row_min(scores);
    bool found = false;
    LEAGUE_UNROLL
    for (int r = 0; r < layout::rows; ++r) found |= !(best.v[r][0] > s.limits[layout::row(t.thread(), r)]);
    return found;
  }

  template <class Team>
  void append(Team t, shared& s, const task& mine, index_t first, const typename layout::scores& scores) const {
    constexpr int count = layout::rows * layout::cols;
    static_assert(count <= 64, "league: a lane's scores are masked in one word");
    std::uint64_t passing = 0;
    LEAGUE_UNROLL
    for (int i = 0; i < count; ++i) {
      const sum limit = s.limits[layout::row(t.thread(), i / layout::cols)];
      passing |= scores.v[i / layout::cols][i % layout::cols] <= limit ? std::uint64_t{1} << i : 0;
    }
    LEAGUE_NO_UNROLL
    for (; passing != 0; passing &= passing - 1) {
      const int i = __builtin_ctzll(passing);
      const int row = layout::row(t.thread(), i / layout::cols);
      const index_t index = first + layout::col(t.thread(), i % layout::cols);
      if (index >= mine.end) continue;
      const index_t place = list_start(mine, row) + atomic_ref(&s.counts[row]).fetch_add(1);
      t.global(lists.keys)[place] = rank_of_key(pick<0, count, Team>(scores, i));
      t.global(lists.indices)[place] = static_cast<std::uint32_t>(index);
    }
  }

  // Registers cannot be indexed. Unpinned, the choices become one of addresses, on the stack.
  template <int First, int Count, class Team>
  static sum pick(const typename layout::scores& scores, int i) {
    if constexpr (Count == 1) {
      return Team::arch::pinned(scores.v[First / layout::cols][First % layout::cols]);
    } else {
      const sum low = pick<First, Count / 2, Team>(scores, i);
      const sum high = pick<First + Count / 2, Count / 2, Team>(scores, i);
      return (i & (Count / 2)) != 0 ? high : low;
    }
  }

  // The warp shortens its full lists, or at the end all of them.
  void settle(team t, shared& s, const task& mine, const score_error<T>& error, bool is_last) const {
    constexpr int warp_rows = Tiling::rows * team::lanes / threads;
    const int top = t.warp() * warp_rows;
    t.sync_warp();
    std::uint64_t due = t.ballot(t.lane() < warp_rows && s.counts[top + t.lane() % warp_rows] > (is_last ? 0 : full));
    LEAGUE_NO_UNROLL
    for (; due != 0; due &= due - 1) {
      const int row = top + __builtin_ctzll(due);
      const index_t query = mine.first_query + row;
      const index_t start = list_start(mine, row);
      const shortlist<key> list{t.global(lists.keys) + start, t.global(lists.indices) + start};
      const shortlist<key> measured{t.global(direct) + start, list.indices};
      digit_bins& bins = s.bins[t.warp()];
      int count = s.counts[row];
      const sum limit = find_limit(t, list, count, list.find_cutoff(t, count, k, bins), error, query);
      count = list.keep(t, count, {rank_of_key(limit), ~0U});
      if (is_last || count > (k + full) / 2) {
        measure_directly(t, measured, count, query);
        count = measured.keep(t, count, measured.find_cutoff(t, count, k, bins), list.keys);
      }
      if (is_last) measured.copy(t, k, found, (query * splits + mine.split) * k);
      if (t.lane() == 0) {
        s.counts[row] = count;
        s.limits[row] = limit;
      }
    }
    t.sync_warp();
  }

  sum find_limit(team t, shortlist<key> list, int count, cutoff<key> kth, const score_error<T>& error,
                 index_t query) const {
    key worst = 0;
    sum radius = 0;
    LEAGUE_NO_UNROLL
    for (int i = t.lane(); i < count; i += team::lanes) {
      if (!kth.admits(list.keys[i], list.indices[i])) continue;
      worst = max(worst, list.keys[i]);
      radius = max(radius, t.global(point_side.reach)[list.indices[i]].radius);
    }
    const point_reach<sum>& row = t.global(query_side.reach)[query];
    return bit_cast<sum>(order_of<sum>().key_of(t.warp_reduce(worst, greater_of{}))) +
           error.template margin<true>({row.radius, row.rounding}, t.warp_reduce(radius, greater_of{}));
  }

  void measure_directly(team t, shortlist<key> list, int count, index_t query) const {
    const point<T> x = point_of(t, queries, 0, query);
    LEAGUE_NO_UNROLL
    for (int i = t.lane(); i < count; i += team::lanes) {
      const point<T> y = point_of(t, points, 0, list.indices[i]);
      const sum value = measure == metric::inner_product ? measure_pair<true>(t, points.cols, x, y)
                                                         : measure_pair<false>(t, points.cols, x, y);
      list.keys[i] = nearest_first<sum>(measure).rank(bit_cast<key>(reported(measure, value)));
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
