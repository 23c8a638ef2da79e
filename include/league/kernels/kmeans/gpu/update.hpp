// The sort-inverse update of flash-kmeans: point numbers are sorted by label, and each cluster is then a segment to add
// up, with no atomics and in a fixed order. The points are read once and never moved.
#pragma once

#include <league/gpu/search.hpp>
#include <league/kernels/kmeans/gpu/tuning.hpp>
#include <league/kernels/kmeans/problem.hpp>
#include <league/kernels/knn/gpu/direct.hpp>
#include <league/kernels/sort/gpu/sort.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Clusters are numbered through the batch, and idle items' points go after them all.
struct list_members {
  strided_rows<std::int32_t> labels;
  const std::uint8_t* active;
  box size;  // items, centroids, points
  std::uint32_t* clusters;
  std::uint32_t* rows;

  template <class Team>
  std::int32_t load(Team t, index_t /*none*/, index_t item, index_t row) const {
    return t.global(labels.data)[labels.offset(item, row)];
  }

  template <class Team>
  void store(Team t, index_t /*none*/, index_t item, index_t row, std::int32_t label) const {
    const index_t cluster =
        active == nullptr || t.global(active)[item] != 0 ? item * size.rows + label : size.items * size.rows;
    t.global(clusters)[item * size.cols + row] = static_cast<std::uint32_t>(cluster);
    t.global(rows)[item * size.cols + row] = static_cast<std::uint32_t>(row);
  }
};

// The sorted list is cut where a cluster starts, and at every multiple of 2^window_bits. Each piece has one team, so a
// huge cluster holds up nothing.
struct cluster_pieces {
  std::uint32_t* starts;  // of each cluster in the list, and one more
  std::uint32_t clusters;
  int window_bits;

  template <class Memory>
  index_t first_piece(Memory memory, index_t cluster) const {
    return cluster + (index_t{memory.global(starts)[cluster]} >> window_bits);
  }
};

// Whether a cluster's pieces all belong to earlier teams.
template <class Team>
struct ends_before {
  Team t;
  cluster_pieces pieces;

  bool operator()(index_t cluster) const { return pieces.first_piece(t, cluster + 1) <= t.index(); }
};

struct find_starts {
  const std::uint32_t* sorted;
  index_t count;
  std::uint32_t* starts;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t cluster) const {
    const index_t low = first_not(0, count, is_below<std::uint32_t>{g.global(sorted), cluster});
    if (g.leads()) g.global(starts)[cluster] = static_cast<std::uint32_t>(low);
  }
};

// Neighbouring threads take neighbouring runs of one point's coordinates.
template <class T>
struct add_pieces {
  using sum = accumulator_t<T>;
  static constexpr int threads = 256;
  static constexpr int run = 4;
  static constexpr int in_flight = 4;
  using totals = vec<double, run + 1>;  // and the mass

  struct shared {
    double parts[run + 1][threads];
  };

  point_set<T> points;
  strided_rows<const sum> weights;
  const std::uint32_t* rows;
  cluster_pieces pieces;
  unsigned k;
  int width_bits;  // of the threads that share a point
  double* sums;    // (piece, cols + 1)

  void operator()(team t, shared& s) const {
    const index_t cluster = gpu::warp_first_not(t, 0, pieces.clusters, ends_before<team>{t, pieces});
    if (cluster == pieces.clusters) return;
    const index_t window = (t.index() - cluster) << pieces.window_bits;
    const index_t first = max<index_t>(window, t.global(pieces.starts)[cluster]);
    const index_t end = min<index_t>(window + (index_t{1} << pieces.window_bits), t.global(pieces.starts)[cluster + 1]);
    double* const to = t.global(sums) + t.index() * (points.cols + 1);
    const int width = 1 << width_bits;
    LEAGUE_NO_UNROLL
    for (index_t left = 0; left < points.cols; left += width * run) {
      const index_t col = left + (t.thread() & (width - 1)) * run;
      join_threads(t, s, add_points(t, static_cast<unsigned>(cluster) / k, first, end, col));
      if (t.thread() >= width) continue;
      LEAGUE_UNROLL
      for (int c = 0; c < run; ++c) {
        if (col + c < points.cols) to[col + c] = s.parts[c][t.thread()];
      }
      if (col == 0) to[points.cols] = s.parts[run][0];
    }
  }

