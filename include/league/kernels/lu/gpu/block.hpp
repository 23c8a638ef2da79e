// A block of a matrix in team memory: its coalesced way in and out, and substitution by a triangle there. A block is
// column-major with an odd pitch, so that neither its rows nor its columns meet in a bank.
#pragma once

#include <league/core/strided_rows.hpp>
#include <league/gpu/team.hpp>
#include <league/kernels/lu/arithmetic.hpp>
#include <league/kernels/lu/gpu/tuning.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// In place of an array that gives each row of a block its row in the matrix.
struct same_rows {
  int operator[](int row) const { return row; }
};

template <class T>
strided_rows<T> from(strided_rows<T> m, index_t row, index_t col) {
  return {m.at(row, col), m.row_stride, m.col_stride};
}

// A complex double that is only moved, as a whole, would wait on the stack.
template <class T>
T by_parts(const T& x) {
  if constexpr (is_complex<T>) {
    return {x.re, x.im};
  } else {
    return x;
  }
}

// One thread's share of a block of at most 2^row_bits by 2^col_bits. The 2^thread_bits threads follow the matrix's
// fastest dimension and cover it, so a thread's elements are evenly spaced along the other.
template <class T>
class block_mover {
 public:
  static constexpr int batch = loads_in_flight<T>;
  using elements = vec<T, batch>;

  block_mover(int thread, int thread_bits, int row_bits, int col_bits, int rows, int cols, bool is_row_major) {
    const int fast_bits = is_row_major ? col_bits : row_bits;
    const int along = thread & ((1 << fast_bits) - 1);
    const int across = thread >> fast_bits;
    const int step = 1 << (thread_bits - fast_bits);
    row_ = is_row_major ? across : along;
    col_ = is_row_major ? along : across;
    row_step_ = is_row_major ? step : 0;
    col_step_ = step - row_step_;
    count_ = row_ < rows && col_ < cols
                 ? ((is_row_major ? rows : cols) - across + step - 1) >> (thread_bits - fast_bits)
                 : 0;
  }

  // Of this thread's i-th element.
  int row(int i) const { return row_ + i * row_step_; }
  int col(int i) const { return col_ + i * col_step_; }
  int place(int i, int pitch) const { return col_ * pitch + row_ + i * (col_step_ * pitch + row_step_); }

  template <class Rows>
  elements fetch(strided_rows<T> from, Rows order, int first = 0) const {
    local<elements> values{};
    LEAGUE_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (first + i < count_) values.v[i] = gpu::by_parts(*address(from, order, first + i));
    }
    return values;
  }

  // It leaves out a row whose place is negative.
  template <class Rows>
  void put(const elements& values, strided_rows<T> to, Rows order) const {
    LEAGUE_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (i < count_ && order[row(i)] >= 0) *address(to, order, i) = values.v[i];
    }
  }

  template <class Rows>
  void load(strided_rows<T> from, Rows order, bool conjugate, T* block, int pitch) const {
    LEAGUE_NO_UNROLL
    for (int first = 0; first < count_; first += batch) {
      local<elements> values = fetch(from, order, first);
      LEAGUE_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (first + i < count_) block[place(first + i, pitch)] = conjugate_if(conjugate, values.v[i]);
      }
    }
  }

  template <class Rows = same_rows>
  void store(const T* block, int pitch, strided_rows<T> to, Rows order = {}) const {
    LEAGUE_UNROLL_BY(2)
    for (int i = 0; i < count_; ++i) *address(to, order, i) = block[place(i, pitch)];
  }

 private:
  T* address(strided_rows<T> m, same_rows /*order*/, int i) const {
    return m.at(row_, col_) + i * m.offset(row_step_, col_step_);
  }
  T* address(strided_rows<T> m, const int* order, int i) const { return m.at(order[row(i)], col(i)); }

  int row_;
  int col_;
  int row_step_;
  int col_step_;
  int count_;
};

template <class Matrix>
bool is_row_major(const Matrix& m) {
  return m.col_stride <= m.row_stride;
}

// One thread solves for the column x: forward with Step 1, and backward with -1. The unsolved elements are in
// registers, and each step moves them up by one, so that the loop over steps need not be unrolled. A step's last run
// may read up to three elements of a neighbouring column, into registers that are not used.
template <int Step, class Team, class T>
void substitute(Team /*t*/, const T* triangle, int pitch, int rows, bool is_unit, T* x) {
  constexpr int side = lu_tuning<T>::side;
  constexpr int run = lu_tuning<T>::run;
  const int size = Team::arch::pinned(rows);  // or every test of it is made early, and takes a register
  const int start = Step > 0 ? 0 : size - 1;
  local<vec<T, side>> open{};
  LEAGUE_UNROLL
  for (int first = 0; first < side; first += run) {
    if (first >= size) continue;
    LEAGUE_UNROLL
    for (int i = 0; i < run; ++i) open.v[first + i] = x[start + Step * min(first + i, size - 1)];
  }
  LEAGUE_NO_UNROLL
  for (int k = start, left = size - 1; left >= 0; k += Step, --left) {
    const T* const diagonal = triangle + k * (pitch + 1);
    local<T> solved = T(open.v[0]);
    if (!is_unit) solved = pivot_divisor<T>(*diagonal).into(solved);
    x[k] = solved;
    LEAGUE_UNROLL
    for (int first = 0; first < side; first += run) {
      if (first >= left) break;
      LEAGUE_UNROLL
      for (int i = 1; i <= run; ++i) {
        const int j = first + i;
        if (j < side) open.v[j - 1] = minus_product(diagonal[Step * j], solved, open.v[j]);
      }
    }
  }
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
