// Products and substitutions on a working copy of a matrix, whose rows are contiguous and padded to whole vectors.
// Products run on gemm's micro-kernel, and a substitution halves its triangle until it fits the registers.
#pragma once

#include <league/core/strided_rows.hpp>
#include <league/cpu/arena.hpp>
#include <league/cpu/pack.hpp>
#include <league/cpu/paired_panels.hpp>
#include <league/kernels/lu/arithmetic.hpp>
#include <league/kernels/lu/cpu/tuning.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T>
struct padded_rows {
  T* data;
  index_t pitch;  // negative where the rows run backward

  // An odd number of cache lines, to spread over the sets.
  static index_t pitch_for(index_t cols) { return (ceil_div(cols, cpu::line_of<T>) | 1) * cpu::line_of<T>; }

  T* row(index_t r) const { return data + r * pitch; }
  padded_rows from(index_t r, index_t c) const { return {row(r) + c, pitch}; }
  strided_rows<const T> strided() const { return {data, pitch, 1}; }

  void load(strided_rows<const T> m, index_t rows, index_t cols) const {
    cpu::pack<T>({m.data, m.row_stride, m.col_stride, rows, cols},
                 cpu::panels<T, cpu::tile_cols<T>>{data, pitch, cpu::tile_cols<T>});
  }

  // Column c goes to column order[c], if there is an order.
  [[gnu::noinline]] void store(strided_rows<T> to, index_t rows, index_t cols,
                               const std::int32_t* order = nullptr) const {
    if (order == nullptr && to.row_stride != 1)
      return cpu::unpack<T>(data, pitch, {to.data, to.row_stride, to.col_stride, rows, cols});
    for (index_t c = 0; c < cols; c += cpu::width<T>) {
      for (index_t r = 0; r < rows; r += cpu::width<T>) {
        const int count = cpu::next_count<T>(rows - r);
        cpu::vec<T> square[cpu::width<T>];
        LEAGUE_EACH_REGISTER
        for (int i = 0; i < cpu::width<T>; ++i) square[i] = cpu::load(row(r + min(i, count - 1)) + c);
        cpu::transpose<T>(square);
        LEAGUE_EACH_REGISTER
        for (int i = 0; i < cpu::width<T>; ++i) {
          if (c + i == cols) break;
          T* const out = to.at(r, order != nullptr ? order[c + i] : c + i);
          to.row_stride == 1 ? cpu::store_first(out, square[i], count)
                             : cpu::scatter(out, to.row_stride, square[i], count);
        }
      }
    }
  }

  void exchange(index_t a, index_t b, index_t cols) const {
    T* const x = row(a);
    T* const y = row(b);
    for (index_t c = 0; c < cols; c += cpu::width<T>) {
      const cpu::vec<T> kept = cpu::load(x + c);
      cpu::store(x + c, cpu::load(y + c));
      cpu::store(y + c, kept);
    }
  }
};

// Divides a vector's elements by one number.
template <class T>
struct vector_divisor {
  pivot_divisor<T> by;

  explicit vector_divisor(T x = convert<T>(1)) : by(x) {}

  cpu::vec<T> into(cpu::vec<T> v) const {
    if constexpr (is_complex<T>) {
      return cpu::factor<T>(by.inverse).times(v * by.scale);
    } else {
      return v / by.value;
    }
  }
};

template <class T>
T negated(T x) {
  if constexpr (is_complex<T>) {
    return {-x.re, -x.im};
  } else {
    return -x;
  }
}

// A lower triangle, or an upper one from its far corner with negative strides.
template <class T>
struct triangle {
  strided_rows<const T> elements;
  bool is_unit;
  bool conjugate;

  strided_rows<const T> from(index_t row, index_t col) const {
    return {elements.at(row, col), elements.row_stride, elements.col_stride};
  }
  triangle from(index_t k) const { return {from(k, k), is_unit, conjugate}; }
  T operator()(index_t row, index_t col) const { return conjugate_if(conjugate, *elements.at(row, col)); }
};

// For at most block_cols columns at a time.
template <class T>
class block_solver {
 public:
  block_solver(cpu::arena& memory, index_t n)
      : a_pitch_(padded_rows<T>::pitch_for(min(n, cpu_lu_tuning::depth_block))),
        packed_a_(memory.take<T>(cpu_lu_tuning::packed_rows * a_pitch_)),
        packed_b_(memory.take<T>((cpu_lu_tuning::block_cols + 3 * cpu::line_of<T>)*(a_pitch_ + 1))) {}

