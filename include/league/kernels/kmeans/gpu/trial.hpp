// One pass of greedy k-means++ on a GPU. It reads each point once, for all the candidates.
#pragma once

#include <league/kernels/kmeans/gpu/labels.hpp>
#include <league/kernels/knn/gpu/direct.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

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
