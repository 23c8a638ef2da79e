// The element-wise algorithms and the binary search on a GPU.
#pragma once

#include <league/gpu/access.hpp>
#include <league/gpu/box.hpp>
#include <league/kernels/algorithm/gpu/tuning.hpp>
#include <league/kernels/algorithm/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// A thread computes all its elements before it stores one, so the loads that a callable makes are in flight together.
template <class Named>
struct map_kernel {
  using in_type = decltype(problem_of<Named>::in);
  using element = typename in_type::value_type;
  using shared = no_shared;
  static constexpr int threads = algorithm_tuning::threads;
  static constexpr int items = algorithm_tuning::streamed_items<typename in_type::loaded, element>;
  static constexpr int tile = threads * items;

  Named named;

  void operator()(team t, shared& /*none*/) const {
    const auto& p = named.value;
    const index_t first = t.index() * tile + t.thread();
    if (first + (tile - threads) >= p.in.size()) {
      LEAGUE_NO_UNROLL
      for (index_t i = first; i < p.in.size(); i += threads) {
        p.out.store(device_access{}, i, detail::read(p.in, device_access{}, i));
      }
      return;
    }
    const auto& batch = gpu::load_spaced<items, threads>(p.in, first, tile);
    local<vec<held_t<element>, items>> results{};
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k)
      results.v[k] = detail::hold(p.in.finish(device_access{}, first + k * threads, batch.v[k]));
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k)
      p.out.store(device_access{}, first + k * threads, detail::unhold<element>(results.v[k]));
  }
};

// Every search takes the same steps, so a thread runs several side by side.
template <class Named>
struct search_kernel {
  using needle = typename decltype(problem_of<Named>::needles)::value_type;
  using shared = no_shared;
  static constexpr int threads = algorithm_tuning::threads;
  static constexpr int items = min(algorithm_tuning::searches_per_thread, algorithm_tuning::streamed_items<needle>);
  static constexpr int tile = threads * items;

  Named named;

  void operator()(team t, shared& /*none*/) const {
    const auto& p = named.value;
    const index_t first = t.index() * tile + t.thread();
    if (first >= p.needles.size()) return;
    const auto left = static_cast<int>(min<index_t>(p.needles.size() - first, tile));
    local<vec<held_t<needle>, items>> needles{};
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {  // past the end, a thread repeats its first search
      needles.v[k] = k * threads < left ? detail::hold(detail::read(p.needles, device_access{}, first + k * threads))
                                        : needles.v[0];
    }
    local<vec<index_t, items>> found{};
    for (index_t candidates = p.sorted.size() + 1; candidates > 1; candidates -= candidates >> 1) {
      const index_t half = candidates >> 1;
      LEAGUE_UNROLL
      for (int k = 0; k < items; ++k) {
        const bool is_later = p.precedes(detail::read(p.sorted, device_access{}, found.v[k] + half - 1),
                                         detail::unhold<needle>(needles.v[k]));
        found.v[k] += is_later ? half : 0;
      }
    }
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      if (k * threads < left) p.out.store(device_access{}, first + k * threads, found.v[k]);
    }
  }
};

LEAGUE_END_INLINE

template <class Unit, class Problem>
void map(const site<Unit>& at, const Problem& p) {
  using kernel = map_kernel<named_t<Unit, Problem>>;
  gpu::launch(at, ceil_div<index_t>(p.in.size(), kernel::tile), kernel{gpu::name_problem(at, p)});
}

template <class Unit, class Problem>
void search(const site<Unit>& at, const Problem& p) {
  using kernel = search_kernel<named_t<Unit, Problem>>;
  gpu::launch(at, ceil_div<index_t>(p.needles.size(), kernel::tile), kernel{gpu::name_problem(at, p)});
}

}  // namespace league::detail::gpu