  // c -= a b.
  [[gnu::noinline]] void subtract_product(strided_rows<const T> a, bool conjugate, padded_rows<T> b, padded_rows<T> c,
                                          index_t rows, index_t cols, index_t depth) const {
    constexpr int tile = cpu::tile_cols<T>;
    if (a.col_stride < 0) {
      a = {a.at(0, depth - 1), a.row_stride, -a.col_stride};
      b = {b.row(depth - 1), -b.pitch};
    }
    const bool packs = rows >= cpu_lu_tuning::packed_rows && cols >= tile;
    const index_t band = packs && a.col_stride != 1 ? cpu_lu_tuning::packed_rows : rows;
    for (index_t k = 0; k < depth; k += cpu_lu_tuning::depth_block) {
      cpu::block_product<T> block{0,
                                  round_up<index_t>(cols, cpu::width<T>),
                                  min(depth - k, cpu_lu_tuning::depth_block),
                                  nullptr,
                                  a.row_stride,
                                  a.col_stride,
                                  b.row(k),
                                  b.pitch,
                                  tile,
                                  nullptr,
                                  c.pitch,
                                  convert<T>(-1),
                                  convert<T>(1),
                                  conjugate,
                                  false};
      if (packs) {
        const cpu::panels<T, tile> copy{packed_b_, tile, (block.depth | 1) * tile};
        cpu::pack<T>({block.b, b.pitch, 1, block.depth, block.cols}, copy);
        block.b = copy.data;
        block.b_row_stride = copy.row_stride;
        block.b_panel_stride = copy.panel_stride;
      }
      for (index_t row = 0; row < rows; row += band) {
        block.rows = min(band, rows - row);
        block.a = a.at(row, k);
        block.c = c.row(row);
        if (band < rows) {
          padded_rows<T>{packed_a_, a_pitch_}.load({block.a, a.row_stride, a.col_stride}, block.rows, block.depth);
          block.a = packed_a_;
          block.a_row_stride = a_pitch_;
          block.a_col_stride = 1;
        }
        cpu::multiply_widest(block, cpu::multiply_block<T>);
      }
    }
  }

  void substitute(const triangle<T>& l, index_t rows, padded_rows<T> x,
                  index_t cols) const {  // NOLINT(misc-no-recursion): halves its rows
    if (rows <= leaf) return substitute_leaf(l, static_cast<int>(rows), x, cols);
    const auto half = round_up<index_t>(rows / 2, leaf);
    substitute(l, half, x, cols);
    subtract_product(l.from(half, 0), l.conjugate, x, x.from(half, 0), rows - half, cols, half);
    substitute(l.from(half), rows - half, x.from(half, 0), cols);
  }

 private:
  static constexpr int leaf = 8 / cpu::parts<T>;

  [[gnu::noinline]] static void substitute_leaf(const triangle<T>& given, int rows, padded_rows<T> x, index_t cols) {
    const triangle<T> l = given;
    T below[leaf][leaf] = {};
    vector_divisor<T> diagonal[leaf];
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < leaf; ++r) {
      if (r == rows) break;
      LEAGUE_EACH_REGISTER
      for (int k = 0; k < leaf; ++k) {
        if (k < r) below[r][k] = detail::negated(l(r, k));
      }
      if (!l.is_unit) diagonal[r] = vector_divisor<T>(l(r, r));
    }
    for (index_t c = 0; c < cols; c += cpu::width<T>) {
      cpu::vec<T> solved[leaf];
      LEAGUE_EACH_REGISTER
      for (int r = 0; r < leaf; ++r) {
        if (r == rows) break;
        cpu::vec<T> sum = cpu::load(x.row(r) + c);
        LEAGUE_EACH_REGISTER
        for (int k = 0; k < leaf; ++k) {
          if (k < r) sum = cpu::factor<T>(below[r][k]).times_plus(solved[k], sum);
        }
        solved[r] = l.is_unit ? sum : diagonal[r].into(sum);
        cpu::store(x.row(r) + c, solved[r]);
      }
    }
  }

  index_t a_pitch_;
  T* packed_a_;
  T* packed_b_;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
