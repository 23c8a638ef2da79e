// Stream compaction on a GPU, in one pass. Elements stay in registers, and ballots give their places, so what a warp
// keeps of one load goes out as one store to consecutive addresses.
#pragma once

#include <league/gpu/look_back.hpp>
#include <league/kernels/algorithm/gpu/map.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Named>
struct select_kernel {
  using problem = problem_of<Named>;
  using saves_registers = void;
  using value = typename problem::value;
  static constexpr int threads = algorithm_tuning::threads;
  static constexpr int items = algorithm_tuning::tile_items<value, typename decltype(problem::in)::loaded>;
  static constexpr int tile_size = threads * items;

  struct shared {
    warp_totals<int, threads> totals;
    look_back<index_t>::shared chain;
  };

  struct judged {
    vec<value, items> values;
    unsigned kept;  // a bit for each
  };

  Named named;
  look_back<index_t> chain;
  index_t* result;

  void operator()(team t, shared& s) const { select_tile(t, s, chain.next_tile(t, s.chain)); }

  template <class Team>
  void select_tile(Team t, shared& s, index_t tile) const {
    const problem& p = named.value;
    const index_t first = tile * tile_size + t.warp() * (Team::lanes * items) + t.lane();
    const auto left = static_cast<int>(min<index_t>(p.in.size() - first, tile_size));
    local<judged> mine{};
    if (left > (items - 1) * Team::lanes) {  // with no test for each element
      mine = judge<Team::lanes>(first, tile_size);
    } else {
      mine = judge<Team::lanes>(first, left);
    }
    const auto& within = t.exclusive_scan(__builtin_popcount(mine.kept), 0, plus{}, s.totals);

    // In place, a later tile overwrites this one's elements once it has this one's count.
    if (p.in_place) fence();
    const index_t earlier = chain.exchange(t, s.chain, tile, within.total, plus{});
    if (p.in_place) {
      fence();
      t.barrier();  // orders: the acquire before the team's stores
    }

    const index_t start = tile > 0 ? earlier : 0;
    if (t.thread() == 0 && p.in.size() - first <= tile_size) *t.global(result) = start + within.total;
    store(t, mine, first, left, start + t.shuffle(within.before, 0));
  }

  template <int Lanes>
  judged judge(index_t first, int left) const {
    const auto& in = named.value.in;
    const auto& batch = gpu::load_spaced<items, Lanes>(in, first, left);
    local<judged> mine{};
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      if (k * Lanes < left) {
        const auto& element = in.finish(device_access{}, first + k * Lanes, batch.v[k]);
        mine.values.v[k] = element.value;
        mine.kept |= element.keep ? 1U << k : 0;
      }
    }
    return mine;
  }

  template <class Team>
  void store(Team t, const judged& mine, index_t first, int left, index_t start) const {
    const problem& p = named.value;
    int kept = 0;
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      const bool keep = (mine.kept >> k & 1) != 0;
      const std::uint64_t votes = t.ballot(keep);
      const index_t place = start + (kept + t.count_before(votes));
      if (keep) {
        p.store(device_access{}, place, mine.values.v[k]);
      } else if (problem::partitions && k * Team::lanes < left) {
        t.global(p.rejected)[first + k * Team::lanes - place] = mine.values.v[k];
      }
      kept += t.count(votes);
    }
  }
};

// A partition's second phase, which puts the rejected elements after the kept ones.
template <class Named>
struct append_rejected : moves<typename problem_of<Named>::value> {
  using loaded = typename problem_of<Named>::value;

  Named named;
  const index_t* kept;

  index_t size() const { return named.value.in.size() - device_access{}.element(kept, 1, 0); }
  loaded load(team t, index_t i) const { return t.global(named.value.rejected)[i]; }
  void store(team t, index_t i, const loaded& x) const { named.value.store(device_access{}, *t.global(kept) + i, x); }
};

LEAGUE_END_INLINE

template <class Unit, class Problem>
index_t select(const site<Unit>& at, const Problem& p) {
  using kernel = select_kernel<named_t<Unit, Problem>>;
  const auto tiles = ceil_div<index_t>(p.in.size(), kernel::tile_size);
  const auto named = gpu::name_problem(at, p);
  const look_back_space<index_t> space(at, tiles);
  if constexpr (Problem::partitions) {
    using appender = line_kernel<append_rejected<named_t<Unit, Problem>>>;
    const tally<index_t> kept(at);
    gpu::launch_phases(at, kept, phase{tiles, kernel{named, space.chain(), kept.data()}},
                       phase{ceil_div<index_t>(p.in.size(), appender::tile), appender{{{}, named, kept.data()}}});
    return kept.value();
  } else {
    const host_result<index_t> kept(at);
    gpu::launch(at, tiles, kernel{named, space.chain(), kept.data()});
    return kept.value();
  }
}

}  // namespace league::detail::gpu
