// One pass of greedy k-means++: direct distances from each point, which is read once, to a few candidates.
#pragma once

#include <league/kernels/kmeans/cpu/assign.hpp>
#include <league/kernels/kmeans/problem.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// The sums of one block of points, a lane at a time.
template <class Sum>
struct trial_sums {
  using bits = signed_of<Sum>;
  using wide = typename vector_of<double, width<Sum>>::type;

  wide potentials[most_candidates];

  // Sets bit c of `improves` where candidate c is nearer than `closest`.
  [[gnu::noinline]] void add(const Sum* candidates, index_t count, const Sum* panel, index_t cols, const Sum* closest,
                             const Sum* weights, bits* improves) {
    for (int l = 0; l < tile_cols<Sum>; ++l) improves[l] = 0;
    for (index_t first = 0; first < count; first += direct_tile<Sum>::rows) {
      const direct_tile<Sum> tile(candidates, first, count, panel, cols);
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) {
        const vec<Sum> before = load(closest + v * width<Sum>);
        const wide weight = __builtin_convertvector(load(weights + v * width<Sum>), wide);
        vec<bits> nearer = load(improves + v * width<Sum>);
        LEAGUE_EACH_REGISTER
        for (int r = 0; r < direct_tile<Sum>::rows; ++r) {
          if (first + r >= count) break;
          nearer |= (tile.distances[r][v] < before) & broadcast(bits{1} << (first + r));
          potentials[first + r] += weight * __builtin_convertvector(lesser(before, tile.distances[r][v]), wide);
        }
        store(improves + v * width<Sum>, nearer);
      }
    }
  }

  double total(index_t candidate) const {
    double all = 0;
    for (int l = 0; l < width<Sum>; ++l) all += potentials[candidate][l];
    return all;
  }
};

template <class T>
struct trial_kernel {
  using sum = accumulator_t<T>;

  trial_problem<T> p;
  sum* panels;  // one for each thread

  static index_t panel_size(index_t cols) { return round_up(cols * tile_cols<sum>, line_of<sum>); }

  void operator()(team t) const {
    const index_t blocks = p.blocks();
    const index_t all = p.points.items * blocks;
    const index_t each = ceil_div(all, cpu_kmeans_tuning::tasks_per_thread * t.threads);
    for (index_t task = t.thread; task * each < all; task = t.next_task()) {
      for (index_t b = task * each; b < min((task + 1) * each, all); ++b) {
        try_block(b / blocks, b % blocks, panels + t.thread * panel_size(p.points.cols));
      }
    }
  }

  void try_block(index_t item, index_t block, sum* panel) const {
    constexpr int lanes = tile_cols<sum>;
    constexpr int room = round_up(trial_block, lanes);
    const point_set<T> points = item_of(p.points, item);
    const index_t first = block * trial_block;
    const index_t count = min<index_t>(trial_block, points.rows - first);
    const index_t candidates = p.candidates.rows;

    sum closest[room];
    sum weights[room];
    signed_of<sum> improves[room];
    for (index_t i = 0; i < count; ++i) closest[i] = p.closest[item * points.rows + first + i];
    for (index_t i = 0; i < count; ++i) {
      weights[i] = p.weights.data == nullptr ? 1 : p.weights.data[p.weights.offset(item, first + i)];
    }
    for (index_t i = count; i < round_up<index_t>(count, lanes); ++i) closest[i] = weights[i] = 0;

    trial_sums<sum> sums{};
    for (index_t i = 0; i < count; i += lanes) {
      pack_run(points, first + i, panel);
      sums.add(p.candidates.row(item, 0), candidates, panel, points.cols, closest + i, weights + i, improves + i);
    }
    std::uint16_t* const bits = p.improves + item * points.rows + first;
    for (index_t i = 0; i < count; ++i) bits[i] = static_cast<std::uint16_t>(improves[i]);
    for (index_t c = 0; c < candidates; ++c) p.potentials[(item * candidates + c) * p.blocks() + block] = sums.total(c);
  }
};

template <class Unit, class T>
void trial(const site<Unit>& at, const trial_problem<T>& p) {
  const int threads = cpu::kmeans_threads(p.points, p.candidates.rows, p.points.items * p.blocks());
  const scratch<accumulator_t<T>> panels(at, threads * trial_kernel<T>::panel_size(p.points.cols));
  cpu::launch(at, threads, trial_kernel<T>{p, panels.data()});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
