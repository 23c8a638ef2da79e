// Reads points of any type and strides into the two layouts that the tiles take: rows, and panels with a point in
// each lane.
//
// A scaled point is rounded and stored before anything is subtracted from it. The compiler could otherwise fuse the two
// steps in one place and not in another, and equal points would not be at distance zero.
#pragma once

#include <league/cpu/arena.hpp>
#include <league/cpu/micro_kernel.hpp>
#include <league/cpu/simd_mask.hpp>
#include <league/kernels/knn/cpu/tuning.hpp>
#include <league/kernels/knn/problem.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// The length of a stored row, which ends in zeros.
template <class Sum>
inline index_t padded(index_t cols) {
  return round_up<index_t>(cols, width<Sum>);
}

template <class T>
inline point_set<T> item_of(point_set<T> set, index_t item) {
  set.data += item * set.item_stride;
  if (set.scales != nullptr) set.scales += item * set.rows;
  set.items = 1;
  return set;
}

// Point i of the first item, widened, scaled and padded.
template <class T>
[[gnu::noinline]] void read_row(const point_set<T>& set, index_t i, accumulator_t<T>* to) {
  const T* const from = set.row(0, i);
  const index_t cols = set.cols;
  const index_t stride = set.col_stride;
  const vec<T> scale = broadcast<accumulator_t<T>>(set.scales == nullptr ? 1 : set.scales[i]);
  index_t col = 0;
  if (stride == 1) {
    for (; col + width<T> <= cols; col += width<T>) store(to + col, scale * load(from + col));
    if (col < cols) store(to + col, scale * load_first(from + col, next_count<T>(cols - col)));
  } else {
    for (; col < cols; col += width<T>) {
      store(to + col, scale * gather(from + col * stride, stride, next_count<T>(cols - col)));
    }
  }
}

// The same, but with no copy and no padding if the point is already a row of the accumulator's type.
template <class T>
inline const accumulator_t<T>* row_of(const point_set<T>& set, index_t i, accumulator_t<T>* buffer) {
  if constexpr (!is_16_bit_float<T>) {
    if (set.col_stride == 1 && set.scales == nullptr) return set.row(0, i);
  }
  read_row(set, i, buffer);
  return buffer;
}

// Writes row - origin, padded, and returns its squared length.
template <class Sum>
inline Sum shift_row(const Sum* row, const Sum* origin, index_t cols, Sum* to) {
  vec<Sum> squares{};
  const auto put = [&](index_t col, vec<Sum> x) {
    x -= load(origin + col);
    store(to + col, x);
    squares += x * x;
  };
  index_t col = 0;
  for (; col + width<Sum> <= cols; col += width<Sum>) put(col, load(row + col));
  if (col < cols) put(col, load_first(row + col, next_count<Sum>(cols - col)));
  return sum_of<Sum>(squares);
}

// A place among the points that a few outliers cannot move: the median of a sample, in each dimension. `sample` has
// room for origin_samples rows.
template <class T, class Sum>
void find_origin(const point_set<T>& set, Sum* sample, Sum* origin) {
  constexpr int count = cpu_nearest_tuning::origin_samples;
  const index_t length = padded<Sum>(set.cols);
  for (int s = 0; s < count; ++s) read_row(set, (2 * s + 1) * set.rows / (2 * count), sample + s * length);
  for (index_t col = 0; col < length; col += width<Sum>) {
    vec<Sum> sorted[count];
    for (int s = 0; s < count; ++s) {
      vec<Sum> x = load(sample + s * length + col);
      for (int i = 0; i < s; ++i) {
        const vec<Sum> low = lesser(x, sorted[i]);
        x = greater(x, sorted[i]);
        sorted[i] = low;
      }
      sorted[s] = x;
    }
    store(origin + col, sorted[count / 2]);
  }
}

