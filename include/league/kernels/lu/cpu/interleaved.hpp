// Matrices whose elements are vectors, with an item in each lane, and the way to and from the caller's layout.
#pragma once

#include <league/cpu/simd_mask.hpp>
#include <league/kernels/lu/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// One element of each of several items. Complex numbers have a vector for each part.
template <class T>
using lanes_of = std::conditional_t<is_complex<T>, complex<cpu::vec<T>>, cpu::vec<T>>;

template <class T>
class interleaver {
  using real = real_t<T>;
  using part = cpu::vec<T>;
  static constexpr int parts = cpu::parts<T>;

 public:
  static constexpr int lanes = cpu::width<real>;

  // The `items` from `first` on, from column `col` on. Lanes past them repeat the last.
  interleaver(const matrix_batch<T>& batch, index_t first, int items, index_t col, index_t rows, index_t cols,
              index_t pitch)
      : conjugate_(batch.conjugate) {
    for (int l = 0; l < lanes; ++l) starts_[l] = batch.start(first + min(l, items - 1)) + col * batch.col_stride;
    if (batch.row_stride < batch.col_stride) {
      across_ = {cols, batch.col_stride, 1};
      along_ = {rows, batch.row_stride, pitch};
    } else {
      across_ = {rows, batch.row_stride, pitch};
      along_ = {cols, batch.col_stride, 1};
    }
    if (across_.stride == along_.extent * along_.stride && across_.step == along_.extent * along_.step)
      along_.extent *= std::exchange(across_.extent, 1);
  }

  void load(lanes_of<T>* to) const { along_.stride == 1 ? load_lines<true>(to) : load_lines<false>(to); }
  void store(const lanes_of<T>* from) const { along_.stride == 1 ? store_lines<true>(from) : store_lines<false>(from); }

 private:
  struct dimension {
    index_t extent;
    index_t stride;  // in an item
    index_t step;    // among the vectors
  };

  template <bool Contiguous>
  [[gnu::noinline]] void load_lines(lanes_of<T>* to) const {
    const dimension along = along_;
    const part sign = cpu::broadcast<real>(conjugate_ ? -1 : 1);
    for (index_t line = 0; line < across_.extent; ++line) {
      for (index_t i = 0; i < along.extent; i += cpu::width<T>) {
        const int count = cpu::next_count<T>(along.extent - i);
        part square[lanes];
        LEAGUE_EACH_REGISTER
        for (int l = 0; l < lanes; ++l)
          square[l] =
              cpu::sequence<const T, Contiguous>{starts_[l] + line * across_.stride, along.stride}.get(i, count);
        cpu::transpose<real>(square);
        lanes_of<T>* const out = to + line * across_.step + i * along.step;
        LEAGUE_EACH_REGISTER
        for (int e = 0; e < cpu::width<T>; ++e) {
          if (e == count) break;
          if constexpr (is_complex<T>) {
            out[e * along.step] = {square[2 * e], sign * square[2 * e + 1]};
          } else {
            out[e * along.step] = square[e];
          }
        }
      }
    }
  }

  template <bool Contiguous>
  [[gnu::noinline]] void store_lines(const lanes_of<T>* from) const {
    const dimension along = along_;
    for (index_t line = 0; line < across_.extent; ++line) {
      for (index_t i = 0; i < along.extent; i += cpu::width<T>) {
        const int count = cpu::next_count<T>(along.extent - i);
        const lanes_of<T>* const in = from + line * across_.step + i * along.step;
        part square[lanes];
        LEAGUE_EACH_REGISTER
        for (int l = 0; l < lanes; ++l)
          square[l] = reinterpret_cast<const part*>(in + min(l / parts, count - 1) * along.step)[l % parts];
        cpu::transpose<real>(square);
        LEAGUE_EACH_REGISTER
        for (int l = lanes - 1; l >= 0; --l) {  // a repeated item is stored last from its own lane
          const cpu::sequence<T, Contiguous> out{starts_[l] + line * across_.stride, along.stride};
          Contiguous ? out.set(i, square[l], count) : scatter(out, i, square[l], count);
        }
      }
    }
  }

  template <class Sequence>
  [[gnu::noinline]] static void scatter(Sequence out, index_t i, part v, int count) {
    out.set(i, v, count);
  }

  T* starts_[lanes];
  dimension across_;
  dimension along_;
  bool conjugate_;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
