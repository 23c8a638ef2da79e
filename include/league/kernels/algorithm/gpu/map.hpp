// The element-wise algorithms and the binary search on a GPU.
#pragma once

#include <league/gpu/access.hpp>
#include <league/gpu/box.hpp>
#include <league/kernels/algorithm/gpu/tuning.hpp>
#include <league/kernels/algorithm/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Named>
struct map_elements {
  using in_type = decltype(problem_of<Named>::in);
  using element = typename in_type::value_type;
  using loaded = typename in_type::loaded;
  using computed = held_t<element>;
  static constexpr bool computes = true;

  Named named;

  index_t size() const { return named.value.in.size(); }
  loaded load(team /*t*/, index_t i) const { return named.value.in.load(device_access{}, i); }
  computed compute(index_t i, const loaded& x) const {
    return detail::hold(named.value.in.finish(device_access{}, i, x));
  }

  void store(team /*t*/, index_t i, const computed& x) const {
    named.value.out.store(device_access{}, i, detail::unhold<element>(x));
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

template <int Threads = algorithm_tuning::threads, class Unit, class Problem>
auto map_phase(const site<Unit>& at, const Problem& p) {
  using kernel = line_kernel<map_elements<named_t<Unit, Problem>>, Threads>;
  return phase{ceil_div<index_t>(p.in.size(), kernel::tile), kernel{{gpu::name_problem(at, p)}}};
}

template <class Unit, class Problem>
auto search_phase(const site<Unit>& at, const Problem& p) {
  using kernel = search_kernel<named_t<Unit, Problem>>;
  return phase{ceil_div<index_t>(p.needles.size(), kernel::tile), kernel{gpu::name_problem(at, p)}};
}

}  // namespace league::detail::gpu
