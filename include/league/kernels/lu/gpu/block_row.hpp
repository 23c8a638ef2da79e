// One team applies a panel's exchanges to a few columns, and solves their rows beside the panel with its triangle. The
// exchanges are first composed, so that all rows move at once and none waits for another's round trip.
#pragma once

#include <league/kernels/lu/gpu/block.hpp>
#include <league/kernels/lu/gpu/pivot.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

enum class triangle_part { none, lower, upper };

template <class T>
struct lu_block_row {
  static constexpr int threads = lu_tuning<T>::threads;
  static constexpr int side = lu_tuning<T>::side;
  static constexpr int block_cols = lu_tuning<T>::block_cols;
  static constexpr int pitch = side + 1;
  static_assert(side * block_cols == threads * block_mover<T>::batch,
                "league: a team holds a whole block in registers");

  struct shared {
    alignas(chunk_bytes) T triangle[side * pitch];
    T block[block_cols * pitch];
    int pivots[side];
    int sources[side];  // of the block's rows
    int targets[side];  // of those that leave it, or -1
  };

  strided_rows<T> triangle;
  strided_rows<T> x;  // from the block's corner
  int rows;
  int cols;
  triangle_part part;
  bool is_unit;
  bool conjugate;
  bool exchanges;

  static block_mover<T> mover(team t, int rows, int cols, strided_rows<T> matrix) {
    return {t.thread(), log2_of<threads>, log2_of<side>, log2_of<block_cols>, rows, cols, is_row_major(matrix)};
  }

  // Thread k < rows brings pivot k, counted from the corner.
  void operator()(team t, shared& s, int pivot) const {
    if (t.thread() < rows) s.pivots[t.thread()] = pivot;
    t.barrier();
    if (t.thread() < rows) compose(s, t.thread());
    if (part != triangle_part::none) {
      block_mover<T>(t.thread(), log2_of<threads>, log2_of<side>, log2_of<side>, rows, rows, is_row_major(triangle))
          .load(triangle, same_rows{}, conjugate, s.triangle, pitch);
    }
    t.barrier();
    move_rows(t.afresh(), s);
    if (t.thread() < cols) {
      T* const column = s.block + t.thread() * pitch;
      if (part == triangle_part::lower) gpu::substitute<1>(t, s.triangle, pitch, rows, is_unit, column);
      if (part == triangle_part::upper) gpu::substitute<-1>(t, s.triangle, pitch, rows, is_unit, column);
    }
    t.barrier();
    mover(t.afresh(), rows, cols, x).store(s.block, pitch, x);
  }

 private:
  void compose(shared& s, int row) const {
    int source = row;
    int target = row;
    LEAGUE_UNROLL_BY(4)
    for (int k = 0; k < (exchanges ? rows : 0); ++k) {
      source = exchanged(source, rows - 1 - k, s.pivots[rows - 1 - k]);
      target = exchanged(target, k, s.pivots[k]);
    }
    s.sources[row] = source;
    s.targets[row] = target >= rows ? target : -1;
  }

  void move_rows(team t, shared& s) const {
    local<typename block_mover<T>::elements> leaving = mover(t, exchanges ? rows : 0, cols, x).fetch(x, same_rows{});
    mover(t, rows, cols, x).load(x, +s.sources, false, s.block, pitch);
    t.barrier();  // orders: the reading of rows before others take their places
    mover(t, rows, cols, x).put(leaving, x, +s.targets);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
