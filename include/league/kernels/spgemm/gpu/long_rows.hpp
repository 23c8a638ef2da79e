// Rows of a product that are too long for a table. They need no device memory beyond the result, whatever their length.
//
// A team marks a row's columns in a bitmap in shared memory, one window of columns after another, and so counts them or
// writes them in order. The written row is then cut into pieces, and a warp sums each piece's values in shared memory.
#pragma once

#include <league/kernels/rows/run.hpp>
#include <league/kernels/spgemm/gpu/tables.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct row_piece {
  std::uint32_t row;
  std::uint32_t number;
};

template <class Index, class Offset>
struct bitmap_kernel {
  using pattern = product_pattern<Index, Offset>;
  using key = typename pattern::key;
  using window = column_window<key>;
  static constexpr int threads = spgemm_tuning::bitmap_threads;
  static constexpr int most_words = threads * spgemm_tuning::bitmap_words_per_thread;
  static constexpr key none = ~key{0};

  struct shared {
    std::uint32_t words[most_words];
    warp_totals<window, threads> reaches;
    warp_totals<int, threads> counts;
    index_t first_piece;
  };

  struct cover {
    window operator()(window x, window y) const { return {min(x.least, y.least), max(x.most, y.most)}; }
  };

  pattern p;  // without `columns`, it counts
  const std::uint32_t* rows;
  row_piece* pieces;
  index_t* listed_pieces;  // one of zeroed_words
  index_t all_pieces;

  void operator()(team t, shared& s) const { walk_row(t, s, t.global(rows)[t.index()]); }

  template <class Team>
  void walk_row(Team t, shared& s, index_t row) const {
    const index_t start = p.columns != nullptr ? p.start_of(t.global(p.offsets), row) : 0;
    index_t length = 0;
    for (key from = 0;;) {
      const window rest = reach(t, s, row, from);
      const auto span = static_cast<int>(min<key>(rest.most - rest.least, 32 * most_words - 1));
      const int each = ceil_div(span / 32 + 1, threads) | 1;
      for (int i = t.thread(); i < each * threads; i += threads) s.words[i] = 0;
      t.barrier();
      mark(t, s, row, {rest.least, static_cast<key>(rest.least + span)});
      t.barrier();
      length += list(t, s, each, rest.least, start + length);
      if (rest.least + span == rest.most) break;
      from = rest.least + span + 1;
    }
    if (p.columns != nullptr) return list_pieces(t, s, row, length);
    if (t.thread() == 0) t.global(p.offsets)[row + 1] = static_cast<typename pattern::word>(length);
  }

  // The row's least and greatest columns from `from` on, of which it has some. So no window is empty.
  template <class Team>
  window reach(Team t, shared& s, index_t row, key from) const {
    const sparse_pattern<Index, Offset> a = p.a.in(t);
    const sparse_pattern<Index, Offset> b = p.b.in(t);
    window found{none, 0};
    for (index_t e = a.row_start(row) + t.thread(), end = a.row_end(row); e < end; e += threads) {
      const entry_range range = window{from, none}.of(b, a.column(e));
      if (range.first < range.last)
        found = cover{}(found, {static_cast<key>(b.columns[range.first]), static_cast<key>(b.columns[range.last - 1])});
    }
    return t.reduce(found, cover{}, s.reaches);
  }

  // The warps share out a's entries if there are enough, and otherwise each batch's products.
  template <class Team>
  void mark(Team t, shared& s, index_t row, window columns) const {
    const index_t start = p.a.in(t).row_start(row);
    const index_t end = p.a.in(t).row_end(row);
    const bool shares_entries = end - start >= threads;
    const int skipped = t.warp() * Team::lanes;
    LEAGUE_NO_UNROLL
    for (index_t first = start + (shares_entries ? skipped : 0); first < end;
         first += shares_entries ? threads : Team::lanes) {
      const product_batch batch = product_batch::of(t, p, first, end, columns);
      LEAGUE_NO_UNROLL
      for (int number = shares_entries ? 0 : skipped; number < batch.total;
           number += shares_entries ? Team::lanes : threads) {
        const product_place place = batch.place(t, number);
        if (!place.exists) continue;
        const auto bit = static_cast<unsigned>(static_cast<key>(t.global(p.b.columns)[place.entry]) - columns.least);
        atomic_ref(s.words + bit / 32).fetch_or(1U << bit % 32);
      }
    }
  }

  // Each thread has `each` words. Returns how many bits are set.
  template <class Team>
  int list(Team t, shared& s, int each, key least, index_t start) const {
    const int first = t.thread() * each;
    int mine = 0;
    for (int i = first; i < first + each; ++i) mine += __builtin_popcount(s.words[i]);
    const scan_result<int> counted = t.exclusive_scan(mine, 0, plus{}, s.counts);
    if (p.columns == nullptr) return counted.total;
    key* next = t.global(p.columns) + start + counted.before;
    LEAGUE_NO_UNROLL
    for (int i = first; i < first + each; ++i) {
      for (std::uint32_t word = s.words[i]; word != 0; word &= word - 1)
        *next++ = least + static_cast<key>(32 * i + __builtin_ctz(word));
    }
    return counted.total;
  }

  template <class Team>
  void list_pieces(Team t, shared& s, index_t row, index_t length) const {
    const auto count = ceil_div<index_t>(length, spgemm_tuning::piece_entries);
    if (t.thread() == 0) {
      s.first_piece = atomic_ref(t.global(listed_pieces)).fetch_add(count);
      if (s.first_piece + count == all_pieces) atomic_ref(t.global(listed_pieces)).store_relaxed(0);
    }
    t.barrier();
    for (index_t i = t.thread(); i < count; i += threads)
      t.global(pieces)[s.first_piece + i] = {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(i)};
  }
};

template <class T, class Index, class Offset>
struct sum_pieces_kernel {
  using key = typename product_pattern<Index, Offset>::key;
  static constexpr int threads = spgemm_tuning::table_threads;
  static constexpr int size = spgemm_tuning::piece_entries;

  struct shared {
    T sums[threads / fewest_lanes][size];
    key keys[threads / fewest_lanes][size];
  };

  // The column is among the keys, which are sorted and padded.
  struct search {
    const key* keys;

    int operator()(key column) const {
      int slot = 0;
      LEAGUE_UNROLL
      for (int step = size / 2; step > 0; step /= 2) slot += keys[slot + step - 1] < column ? step : 0;
      return slot;
    }
  };

  spgemm_problem<T, Index, Offset> p;
  const row_piece* pieces;
  index_t count;

  void operator()(team t, shared& s) const {
    const index_t item = warp_tables::item_of(t);
    if (item < count) sum_piece(t, s, t.global(pieces)[item].row, t.global(pieces)[item].number);
  }

  template <class Team>
  void sum_piece(Team t, shared& s, index_t row, index_t number) const {
    const index_t start = p.start_of(t.global(p.offsets), row) + number * size;
    const auto length = static_cast<int>(min<index_t>(p.start_of(t.global(p.offsets), row + 1) - start, size));
    T* const sums = s.sums[t.warp()];
    key* const keys = s.keys[t.warp()];
    LEAGUE_UNROLL
    for (int i = t.lane(); i < size; i += Team::lanes) {
      keys[i] = t.global(p.columns)[start + min(i, length - 1)];
      sums[i] = T{};
    }
    t.sync_warp();
    gpu::sum_products(t, p, row, column_window<key>{keys[0], keys[size - 1]}, sums, search{keys});
    for (int i = t.lane(); i < length; i += Team::lanes) t.global(p.values)[start + i] = by_parts(sums[i]);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
