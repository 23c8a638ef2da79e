// One thread's walk over a piece's sorted entries, for ../pack_blocks.hpp.
#pragma once

#include <league/kernels/spmv/pack_blocks.hpp>

namespace league::detail {

// Sixteen counts below 256, in registers.
struct row_counts {
  std::uint64_t low = 0;
  std::uint64_t high = 0;

  int operator[](unsigned row) const { return static_cast<int>((row < 8 ? low : high) >> row % 8 * 8 & 0xff); }

  void add_one(unsigned row) {
    const std::uint64_t one = std::uint64_t{1} << row % 8 * 8;
    low += row < 8 ? one : 0;
    high += row < 8 ? 0 : one;
  }

  // Each becomes the sum of those before it.
  row_counts starts() const {
    constexpr std::uint64_t ones = 0x0101010101010101U;
    return {low * ones << 8, (high * ones << 8) + (low * ones >> 56) * ones};
  }
};

struct thread_walk {
  // Its `end` is not set.
  static block_header next_block(cpu::lone_lane /*g*/, const std::uint32_t* keys, int left, bool is_gathered) {
    std::uint32_t last_column = 0;
    int count = 1;
    for (; count < left && keys[count] != keys[count - 1]; ++count) {
      const std::uint32_t step = keys[count] / block_side - keys[count - 1] / block_side;
      const std::uint32_t next = last_column + (is_gathered ? min(step, 1U) : step);
      if (next >= block_side) break;
      last_column = next;
    }
    return {keys[0] / block_side, 0, static_cast<std::uint8_t>(count - 1), static_cast<std::uint8_t>(last_column)};
  }

  template <class Layout>
  static void write_block(cpu::lone_lane /*g*/, Layout block, block_places at) {
    row_counts next;
    for (int i = 0; i < block.header.entries() && !block.is_dense(); ++i) next.add_one(at.keys[i] % block_side);
    next = next.starts();
    std::uint32_t c = 0;
    for (int i = 0; i < block.header.entries(); ++i) {
      const std::uint32_t row = at.keys[i] % block_side;
      const std::uint32_t step = at.keys[i] / block_side - at.keys[max(i - 1, 0)] / block_side;
      c += block.is_gathered ? min(step, 1U) : step;
      if (block.is_gathered) reinterpret_cast<std::uint32_t*>(at.bytes + block.columns())[c] = at.keys[i] / block_side;
      at.sources[block.is_dense() ? static_cast<int>(c * block_side + row) : next[row]] = at.numbers[i];
      if (block.is_dense()) continue;
      at.bytes[block.places() + next[row]] = static_cast<unsigned char>(row * block_side + c);
      next.add_one(row);
    }
    for (unsigned row = 0; row < block_side && block.has_rows(); ++row) {
      at.bytes[block.row_ends() + static_cast<int>(row)] = static_cast<unsigned char>(next[row]);
    }
  }
};

}  // namespace league::detail
