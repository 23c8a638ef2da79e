// Random fills on a GPU. A thread makes a block at a time, and stores its draws in one access where they are aligned.
#pragma once

#include <league/core/tuned.hpp>
#include <league/gpu/launch.hpp>
#include <league/kernels/random/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Draws, class T>
struct random_kernel {
  using shared = no_shared;
  static constexpr int threads = 256;
  static constexpr int blocks_per_thread =
      tuned("random.blocks_per_thread", 8);  // chosen: shares the keys of the ten rounds
  static constexpr int width = draws_per_block<T>;

  fill_problem<T> p;

  void operator()(team t, shared& /*none*/) const {
    T* const data = t.global(p.data);
    const bool aligned = rows_aligned(data - p.skipped, 0, width * bytes_of<T>);
    index_t block = t.index() * (threads * blocks_per_thread) + t.thread();
    LEAGUE_NO_UNROLL
    for (int turn = 0; turn < blocks_per_thread && block < p.blocks(); ++turn, block += threads) {
      local<vec<T, width>> draws{};
      Draws::write(random_block(p.seed, 0, p.first_block + static_cast<std::uint64_t>(block)), draws.v);
      const index_t first = block * width - p.skipped;
      if (aligned && first >= 0 && first + width <= p.count) {
        store(data + first, draws);
        continue;
      }
      LEAGUE_UNROLL
      for (int e = 0; e < width; ++e) {
        if (first + e >= 0 && first + e < p.count) data[first + e] = draws.v[e];
      }
    }
  }
};

template <class Draws, class Unit, class T>
void fill_random(const site<Unit>& at, const fill_problem<T>& p) {
  using kernel = random_kernel<Draws, T>;
  launch(at, ceil_div<index_t>(p.blocks(), kernel::threads * kernel::blocks_per_thread), kernel{p});
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
