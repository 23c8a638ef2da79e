// reduce_by_key on a GPU, in one pass. Only the values go through shared memory, and ballots mark where runs start. A
// thread folds consecutive values, and leaves at each start the total of the run before. A warp then lists its starts,
// and writes their keys and totals to consecutive addresses.
#pragma once

#include <league/kernels/algorithm/gpu/scan.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The problem is the scan of ../by_key.hpp.
template <class Named>
struct by_key_kernel {
  using fold_type = decltype(problem_of<Named>::terms);
  using saves_registers = void;
  using tail = typename fold_type::value;  // a run_total
  using value = decltype(tail::total);
  static constexpr int threads = term_tile<fold_type>::threads;
  static constexpr int most_items = algorithm_tuning::items<typename fold_type::loaded>(
      4 * algorithm_tuning::keyed_load_words, algorithm_tuning::tile_items<value>);
  static constexpr int items = (most_items - 1) | 1;  // odd, which puts the threads' values in different banks
  static constexpr int tile_size = threads * items;
  static_assert(items < fewest_lanes, "a lane keeps each ballot, and a word holds a thread's starts");

  struct shared {
    value slots[tile_size];
    std::uint16_t starts[tile_size];  // each warp's list, of places among its slots
    warp_totals<tail, threads> totals;
    typename look_back<tail>::shared chain;
  };

  Named named;
  look_back<tail> chain;

  void operator()(team t, shared& s) const { reduce_tile(t, s, chain.next_tile(t, s.chain)); }

  template <class Team>
  void reduce_tile(Team t, shared& s, index_t tile) const {
    const fold_type& terms = named.value.terms;
    const auto count = static_cast<int>(min<index_t>(terms.size() - tile * tile_size, tile_size));
    const int skipped = t.warp() * (Team::lanes * items);
    const index_t first = tile * tile_size + skipped;
    const int length = max(0, min(count - t.thread() * items, items));
    value* const run = s.slots + t.thread() * items;

    const unsigned starts = count - skipped >= Team::lanes * items
                                ? load(t, s.slots + skipped, first, Team::lanes * items)
                                : load(t, s.slots + skipped, first, count - skipped - t.lane());
    t.sync_warp();
    const tail& mine = fold_values(run, length, starts);
    const auto& within = t.partial_scan(mine, ceil_div(count, items), combiner<fold_type>{terms}, s.totals);
    const tail& earlier = chain.exchange(t, s.chain, tile, within.total, combiner<fold_type>{terms});
    if (skipped >= count) return;

    const bool has_before = length > 0 && (tile > 0 || t.thread() > 0);
    local<tail> before = choose(tile > 0, earlier, within.before);
    if (has_before && tile > 0 && t.thread() > 0) before = terms.combine(before, within.before);
    if (has_before && starts != 0) complete_first_run(run, __builtin_ctz(starts), before);
    if (length > 0 && first + t.lane() * items + length == terms.size()) {
      local<tail> all = tail(mine);
      if (has_before) all = terms.combine(before, mine);
      named.value.out.end_last_run(device_access{}, all);
    }

    const index_t number = has_before ? before.starts : 0;
    const index_t warps_number = t.shuffle(number, 0);
    const int listed = list(t, s.starts + skipped, static_cast<int>(number - warps_number), starts);
    t.sync_warp();
    const int warps_runs = t.shuffle(listed, min(ceil_div(count - skipped, items), Team::lanes) - 1);
    LEAGUE_NO_UNROLL
    for (int j = t.lane(); j < warps_runs; j += Team::lanes) {
      const int place = s.starts[skipped + j];
      named.value.out.start_run(device_access{}, first + place, warps_number + j, s.slots[skipped + place]);
    }
  }

  // Lanes take turns. Returns a bit for each start among the consecutive values that this thread will fold.
  template <class Team>
  unsigned load(Team t, value* slots, index_t first, int left) const {
    using lane_mask = unsigned_of<Team::lanes / 8>;
    const fold_type& terms = named.value.terms;
    first = max<index_t>(first, 0);  // so the compiler knows that each element but the first has a key before it
    const auto& batch = gpu::load_spaced<items, Team::lanes>(terms.in, first + t.lane(), left);
    lane_mask kept = 0;
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      bool is_start = false;
      if (k * Team::lanes < left) {
        const tail& term = terms.term(device_access{}, first + t.lane() + k * Team::lanes, batch.v[k]);
        slots[t.lane() + k * Team::lanes] = term.total;
        is_start = term.starts != 0;
      }
      const auto votes = static_cast<lane_mask>(t.ballot(is_start));
      kept = t.lane() == k ? votes : kept;
    }
    const int word = t.lane() * items / Team::lanes;
    const int shift = t.lane() * items % Team::lanes;
    const lane_mask bits = t.shuffle(kept, word) >> shift | t.shuffle(kept, word + 1) << 1 << (Team::lanes - 1 - shift);
    return static_cast<unsigned>(bits) & ((1U << items) - 1);
  }

  // It has no meaning if there are no values.
  tail fold_values(value* run, int length, unsigned starts) const {
    local<tail> folded{};
    if (length > 0) folded.total = run[0];
    if (length == items) {
      LEAGUE_UNROLL
      for (int k = 1; k < items; ++k) folded.total = fold_value(folded.total, run[k], (starts >> k & 1) != 0);
    } else {
      LEAGUE_NO_UNROLL
      for (int k = 1; k < length; ++k) folded.total = fold_value(folded.total, run[k], (starts >> k & 1) != 0);
    }
    folded.starts = __builtin_popcount(starts);
    return folded;
  }

  value fold_value(const value& total, value& slot, bool is_start) const {
    local<value> next = value(slot);
    if (is_start) {
      slot = total;
    } else {
      next = named.value.terms.combine({0, total}, {0, next}).total;
    }
    return next;
  }

  // The run that a thread's first start ends began in an earlier thread.
  void complete_first_run(value* run, int start, const tail& before) const {
    local<value> total = value(before.total);
    if (start > 0) total = named.value.terms.combine(before, {0, run[start]}).total;
    run[start] = total;
  }

  // Returns where this thread's part of the list ends.
  template <class Team>
  static int list(Team t, std::uint16_t* places, int next, unsigned starts) {
    LEAGUE_NO_UNROLL
    for (; starts != 0; starts &= starts - 1)
      places[next++] = static_cast<std::uint16_t>(t.lane() * items + __builtin_ctz(starts));
    return next;
  }
};

LEAGUE_END_INLINE

template <class Unit, class Problem>
void reduce_runs(const site<Unit>& at, const Problem& p) {
  using kernel = by_key_kernel<named_t<Unit, Problem>>;
  const auto tiles = ceil_div<index_t>(p.terms.size(), kernel::tile_size);
  const look_back_space<typename kernel::tail> space(at, tiles);
  gpu::launch(at, tiles, kernel{gpu::name_problem(at, p), space.chain()});
}

}  // namespace league::detail::gpu