// Transposes a vector's width of points into `cols` rows of a panel.
template <class T>
inline void pack_lanes(const point_set<T>& set, const index_t* points, accumulator_t<T>* to) {
  constexpr int lanes = width<T>;
  constexpr int step = tile_cols<accumulator_t<T>>;
  const index_t cols = set.cols;
  const index_t stride = set.col_stride;
  const T* rows[lanes];
  LEAGUE_EACH_REGISTER
  for (int l = 0; l < lanes; ++l) rows[l] = set.row(0, points[l]);
  if (stride != 1) {
    bool is_run = set.row_stride == 1;
    for (int l = 1; l < lanes; ++l) is_run = is_run && points[l] == points[0] + l;
    for (index_t col = 0; col < cols; ++col) {
      T column[lanes];
      for (int l = 0; l < lanes && !is_run; ++l) column[l] = rows[l][col * stride];
      store(to + col * step, load(is_run ? rows[0] + col * stride : column));
    }
    return;
  }
  const index_t ahead = 2 * step * set.row_stride;
  index_t col = 0;
  vec<T> square[lanes];
  for (; col + lanes <= cols; col += lanes) {
    LEAGUE_EACH_REGISTER
    for (int l = 0; l < lanes; ++l) {
      prefetch(rows[l], ahead + col);
      square[l] = load(rows[l] + col);
    }
    transpose<T>(square);
    LEAGUE_EACH_REGISTER
    for (int l = 0; l < lanes; ++l) store(to + (col + l) * step, square[l]);
  }
  const auto rest = static_cast<int>(cols - col);
  if (rest == 0) return;
  LEAGUE_EACH_REGISTER
  for (int l = 0; l < lanes; ++l) square[l] = load_first(rows[l] + col, rest);
  transpose<T>(square);
  LEAGUE_EACH_REGISTER
  for (int l = 0; l < lanes - 1; ++l) {
    if (l < rest) store(to + (col + l) * step, square[l]);
  }
}

// A panel, (column, tile_cols), of the listed points of the first item, widened and scaled.
template <class T>
[[gnu::noinline]] void pack_listed(const point_set<T>& set, const index_t* points, accumulator_t<T>* panel) {
  constexpr int step = tile_cols<accumulator_t<T>>;
  for (int lane = 0; lane < step; lane += width<T>) {
    accumulator_t<T>* const to = panel + lane;
    pack_lanes(set, points + lane, to);
    if (set.scales == nullptr) continue;
    vec<T> scales{};
    for (int l = 0; l < width<T>; ++l) scales[l] = set.scales[points[lane + l]];
    for (index_t col = 0; col < set.cols; ++col) store(to + col * step, scales * load(to + col * step));
  }
}

// Whether the points are of few dimensions and lie back to back, as the accumulator's type. If so, calls f with their
// number of columns as a constant.
template <int Cols = cpu_nearest_tuning::narrow_cols, class T, class F>
inline bool with_narrow_cols(const point_set<T>& set, F f) {
  if constexpr (Cols == 0 || is_16_bit_float<T>) {
    return false;
  } else {
    if (set.cols < Cols) return with_narrow_cols<Cols - 1>(set, f);
    if (set.cols > Cols || set.row_stride != Cols || set.col_stride != 1 || set.scales != nullptr) return false;
    f(std::integral_constant<int, Cols>{});
    return true;
  }
}

// Column Col of a vector's width of points, which lie in the Cols vectors of `run`. It takes them in one at a time.
template <int Col, int Next = 1, class V, int Cols, int... L>
inline V column_of(const V (&run)[Cols], V so_far, std::integer_sequence<int, L...> lanes) {
  if constexpr (Next == Cols) {
    return so_far;
  } else {
    constexpr int count = sizeof...(L);
    const V more = __builtin_shufflevector(so_far, run[Next],
                                           ((L * Cols + Col) / count == Next ? count + (L * Cols + Col) % count
                                            : Next == 1                      ? (L * Cols + Col) % count
                                                                             : L)...);
    return column_of<Col, Next + 1>(run, more, lanes);
  }
}

template <class Sum, int... Col>
[[gnu::noinline]] void pack_narrow(const Sum* points, Sum* panel, std::integer_sequence<int, Col...> /*cols*/) {
  constexpr int cols = sizeof...(Col);
  LEAGUE_EACH_REGISTER
  for (int lane = 0; lane < tile_cols<Sum>; lane += width<Sum>) {
    const vec<Sum> run[cols] = {load(points + lane * cols + Col * width<Sum>)...};
    (store(panel + Col * tile_cols<Sum> + lane, column_of<Col>(run, run[0], lane_numbers<vec<Sum>>{})), ...);
  }
}

// A panel of the points from `first` on. Past the last one it repeats that.
template <class T>
inline void pack_run(const point_set<T>& set, index_t first, accumulator_t<T>* panel) {
  const auto pack_whole = [&](auto cols) {
    pack_narrow(set.data + first * cols, panel, std::make_integer_sequence<int, cols>{});
  };
  if (first + tile_cols<accumulator_t<T>> <= set.rows && with_narrow_cols(set, pack_whole)) return;
  index_t points[tile_cols<accumulator_t<T>>];
  for (int l = 0; l < tile_cols<accumulator_t<T>>; ++l) points[l] = min(first + l, set.rows - 1);
  pack_listed(set, points, panel);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
