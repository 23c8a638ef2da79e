// The segmented reduction on a GPU, in one pass. Every thread takes as many terms, however they fall into segments. It
// stores the segments that lie within its run, and a scan brings it the earlier part of one that only ends there.
#pragma once

#include <league/gpu/look_back.hpp>
#include <league/gpu/search.hpp>
#include <league/kernels/algorithm/gpu_terms.hpp>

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

  // Those of a warp's first and last terms.
  struct segment_range {
    index_t first;
    index_t last;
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
    if (p.has_empty_segments) fill_empty(t, tile);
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
    const segment_range& range = segments_of(t, start + skipped, min(count - skipped, s.tile.warp_size(t)));
    const walked& mine = walk(s.tile.run(t), range, start + t.thread() * tile_type::items, length);
    const auto& within = t.partial_scan(mine.last, ceil_div(count, tile_type::items), join_tails{terms}, s.totals);
    local<tail> before = chain.exchange(t, s.chain, tile, within.total, join_tails{terms});
    if (mine.head_segment < 0) return;
    if (t.thread() > 0) before = join_tails{terms}(before, within.before);  // the first tile starts a segment
    store(mine.head_segment, terms.combine(before.total, mine.head));
  }

  // The warp narrows its threads' searches, to nothing inside a long segment.
  template <class Team>
  segment_range segments_of(Team t, index_t start, int count) const {
    const problem& p = named.value;
    const index_t most = count > 0 ? p.segments() - 1 : 0;
    const index_t first = gpu::warp_first_not(t, 0, most, ends_by{p, start});
    const index_t reach = p.has_empty_segments ? most : min(most, first + count);
    return {first, gpu::warp_first_not(t, first, reach, ends_by{p, start + count - 1})};
  }

  walked walk(const value* run, const segment_range& range, index_t first, int length) const {
    const problem& p = named.value;
    local<walked> result{{}, {}, -1};
    index_t segment = range.first - 1;
    index_t end = first;
    LEAGUE_NO_UNROLL
    for (int k = 0; k < length; ++k) {
      const index_t i = first + k;
      if (i == end) {
        ++segment;
        if (p.offset(device_access{}, segment + 1) <= i)
          segment = detail::first_not(segment + 1, range.last, ends_by{p, i});
        end = p.offset(device_access{}, segment + 1);
        result.last = {run[k], k > 0 || p.offset(device_access{}, segment) == i ? 1 : 0};
      } else {
        result.last.total = p.terms.combine(result.last.total, run[k]);
      }
      if (i + 1 < end) continue;
      if (result.last.is_from_start != 0) {
        store(segment, result.last.total);
      } else {
        result.head = result.last.total;
        result.head_segment = segment;
      }
    }
    return result;
  }

  void store(index_t segment, const value& total) const {
    named.value.store(device_access{}, segment, named.value.terms.combine(named.value.init, total));
  }
};

LEAGUE_END_INLINE

template <class Unit, class Problem>
void segmented_reduce(const site<Unit>& at, const Problem& p) {
  using kernel = segmented_kernel<named_t<Unit, Problem>>;
  const auto tiles = ceil_div<index_t>(max(p.terms.size(), p.segments()), kernel::tile_type::size);
  const zeroed_words words(at, look_back<typename kernel::tail>::words_for(tiles));
  gpu::launch(at, tiles, kernel{gpu::name_problem(at, p), {words.data()}});
}

}  // namespace league::detail::gpu
