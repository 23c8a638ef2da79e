// The sum of dq over the blocks of keys, in Hopper's backward pass: which team adds to which tile, and when.
//
// A tile's terms are added in the order of their blocks' tasks, so a block waits only for an earlier task. The first
// stores its term as floats, the next ones add theirs in L2, and the last reads the sum and writes dq. So nothing is
// cleared before, or converted after.
#pragma once

#include <league/gpu/turns.hpp>
#include <league/kernels/attention/gpu/rows.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The order of the tasks. A line is one key head of one batch item. A block starts a few steps after the one before it,
// so teams that took one line's blocks in quick succession would queue. The lines of a bundle therefore alternate.
//
// Most lines take their blocks from the last key down and their tiles from the first query up: under a causal mask a
// block then starts on the diagonal, where the one before it never goes. The last bundle, which also has the remainder
// of the lines, goes the other way, so that the launch ends with its shortest tasks.
struct task_order {
  int lines;
  int blocks;  // of one line
  int bundled;

  int last_bundle() const { return (lines / bundled - 1) * bundled; }
  bool descends(int line) const { return line < last_bundle(); }

  // A block's place among its line's tasks, and the reverse.
  int turn_of(int line, int block) const { return descends(line) ? blocks - 1 - block : block; }

  // As head_blocks numbers them.
  int block_of(int task) const {
    const int first = min(task / (bundled * blocks) * bundled, last_bundle());
    const int count = descends(first) ? bundled : lines - first;
    const int within = task - first * blocks;
    return (first + within % count) * blocks + turn_of(first, within / count);
  }
};

// A step is one tile of one query head. Its item says which: the tile times the group, plus the head in its group.
// Steps are numbered so that every block counts down, whichever way its line goes.
struct block_steps {
  int turn;
  int first;
  int end;
  int end_before;   // of the block before, or 0
  int first_after;  // of the block after, or `end`
  int mirror;       // the line's last item if it descends, and else 0

  int item(int step) const { return step < mirror ? mirror - step : step - mirror; }
  bool opens(int step) const { return step >= end_before; }
  bool closes(int step) const { return step < first_after; }

  template <class Tiling>
  static block_steps of(const attention_shape& shape, int length, const task_order& order, int line, int block) {
    const int mirror = order.descends(line) ? ceil_div(shape.queries, Tiling::step) * shape.group - 1 : 0;
    const int next = order.descends(line) ? -1 : 1;
    const col_range before = mirrored(items<Tiling>(shape, length, block - next), mirror);
    const col_range mine = mirrored(items<Tiling>(shape, length, block), mirror);
    const col_range after = mirrored(items<Tiling>(shape, length, block + next), mirror);
    const int first_after = after.end > 0 ? after.first : mine.end;
    return {order.turn_of(line, block), mine.first, mine.end, before.end, first_after, mirror};
  }

  // Both are 0 for a block that no query sees.
  template <class Tiling>
  static col_range items(const attention_shape& shape, int length, int block) {
    const int top = block * Tiling::rows_of(32);
    const band visible = shape.queries_seeing(length);
    const int first = visible.first(top);
    const int end = visible.end(min(top + Tiling::rows_of(32), length) - 1);
    const int heads = block >= 0 && top < length && first < end ? shape.group : 0;
    return {first / Tiling::step * heads, ceil_div(max(end, 0), Tiling::step) * heads};
  }

 private:
  static col_range mirrored(col_range range, int mirror) {
    const bool flips = mirror > 0 && range.end > 0;
    return {flips ? mirror + 1 - range.end : range.first, flips ? mirror + 1 - range.first : range.end};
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

  // In the last of several turns: x becomes the whole sum.
  template <class Team>
  void close(Team t, index_t part, term& x) const {
    LEAGUE_UNROLL
    for (int i = 0; i < chunks; ++i) {
      const auto& so_far = load<width>(chunk_in(t, part, i));
      LEAGUE_UNROLL
      for (int e = 0; e < width; ++e) x.v[e / 2][2 * i + e % 2] += so_far.v[e];
    }
    counter(part).close(t);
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
