// A tile of 16-bit floats in shared memory that TMA fills and wgmma reads. Both apply the 128-byte swizzle themselves.
//
// It is panels of 64 columns, one after another, and a panel is one box of a tensor map.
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

  // The matrix descriptor of the operand that starts there. With the depth order its outer index is the row, and with
  // the other the column. The fields count 16 bytes: the start, the step between panels, and that between 8 rows.
  template <class Team>
  std::uint64_t operand(Team /*t*/, contiguous order, int outer, int depth) const {
    const int row = order == contiguous::depth ? outer : depth;
    const int col = order == contiguous::depth ? depth : outer;
    const auto offset =
        static_cast<std::uint32_t>(col / box_cols * panel_bytes + row * line_bytes + col % box_cols * 2);
    const std::uint32_t start = (Team::arch::tile_address(bytes_) & address_bits) / 16 + offset / 16;
    constexpr std::uint64_t swizzle_128_bytes = std::uint64_t{1} << 62;
    return swizzle_128_bytes | std::uint64_t{8 * line_bytes / 16} << 32 | (start + (panel_bytes / 16 << 16));
  }

 private:
  static constexpr int panel_bytes = Rows * line_bytes;
  static constexpr std::uint32_t address_bits = (1 << 18) - 1;

  alignas(8 * line_bytes) unsigned char bytes_[Rows * Cols * 2];
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
