// Short rows of a product: a warp takes each, with a hash table in shared memory that is sized for that row. The first
// kernel counts the distinct columns. The second sums the values beside them, sorts the row and writes it, coalesced.
// Which slot a column gets depends on timing, but no sum and no output does.
#pragma once

#include <league/kernels/spgemm/gpu/products.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Linear probing. No column is all ones, and the table is never full.
template <class Key>
struct column_table {
  static constexpr Key empty = ~Key{0};

  Key* keys;
  int bits;

  // At most half full, if the bin has that many slots.
  static int bits_for(int columns, int most_slots) {
    return min(32 - __builtin_clz(2 * columns - 1), 31 - __builtin_clz(most_slots));
  }

  int slots() const { return 1 << bits; }

  // The slot, or its complement if the column is new.
  int insert(Key column) const {
    for (auto slot = static_cast<int>(home_slot(column, bits));; slot = (slot + 1) & (slots() - 1)) {
      const Key old = atomic_ref(keys + slot).compare_and_swap_relaxed(empty, column);
      if (old == column || old == empty) return old == column ? slot : ~slot;
    }
  }

  int operator()(Key column) const {
    const int slot = insert(column);
    return max(slot, ~slot);
  }
};

// The rows of one launch.
struct row_bin {
  const std::uint32_t* rows;
  index_t count;
  int table_bytes;  // of a warp
};

struct warp_tables {
  static constexpr int threads = spgemm_tuning::table_threads;

  struct shared {
    alignas(16) unsigned char bytes[threads / fewest_lanes * spgemm_tuning::large_table_bytes];
  };

  template <class Team>
  static index_t item_of(Team t) {
    return t.index() * (threads / Team::lanes) + t.warp();
  }
};

// Each row's offsets[row + 1] comes as a bound on its length, and leaves as the length.
template <class Index, class Offset>
struct count_by_table_kernel : warp_tables {
  using pattern = product_pattern<Index, Offset>;
  using key = typename pattern::key;

  pattern p;
  row_bin bin;
  int most_slots;

  void operator()(team t, shared& s) const {
    if (item_of(t) < bin.count) count_row(t, s, t.global(bin.rows)[item_of(t)]);
  }

  template <class Team>
  void count_row(Team t, shared& s, index_t row) const {
    const auto bound = static_cast<int>(t.global(p.offsets)[row + 1]);
    const column_table<key> table{reinterpret_cast<key*>(s.bytes + t.warp() * bin.table_bytes),
                                  column_table<key>::bits_for(bound, most_slots)};
    for (int slot = t.lane(); slot < table.slots(); slot += Team::lanes) table.keys[slot] = column_table<key>::empty;
    t.sync_warp();
    int found = 0;
    const index_t end = p.a.in(t).row_end(row);
    LEAGUE_NO_UNROLL
    for (index_t first = p.a.in(t).row_start(row); first < end; first += Team::lanes) {
      const product_batch batch = product_batch::of(t, p, first, end, all_columns{});
      LEAGUE_NO_UNROLL
      for (int number = 0; number < batch.total; number += Team::lanes) {
        const product_place place = batch.place(t, number);
        if (place.exists) found += table.insert(static_cast<key>(t.global(p.b.columns)[place.entry])) < 0 ? 1 : 0;
      }
    }
    found = t.warp_reduce(found, plus{});
    if (t.lane() == 0) t.global(p.offsets)[row + 1] = static_cast<typename pattern::word>(found);
  }
};

template <class T, class Index, class Offset>
struct sum_by_table_kernel : warp_tables {
  using key = typename product_pattern<Index, Offset>::key;
  static constexpr key empty = column_table<key>::empty;

  spgemm_problem<T, Index, Offset> p;
  row_bin bin;
  int most_slots;

  void operator()(team t, shared& s) const {
    if (item_of(t) < bin.count) sum_row(t, s, t.global(bin.rows)[item_of(t)]);
  }

  template <class Team>
  void sum_row(Team t, shared& s, index_t row) const {
    const index_t start = p.start_of(t.global(p.offsets), row);
    const auto length = static_cast<int>(p.start_of(t.global(p.offsets), row + 1) - start);
    T* const sums = reinterpret_cast<T*>(s.bytes + t.warp() * bin.table_bytes);
    key* const keys = reinterpret_cast<key*>(sums + most_slots);
    const column_table<key> table{keys, column_table<key>::bits_for(length, most_slots)};
    for (int slot = t.lane(); slot < table.slots(); slot += Team::lanes) {
      keys[slot] = empty;
      sums[slot] = T{};
    }
    t.sync_warp();
    gpu::sum_products(t, p, row, all_columns{}, sums, table);
    compact(t, keys, sums, table.slots());
    if (length <= Team::lanes) return write_by_rank(t, keys, sums, start, length);
    sort(t, keys, sums, length);
    for (int i = t.lane(); i < length; i += Team::lanes) {
      t.global(p.columns)[start + i] = keys[i];
      t.global(p.values)[start + i] = by_parts(sums[i]);
    }
  }

  // Moves the entries to the front. The other slots stay empty, which sorts last.
  template <class Team>
  static void compact(Team t, key* keys, T* sums, int slots) {
    int kept = 0;
    LEAGUE_NO_UNROLL
    for (int slot = t.lane(); slot - t.lane() < slots; slot += Team::lanes) {
      key column = empty;
      T sum{};
      if (slot < slots) {
        column = keys[slot];
        sum = by_parts(sums[slot]);
        keys[slot] = empty;
      }
      t.sync_warp();
      const std::uint64_t full = t.ballot(column != empty);
      if (column != empty) {
        keys[kept + t.count_before(full)] = column;
        sums[kept + t.count_before(full)] = sum;
      }
      kept += t.count(full);
    }
    t.sync_warp();
  }

  // Each lane counts the columns below its own.
  template <class Team>
  void write_by_rank(Team t, const key* keys, const T* sums, index_t start, int length) const {
    if (t.lane() >= length) return;
    const key column = keys[t.lane()];
    int rank = 0;
    LEAGUE_UNROLL_BY(4)
    for (int i = 0; i < length; ++i) rank += keys[i] < column ? 1 : 0;
    t.global(p.columns)[start + rank] = column;
    t.global(p.values)[start + rank] = by_parts(sums[t.lane()]);
  }

  // Batcher's bitonic network, over the next power of two.
  template <class Team>
  static void sort(Team t, key* keys, T* sums, int length) {
    const int pairs = 1 << (31 - __builtin_clz(length - 1));
    LEAGUE_NO_UNROLL
    for (int run = 1; run <= pairs; run *= 2) {
      LEAGUE_NO_UNROLL
      for (int distance = run; distance > 0; distance /= 2) {
        LEAGUE_NO_UNROLL
        for (int pair = t.lane(); pair < pairs; pair += Team::lanes) {
          const int low = 2 * pair - (pair & (distance - 1));
          const key left = keys[low];
          const key right = keys[low + distance];
          if ((left > right) != ((pair & run) == 0)) continue;
          const T sum = by_parts(sums[low]);
          sums[low] = by_parts(sums[low + distance]);
          sums[low + distance] = sum;
          keys[low] = right;
          keys[low + distance] = left;
        }
        t.sync_warp();
      }
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
