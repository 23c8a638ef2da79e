// Register tiles that compare a few rows with a panel of points, and the bound on the faster one's error.
//
// Each point of the panel has a lane, so its best row is found with no step across a vector.
#pragma once

#include <limits>

#include <league/cpu/panel_tile.hpp>
#include <league/kernels/knn/cpu/points.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// For x and y measured from any origin, let e = share (|x|^2 + |y|^2) + floor. Then the computed
// |x|^2 / 2 + |y|^2 / 2 - x.y is within e of half their distance, whether exact or summed a vector at a time.
//
// In units of roundoff times |x|^2 + |y|^2, the product errs by cols / 2 (Higham, Accuracy and Stability of Numerical
// Algorithms, 3.1), the lengths and that distance by under 2 cols / width together, and the shifts and last steps by a
// constant. As e is a sum of a term for x and one for y, an outlier widens no bound but its own.
template <class Sum>
struct score_error {
  Sum share;
  Sum floor;  // for what underflows

  explicit score_error(index_t cols) {
    using limits = std::numeric_limits<Sum>;
    const auto terms = static_cast<Sum>(cols);
    const Sum first_order = (terms / 2 + 2 * terms / width<Sum> + 32) * (limits::epsilon() / 2);
    const bool holds = first_order < Sum{0.125};
    share = holds ? first_order * (1 + 4 * first_order) : 0;
    floor = holds ? 8 * (terms + 4) * limits::min() : limits::max() / 4;
  }

  // The least that a point's squared length can add to a half distance.
  Sum least_half(Sum square) const { return (Sum{0.5} - share) * square; }
};

// Rows measured from the origin, in whole tiles. The score of row y for a point x is bias - x.y.
template <class Sum>
struct scored_rows {
  Sum* data;
  Sum* biases;
  index_t stride;

  static index_t room(index_t count) { return round_up<index_t>(count, tile_rows<Sum>); }

  // Completes the last tile with rows that never win.
  void pad(index_t count) const {
    for (index_t row = count; row < room(count); ++row) {
      for (index_t col = 0; col < stride; ++col) data[row * stride + col] = 0;
      biases[row] = std::numeric_limits<Sum>::max();
    }
  }
};

template <class Sum>
struct score_tile {
  vec<Sum> scores[tile_rows<Sum>][tile_vectors];

  [[gnu::always_inline]] score_tile(const scored_rows<Sum>& rows, index_t first, const Sum* panel, index_t cols) {
    const auto products = rows_times_panel(rows.data + first * rows.stride, rows.stride, panel, cols);
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < tile_rows<Sum>; ++r) {
      const vec<Sum> bias = broadcast(rows.biases[first + r]);
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) scores[r][v] = bias - products.sums[r][v];
    }
  }
};

// Direct distances to the rows from `first` on, of `count` with no gaps. Past the last one it repeats that.
template <class Sum>
struct direct_tile {
  static constexpr int rows = cpu_nearest_tuning::direct_rows;

  vec<Sum> distances[rows][tile_vectors];

  [[gnu::always_inline]] direct_tile(const Sum* data, index_t first, index_t count, const Sum* panel, index_t cols) {
    const Sum* from[rows];
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < rows; ++r) from[r] = opaque(data + min(first + r, count - 1) * cols);
    add_column<true>(from, panel, 0);
#pragma GCC unroll 1
    for (index_t col = 1; col < cols; ++col) add_column<false>(from, panel, col);
  }

  template <bool First>
  [[gnu::always_inline]] void add_column(const Sum* const (&from)[rows], const Sum* panel, index_t col) {
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < rows; ++r) {
      const vec<Sum> element = broadcast(from[r][col]);
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) {
        const vec<Sum> gap = load(panel + col * tile_cols<Sum> + v * width<Sum>) - element;
        if constexpr (First) {
          distances[r][v] = gap * gap;
        } else {
          distances[r][v] += gap * gap;
        }
      }
    }
  }
};

// How many rows a panel meets before the next panel has its turn.
template <class Sum>
inline index_t rows_in_block(index_t cols) {
  namespace tuning = cpu_nearest_tuning;
  const index_t fit = tuning::row_bytes / (padded<Sum>(cols) * index_t{sizeof(Sum)});
  return scored_rows<Sum>::room(min(max(fit, tuning::least_rows), tuning::most_rows));
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
