// The segmented reduction on a GPU, in one pass. Every thread takes as many terms, however they fall into segments. It
// stores the segments that lie within its run, and a scan brings it the earlier part of one that only ends there.
#pragma once

#include <league/gpu/look_back.hpp>
#include <league/gpu/search.hpp>
#include <league/kernels/algorithm/gpu/checked.hpp>
#include <league/kernels/algorithm/gpu/terms.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class Named>
struct segmented_kernel {
  using problem = problem_of<Named>;
  using fold_type = decltype(problem::terms);
  using value = typename fold_type::value;
  using tile_type = term_tile<fold_type>;
  static constexpr int threads = tile_type::threads;

  // Of some consecutive terms, those in the last segment that they reach.
  struct tail {
    value total;
    int is_from_start;  // a word, because padding that is copied takes a stack on AMD
  };

  struct join_tails {
    const fold_type& terms;

    tail operator()(const tail& a, const tail& b) const {
      local<tail> joined{b.total, a.is_from_start | b.is_from_start};
      if (b.is_from_start == 0) joined.total = terms.combine(a.total, joined.total);
      return joined;
    }
  };

  struct walked {
    tail last;
    value head;            // the end of a segment that began before the run
    index_t head_segment;  // -1 if there is none
  };

  struct ends_by {
    const problem& p;
    index_t term;

    bool operator()(index_t s) const { return p.offset(device_access{}, s + 1) <= term; }
  };

  struct shared {
    tile_type tile;
    warp_totals<tail, threads> totals;
    typename look_back<tail>::shared chain;
  };

  Named named;
  look_back<tail> chain;

  void operator()(team t, shared& s) const {
    const problem& p = named.value;
    const index_t tile = chain.next_tile(t, s.chain);
    fill_empty(t, tile);
    const index_t start = p.offset(device_access{}, 0) + tile * tile_type::size;
    const index_t left = p.offset(device_access{}, p.segments()) - start;
    if (left > 0) reduce_tile(t, s, tile, start, static_cast<int>(min<index_t>(left, tile_type::size)));
  }

  template <class Team>
  void fill_empty(Team t, index_t tile) const {
    const problem& p = named.value;
    const index_t end = min(p.segments(), (tile + 1) * tile_type::size);
    for (index_t i = tile * tile_type::size + t.thread(); i < end; i += threads) {
      if (p.offset(device_access{}, i) == p.offset(device_access{}, i + 1)) p.store(device_access{}, i, p.init);
    }
  }

  template <class Team>
  void reduce_tile(Team t, shared& s, index_t tile, index_t start, int count) const {
    const fold_type& terms = named.value.terms;
    const int skipped = t.warp() * s.tile.warp_size(t);
    const int length = s.tile.load(t, terms, start + skipped, count - skipped);
    const index_t searched = skipped < count ? named.value.segments() - 1 : 0;
    const index_t warps_first = gpu::warp_first_not(t, 0, searched, ends_by{named.value, start + skipped});
    const walked& mine = walk(s.tile.run(t), warps_first, start + t.thread() * tile_type::items, length);
    const auto& within = t.partial_scan(mine.last, ceil_div(count, tile_type::items), join_tails{terms}, s.totals);
    local<tail> before = chain.exchange(t, s.chain, tile, within.total, join_tails{terms});
    if (mine.head_segment < 0) return;
    if (t.thread() > 0) before = join_tails{terms}(before, within.before);  // the first tile starts a segment
    store(mine.head_segment, terms.combine(before.total, mine.head));
  }

  // The run starts in `segment` or a later one.
  walked walk(const value* run, index_t segment, index_t first, int length) const {
    const problem& p = named.value;
    local<walked> result{{}, {}, -1};
    LEAGUE_NO_UNROLL
    for (int k = 0; k < length; ++segment) {
      segment = segment_of(first + k, segment);
      const index_t end = p.offset(device_access{}, segment + 1) - first;
      const auto stop = static_cast<int>(min<index_t>(end, length));
      result.last = {run[k], k > 0 || p.offset(device_access{}, segment) == first ? 1 : 0};
      LEAGUE_NO_UNROLL
      for (++k; k < stop; ++k) result.last.total = p.terms.combine(result.last.total, run[k]);
      if (end > length) break;
      if (result.last.is_from_start != 0) {
        store(segment, result.last.total);
      } else {
        result.head = result.last.total;
        result.head_segment = segment;
      }
    }
    return result;
  }

  // It is seldom far past `least`, so the steps double before they halve.
  index_t segment_of(index_t term, index_t least) const {
    const ends_by is_before{named.value, term};
    index_t most = least;
    LEAGUE_NO_UNROLL
    for (index_t step = 1; is_before(most); step *= 2) {
      least = most + 1;
      most = min(most + step, named.value.segments() - 1);
    }
    return detail::first_not(least, most, is_before);
  }

  void store(index_t segment, const value& total) const {
    named.value.store(device_access{}, segment, named.value.terms.combine(named.value.init, total));
  }
};

LEAGUE_END_INLINE

template <class Unit, class Check, class Problem>
first_faults segmented_reduce(const site<Unit>& at, const Check& offsets, const Problem& p) {
  using kernel = segmented_kernel<named_t<Unit, Problem>>;
  const auto tiles =
      p.segments() > 0 ? ceil_div<index_t>(max(p.terms.size(), p.segments()), kernel::tile_type::size) : 0;
  const look_back_space<typename kernel::tail> space(at, tiles);
  return gpu::launch_checked(at, offsets, no_check{}, phase{tiles, kernel{gpu::name_problem(at, p), space.chain()}});
}

}  // namespace league::detail::gpu
