// AVX2 for the products of an x86-64 build without AVX, where the processor has it.
//
// A row of that build's panel is as long as one AVX vector. So two panels side by side make AVX2's register tile, and
// plans and packing need not know which instructions will run.
#pragma once

#include <league/cpu/micro_kernel.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// multiply_widest rounds all columns alike if their number is a multiple of this.
template <class T>
inline constexpr int widest_cols = LEAGUE_SIMD_MAY_WIDEN ? 2 * tile_cols<T> : width<T>;

#if LEAGUE_SIMD_MAY_WIDEN

inline bool has_wider_vectors() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }

// One strip of rows, as in multiply_tiles. No AVX vector is passed to a function, since the rest are built without it.
template <class T, int Rows>
[[gnu::target("avx2,fma"), gnu::noinline]] void multiply_pairs(const block_product<T>& p, index_t row, index_t pairs) {
  constexpr int real_rows = Rows * parts<T>;
  using panel_row = typename vector_of<lane_t<T>, tile_cols<lane_t<T>>>::type;
  const index_t rows = min<index_t>(Rows, p.rows - row);
  const index_t a_step = p.a_col_stride * parts<T>;
  const index_t b_step = p.b_row_stride;
  const index_t apart = p.b_panel_stride;
  const lane_t<T>* a[Rows];
  LEAGUE_EACH_REGISTER
  for (int r = 0; r < Rows; ++r)
    a[r] = opaque(reinterpret_cast<const lane_t<T>*>(p.a + (row + min<index_t>(r, rows - 1)) * p.a_row_stride));

  for (index_t pair = 0; pair < pairs; ++pair) {
    const T* b = p.b + 2 * pair * apart;
    T* const c = p.c + row * p.c_row_stride + 2 * pair * tile_cols<T>;
    panel_row sums[2][real_rows];
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < real_rows; ++r) {
      sums[0][r] = sums[1][r] = panel_row{};
      prefetch(c, r / parts<T> * p.c_row_stride + 2 * tile_cols<T> - 1);
    }
#pragma GCC unroll 2
    for (index_t left = p.depth, at = 0; left > 0; --left, at += a_step, b += b_step) {
      panel_row first;
      panel_row second;
      __builtin_memcpy(&first, b, sizeof first);
      __builtin_memcpy(&second, b + apart, sizeof second);
      LEAGUE_EACH_REGISTER
      for (int r = 0; r < real_rows; ++r) {
        const lane_t<T> element = a[r / parts<T>][at + r % parts<T>];
        sums[0][r] += element * first;
        sums[1][r] += element * second;
      }
    }
    LEAGUE_EACH_REGISTER
    for (int side = 0; side < 2; ++side) {
      register_tile<T, Rows, tile_vectors, tile_kind::strided> tile(width<T>);
      LEAGUE_EACH_REGISTER
      for (int r = 0; r < real_rows; ++r) {
        const panel_row all = sums[side][r];
        if constexpr (lane_count<panel_row> == 8) {
          tile.set_row(r, __builtin_shufflevector(all, all, 0, 1, 2, 3), __builtin_shufflevector(all, all, 4, 5, 6, 7));
        } else {
          tile.set_row(r, __builtin_shufflevector(all, all, 0, 1), __builtin_shufflevector(all, all, 2, 3));
        }
      }
      T* const to = c + side * tile_cols<T>;
      is_zero(p.beta) ? tile.template write<false>(p, to, rows) : tile.template write<true>(p, to, rows);
    }
  }
}

template <class T, int Rows = tile_rows<T>>
inline void multiply_paired_strip(const block_product<T>& p, index_t row, index_t pairs) {
  constexpr int lower = Rows - tile_row_step<T>;
  if constexpr (lower > 0) {
    if (p.rows - row <= lower) return multiply_paired_strip<T, lower>(p, row, pairs);
  }
  multiply_pairs<T, Rows>(p, row, pairs);
}

// Computes the columns that fill pairs of panels, and gives the others to `rest`. A pair is a cache line wide, and
// tasks are cut at multiples of that, so an element meets the same instructions at every thread count.
template <class T>
inline void multiply_widest(const block_product<T>& p, void (*rest)(const block_product<T>&)) {
  const index_t pairs = p.cols / (2 * tile_cols<T>);
  if (pairs == 0 || p.depth == 0 || !has_wider_vectors()) return rest(p);
  for (index_t row = 0; row < p.rows; row += tile_rows<T>) multiply_paired_strip(p, row, pairs);
  if (p.cols == 2 * pairs * tile_cols<T>) return;
  block_product<T> edge = p;
  edge.cols -= 2 * pairs * tile_cols<T>;
  edge.b += 2 * pairs * p.b_panel_stride;
  edge.c += 2 * pairs * tile_cols<T>;
  rest(edge);
}

#else

template <class T>
inline void multiply_widest(const block_product<T>& p, void (*rest)(const block_product<T>&)) {
  rest(p);
}

#endif

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
