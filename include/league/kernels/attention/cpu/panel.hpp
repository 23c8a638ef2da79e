// The forward pass's two products, for one panel of rows.
#pragma once

#include <league/cpu/panel_tile.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// scores = scale keys queries, where `queries` is a panel of `dim` rows. It takes `count` keys up to a whole tile.
template <class Sum>
[[gnu::noinline]] void score_panel(const Sum* keys, index_t stride, int count, const Sum* queries, index_t dim,
                                   Sum scale, Sum* scores) {
  constexpr int rows = tile_rows<Sum>;
  for (; count > 0; count -= rows, keys += rows * stride, scores += rows * tile_cols<Sum>) {
    const auto tile = rows_times_panel(keys, stride, queries, dim);
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < rows * tile_vectors; ++i)
      store(scores + i * width<Sum>, tile.sums[i / tile_vectors][i % tile_vectors] * scale);
  }
}

// sums = factors sums + values' weights, where `sums` is a panel of `cols` rows, an even number, and `factors` has one
// for each lane.
template <class Sum, int Rows = tile_rows<Sum>>
[[gnu::noinline]] void weigh_panel(const Sum* values, index_t stride, int cols, const Sum* weights, index_t count,
                                   const Sum* factors, Sum* sums) {
  // The lowest tile has too few sums to hide their latency, so the one before it is lowered.
  for (; cols >= Rows && (cols != Rows + 2 || Rows <= 4); cols -= Rows, values += Rows, sums += Rows * tile_cols<Sum>) {
    const auto tile =
        multiply_panel<Rows>([=](int r, index_t key) { return values[key * stride + r]; }, weights, count);
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < Rows * tile_vectors; ++i) {
      const int v = i % tile_vectors;
      Sum* const to = sums + i * width<Sum>;
      store(to, load(to) * load(factors + v * width<Sum>) + tile.sums[i / tile_vectors][v]);
    }
  }
  if constexpr (Rows > 2) {
    if (cols > 0) weigh_panel<Sum, Rows - 2>(values, stride, cols, weights, count, factors, sums);
  }
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
