// The single-pass scan on a GPU: n reads, n writes, and at most 63 totals of other tiles for each tile.
#pragma once

#include <league/gpu/look_back.hpp>
#include <league/kernels/algorithm/gpu/terms.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Named>
struct scan_kernel {
  using problem = problem_of<Named>;
  using saves_registers = void;
  using fold_type = decltype(problem::terms);
  using value = typename fold_type::value;
  using tile_type = term_tile<fold_type>;
  static constexpr int threads = tile_type::threads;
  static constexpr int items = tile_type::items;

  struct shared {
    tile_type tile;
    warp_totals<value, threads> totals;
    typename look_back<value>::shared chain;
  };

  Named named;
  look_back<value> chain;

  void operator()(team t, shared& s) const { scan_tile(t, s, chain.next_tile(t, s.chain)); }

  template <class Team>
  void scan_tile(Team t, shared& s, index_t tile) const {
    const problem& p = named.value;
    const auto count = static_cast<int>(min<index_t>(p.terms.size() - tile * tile_type::size, tile_type::size));
    const int skipped = t.warp() * s.tile.warp_size(t);
    const index_t first = tile * tile_type::size + skipped;

    const int length = s.tile.load(t, p.terms, first, count - skipped);
    const auto& within = t.partial_scan(s.tile.fold_run(t, p.terms, length), ceil_div(count, items),
                                        combiner<fold_type>{p.terms}, s.totals);
    const bool takes_init = problem::has_init && tile == 0;
    local<value> total = value(within.total);
    if (takes_init) total = p.terms.combine(p.init, total);
    const value& earlier = chain.exchange(t, s.chain, tile, total, combiner<fold_type>{p.terms});

    const bool has_earlier = problem::has_init || tile > 0;
    local<value> before = choose(has_earlier, choose(takes_init, p.init, earlier), within.before);
    if (has_earlier && t.thread() > 0 && length > 0) before = p.terms.combine(before, within.before);
    scan_run(s.tile.run(t), length, before, has_earlier || t.thread() > 0);
    t.sync_warp();
    store(t, s.tile.spaced(t), first + t.lane(), count - skipped - t.lane(), before);
  }

  void scan_run(value* run, int length, const value& before, bool has_before) const {
    if (length == 0) return;
    local<value> through = value(run[0]);
    if (has_before) run[0] = through = named.value.terms.combine(before, through);
    if (length == items) {
      LEAGUE_UNROLL
      for (int k = 1; k < items; ++k) run[k] = through = named.value.terms.combine(through, run[k]);
    } else {
      LEAGUE_NO_UNROLL
      for (int k = 1; k < length; ++k) run[k] = through = named.value.terms.combine(through, run[k]);
    }
  }

  // What comes before a warp's first term is another warp's, so lane 0 has it from `before_run`.
  template <class Team>
  void store(Team t, const value* slots, index_t first, int left, const value& before_run) const {
    if (left <= 0) return;
    const auto& out = named.value.out;
    out.store(device_access{}, first, choose(t.lane() == 0, before_run, slots[t.lane() == 0 ? 0 : -1]), slots[0]);
    if (left > (items - 1) * Team::lanes) {
      LEAGUE_UNROLL
      for (int at = Team::lanes; at < items * Team::lanes; at += Team::lanes)
        out.store(device_access{}, first + at, slots[at - 1], slots[at]);
    } else {
      LEAGUE_NO_UNROLL
      for (int at = Team::lanes; at < left; at += Team::lanes)
        out.store(device_access{}, first + at, slots[at - 1], slots[at]);
    }
  }
};

LEAGUE_END_INLINE

template <class Unit, class Problem>
void scan(const site<Unit>& at, const Problem& p) {
  using kernel = scan_kernel<named_t<Unit, Problem>>;
  const auto tiles = ceil_div<index_t>(p.terms.size(), kernel::tile_type::size);
  const look_back_space<typename kernel::value> space(at, tiles);
  gpu::launch(at, tiles, kernel{gpu::name_problem(at, p), space.chain()});
}

}  // namespace league::detail::gpu
