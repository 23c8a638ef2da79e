// One team factors a panel, in Crout's order: a column takes all its updates just before its pivot is sought, so it is
// written twice and otherwise only read. The panel is copied to column-major order, in team memory if it fits.
#pragma once

#include <league/kernels/lu/gpu/block.hpp>
#include <league/kernels/lu/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T>
struct lu_panel {
  static constexpr int threads = lu_tuning<T>::threads;
  static constexpr int side = lu_tuning<T>::side;
  static constexpr int capacity = lu_tuning<T>::panel_bytes / bytes_of<T>;
  static constexpr int top_pitch = side + 1;

  struct shared {
    alignas(chunk_bytes) T top[side * top_pitch];  // the finished rows
    T columns[capacity];
    warp_totals<pivot_candidate<T>, threads> candidates;
    int pivots[side];
  };

  strided_rows<T> a;  // from the panel's corner
  int rows;
  int cols;

  static bool fits(int rows) { return (rows | 1) * side <= capacity; }

  // Leaves the pivots, counted from the corner, in `s`. `overflow` has room for the panel.
  void factor(team t, shared& s, T* overflow) const {
    fits(rows) ? factor_in<1>(t, s, s.columns, rows | 1) : factor_in<4>(t, s, t.global(overflow), index_t{rows});
  }

  // After `factor`, for a panel whose corner is at (first, first).
  std::int32_t status(const shared& s, int first) const {
    std::int32_t found = 0;
    LEAGUE_NO_UNROLL
    for (int k = 0; k < cols && found == 0; ++k) found = status_of(first + k, s.top[k * top_pitch + k]);
    return found;
  }

 private:
  // A thread takes Rows rows at a time, to have more loads in flight.
  template <int Rows, class Index>
  void factor_in(team t, shared& s, T* columns, Index pitch) const {
    copy(t.afresh(), a, {columns, 1, pitch});
    t.barrier();  // orders: the panel's copy before its columns' updates
    LEAGUE_NO_UNROLL
    for (int k = 0; k < cols; ++k) {
      const pivot_candidate<T> mine = update_column<Rows>(t, s, columns, pitch, k);
      const auto pivot = static_cast<int>(t.reduce(mine, better_pivot{}, s.candidates).row);
      if (t.warp() == 0) finish_row(t, s, columns, pitch, k, pivot);
      t.barrier();  // orders: the exchange of two rows before their next use
      scale_column<Rows>(t, columns + k * pitch, k, s.top[k * top_pitch + k]);
    }
    t.barrier();  // orders: the last column's multipliers before the copy back
    copy(t.afresh(), {columns, 1, pitch}, a);
  }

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
      for (int i = 0; i < each; ++i) {
        if (col + i * across < cols) values.v[i] = *from.at(row, col + i * across);
      }
      LEAGUE_UNROLL
      for (int i = 0; i < each; ++i) {
        if (col + i * across < cols) *to.at(row, col + i * across) = values.v[i];
      }
    }
  }

  // A thread's i-th row of a pass, or its first again past the end. Column k - 1 was scaled with the same rows.
  int row_of(int first, int i) const { return first + i * threads < rows ? first + i * threads : first; }

  template <int Rows, class Index>
  pivot_candidate<T> update_column(team t, const shared& s, T* columns, Index pitch, int k) const {
    local<pivot_candidate<T>> best{-1, 0};
    LEAGUE_NO_UNROLL
    for (int first = k + t.thread(); first < rows; first += Rows * threads) {
      local<vec<T, Rows>> sums{};
      LEAGUE_UNROLL
      for (int i = 0; i < Rows; ++i) sums.v[i] = columns[k * pitch + row_of(first, i)];
      LEAGUE_UNROLL_BY(4)
      for (int j = 0; j < k; ++j) {
        LEAGUE_UNROLL
        for (int i = 0; i < Rows; ++i)
          sums.v[i] = minus_product(columns[j * pitch + row_of(first, i)], s.top[k * top_pitch + j], sums.v[i]);
      }
      LEAGUE_UNROLL
      for (int i = 0; i < Rows; ++i) {
        columns[k * pitch + row_of(first, i)] = sums.v[i];
        best = better_pivot{}(best, pivot_candidate<T>{pivot_key(sums.v[i]), row_of(first, i)});
      }
    }
    return best;
  }

  // One warp exchanges the rows, and gives row k of U its updates. A lane has a column.
  template <class Index>
  void finish_row(team t, shared& s, T* columns, Index pitch, int k, int pivot) const {
    const int col = t.lane();
    local<T> chosen{};
    if (col < cols) {
      chosen = columns[col * pitch + pivot];
      columns[col * pitch + pivot] = columns[col * pitch + k];
    }
    local<T> sum = T(chosen);
    LEAGUE_NO_UNROLL
    for (int j = 0; j < k; ++j) {
      const T multiplier = t.shuffle(chosen, j);
      if (col > k && col < cols) sum = minus_product(multiplier, s.top[col * top_pitch + j], sum);
    }
    if (col < cols) columns[col * pitch + k] = s.top[col * top_pitch + k] = sum;
    if (col == 0) s.pivots[k] = pivot;
  }

  template <int Rows>
  void scale_column(team t, T* column, int k, T pivot) const {
    if (is_zero(pivot)) return;
    local<divisor<T>> by = divisor<T>(pivot);
    LEAGUE_NO_UNROLL
    for (int first = k + 1 + t.thread(); first < rows; first += Rows * threads) {
      local<vec<T, Rows>> values{};
      LEAGUE_UNROLL
      for (int i = 0; i < Rows; ++i) values.v[i] = column[row_of(first, i)];
      LEAGUE_UNROLL
      for (int i = 0; i < Rows; ++i) column[row_of(first, i)] = by.into(values.v[i]);
    }
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
