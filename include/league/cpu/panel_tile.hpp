// A few rows times one panel, for callers that go on with the sums in registers. It has the micro-kernel's shape. Being
// shallow, it gains from leaving out that one's general strides, edges and factors.
#pragma once

#include <league/cpu/paired_panels.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

template <class Sum, int Rows>
struct panel_tile {
  vec<Sum> sums[Rows][tile_vectors];
};

#if LEAGUE_SIMD_MAY_WIDEN

// A row of the panel is one AVX vector (paired_panels.hpp).
template <int Rows, class Sum, class Element>
[[gnu::target("avx2,fma"), gnu::noinline]] panel_tile<Sum, Rows> multiply_wide_panel(const Element element,
                                                                                     const Sum* panel, index_t depth) {
  using panel_row = typename vector_of<Sum, tile_cols<Sum>>::type;
  panel_row sums[Rows] = {};
#pragma GCC unroll 4
  for (index_t k = 0; k < depth; ++k) {
    panel_row row;
    __builtin_memcpy(&row, panel + k * tile_cols<Sum>, sizeof row);
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < Rows; ++r) sums[r] += element(r, k) * row;
  }
  panel_tile<Sum, Rows> tile;
  LEAGUE_EACH_REGISTER
  for (int r = 0; r < Rows; ++r) {
    const panel_row sum = sums[r];
    __builtin_memcpy(tile.sums[r], &sum, sizeof sum);
  }
  return tile;
}

#endif

// The rows are element(r, k), for k below `depth`. Each sum is made in the order of k, as multiply_widest makes it.
template <int Rows, class Sum, class Element>
[[gnu::always_inline]] inline panel_tile<Sum, Rows> multiply_panel(const Element element, const Sum* panel,
                                                                   index_t depth) {
#if LEAGUE_SIMD_MAY_WIDEN
  if (has_wider_vectors()) return multiply_wide_panel<Rows>(element, panel, depth);
#endif
  panel_tile<Sum, Rows> tile{};
#pragma GCC unroll 4
  for (index_t k = 0; k < depth; ++k) {
    vec<Sum> lanes[tile_vectors];
    LEAGUE_EACH_REGISTER
    for (int v = 0; v < tile_vectors; ++v) lanes[v] = load(panel + k * tile_cols<Sum> + v * width<Sum>);
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < Rows; ++r) {
      const vec<Sum> spread = broadcast(element(r, k));
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) tile.sums[r][v] += spread * lanes[v];
      if (r % 4 == 3) keep_instruction_order();
    }
  }
  return tile;
}

// For a tile of contiguous rows, `stride` apart.
template <class Sum>
[[gnu::always_inline]] inline panel_tile<Sum, tile_rows<Sum>> rows_times_panel(const Sum* first, index_t stride,
                                                                               const Sum* panel, index_t depth) {
  const Sum* rows[tile_rows<Sum>];
  LEAGUE_EACH_REGISTER
  for (int r = 0; r < tile_rows<Sum>; ++r) rows[r] = opaque(first + r * stride);
  return multiply_panel<tile_rows<Sum>>([&rows](int r, index_t k) { return rows[r][k]; }, panel, depth);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
