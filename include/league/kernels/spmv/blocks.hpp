// The blocked format, after CB-SpMV (Cong, Sun, Chen, Xie, Liu and Qian, arXiv 2605.18515).
//
// Sixteen rows are a block row. Its entries, in the order of their columns, are cut into pieces of bounded size, which
// are the units of work, and each piece into blocks of at most 16 columns. Those are a window that starts anywhere, or
// in a very sparse piece any columns, gathered. All of a block but its header is contiguous:
//
//   dense          256 values by columns, with zeros; the gathered columns
//   rows           the values by rows; the gathered columns; a byte (row, column) for each; where each row ends
//   coordinates    the same without the rows' ends
//
// No two entries of a block have one place: a repeated entry starts another block.
#pragma once

#include <league/core/row_pass.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

inline constexpr int block_side = 16;
inline constexpr int block_area = block_side * block_side;

// A column and a row within its block are sorted as one word, and an entry's number is one too.
inline constexpr index_t most_blocked_cols = index_t{1} << 28;
inline constexpr index_t most_blocked_entries = 0xffffffff;

struct alignas(8) block_header {
  std::uint32_t column;  // the first of a window
  std::uint16_t end;     // in units from the start of the piece
  std::uint8_t last_entry;
  std::uint8_t last_column;

  int entries() const { return last_entry + 1; }
  int width() const { return last_column + 1; }
};

// Where a block's parts are, in bytes from its start.
template <class Value>
struct block_layout {
  static constexpr int unit = max<int>(sizeof(Value), 4);
  static constexpr int piece_alignment = 32;  // a GPU's sector

  // Chosen. Up to the first, the rows' ends would be more bytes than the places. From the second, the padding costs at
  // most a third more bytes, or for 16-bit values, whose blocks matrix instructions take whole, half.
  static constexpr int most_coordinates = block_side;
  static constexpr int least_dense = sizeof(Value) == 2 ? 128 : 192;

  block_header header;
  bool is_gathered;

  bool is_dense() const { return header.entries() >= least_dense; }
  bool has_rows() const { return header.entries() > most_coordinates && !is_dense(); }

  int columns() const { return round_up((is_dense() ? block_area : header.entries()) * int{sizeof(Value)}, 4); }
  int places() const { return columns() + (is_gathered ? 4 * header.width() : 0); }
  int row_ends() const { return places() + (is_dense() ? 0 : header.entries()); }
  int units() const { return ceil_div(row_ends() + (has_rows() ? block_side : 0), unit); }

  // The block's c-th column, from its bytes.
  index_t column(const unsigned char* block, int c) const {
    return is_gathered ? reinterpret_cast<const std::uint32_t*>(block + columns())[c]
                       : header.column + static_cast<unsigned>(c);
  }
};

struct alignas(16) block_piece {
  index_t start;  // in units
  std::uint32_t first_block;
  std::uint32_t blocks;
  index_t block_row;
  std::uint32_t part;  // among its block row's pieces, of which there is at least one
  std::uint16_t is_gathered;
  std::uint16_t is_alone;
};

struct packed_blocks {
  const block_piece* pieces;
  index_t count;
  const block_header* headers;
  const unsigned char* bytes;
  const index_t* later_pieces;  // those that are not their block row's first
  index_t later_count;

  // A block row of several pieces leaves their sums in slots of scratch. With m later pieces it needs m + 1 of its 2 m.
  index_t slots() const { return 2 * later_count; }
  static index_t slot(const block_piece& piece, index_t number) {
    return 2 * (number - piece.part - piece.block_row) + piece.part;
  }
};

// A product through blocks. `partials` is (slot, row, vector).
template <class Product>
struct packed_product {
  using sum = typename Product::sum;

  Product product;
  packed_blocks blocks;
  sum* partials;

  // For a row within the piece's 16.
  template <class Memory>
  void finish(Memory memory, const block_piece& piece, index_t number, int row, index_t vector, sum total) const {
    if (piece.is_alone == 0) {
      memory.global(partials)[(blocks.slot(piece, number) * block_side + row) * product.width + vector] = total;
    } else if (piece.block_row * block_side + row < product.rows) {
      product.in(memory).write_padded(piece.block_row * block_side + row, vector, total);
    }
  }
};

// The second piece of a block row adds all their sums, in order.
template <class Product>
struct join_block_pieces {
  packed_product<Product> p;

  template <class Group>
  void operator()(Group g, index_t later, index_t element) const {
    const index_t number = g.global(p.blocks.later_pieces)[later];
    const block_piece* const pieces = g.global(p.blocks.pieces);
    const index_t row = pieces[number].block_row * block_side + element / p.product.width;
    if (!g.leads() || pieces[number].part != 1 || row >= p.product.rows) return;
    const index_t pitch = block_side * p.product.width;
    const auto* from = g.global(p.partials) + p.blocks.slot(pieces[number - 1], number - 1) * pitch + element;
    typename Product::sum total = *from;
    for (index_t next = number; next < p.blocks.count && pieces[next].part > 0; ++next)
      total = total + *(from += pitch);
    p.product.in(g).write_padded(row, element % p.product.width, total);
  }
};

LEAGUE_END_INLINE

template <class Product>
row_pass<join_block_pieces<Product>> joining_pieces(const packed_product<Product>& p) {
  return {p.blocks.later_count, block_side * p.product.width, 1, {p}};
}

}  // namespace league::detail
