// The register-blocked product of two blocks that are in cache.
//
// A tile of c stays in registers over the whole depth. Each step loads a row of b as vectors and broadcasts a column of
// a, so a may have any strides and b needs only contiguous rows: packing is a choice, not a condition. A complex row of
// a counts as two real rows, whose sums are combined once at the end, so complex products run at the full rate too.
#pragma once

#include <league/cpu/simd_memory.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// 12 of 16 registers hold sums, or 24 of 32. The rest hold a row of b and elements of a.
inline constexpr int tile_real_rows = vector_registers == 32 ? 8 : 6;
inline constexpr int tile_vectors = vector_registers == 32 ? 3 : 2;

template <class T>
inline constexpr int tile_rows = tile_real_rows / parts<T>;

template <class T>
inline constexpr int tile_cols = tile_vectors * width<T>;

inline constexpr index_t b_lookahead = 8;  // chosen: rows of a packed panel between its prefetch and its use

// Lower tiles come in steps of two real rows, which halves the code.
template <class T>
inline constexpr int tile_row_step = 2 / parts<T>;

// c = alpha a b + beta c, for float, double or complex T. Where beta is zero c is not read.
template <class T>
struct block_product {
  index_t rows;
  index_t cols;
  index_t depth;
  const T* a;
  index_t a_row_stride;
  index_t a_col_stride;
  const T* b;  // in panels of tile_cols<T> columns (pack.hpp)
  index_t b_row_stride;
  index_t b_panel_stride;
  T* c;  // with contiguous rows
  index_t c_row_stride;
  T alpha;
  T beta;
  bool conjugate_a;
  bool conjugate_b;
};

// Hides how a pointer was computed. Otherwise clang derives each row of a tile from the one before, on every step.
template <class T>
inline const T* opaque(const T* pointer) {
#if !LEAGUE_GPU_PASS
  __asm__("" : "+r"(pointer));
#endif
  return pointer;
}

// g++ for AArch64 would load a whole column of a first, and spill sums to make room.
inline void keep_instruction_order() {
#if defined(__aarch64__) && !defined(__clang__)
  __asm__ volatile("");
#endif
}

enum class tile_kind {
  packed,   // whole, with the unit strides of packed operands
  strided,  // whole in width
  ragged,   // its last vector may be partial
};

template <class T, int Rows, int Vectors, tile_kind Kind>
class register_tile {
 public:
  // The last vector has `last_count` elements.
  explicit register_tile(int last_count) : last_count_(last_count) {
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < Rows * parts<T>; ++r) {
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < Vectors; ++v) sums_[r][v] = vec<T>{};
    }
  }

  // Adds the product of column `at` of the rows `a`, and the row `b`.
  [[gnu::always_inline]] void add_step(const T* const (&a)[Rows], index_t at, const T* b) {
    vec<T> row[Vectors];
    LEAGUE_EACH_REGISTER
    for (int v = 0; v < Vectors; ++v) row[v] = read(b, v);
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < Rows * parts<T>; ++r) {
      const vec<T> element = broadcast(reinterpret_cast<const lane_t<T>*>(a[r / parts<T>] + at)[r % parts<T>]);
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < Vectors; ++v) sums_[r][v] += element * row[v];
      if (r % 4 == 3) keep_instruction_order();
    }
  }

  // For sums that were made elsewhere.
  [[gnu::always_inline]] void set_row(int r, vec<T> first, vec<T> second) {
    sums_[r][0] = first;
    sums_[r][1] = second;
  }

  template <bool ReadC>
  [[gnu::always_inline]] void write(const block_product<T>& p, T* c, index_t rows) const {
    const scalar<T> alpha(p.alpha);
    const scalar<T> beta(p.beta);
    const index_t stride = p.c_row_stride;
    const lane_t<T> sign_a = p.conjugate_a ? -1 : 1;
    const lane_t<T> sign_b = p.conjugate_b ? -1 : 1;
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < Rows; ++r) {
      if (r == max(Rows - 1, 1) && rows < Rows) break;
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < Vectors; ++v) {
        vec<T> value = alpha.times(sum(r, v, sign_a, sign_b));
        if constexpr (ReadC) value = beta.times_plus(read(c + r * stride, v), value);
        T* const to = c + r * stride + v * width<T>;
        is_partial(v) ? store_first(to, value, last_count_) : store(to, value);
      }
    }
  }

 private:
  static constexpr bool is_partial(int v) { return Kind == tile_kind::ragged && v == Vectors - 1; }

  [[gnu::always_inline]] vec<T> read(const T* row, int v) const {
    return is_partial(v) ? load_first(row + v * width<T>, last_count_) : load(row + v * width<T>);
  }

  [[gnu::always_inline]] vec<T> sum(int r, int v, [[maybe_unused]] lane_t<T> sign_a,
                                    [[maybe_unused]] lane_t<T> sign_b) const {
    if constexpr (is_complex<T>) {
      return sums_[2 * r][v] * alternate<lane_t<T>>(1, sign_b) +
             swap_lanes<1>(sums_[2 * r + 1][v]) * alternate(-sign_a * sign_b, sign_a);
    } else {
      return sums_[r][v];
    }
  }

  vec<T> sums_[Rows * parts<T>][Vectors];
  int last_count_;
};

