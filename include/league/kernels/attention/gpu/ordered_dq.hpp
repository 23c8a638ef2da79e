// The sum of dq over the blocks of keys, in Hopper's backward pass: which team adds to which tile, and when.
//
// A tile's terms are added in the order of the keys, so a block waits only for the one before it, which is an earlier
// task. The first stores its term as floats, the next ones add theirs in L2, and the last reads the sum and writes dq.
// So nothing is cleared before, or converted after.
#pragma once

#include <league/gpu/turns.hpp>
#include <league/kernels/attention/gpu/rows.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The order of the tasks. A block starts a few steps after the one before it, so teams that took one head's blocks in
// quick succession would queue. Several key heads therefore take turns, and the last bundle of them has the remainder.
struct task_order {
  int lines;  // batch items times key heads
  int blocks;
  int bundled;

  // As head_blocks numbers them.
  int block_of(int task) const {
    const int first = min(task / (bundled * blocks), lines / bundled - 1) * bundled;
    const int count = lines - first < 2 * bundled ? lines - first : bundled;
    const int within = task - first * blocks;
    return (first + within % count) * blocks + within / count;
  }
};

// A step is one tile of one query head, and is numbered by the tile and then by the head in its group. A block takes
// its steps from the last down to the first. Under a causal mask all blocks then start at the same end, and the longest
// comes first; within a window, a block starts where the one before it never goes.
struct block_steps {
  int block;
  int first;
  int end;
  int end_before;   // of the block before, or 0
  int first_after;  // of the block after, or past every step

  bool opens(int step) const { return step >= end_before; }
  bool closes(int step) const { return step < first_after; }

  template <class Tiling>
  static block_steps of(const attention_shape& shape, int length, int block) {
    const col_range before = range<Tiling>(shape, length, block - 1);
    const col_range mine = range<Tiling>(shape, length, block);
    const col_range after = range<Tiling>(shape, length, block + 1);
    return {block, mine.first, mine.end, before.end, after.end > 0 ? after.first : mine.end};
  }

  // Both are 0 for a block that no query sees.
  template <class Tiling>
  static col_range range(const attention_shape& shape, int length, int block) {
    const int top = block * Tiling::rows_of(32);
    const band visible = shape.queries_seeing(length);
    const int first = visible.first(top);
    const int end = visible.end(min(top + Tiling::rows_of(32), length) - 1);
    const int heads = block >= 0 && top < length && first < end ? shape.group : 0;
    return {first / Tiling::step * heads, ceil_div(max(end, 0), Tiling::step) * heads};
  }
};

// A warp has 16 by 64 of a step's dq. Its part of the sum holds its registers as they lie, and has a counter of its
// own, so the turns need no barrier.
struct ordered_dq {
  using term = group_sums<box_cols>;
  static constexpr int width = per_chunk<float>;
  static constexpr int part_size = 32 * term::rows * term::cols;

  float* sums;
  std::uint64_t* counters;

  turn_counter counter(index_t part) const { return {counters + part}; }

  template <class Team>
  void add(Team t, index_t part, const term& x, bool is_first) const {
    if (is_first) {
      LEAGUE_UNROLL
      for (int i = 0; i < chunks; ++i) store(chunk_in(t, part, i), chunk_of(x, i));
    } else {
      LEAGUE_UNROLL
      for (int i = 0; i < chunks; ++i) Team::arch::add_in_memory(chunk_in(t, part, i), chunk_of(x, i));
    }
  }

  template <class Team>
  void add_to(Team t, index_t part, term& x) const {
    LEAGUE_UNROLL
    for (int i = 0; i < chunks; ++i) {
      const auto& so_far = load<width>(chunk_in(t, part, i));
      LEAGUE_UNROLL
      for (int e = 0; e < width; ++e) x.v[e / 2][2 * i + e % 2] += so_far.v[e];
    }
  }

 private:
  static constexpr int chunks = term::rows * term::cols / width;

  // Four that wgmma keeps in adjacent registers.
  static vec<float, width> chunk_of(const term& x, int i) {
    return {{x.v[0][2 * i], x.v[0][2 * i + 1], x.v[1][2 * i], x.v[1][2 * i + 1]}};
  }

  template <class Team>
  float* chunk_in(Team t, index_t part, int i) const {
    return t.global(sums) + (part * part_size + t.lane() * width) + i * Team::lanes * width;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
