// The kernels that take direct distances: assignment for few dimensions, for few centroids, and for the points that the
// tiles leave in doubt, and k-means++. All but the third read each point once.
#pragma once

#include <league/gpu/atomic.hpp>
#include <league/kernels/kmeans/problem.hpp>
#include <league/kernels/knn/gpu/direct.hpp>
#include <league/kernels/knn/gpu/frame.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Where the assignment kernels put their labels.
struct label_sink {
  strided_rows<std::int32_t> labels;
  const std::uint8_t* active;  // or null for all
  index_t* changed;

  template <class Team>
  bool skips(Team t, index_t item) const {
    return active != nullptr && t.global(active)[item] == 0;
  }

  // Returns how many labels that changed. One that stays is not written.
  template <class Team>
  int store(Team t, index_t item, index_t row, int label) const {
    std::int32_t& place = t.global(labels.data)[labels.offset(item, row)];
    if (place == label) return 0;
    place = label;
    return 1;
  }

  // The whole warp calls it.
  template <class Team>
  void count(Team t, index_t item, int changes) const {
    changes = t.warp_reduce(changes, plus{});
    if (t.lane() == 0 && changes > 0) atomic_ref(t.global(changed) + item).fetch_add(changes);
  }
};

// The points that the tiles leave in doubt, in any order.
struct doubtful_points {
  std::uint32_t* rows;  // (item, point)
  index_t* counts;
};

// A team's place in a launch that has `each` teams for every item.
struct item_part {
  index_t item;
  index_t part;

  template <class Team>
  item_part(Team t, unsigned each) : item(static_cast<unsigned>(t.index()) / each), part(t.index() - item * each) {}
};

// A thread holds a few whole points, and the centroids pass through shared memory. Missing coordinates are zeros.
template <class T, int Dimensions>
struct assign_few_dimensions {
  using sum = accumulator_t<T>;
  using coordinates = vec<sum, Dimensions>;
  static constexpr int threads = 256;
  static constexpr int per_thread = sizeof(coordinates) > 32 ? 2 : 4;
  static constexpr int tile = threads * per_thread;

  struct shared {
    alignas(chunk_bytes) sum centroids[threads][1 << log2_of<Dimensions>];
  };

  point_set<T> points;
  point_set<sum> centroids;
  label_sink sink;
  unsigned tiles;

  void operator()(team t, shared& s) const {
    const item_part mine{t, tiles};
    if (sink.skips(t, mine.item)) return;
    const index_t first = mine.part * tile + t.thread();
    local<vec<coordinates, per_thread>> x = load_points(t, mine.item, first);
    local<vec<sum, per_thread>> best{};
    local<vec<int, per_thread>> labels{};
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) best.v[i] = no_score<sum>();
    LEAGUE_NO_UNROLL
    for (index_t top = 0; top < centroids.rows; top += threads) {
      const auto here = static_cast<int>(min<index_t>(centroids.rows - top, threads));
      stage(t, s, mine.item, top + min(t.thread(), here - 1));
      LEAGUE_UNROLL_BY(4)
      for (int j = 0; j < here; ++j) {
        LEAGUE_UNROLL
        for (int i = 0; i < per_thread; ++i) {
          sum distance = 0;
          LEAGUE_UNROLL
          for (int c = 0; c < Dimensions; ++c) distance = add_term<false>(distance, +x.v[i].v[c], s.centroids[j][c]);
          labels.v[i] = distance < best.v[i] ? static_cast<int>(top) + j : +labels.v[i];
          best.v[i] = least(best.v[i], distance);
        }
      }
    }
    int changes = 0;
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      if (first + i * threads < points.rows) changes += sink.store(t, mine.item, first + i * threads, labels.v[i]);
    }
    sink.count(t, mine.item, changes);
  }

  vec<coordinates, per_thread> load_points(team t, index_t item, index_t first) const {
    local<vec<vec<T, Dimensions>, per_thread>> runs{};
    local<vec<sum, per_thread>> scales{};
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) {
      const point<T> x = point_of(t, points, item, min(first + i * threads, points.rows - 1));
      runs.v[i] = load_run<Dimensions>(t, x, 0, points.cols);
      scales.v[i] = x.scale;
    }
    local<vec<coordinates, per_thread>> found{};
    LEAGUE_UNROLL
    for (int i = 0; i < per_thread; ++i) found.v[i] = scaled(t, point<T>{nullptr, 0, scales.v[i]}, runs.v[i]);
    return found;
  }

  void stage(team t, shared& s, index_t item, index_t row) const {
    const point<sum> y = point_of(t, centroids, item, row);
    t.barrier();
    LEAGUE_UNROLL
    for (int c = 0; c < Dimensions; ++c) s.centroids[t.thread()][c] = c < points.cols ? y(c) : 0;
    t.barrier();
  }
};

template <class T>
struct assign_few_centroids {
  using sum = accumulator_t<T>;
  using shared = direct_tile<sum>;
  static constexpr int threads = shared::threads;
  static constexpr int tile = threads;

  point_set<T> points;
  point_set<sum> centroids;
  label_sink sink;
  unsigned tiles;