// The tiles of one strip of rows that cover `cols` columns from panel `first_panel` on. The strip may be one row short
// of Rows: its last row is then computed twice and stored once.
template <class T, int Rows, int Vectors, tile_kind Kind>
[[gnu::noinline]] void multiply_tiles(const block_product<T>& p, index_t row, index_t first_panel, index_t cols) {
  const index_t rows = min<index_t>(Rows, p.rows - row);
  const T* a[Rows];
  LEAGUE_EACH_REGISTER
  for (int r = 0; r < Rows; ++r) a[r] = opaque(p.a + (row + (r == Rows - 1 ? rows - 1 : r)) * p.a_row_stride);
  for (index_t panel = first_panel; cols > 0; ++panel, cols -= tile_cols<T>) {
    const T* const b = p.b + panel * p.b_panel_stride;
    T* const c = p.c + row * p.c_row_stride + panel * tile_cols<T>;
    const index_t depth = p.depth;
    register_tile<T, Rows, Vectors, Kind> tile(next_count<T>(cols - (Vectors - 1) * width<T>));
    if constexpr (Kind == tile_kind::packed) {
      // The tile of c, and a line of each row of the next strip of a, arrive while this tile is computed. More at once
      // would hold up the loads of b.
      LEAGUE_EACH_REGISTER
      for (int r = 0; r < Rows; ++r) {
        LEAGUE_EACH_REGISTER
        for (int i = 0; i < tile_cols<T>; i += line_of<T>) prefetch(c, r * p.c_row_stride + tile_cols<T> - 1 - i);
        prefetch(a[r], Rows * p.a_row_stride + min(panel * line_of<T>, depth));
      }
#pragma GCC unroll 4
      for (index_t k = 0; k < depth; ++k) {
        LEAGUE_EACH_REGISTER
        for (int i = 0; i < tile_cols<T>; i += line_of<T>) prefetch(b, (k + b_lookahead) * tile_cols<T> + i);
        tile.add_step(a, k, b + k * tile_cols<T>);
      }
    } else {
      const index_t a_step = p.a_col_stride;
      const index_t b_step = p.b_row_stride;
#pragma GCC unroll 1
      for (index_t k = 0; k < depth; ++k) tile.add_step(a, k * a_step, b + k * b_step);
    }
    is_zero(p.beta) ? tile.template write<false>(p, c, rows) : tile.template write<true>(p, c, rows);
  }
}

// The columns of a strip that are left after its whole tiles.
template <class T, int Rows, int Vectors = tile_vectors>
inline void multiply_edge(const block_product<T>& p, index_t row, index_t panel, index_t cols) {
  if constexpr (Vectors > 1) {
    if (cols <= (Vectors - 1) * width<T>) return multiply_edge<T, Rows, Vectors - 1>(p, row, panel, cols);
  }
  multiply_tiles<T, Rows, Vectors, tile_kind::ragged>(p, row, panel, cols);
}

// With the lowest tile that covers `rows`, or the tallest.
template <class T, int Rows = tile_rows<T>>
inline void multiply_strip(const block_product<T>& p, index_t row, index_t rows) {
  constexpr int lower = Rows - tile_row_step<T>;
  if constexpr (lower > 0) {
    if (rows <= lower) return multiply_strip<T, lower>(p, row, rows);
  }
  const index_t whole_panels = p.cols / tile_cols<T>;
  const index_t whole = whole_panels * tile_cols<T>;
  if (Rows == tile_rows<T> && p.a_col_stride == 1 && p.b_row_stride == tile_cols<T>) {
    multiply_tiles<T, tile_rows<T>, tile_vectors, tile_kind::packed>(p, row, 0, whole);
  } else if (whole > 0) {
    multiply_tiles<T, Rows, tile_vectors, tile_kind::strided>(p, row, 0, whole);
  }
  if (whole < p.cols) multiply_edge<T, Rows>(p, row, whole_panels, p.cols - whole);
}

// A strip of a stays in the first-level cache while all of b streams past it.
template <class T>
void multiply_block(const block_product<T>& p) {
  for (index_t row = 0; row < p.rows; row += tile_rows<T>) multiply_strip(p, row, p.rows - row);
}

// The same for a block that is a whole product, so that its strips need not line up with those of other blocks. The
// lowest tile has too few sums to hide their latency, and is avoided by lowering the strip before it.
template <class T>
void multiply_whole(const block_product<T>& p) {
  constexpr int step = tile_row_step<T>;
  for (index_t row = 0; row < p.rows;) {
    const index_t left = p.rows - row;
    const index_t rows =
        left > tile_rows<T> && left <= tile_rows<T> + step ? tile_rows<T> - step : min<index_t>(left, tile_rows<T>);
    multiply_strip(p, row, rows);
    row += rows;
  }
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
