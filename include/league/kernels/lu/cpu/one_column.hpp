// Substitution for one column, which is bound by reading the triangle. All but its diagonal blocks goes through gemv's
// inner loops, in the order in which it lies.
#pragma once

#include <league/kernels/blas/cpu/gemv.hpp>
#include <league/kernels/lu/cpu/blocks.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T>
struct column_solver {
  triangle<T> a;  // from its first corner, whether lower or upper
  int n;
  T* x;  // contiguous, with a vector of zeros after it

  template <bool Upper>
  [[gnu::noinline]] void solve() const {
    const bool by_rows = a.elements.col_stride == 1;
    const int blocks = ceil_div(n, side);
    for (int i = 0; i < blocks; ++i) {
      const int first = (Upper ? blocks - 1 - i : i) * side;
      const int last = min(first + side, n);
      if (by_rows) subtract_dots(first, last, Upper ? last : 0, Upper ? n : first);
      last - first == side ? solve_block<Upper>(first, side) : solve_block<Upper>(first, last - first);
      if (!by_rows) subtract_columns(Upper ? 0 : last, Upper ? first : n, first, last);
    }
  }

 private:
  static constexpr int side = cpu_blas_tuning::column_streams / cpu::parts<T>;

  template <bool Upper>
  [[gnu::always_inline]] void solve_block(int first, int size) const {
    const triangle<T> block = a.from(first);
    const auto place = [size](int i) { return Upper ? size - 1 - i : i; };
    T solved[side];
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < side; ++i) {
      if (i >= size) continue;
      T sum = x[first + place(i)];
      LEAGUE_EACH_REGISTER
      for (int k = 0; k < side; ++k) {
        if (k < i) sum = minus_product(block(place(i), place(k)), solved[k], sum);
      }
      x[first + place(i)] = solved[i] = block.is_unit ? sum : pivot_divisor<T>(block(place(i), place(i))).into(sum);
    }
  }

  void subtract_dots(int row, int last_row, int col, int last_col) const {
    if (col == last_col) return;
    const index_t rows = last_row - row;
    cpu::multiply_dot_tiles<1, T>({1, rows, last_col - col, x + col, 0, a.elements.at(row, col), a.elements.row_stride,
                                   x + row, 0, convert<T>(-1), convert<T>(1), false, a.conjugate},
                                  0, 0, rows);
  }

  void subtract_columns(int row, int last_row, int col, int last_col) const {
    if (row == last_row) return;
    if (a.elements.row_stride != 1) {
      for (int j = col; j < last_col; ++j) subtract<1, false>(row, last_row, j);
    } else if (last_col - col < side) {
      for (int j = col; j < last_col; ++j) subtract<1, true>(row, last_row, j);
    } else {
      subtract<side, true>(row, last_row, col);
    }
  }

  template <int Count, bool Contiguous>
  void subtract(int row, int last_row, int col) const {
    T scales[Count];
    for (int j = 0; j < Count; ++j) scales[j] = detail::negated(x[col + j]);
    const matrix_batch<const T> columns{a.elements.at(row, col), a.elements.row_stride, a.elements.col_stride, 0,
                                        a.conjugate};
    add_columns<Count, Contiguous>(x + row, last_row - row, columns, scales, false);
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
