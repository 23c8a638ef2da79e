// How a warp walks the products of one row. It takes a warp's worth of a's entries, scans the lengths of their rows of
// b, and deals those rows' entries to its lanes end to end. So every lane works, and the loads of b are coalesced,
// whatever the lengths.
#pragma once

#include <league/gpu/phases.hpp>
#include <league/kernels/spgemm/gpu/tuning.hpp>
#include <league/kernels/spgemm/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct entry_range {
  index_t first;
  index_t last;
};

struct all_columns {
  template <class Pattern>
  static entry_range of(const Pattern& b, index_t row) {
    return {b.row_start(row), b.row_end(row)};
  }
};

// The stored columns from `least` to `most`.
template <class Key>
struct column_window {
  Key least;
  Key most;

  template <class Index>
  struct is_at_most {
    const Index* columns;
    Key limit;

    bool operator()(index_t e) const { return static_cast<Key>(columns[e]) <= limit; }
  };

  // Most rows lie wholly inside or outside, and need no search.
  template <class Pattern>
  entry_range of(const Pattern& b, index_t row) const {
    using search = is_at_most<typename Pattern::index>;
    index_t first = b.row_start(row);
    index_t last = b.row_end(row);
    if (first == last) return {first, last};
    const auto lowest = static_cast<Key>(b.columns[first]);
    const auto highest = static_cast<Key>(b.columns[last - 1]);
    if (lowest > most || highest < least) return {first, first};
    if (lowest < least) first = first_not(first, last, search{b.columns, static_cast<Key>(least - 1)});
    if (highest > most) last = first_not(first, last, search{b.columns, most});
    return {first, last};
  }
};

// A lane's product.
struct product_place {
  bool exists;
  int owner;      // the lane that holds its entry of a
  index_t entry;  // of b
};

// The products of a's entries from `first`, one entry for each lane. An int counts them, because no table or
// window has 2^25 columns.
struct product_batch {
  int through;  // the products of this lane's entry and of earlier lanes'
  int total;
  index_t shift;  // from a product's number to its entry of b

  template <class Team, class Index, class Offset, class Window>
  static product_batch of(Team t, const product_pattern<Index, Offset>& p, index_t first, index_t end,
                          const Window& window) {
    entry_range range{0, 0};
    if (first + t.lane() < end) range = window.of(p.b.in(t), p.a.in(t).column(first + t.lane()));
    const int through = t.warp_inclusive_scan(static_cast<int>(range.last - range.first), plus{});
    return {through, t.shuffle(through, Team::lanes - 1), range.last - through};
  }

  // Of product number `first` + lane.
  template <class Team>
  product_place place(Team t, int first) const {
    const int number = first + t.lane();
    int owner = 0;
    LEAGUE_UNROLL
    for (int step = Team::lanes / 2; step > 0; step /= 2)
      owner += t.shuffle(through, owner + step - 1) <= number ? step : 0;
    return {number < total, owner, t.shuffle(shift, owner) + number};
  }
};

// sums[slot] += term, in shared memory. One entry of a meets each column once, so its lanes add together, and the
// entries take turns.
template <class Team, class T>
void add_in_order(Team t, const product_place& place, T* sums, int slot, T factor, T value) {
  const int earlier_owner = t.shuffle(place.owner, t.lane() - 1);
  const bool starts_turn = place.exists && t.lane() > 0 && place.owner != earlier_owner;
  const std::uint64_t starts = t.ballot(starts_turn);
  const int my_turn = place.exists ? t.count_before(starts) + (starts_turn ? 1 : 0) : -1;
  LEAGUE_NO_UNROLL
  for (int turn = 0; turn <= t.count(starts); ++turn) {
    if (turn == my_turn) sums[slot] = multiply_add(factor, value, by_parts(sums[slot]));
    t.sync_warp();
  }
}

// Adds each product of a row that is in the window to sums[find(column)].
template <class Team, class T, class Index, class Offset, class Window, class Find>
void sum_products(Team t, const spgemm_problem<T, Index, Offset>& p, index_t row, const Window& window, T* sums,
                  const Find& find) {
  using key = typename product_pattern<Index, Offset>::key;
  const index_t end = p.a.in(t).row_end(row);
  LEAGUE_NO_UNROLL
  for (index_t first = p.a.in(t).row_start(row); first < end; first += Team::lanes) {
    const T my_factor = by_parts(t.global(p.a_values)[min(first + t.lane(), end - 1)]);
    const product_batch batch = product_batch::of(t, p, first, end, window);
    LEAGUE_NO_UNROLL
    for (int number = 0; number < batch.total; number += Team::lanes) {
      const product_place place = batch.place(t, number);
      T value{};
      int slot = 0;
      if (place.exists) {
        value = by_parts(t.global(p.b_values)[place.entry]);
        slot = find(static_cast<key>(t.global(p.b.columns)[place.entry]));
      }
      gpu::add_in_order(t, place, sums, slot, t.shuffle(my_factor, place.owner), value);
    }
  }
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
