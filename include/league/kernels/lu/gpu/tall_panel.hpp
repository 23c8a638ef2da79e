// One team factors a panel of any height, in a column-major copy that stays in the caches. It follows Crout's order: a
// column takes all its updates just before its pivot is sought, so it is written twice and otherwise only read.
#pragma once

#include <league/kernels/lu/gpu/block.hpp>
#include <league/kernels/lu/gpu/pivot.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T>
struct tall_panel {
  static constexpr int threads = lu_tuning<T>::threads;
  static constexpr int side = lu_tuning<T>::side;
  static constexpr int batch = lu_tuning<T>::tall_rows;
  static constexpr int top_pitch = side + 1;

  struct shared {
    alignas(chunk_bytes) T top[side * top_pitch];  // the finished rows
    pivot_candidate<T> candidates[threads / fewest_lanes];
  };

  strided_rows<T> a;  // from the panel's corner
  int rows;
  T* columns;  // room for the copy

  template <class Team>
  panel_step<T> factor(Team t, shared& s) const {
    copy(t.afresh(), a, {columns, 1, rows});
    t.barrier();  // orders: the panel's copy before its columns' updates
    int my_pivot = 0;
    LEAGUE_NO_UNROLL
    for (int k = 0; k < side; ++k) {
      const pivot_candidate<T> mine = update_column(t.afresh(), s, k);
      if (gpu::best_row(t, mine.key, static_cast<int>(mine.row), log2_of<Team::lanes>) == mine.row)
        s.candidates[t.warp()] = mine;
      t.barrier();  // orders: the column's updates before the exchange
      if (t.warp() == 0) {
        local<pivot_candidate<T>> best = pivot_candidate<T>(s.candidates[0]);
        LEAGUE_UNROLL
        for (int w = 1; w < threads / Team::lanes; ++w) best = gpu::better_of(best, s.candidates[w]);
        finish_row(t.afresh(), s, k, static_cast<int>(best.row));
        if (t.thread() == k) my_pivot = static_cast<int>(best.row);
      }
      t.barrier();  // orders: the exchange of two rows before their next use
      scale_column(t.afresh(), column(k), k, s.top[k * top_pitch + k]);
    }
    t.barrier();  // orders: the last column's multipliers before the copy back
    copy(t.afresh(), {columns, 1, rows}, a);
    return {my_pivot, s.top[t.thread() % side * (top_pitch + 1)]};
  }

 private:
  T* column(int j) const { return columns + index_t{j} * rows; }

  // Eight rows by four columns of lanes, which use whole sectors in either order.
  void copy(team t, strided_rows<T> from, strided_rows<T> to) const {
    constexpr int across = 4;
    constexpr int down = threads / across;
    constexpr int each = side / across;
    const int col = t.thread() % across;
    LEAGUE_NO_UNROLL
    for (int row = t.thread() / across; row < rows; row += down) {
      local<vec<T, each>> values{};
      LEAGUE_UNROLL
      for (int i = 0; i < each; ++i) values.v[i] = gpu::by_parts(*from.at(row, col + i * across));
      LEAGUE_UNROLL
      for (int i = 0; i < each; ++i) *to.at(row, col + i * across) = values.v[i];
    }
  }

  // A thread's i-th row of a pass, or its first again past the end. Column k - 1 was scaled with the same rows.
  int row_of(int first, int i) const { return first + i * threads < rows ? first + i * threads : first; }

  pivot_candidate<T> update_column(team t, const shared& s, int k) const {
    local<pivot_candidate<T>> best{-1, -1 - t.thread()};
    LEAGUE_NO_UNROLL
    for (int first = k + t.thread(); first < rows; first += batch * threads) {
      local<vec<T, batch>> sums{};
      LEAGUE_UNROLL
      for (int i = 0; i < batch; ++i) sums.v[i] = column(k)[row_of(first, i)];
      LEAGUE_UNROLL_BY(3)  // with four, a third team would not fit
      for (int j = 0; j < k; ++j) {
        LEAGUE_UNROLL
        for (int i = 0; i < batch; ++i)
          sums.v[i] = minus_product(column(j)[row_of(first, i)], s.top[k * top_pitch + j], sums.v[i]);
      }
      LEAGUE_UNROLL
      for (int i = 0; i < batch; ++i) {
        column(k)[row_of(first, i)] = sums.v[i];
        best = gpu::better_of(best, pivot_candidate<T>{pivot_key(sums.v[i]), row_of(first, i)});
      }
    }
    return best;
  }

  // One warp exchanges the rows, and gives row k of U its updates. A lane has a column.
  void finish_row(team t, shared& s, int k, int pivot) const {
    const int col = t.lane();
    local<T> sum{};
    if (col < side) {
      sum = s.top[col * top_pitch + k] = column(col)[pivot];
      column(col)[pivot] = column(col)[k];
    }
    t.sync_warp();
    if (col >= side) return;
    LEAGUE_UNROLL_BY(4)
    for (int j = 0; j < (col > k ? k : 0); ++j)
      sum = minus_product(s.top[j * top_pitch + k], s.top[col * top_pitch + j], sum);
    if (col > k) s.top[col * top_pitch + k] = sum;
    column(col)[k] = sum;
  }

  void scale_column(team t, T* below, int k, T pivot) const {
    if (is_zero(pivot)) return;
    local<pivot_divisor<T>> by = pivot_divisor<T>(pivot);
    LEAGUE_NO_UNROLL
    for (int first = k + 1 + t.thread(); first < rows; first += batch * threads) {
      local<vec<T, batch>> values{};
      LEAGUE_UNROLL
      for (int i = 0; i < batch; ++i) values.v[i] = below[row_of(first, i)];
      LEAGUE_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (first + i * threads < rows) below[first + i * threads] = by.into(values.v[i]);
      }
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
