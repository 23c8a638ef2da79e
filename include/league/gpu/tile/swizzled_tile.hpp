// A tile of 16-bit floats in shared memory that TMA fills and wgmma reads. Both apply the 128-byte swizzle themselves.
//
// It is panels of 64 columns, one after another, and a panel is one box of a tensor map. A tile of one panel serves
// other types too: its columns are then pairs of bytes.
#pragma once

#include <league/gpu/tensor_map.hpp>
#include <league/gpu/tile/shared_tile.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// A tile's corner in a mapped_array.
struct box_place {
  int col;
  int row;
  int inner;
  int outer;
};

// One wgmma takes so many rows of its left operand, and goes so deep.
inline constexpr int group_block_rows = 64;
inline constexpr int group_block_depth = 16;

template <int Rows, int Cols>
class swizzled_tile {
  static_assert(Rows % 8 == 0 && Rows <= 256 && Cols % box_cols == 0, "league: a swizzled tile is whole TMA boxes");

 public:
  static constexpr int rows = Rows;

  // By one thread. The tile's bytes count towards `signal`.
  template <class Team>
  void request(Team /*t*/, const tensor_map* map, box_place from, std::uint64_t* signal) {
    LEAGUE_UNROLL
    for (int panel = 0; panel < Cols / box_cols; ++panel) {
      Team::arch::copy_box(bytes_ + panel * panel_bytes, map, from.col + panel * box_cols, from.row, from.inner,
                           from.outer, signal);
    }
  }

  // The tile's chunks in the order that they lie in memory. The swizzle moves a chunk only within its row.
  static constexpr int chunks = Rows * Cols * 2 / chunk_bytes;
  static constexpr int row_of_chunk(int number) { return number / (line_bytes / chunk_bytes) % Rows; }
  void* chunk(int number) { return bytes_ + number * chunk_bytes; }

  // The chunk that starts at that column, for a thread that fills the tile itself.
  void* chunk_at(int row, int col) {
    return bytes_ + col / box_cols * panel_bytes + row * line_bytes + ((col % box_cols * 2) ^ (row % 8 * chunk_bytes));
  }

  // The matrix descriptor of the operand that starts there. With the depth order its outer index is the row, and with
  // the other the column. The fields count 16 bytes: the start, the step between panels, and that between 8 rows.
  template <class Team>
  std::uint64_t operand(Team t, contiguous order, int outer, int depth) const {
    return descriptor(start(t) + offset(order, outer, depth));
  }

  // The operands of one product, at each depth.
  template <contiguous Order>
  struct strip {
    std::uint32_t first;

    std::uint64_t at(int depth) const { return descriptor(first + offset(Order, 0, depth)); }
  };

  // Pinned, or a tile that stays for a whole loop would keep each of its descriptors in a register.
  template <contiguous Order, class Team>
  strip<Order> strip_from(Team t, int outer) const {
    return {Team::arch::pinned(start(t) + offset(Order, outer, 0))};
  }

 private:
  template <class Team>
  std::uint32_t start(Team /*t*/) const {
    return (Team::arch::tile_address(bytes_) & address_bits) / 16 + (panel_bytes / 16 << 16);
  }

  static constexpr std::uint32_t offset(contiguous order, int outer, int depth) {
    const auto row = static_cast<std::uint32_t>(order == contiguous::depth ? outer : depth);
    const auto col = static_cast<std::uint32_t>(order == contiguous::depth ? depth : outer);
    return col / box_cols * (panel_bytes / 16) + row * (line_bytes / 16) + col % box_cols * 2 / 16;
  }

  static constexpr std::uint64_t descriptor(std::uint32_t low_word) {
    constexpr std::uint64_t swizzle_128_bytes = std::uint64_t{1} << 62;
    return swizzle_128_bytes | std::uint64_t{8 * line_bytes / 16} << 32 | low_word;
  }

  static constexpr int panel_bytes = Rows * line_bytes;
  static constexpr std::uint32_t address_bits = (1 << 18) - 1;

  alignas(8 * line_bytes) unsigned char bytes_[Rows * Cols * 2];
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