  totals add_points(team t, index_t item, index_t first, index_t end, index_t col) const {
    const int step = threads >> width_bits;
    local<totals> total{};
    LEAGUE_NO_UNROLL
    for (index_t place = first + (t.thread() >> width_bits); place < end; place += in_flight * step) {
      local<vec<std::uint32_t, in_flight>> listed{};
      LEAGUE_UNROLL
      for (int i = 0; i < in_flight; ++i) listed.v[i] = t.global(rows)[min(place + i * step, end - 1)];
      local<vec<vec<T, run>, in_flight>> runs{};
      local<vec<sum, in_flight>> scales{};
      local<vec<sum, in_flight>> masses{};
      LEAGUE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        const point<T> x = point_of(t, points, item, listed.v[i]);
        runs.v[i] = load_run<run>(t, x, col, points.cols);
        scales.v[i] = x.scale;
        masses.v[i] = factor_of(t, weights, item, listed.v[i]);
      }
      LEAGUE_UNROLL
      for (int i = 0; i < in_flight; ++i) {
        const double mass = place + i * step < end ? +masses.v[i] : 0;
        const double factor = mass * scales.v[i];
        LEAGUE_UNROLL
        for (int c = 0; c < run; ++c) total.v[c] += factor * convert<sum>(runs.v[i].v[c]);
        total.v[run] += mass;
      }
    }
    return total;
  }

  // The first threads end with their columns' totals in their own places.
  void join_threads(team t, shared& s, const totals& mine) const {
    t.barrier();
    LEAGUE_UNROLL
    for (int c = 0; c <= run; ++c) s.parts[c][t.thread()] = mine.v[c];
    LEAGUE_NO_UNROLL
    for (int step = threads / 2; step >> width_bits > 0; step /= 2) {
      t.barrier();
      if (t.thread() >= step) continue;
      LEAGUE_UNROLL
      for (int c = 0; c <= run; ++c) s.parts[c][t.thread()] += s.parts[c][t.thread() + step];
    }
  }
};

struct join_pieces {
  cluster_pieces pieces;
  const double* from;
  index_t pitch;
  double* sums;

  template <class Group>
  void operator()(Group g, index_t cluster, index_t col) const {
    const index_t first = pieces.first_piece(g, cluster);
    const double total = g.sum(pieces.first_piece(g, cluster + 1) - first,
                               point<double>{g.global(from) + first * pitch + col, pitch, 1});
    if (g.leads()) g.global(sums)[cluster * pitch + col] += total;
  }
};

LEAGUE_END_INLINE

// From what list_members wrote. The `later` phases share the launch of the sums.
template <class Unit, class T, class... Later>
void add_clusters(const site<Unit>& at, const lloyd_problem<T>& p, std::uint32_t* keys, std::uint32_t* rows,
                  const Later&... later) {
  const index_t cols = p.points.cols;
  const index_t count = p.points.items * p.points.rows;
  const index_t clusters = p.points.items * p.centroids.rows;
  const index_t key_values = clusters + (p.points.items > 1 ? 1 : 0);
  if (count > 1 && key_values > 1) {
    const auto mask = static_cast<std::uint32_t>((index_t{1} << ceil_log2(key_values)) - 1);
    gpu::sort_whole(at, sort_problem<key_order_t<std::uint32_t>, std::uint32_t>{
                            keys, rows, count, order_of<std::uint32_t>(), mask, {}});
  }

  const scratch<std::uint32_t> starts(at, clusters + 1);
  // A window of at least `cols` points keeps the pieces' sums within O(n + k d).
  const cluster_pieces pieces{starts.data(), static_cast<std::uint32_t>(clusters),
                              ceil_log2(max(kmeans_thresholds::least_piece, cols))};
  const index_t teams = clusters + (count >> pieces.window_bits);
  const scratch<double> sums(at, teams * (cols + 1));
  using kernel = add_pieces<T>;
  const int width_bits = ceil_log2(min<index_t>(ceil_div<index_t>(cols, kernel::run), kernel::threads));
  const kernel add{p.points, p.weights, rows, pieces, static_cast<unsigned>(p.centroids.rows), width_bits, sums.data()};
  gpu::launch_phases(at, gpu::each_row(at, 1, clusters + 1, 1, find_starts{keys, count, starts.data()}),
                     phase{teams, add},
                     gpu::each_row(at, clusters, cols + 1, ceil_div(teams, clusters),
                                   join_pieces{pieces, sums.data(), cols + 1, p.sums}),
                     later...);
}

}  // namespace league::detail::gpu