  void operator()(team t, shared& s) const {
    const item_part mine{t, tiles};
    if (sink.skips(t, mine.item)) return;
    const index_t row = mine.part * tile + t.thread();
    const few_rows all{mine.item, nullptr, static_cast<int>(centroids.rows)};
    local<typename shared::distances> found =
        s.measure(t, point_of(t, points, mine.item, min(row, points.rows - 1)), centroids, all);
    sum best = found.v[0];
    int label = 0;
    LEAGUE_UNROLL
    for (int j = 1; j < shared::few; ++j) {
      const sum distance = j < all.count ? +found.v[j] : best;
      label = distance < best ? j : label;
      best = least(best, distance);
    }
    sink.count(t, mine.item, row < points.rows ? sink.store(t, mine.item, row, label) : 0);
  }
};

// A team holds a few of the points, and each thread streams centroids past them. The count is on the device, so a fixed
// number of teams take turns through the list.
template <class T>
struct assign_doubtful {
  using sum = accumulator_t<T>;
  static constexpr int threads = direct_tile<sum>::threads;
  static constexpr int few = direct_tile<sum>::few;

  struct shared {
    direct_tile<sum> tile;
    sum distances[threads / fewest_lanes][few];
    int labels[threads / fewest_lanes][few];
  };

  point_set<T> points;
  point_set<sum> centroids;
  label_sink sink;
  doubtful_points doubtful;
  unsigned teams;  // of each item

  void operator()(team t, shared& s) const {
    const item_part mine{t, teams};
    const index_t count = t.global(doubtful.counts)[mine.item];
    int changes = 0;
    LEAGUE_NO_UNROLL
    for (index_t first = mine.part * few; first < count; first += index_t{teams} * few) {
      const few_rows rows{mine.item, doubtful.rows + mine.item * points.rows + first,
                          static_cast<int>(min<index_t>(count - first, few))};
      search(t.afresh(), s, rows);
      t.barrier();
      if (t.thread() < rows.count) changes += sink.store(t, mine.item, t.global(rows.list)[t.thread()], winner(t, s));
    }
    sink.count(t, mine.item, changes);
  }

  // Leaves each warp's nearest centroids in shared memory.
  void search(team t, shared& s, few_rows rows) const {
    local<vec<sum, few>> best{};
    local<vec<int, few>> labels{};
    LEAGUE_UNROLL
    for (int j = 0; j < few; ++j) best.v[j] = no_score<sum>();
    LEAGUE_NO_UNROLL
    for (index_t top = 0; top < centroids.rows; top += threads) {
      const auto label = static_cast<int>(min(top + t.thread(), centroids.rows - 1));
      local<vec<sum, few>> found = s.tile.measure(t, point_of(t, centroids, rows.item, label), points, rows);
      LEAGUE_UNROLL
      for (int j = 0; j < few; ++j) {
        labels.v[j] = found.v[j] < best.v[j] ? label : +labels.v[j];
        best.v[j] = least(best.v[j], found.v[j]);
      }
    }
    LEAGUE_UNROLL
    for (int j = 0; j < few; ++j) {
      const indexed<sum>& nearest = warp_arg_min(t, +best.v[j], +labels.v[j]);
      if (t.lane() != 0) continue;
      s.distances[t.warp()][j] = nearest.value;
      s.labels[t.warp()][j] = nearest.index;
    }
  }

  int winner(team t, const shared& s) const {
    sum best = s.distances[0][t.thread()];
    int label = s.labels[0][t.thread()];
    LEAGUE_UNROLL
    for (int w = 1; w < threads / team::lanes; ++w) {
      const sum other = s.distances[w][t.thread()];
      const int other_label = s.labels[w][t.thread()];
      label = other < best ? other_label : (other == best ? min(label, other_label) : label);
      best = least(best, other);
    }
    return label;
  }
};

// One pass of greedy k-means++. It reads each point once, for all the candidates.
template <class T>
struct trial_kernel {
  using sum = accumulator_t<T>;
  static constexpr int threads = direct_tile<sum>::threads;
  static_assert(threads == trial_block && direct_tile<sum>::few == most_candidates, "league: a team has one block");

  struct shared {
    direct_tile<sum> tile;
    double potentials[threads / fewest_lanes][most_candidates];
  };

  trial_problem<T> p;

  void operator()(team t, shared& s) const {
    const item_part mine{t, static_cast<unsigned>(p.blocks())};
    const bool exists = mine.part * threads + t.thread() < p.points.rows;
    const index_t row = exists ? mine.part * threads + t.thread() : p.points.rows - 1;
    const few_rows all{mine.item, nullptr, static_cast<int>(p.candidates.rows)};
    const sum closest = t.global(p.closest)[mine.item * p.points.rows + row];
    const double weight = exists ? factor_of(t, p.weights, mine.item, row) : 0;
    local<vec<sum, most_candidates>> found =
        s.tile.measure(t, point_of(t, p.points, mine.item, row), p.candidates, all);
    unsigned improves = 0;
    LEAGUE_UNROLL
    for (int j = 0; j < most_candidates; ++j) {
      if (j >= all.count) continue;
      improves |= (found.v[j] < closest ? 1U : 0U) << j;
      const double potential = t.warp_reduce(weight * least(found.v[j], closest), plus{});
      if (t.lane() == 0) s.potentials[t.warp()][j] = potential;
    }
    if (exists) t.global(p.improves)[mine.item * p.points.rows + row] = static_cast<std::uint16_t>(improves);
    t.barrier();
    if (t.thread() >= all.count) return;
    double total = 0;
    LEAGUE_UNROLL
    for (int w = 0; w < threads / team::lanes; ++w) total += s.potentials[w][t.thread()];
    t.global(p.potentials)[(mine.item * all.count + t.thread()) * p.blocks() + mine.part] = total;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
