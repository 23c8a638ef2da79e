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

// One thread's share of a block of at most 2^row_bits by 2^col_bits. Threads follow the matrix's fastest dimension.
template <class T>
class block_mover {
 public:
  static constexpr int batch = loads_in_flight<T>;
  using elements = vec<T, batch>;

  block_mover(int thread, int threads, int row_bits, int col_bits, int rows, int cols, bool is_row_major)
      : thread_(thread),
        threads_(threads),
        rows_(rows),
        cols_(cols),
        row_shift_(is_row_major ? col_bits : 0),
        col_shift_(is_row_major ? 0 : row_bits),
        row_mask_(is_row_major ? -1 : (1 << row_bits) - 1),
        col_mask_(is_row_major ? (1 << col_bits) - 1 : -1),
        end_(is_row_major ? rows << col_bits : cols << row_bits) {}

  template <class Rows>
  elements fetch(strided_rows<T> from, Rows order, int first = 0) const {
    local<elements> values{};
    LEAGUE_UNROLL
    for (int i = 0; i < batch; ++i) {
      if (is_inside(first, i)) values.v[i] = *from.at(order[row(first, i)], col(first, i));
    }
    return values;
  }

  // It leaves out a row whose place is negative.
  template <class Rows>
  void put(const elements& values, strided_rows<T> to, Rows order, int first = 0) const {
    LEAGUE_UNROLL
    for (int i = 0; i < batch; ++i) {
      const int place = is_inside(first, i) ? order[row(first, i)] : -1;
      if (place >= 0) *to.at(place, col(first, i)) = values.v[i];
    }
  }

  template <class Rows>
  void load(strided_rows<T> from, Rows order, bool conjugate, T* block, int pitch) const {
    LEAGUE_NO_UNROLL
    for (int first = 0; first < end_; first += batch * threads_) {
      local<elements> values = fetch(from, order, first);
      LEAGUE_UNROLL
      for (int i = 0; i < batch; ++i) {
        if (is_inside(first, i)) block[col(first, i) * pitch + row(first, i)] = conjugate_if(conjugate, values.v[i]);
      }
    }
  }

  void store(const T* block, int pitch, strided_rows<T> to) const {
    LEAGUE_UNROLL_BY(2)
    for (int first = 0; first < end_; first += threads_) {
      if (is_inside(first, 0)) *to.at(row(first, 0), col(first, 0)) = block[col(first, 0) * pitch + row(first, 0)];
    }
  }

  int row(int first, int i) const { return ((first + i * threads_ + thread_) >> row_shift_) & row_mask_; }
  int col(int first, int i) const { return ((first + i * threads_ + thread_) >> col_shift_) & col_mask_; }

 private:
  bool is_inside(int first, int i) const { return row(first, i) < rows_ && col(first, i) < cols_; }

  int thread_;
  int threads_;
  int rows_;
  int cols_;
  int row_shift_;
  int col_shift_;
  int row_mask_;
  int col_mask_;
  int end_;
};

template <class Matrix>
bool is_row_major(const Matrix& m) {
  return m.col_stride <= m.row_stride;
}

// One thread solves for the column x: forward with Step 1, and backward with -1. The unsolved elements are in
// registers, and each step moves them up by one, so that the loop over steps need not be unrolled. A step's last run
// may read up to three elements of a neighbouring column, into registers that are not used.
template <int Step, class T>
void substitute(const T* triangle, int pitch, int size, bool is_unit, T* x) {
  constexpr int side = lu_tuning<T>::side;
  constexpr int run = lu_tuning<T>::run;
  const int start = Step > 0 ? 0 : size - 1;
  local<vec<T, side>> open{};
  LEAGUE_UNROLL
  for (int j = 0; j < side; ++j) {
    if (j < size) open.v[j] = x[start + Step * j];
  }
  LEAGUE_NO_UNROLL
  for (int k = start, left = size - 1; left >= 0; k += Step, --left) {
    const T* const diagonal = triangle + k * (pitch + 1);
    const T solved = is_unit ? open.v[0] : divisor<T>(*diagonal).into(open.v[0]);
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

// Where the exchange of rows k and `pivot` takes a row.
inline int exchanged(int row, int k, int pivot) { return row == k ? pivot : (row == pivot ? k : row); }

// A row that may become the pivot. Of equal ones the first does, as in LAPACK.
template <class T>
struct pivot_candidate {
  pivot_key_t<T> key;
  pivot_key_t<T> row;  // as wide, so that there is no padding to shuffle

  bool beats(pivot_candidate other) const { return key > other.key || (key == other.key && row < other.row); }
};

struct better_pivot {
  template <class T>
  pivot_candidate<T> operator()(pivot_candidate<T> a, pivot_candidate<T> b) const {
    const bool takes_b = b.beats(a);
    return {takes_b ? b.key : a.key, takes_b ? b.row : a.row};
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
