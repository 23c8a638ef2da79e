// A warp's walk over a piece's sorted entries, for ../pack_blocks.hpp. Its lanes read consecutive keys, and ballots
// find where a block ends and put its entries in the order of their rows.
#pragma once

#include <league/kernels/spmv/pack_blocks.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct warp_walk {
  template <class Team>
  using lane_mask = unsigned_of<Team::lanes / 8>;

  struct entry {
    std::uint32_t key;
    std::uint32_t column;  // within the block
    bool opens_column;
    bool is_repeat;  // so is each past the end
  };

  // Entry i of `count`, where the lanes have consecutive ones and the entry before theirs is in `last_column`.
  template <class Team>
  static entry read(Team t, const std::uint32_t* keys, int count, int i, std::uint32_t first_column,
                    std::uint32_t last_column, bool is_gathered) {
    const std::uint32_t key = keys[min(i, count - 1)];
    const std::uint32_t before = keys[max(min(i, count) - 1, 0)];
    const bool moves_on = key / block_side != before / block_side;
    std::uint32_t column = key / block_side - first_column;
    if (is_gathered) column = last_column + t.count_before(t.ballot(moves_on)) + (moves_on ? 1 : 0);
    return {key, column, moves_on || i == 0, i > 0 && key == before};
  }

  // Its `end` is not set.
  template <class Team>
  static block_header next_block(lane_group<Team> g, const std::uint32_t* keys, int left, bool is_gathered) {
    const Team t = g.t;
    const std::uint32_t column = keys[0] / block_side;
    std::uint32_t last_column = 0;
    int count = 0;
    LEAGUE_NO_UNROLL
    for (lane_mask<Team> ends = 0; ends == 0;) {
      const entry& mine = read(t, keys, left, count + t.lane(), column, last_column, is_gathered);
      ends = static_cast<lane_mask<Team>>(t.ballot(mine.is_repeat || mine.column >= block_side));
      const int taken = t.count(~ends & (ends - 1));
      const std::uint32_t reached = t.shuffle(mine.column, taken - 1);
      last_column = taken > 0 ? reached : last_column;
      count += taken;
    }
    return {column, 0, static_cast<std::uint8_t>(count - 1), static_cast<std::uint8_t>(last_column)};
  }

  // The lanes whose entry is in row lane % 16.
  template <class Team>
  static lane_mask<Team> lanes_in_row(Team t, std::uint32_t key, bool exists) {
    using mask = lane_mask<Team>;
    auto lanes = static_cast<mask>(t.ballot(exists));
    LEAGUE_UNROLL
    for (int bit = 1; bit < block_side; bit *= 2)
      lanes &= static_cast<mask>(t.ballot((key & bit) != 0)) ^ ((t.lane() & bit) != 0 ? 0 : ~mask{0});
    return lanes;
  }

  // Where row `lane` starts, in the first 16 lanes.
  template <class Team>
  static int row_start(Team t, const std::uint32_t* keys, int count) {
    int length = 0;
    LEAGUE_NO_UNROLL
    for (int first = 0; first < count; first += Team::lanes)
      length += t.count(lanes_in_row(t, keys[min(first + t.lane(), count - 1)], first + t.lane() < count));
    return t.warp_inclusive_scan(length, plus{}) - length;
  }

  template <class Team, class Layout>
  static void write_block(lane_group<Team> g, Layout block, block_places at) {
    const Team t = g.t;
    const int count = block.header.entries();
    int next = block.is_dense() ? 0 : row_start(t, at.keys, count);
    std::uint32_t last_column = 0;
    LEAGUE_NO_UNROLL
    for (int first = 0; first < count; first += Team::lanes) {
      const int i = first + t.lane();
      const std::uint32_t number = at.numbers[min(i, count - 1)];
      const entry& mine = read(t, at.keys, count, i, block.header.column, last_column, block.is_gathered);
      const auto row = static_cast<int>(mine.key % block_side);
      const auto in_row = lanes_in_row(t, mine.key, i < count);
      const int place = t.shuffle(next, row) + t.count_before(t.shuffle(in_row, row));
      next += t.count(in_row);
      last_column = t.shuffle(mine.column, Team::lanes - 1);
      if (i >= count) continue;
      if (block.is_gathered && mine.opens_column)
        reinterpret_cast<std::uint32_t*>(at.bytes + block.columns())[mine.column] = mine.key / block_side;
      at.sources[block.is_dense() ? static_cast<int>(mine.column) * block_side + row : place] = number;
      if (!block.is_dense())
        at.bytes[block.places() + place] = static_cast<unsigned char>(row * block_side + mine.column);
    }
    if (block.has_rows() && t.lane() < block_side)
      at.bytes[block.row_ends() + t.lane()] = static_cast<unsigned char>(next);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
