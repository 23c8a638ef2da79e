// The sort on a GPU: one team for each small part, and Onesweep for the rest.
#pragma once

#include <league/gpu/box.hpp>
#include <league/kernels/sort/gpu/onesweep.hpp>
#include <league/kernels/sort/gpu/team_sort.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Cuts each segment that is too long for one team into tiles. The segments are listed in any order.
template <class Offset>
struct list_long_segments {
  const Offset* offsets;
  int window;
  int tile_size;
  sweep_tile* table;
  index_t* counts;  // of tiles, and of segments

  template <class Team>
  vec<Offset, 2> load(Team t, index_t /*item*/, index_t /*row*/, index_t s) const {
    return {{t.global(offsets)[s], t.global(offsets)[s + 1]}};
  }

  template <class Team>
  void store(Team t, index_t /*item*/, index_t /*row*/, index_t /*s*/, const vec<Offset, 2>& ends) const {
    if (ends.v[1] - ends.v[0] <= window) return;
    const auto tiles = ceil_div<index_t>(ends.v[1] - ends.v[0], tile_size);
    sweep_tile* next = t.global(table) + atomic_ref(t.global(counts)).fetch_add(tiles);
    const auto segment = static_cast<int>(atomic_ref(t.global(counts) + 1).fetch_add(1));
    LEAGUE_NO_UNROLL
    for (index_t first = ends.v[0]; first < ends.v[1]; first += tile_size) {
      *next++ = {first, ends.v[0], static_cast<int>(min<index_t>(ends.v[1] - first, tile_size)), segment};
    }
  }
};

// A move as a sequence and its output. It counts in words, of which an element has Words.
template <class Word, int Words>
struct word_move {
  using value_type = Word;
  using loaded = index_t;

  element_move<Word> p;

  index_t size() const { return p.n * Words; }

  static index_t element_of(index_t i) { return static_cast<index_t>(static_cast<std::uint64_t>(i) / Words); }

  template <class Access>
  index_t load(Access a, index_t i) const {
    return p.order != nullptr ? a.element(p.order, 1, element_of(i)) : element_of(i);
  }

  template <class Access>
  Word finish(Access a, index_t i, index_t element) const {
    return a.element(p.from, 1, (element * p.from_stride - element_of(i)) * Words + i);
  }

  template <class Access>
  void store(Access a, index_t i, const Word& word) const {
    a.element(p.to, 1, element_of(i) * (p.to_stride - 1) * Words + i) = word;
  }
};

LEAGUE_END_INLINE

template <class Unit, class Order, class Value>
void sort_in_teams(const site<Unit>& at, const sort_problem<Order, Value>& p) {
  using bits = typename Order::bits;
  gpu::team_sort(at, detail::ranks_of(at.where, p.keys, p.n, p.order, p.mask), reorder_elements<bits>{p.keys},
                 reorder_elements<Value>{p.values}, p.segments);
}

template <class Unit, class Order, class Value>
void sort_whole(const site<Unit>& at, const sort_problem<Order, Value>& p) {
  p.n <= team_sort_capacity<typename Order::bits> ? gpu::sort_in_teams(at, p)
                                                  : gpu::onesweep(at, p, gpu::plan_whole(p));
}

template <class Unit, class Order, class Value>
void sort_segments(const site<Unit>& at, const sort_problem<Order, Value>& p) {
  constexpr int window = segment_window<typename Order::bits>;
  if (p.n > window) {
    sweep_plan plan = gpu::plan_whole(p);
    const scratch<sweep_tile> table(at, plan.tiles + p.n / window);
    const tally<vec<index_t, 2>> counts(at);
    const list_long_segments<index_t> list{p.segments.offsets, window, sweep_pass<Order, Value>::tile_size,
                                           table.data(), reinterpret_cast<index_t*>(counts.data())};
    gpu::launch_phases(at, counts, gpu::each_in_rows({1, 1, p.segments.count}, list));
    const vec<index_t, 2>& found = counts.value();
    plan = {found.v[0], found.v[1], table.data(), plan.has_wide_status};
    if (plan.tiles > 0) gpu::onesweep(at, p, plan);
  }
  gpu::sort_in_teams(at, p);
}

}  // namespace league::detail::gpu
