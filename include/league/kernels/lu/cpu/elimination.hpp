// Gaussian elimination of as many small matrices at once as a vector has lanes. No arithmetic crosses lanes. Four steps
// share each pass over the trailing matrix, with their rows of U in registers.
#pragma once

#include <league/kernels/lu/arithmetic.hpp>
#include <league/kernels/lu/cpu/interleaved.hpp>
#include <league/kernels/lu/cpu/tuning.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T>
class lane_elimination {
 public:
  using element = lanes_of<T>;
  using rows_of = pivot_key_t<element>;  // a row's number in each lane
  static constexpr int lanes = interleaver<T>::lanes;

  // With contiguous rows, which may run backward.
  struct matrix {
    element* data;
    index_t pitch;

    element* row(index_t r) const { return data + r * pitch; }
    matrix from(index_t r, index_t c) const { return {row(r) + c, pitch}; }
  };

  static void factor(matrix a, int n, rows_of* pivots) {
    for (int first = 0; first < n; first += depth) {
      const int last = min(first + depth, n);
      for (int k = first; k < last; ++k) {
        pivots[k] = find_pivot(a, n, k);
        exchange(a, n, n, k, pivots[k]);
        eliminate(a, n, k, last);
      }
      if (last == n) break;
      solve_top<1>(a.from(first, first), depth, true, a.from(first, last), n - last);
      update<1>(a.from(last, first), a.from(first, last), a.from(last, last), n - last, n - last);
    }
  }

  // With the lower triangle for Step 1, and with the upper one, from its far corner, for -1.
  template <int Step>
  static void solve(matrix a, int n, bool is_unit, matrix x, int cols) {
    if constexpr (Step < 0) {
      a = {a.row(n - 1) + n - 1, -a.pitch};
      x = {x.row(n - 1), -x.pitch};
    }
    for (int first = 0; first < n; first += depth) {
      const int last = min(first + depth, n);
      solve_top<Step>(a.from(first, Step * first), last - first, is_unit, x.from(first, 0), cols);
      if (last < n) update<Step>(a.from(last, Step * first), x.from(first, 0), x.from(last, 0), n - last, cols);
    }
  }

  // Blends with each later row while those are few, and otherwise moves each lane's elements by themselves.
  static void exchange(matrix a, int rows, int cols, int k, rows_of pivot) {
    part* const top = reinterpret_cast<part*>(a.row(k));
    const int count = cols * cpu::parts<T>;
    if (rows - k <= lanes) {
      for (int r = k + 1; r < rows; ++r) {
        const auto is_chosen = pivot == r;
        part* const other = reinterpret_cast<part*>(a.row(r));
        for (int j = 0; j < count; ++j) {
          const part x = top[j];
          const part y = other[j];
          top[j] = is_chosen ? y : x;
          other[j] = is_chosen ? x : y;
        }
      }
      return;
    }
    for (int l = 0; l < lanes; ++l) {
      real* const x = reinterpret_cast<real*>(top) + l;
      real* const y = reinterpret_cast<real*>(a.row(pivot[l])) + l;
#pragma GCC unroll 4
      for (int j = 0; j < count; ++j) {
        const real kept = x[j * lanes];
        x[j * lanes] = y[j * lanes];
        y[j * lanes] = kept;
      }
    }
  }

  // Whether some lane may have a zero, an infinity or a NaN on its diagonal.
  static bool is_suspect(matrix a, int n) {
    const auto infinity = pivot_key(std::numeric_limits<real>::max()) + 1;
    rows_of found{};
    for (int k = 0; k < n; ++k) {
      const rows_of key = pivot_key(a.row(k)[k]);
      found |= (key == 0) | (key >= infinity);
    }
    return cpu::lane_bits(found) != 0;
  }

  static T lane_of(const element& x, int l) {
    if constexpr (is_complex<T>) {
      return {x.re[l], x.im[l]};
    } else {
      return x[l];
    }
  }

  static element one_where(rows_of is_one) {
    const part value = is_one ? cpu::broadcast<real>(1) : part{};
    if constexpr (is_complex<T>) {
      return {value, part{}};
    } else {
      return value;
    }
  }

 private:
  using real = real_t<T>;
  using part = cpu::vec<T>;
  static constexpr int depth = cpu_lu_tuning::interleaved_depth;
  static constexpr int strip = cpu::vector_registers / (2 * depth * cpu::parts<T>);  // columns of an update

  static rows_of find_pivot(matrix a, int n, int k) {
    rows_of best = pivot_key(a.row(k)[k]);
    rows_of row = rows_of{} + k;
    for (int r = k + 1; r < n; ++r) {
      const rows_of key = pivot_key(a.row(r)[k]);
      row = key > best ? rows_of{} + r : row;
      best = cpu::greater(key, best);
    }
    return row;
  }

  // Step k, in the columns before `last`. A zero pivot has only zeros below it, which stay.
  static void eliminate(matrix a, int n, int k, int last) {
    element pivot = a.row(k)[k];
    part& leading = reinterpret_cast<part&>(pivot);
    leading = pivot_key(pivot) == 0 ? cpu::broadcast<real>(1) : leading;
    const pivot_divisor<element> by(pivot);
    const element* const top = a.row(k);
    for (int r = k + 1; r < n; ++r) {
      element* const row = a.row(r);
      const element multiplier = row[k] = by.into(row[k]);
      LEAGUE_EACH_REGISTER
      for (int j = 1; j < depth; ++j) {
        if (k + j < last) row[k + j] = minus_product(multiplier, top[k + j], row[k + j]);
      }
    }
  }

  template <int Step>
  static void solve_top(matrix a, int rows, bool is_unit, matrix x, int cols) {
    for (int r = is_unit ? 1 : 0; r < rows; ++r) {
      const element* const l = a.row(r);
      element* const out = x.row(r);
      for (int j = 0; j < cols; ++j) {
        element sum = out[j];
        LEAGUE_EACH_REGISTER
        for (int k = 0; k < depth - 1; ++k) {
          if (k < r) sum = minus_product(l[Step * k], x.row(k)[j], sum);
        }
        out[j] = sum;
      }
      if (is_unit) continue;
      const pivot_divisor<element> by(l[Step * r]);
      for (int j = 0; j < cols; ++j) out[j] = by.into(out[j]);
    }
  }

  // c -= l u, with `depth` columns in l.
  template <int Step, int Cols = strip>
  static void update(matrix l, matrix u, matrix c, int rows, int cols) {
    int col = 0;
    for (; col + Cols <= cols; col += Cols) {
      element top[depth][Cols];
      LEAGUE_EACH_REGISTER
      for (int i = 0; i < depth * Cols; ++i) top[i / Cols][i % Cols] = u.row(i / Cols)[col + i % Cols];
      for (int r = 0; r < rows; ++r) {
        element* const out = c.row(r) + col;
        element sums[Cols];
        LEAGUE_EACH_REGISTER
        for (int j = 0; j < Cols; ++j) sums[j] = out[j];
        LEAGUE_EACH_REGISTER
        for (int i = 0; i < depth * Cols; ++i)
          sums[i % Cols] = minus_product(l.row(r)[Step * (i / Cols)], top[i / Cols][i % Cols], sums[i % Cols]);
        LEAGUE_EACH_REGISTER
        for (int j = 0; j < Cols; ++j) out[j] = sums[j];
      }
    }
    if constexpr (Cols > 1) update<Step, Cols / 2>(l, u.from(0, col), c.from(0, col), rows, cols - col);
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
