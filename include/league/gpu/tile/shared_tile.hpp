// An operand tile in shared memory, swizzled for the engine that reads it.
//
// Both operands of a product are indexed (outer, depth): outer is a row of a or a column of b. A tile keeps the order
// that its operand has in device memory, so that it is filled by 16-byte copies. That order is a run-time value,
// since a kernel for each pair of orders would cost four times the compilation. So that it costs the main loop nothing,
// a tile is panels along the outer index, which lie in the same places in both orders.
#pragma once

#include <league/gpu/vec.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The dimension along which elements are adjacent.
enum class contiguous : bool { outer, depth };

// Shared memory serves a line of 128 bytes at a time. The lanes that are served together touch `rows` rows, `step`
// apart, and an equal run of each.
struct bank_pattern {
  int rows;
  int step;
};

inline constexpr int line_bytes = 128;

// The bits of an offset that tell a pattern's rows apart are XORed onto the bits that choose a bank.
template <int RowBytes, int Rows, int Step>
constexpr int swizzled(int linear) {
  constexpr int from_bit = ceil_log2(max(Step * RowBytes, line_bytes));
  constexpr int to_bit = ceil_log2(line_bytes / Rows);
  constexpr int moved = max(1, Rows * min(Step * RowBytes, line_bytes) / line_bytes);
  static_assert((1 << to_bit) >= chunk_bytes, "league: a swizzle moves whole 16-byte chunks");
  return linear ^ (((linear >> from_bit) & (moved - 1)) << to_bit);
}

// Where a lane reads in every tile of a ring.
struct read_place {
  contiguous order;
  int offset;
};

template <class T, int Outer, int Depth, class Reader>
class shared_tile {
  static_assert((Outer & (Outer - 1)) == 0 && (Depth & (Depth - 1)) == 0, "league: a tile's sides are powers of two");

 public:
  using element = T;
  static constexpr int outer = Outer;
  static constexpr int depth = Depth;
  static constexpr int panel = Reader::either_order ? min(Outer, line_bytes / bytes_of<T>) : Outer;

  static constexpr contiguous order_for(contiguous source) { return Reader::either_order ? source : contiguous::outer; }

  // In bytes.
  static constexpr int offset([[maybe_unused]] contiguous order, int outer_index, int depth_index) {
    if constexpr (Reader::either_order) {
      constexpr bank_pattern by_depth = Reader::pattern(contiguous::depth);
      constexpr bank_pattern by_outer = Reader::pattern(contiguous::outer);
      const int within = outer_index % panel;
      return outer_index / panel * panel_bytes +
             (order == contiguous::depth
                  ? swizzled<Depth * size, by_depth.rows, by_depth.step>((within * Depth + depth_index) * size)
                  : swizzled<panel * size, by_outer.rows, by_outer.step>((depth_index * panel + within) * size));
    } else {
      return depth_index * pitch + outer_index * size;
    }
  }

  // The place whose coordinates are the sums of two others' with no bit in common. The swizzle is linear, so when
  // `fixed` is a constant all but its bank bits go into the instruction's address field.
  const T* at(int mine, int fixed) const { return reinterpret_cast<const T*>(bytes_ + combine(mine, fixed)); }
  T* at(int mine, int fixed) { return reinterpret_cast<T*>(bytes_ + combine(mine, fixed)); }

 private:
  static constexpr int size = bytes_of<T>;
  static constexpr int panel_bytes = panel * Depth * size;

  // A tile of one order is padded instead. Its reads are whole rows, for which a swizzle would hold an address register
  // for each depth.
  static constexpr int pitch = Outer * size + (Reader::either_order ? 0 : chunk_bytes);

  static constexpr int combine(int mine, int fixed) {
    constexpr int banks = Reader::either_order ? line_bytes - chunk_bytes : 0;
    return (mine ^ (fixed & banks)) + (fixed & ~banks);
  }

  alignas(line_bytes) unsigned char bytes_[Depth * pitch];
};

// The element that is so far from a lane's place.
template <class Tile>
const typename Tile::element* element_at(const Tile& tile, read_place place, int outer, int depth) {
  return tile.at(place.offset, Tile::offset(place.order, outer, depth));
}

// Whole panels go into the instruction's address field.
template <class T, int Outer, int Depth, class Reader>
const T* element_at(const shared_tile<T, Outer, Depth, Reader>& tile, read_place place, int outer, int depth) {
  using tile_type = shared_tile<T, Outer, Depth, Reader>;
  const int within = outer % tile_type::panel;
  return tile.at(place.offset, tile_type::offset(place.order, within, depth)) + (outer - within) * Depth;
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
