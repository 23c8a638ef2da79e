// The passes that put a pattern in the blocked format (blocks.hpp), as operations on rows.
//
// A Walk has next_block, the longest block that some sorted keys start with, and write_block. On a CPU a thread walks
// a piece, and on a GPU a warp does.
#pragma once

#include <league/kernels/rows/run.hpp>
#include <league/kernels/spmv/blocks.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// A key is a column times 16, plus the row within its block row.
template <class Pattern>
struct key_entries {
  Pattern pattern;
  index_t piece_entries;
  std::uint32_t* keys;
  std::uint32_t* numbers;
  index_t* starts;  // of each block row, and one more
  index_t* pieces;  // how many it has

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t block_row) const {
    const Pattern a = pattern.in(g);
    index_t row = block_row * block_side;
    const index_t start = a.row_start(row);
    const index_t end = a.row_start(min(row + block_side, a.rows));
    for (index_t e = start + g.first, row_end = a.row_end(row); e < end; e += g.step) {
      const index_t column = a.column(e);
      while (row_end <= e) row_end = a.row_end(++row);
      g.global(keys)[e] = static_cast<std::uint32_t>(column * block_side + (row & (block_side - 1)));
      g.global(numbers)[e] = static_cast<std::uint32_t>(e);
    }
    if (!g.leads()) return;
    if (block_row == 0) g.global(starts)[0] = 0;
    g.global(starts)[block_row + 1] = end;
    g.global(pieces)[block_row] = max<index_t>(ceil_div(end - start, piece_entries), 1);
  }
};

// The sorted keys, and how they are cut into pieces.
struct sorted_entries {
  const std::uint32_t* keys;
  const index_t* starts;
  index_t piece_entries;

  struct span {
    index_t first;
    index_t end;

    int size() const { return static_cast<int>(end - first); }
  };

  template <class Group>
  span span_of(Group g, index_t block_row, index_t part) const {
    const index_t first = g.global(starts)[block_row] + part * piece_entries;
    return {first, min(first + piece_entries, g.global(starts)[block_row + 1])};
  }
};

// 1 if key i + 1 is too far from key i to share its window.
struct opens_window {
  const std::uint32_t* keys;

  int operator()(index_t i) const { return keys[i + 1] / block_side - keys[i] / block_side >= block_side ? 1 : 0; }
};

// A block's sorted entries, and where it goes.
struct block_places {
  const std::uint32_t* keys;
  const std::uint32_t* numbers;
  unsigned char* bytes;
  std::uint32_t* sources;
};

// Describes each piece but for its places, whose sizes it leaves to be scanned.
template <class Value, class Walk>
struct measure_pieces {
  using layout = block_layout<Value>;

  sorted_entries entries;
  const index_t* first_pieces;  // of each block row, and one more
  index_t block_rows;
  block_piece* pieces;
  index_t* units;
  index_t* blocks;
  index_t* later_pieces;

  struct size {
    int units;
    int blocks;

    int bytes() const { return units * layout::unit + blocks * int{sizeof(block_header)}; }
  };

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t number) const {
    if (g.first >= g.step) return;  // past the last piece
    const index_t* const firsts = g.global(first_pieces);
    const index_t block_row = first_not(0, block_rows, is_below<index_t>{firsts + 1, number + 1});
    const index_t part = number - firsts[block_row];
    const sorted_entries::span all = entries.span_of(g, block_row, part);
    // Windows take at least the values and a header for each gap. A sparse piece has about as many windows as entries,
    // and this mostly saves walking them.
    const int gaps = g.sum(all.size() - 1, opens_window{g.global(entries.keys) + all.first});
    const size least_windows{all.size() * int{sizeof(Value)} / layout::unit, gaps};
    constexpr int full_enough = 8;  // entries in a window, past which gathering cannot pay
    const bool is_sparse = gaps * full_enough > all.size();
    const size likely = measure(g, all, is_sparse);
    const bool is_open = is_sparse ? likely.bytes() >= least_windows.bytes() : likely.blocks * full_enough > all.size();
    const size other = is_open ? measure(g, all, !is_sparse) : likely;
    if (!g.leads()) return;
    const bool takes_other = other.bytes() < likely.bytes();
    const bool is_alone = firsts[block_row + 1] == firsts[block_row] + 1;
    const int count = takes_other ? other.blocks : likely.blocks;
    g.global(pieces)[number] = {0,
                                0,
                                static_cast<std::uint32_t>(count),
                                block_row,
                                static_cast<std::uint32_t>(part),
                                is_sparse != takes_other,
                                is_alone};
    g.global(units)[number] =
        round_up(takes_other ? other.units : likely.units, layout::piece_alignment / layout::unit);
    g.global(blocks)[number] = count;
    if (part > 0) g.global(later_pieces)[number - block_row - 1] = number;
  }

  template <class Group>
  size measure(Group g, sorted_entries::span rest, bool is_gathered) const {
    size total{0, 0};
    while (rest.first < rest.end) {
      const block_header header = Walk::next_block(g, g.global(entries.keys) + rest.first, rest.size(), is_gathered);
      total = {total.units + layout{header, is_gathered}.units(), total.blocks + 1};
      rest.first += header.entries();
    }
    return total;
  }
};

// Writes all but the values, and says which entry each place of a value takes.
template <class Value, class Walk>
struct write_pieces {
  using layout = block_layout<Value>;

  sorted_entries entries;
  const std::uint32_t* numbers;
  const index_t* starts;
  const index_t* first_blocks;
  block_piece* pieces;
  block_header* headers;
  unsigned char* bytes;
  std::uint32_t* sources;  // one for each sizeof(Value) bytes

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t number) const {
    if (g.first >= g.step) return;  // past the last piece
    block_piece& piece = g.global(pieces)[number];
    const index_t start = g.global(starts)[number];
    const index_t first_block = g.global(first_blocks)[number];
    if (g.leads()) {
      piece.start = start;
      piece.first_block = static_cast<std::uint32_t>(first_block);
    }
    block_header* next = g.global(headers) + first_block;
    const bool is_gathered = piece.is_gathered != 0;
    int units = 0;
    for (sorted_entries::span rest = entries.span_of(g, piece.block_row, piece.part); rest.first < rest.end; ++next) {
      const std::uint32_t* const keys = g.global(entries.keys) + rest.first;
      layout block{Walk::next_block(g, keys, rest.size(), is_gathered), is_gathered};
      const index_t offset = (start + units) * layout::unit;
      Walk::write_block(g, block,
                        block_places{keys, g.global(numbers) + rest.first, g.global(bytes) + offset,
                                     g.global(sources) + offset / index_t{sizeof(Value)}});
      units += block.units();
      block.header.end = static_cast<std::uint16_t>(units);
      if (g.leads()) *next = block.header;
      rest.first += block.header.entries();
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
