// The register-blocked product of int8 blocks, and their packing. A 32-bit lane holds a few adjacent depths, whose
// products one instruction adds to a sum: four bytes with VNNI, and otherwise two 16-bit integers.
#pragma once

#include <league/cpu/micro_kernel.hpp>
#include <league/cpu/pack.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

inline constexpr int depths_per_word = LEAGUE_SIMD_VNNI ? 4 : 2;

// VNNI's left operand is unsigned, so a is packed with 128 added, and each sum starts at -128 times its column of b.
inline constexpr std::uint32_t left_offsets = LEAGUE_SIMD_VNNI ? 0x80808080U : 0;

[[gnu::always_inline]] inline word_vec add_dots(word_vec sums, word_vec a, word_vec b) {
#if LEAGUE_SIMD_VNNI && defined(__AVX512F__)
  __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
  return sums;
#elif LEAGUE_SIMD_VNNI
  __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(a), "x"(b));
  return sums;
#elif !LEAGUE_GPU_PASS && (defined(__AVX512BW__) || (defined(__AVX2__) && !defined(__AVX512F__)))
  __asm__("vpmaddwd %2, %1, %0" : "=v"(a) : "v"(a), "v"(b));
  return sums + a;
#elif LEAGUE_SIMD_MAY_WIDEN
  __asm__("pmaddwd %1, %0" : "+x"(a) : "x"(b));
  return sums + a;
#else
  const auto upper = [](word_vec v) { return bit_cast<int_vec>(v) >> 16; };
  return sums + bit_cast<word_vec>(upper(a << 16) * upper(b << 16) + upper(a) * upper(b));
#endif
}

inline word_vec load_lanes(const std::uint32_t* from) {
  word_vec v;
  __builtin_memcpy(&v, from, sizeof v);
  return v;
}

inline void store_lanes(std::uint32_t* to, word_vec v) { __builtin_memcpy(to, &v, sizeof v); }

// A vector of words from `count` adjacent depths, and then zeros.
inline word_vec words_along(const std::int8_t* from, index_t count) {
  using bytes = vector_of<std::int8_t, width<float> * depths_per_word>::type;
  bytes line{};
  if (count >= lane_count<bytes>) {
    __builtin_memcpy(&line, from, sizeof line);
  } else {
    __builtin_memcpy(&line, from, static_cast<std::size_t>(count));
  }
  using part = std::conditional_t<depths_per_word == 4, std::int8_t, std::int16_t>;
  return bit_cast<word_vec>(__builtin_convertvector(line, vector_of<part, lane_count<bytes>>::type));
}

// Word `word` of the lines from `first` on, with zeros outside the block. Its rows are lines, and its columns depths.
inline word_vec words_across(const strided_block<const std::int8_t>& from, index_t first, index_t word) {
  using bytes = vector_of<std::int8_t, width<float>>::type;
  constexpr int bits = 32 / depths_per_word;
  const int count = next_count<float>(from.rows - first);
  word_vec words{};
  LEAGUE_EACH_REGISTER
  for (int d = 0; d < depths_per_word; ++d) {
    if (word * depths_per_word + d >= from.cols) break;
    const std::int8_t* const start = from.at(first, word * depths_per_word + d);
    bytes line{};
    if (from.row_stride == 1 && count == width<float>) {
      __builtin_memcpy(&line, start, sizeof line);
    } else {
      for (int i = 0; i < count; ++i) line[i] = start[i * from.row_stride];
    }
    words |= (bit_cast<word_vec>(__builtin_convertvector(line, int_vec)) & ((1U << bits) - 1)) << (d * bits);
  }
  return words;
}

// Calls put(line, word, vector) for each square of lines by words. With ByLines a vector is part of one line, and else
// one word of several.
template <bool ByLines, class Put>
void pack_squares(const strided_block<const std::int8_t>& from, const Put& put) {
  constexpr int side = width<float>;
  const index_t words = ceil_div<index_t>(from.cols, depths_per_word);
  const bool reads_lines = from.col_stride == 1;
  const auto pack_square = [&](index_t line, index_t word) {
    vec<float> square[side];
    const index_t depth = word * depths_per_word;
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < side; ++i) {
      square[i] = bit_cast<vec<float>>(
          reads_lines ? words_along(from.at(min(line + i, from.rows - 1), depth), from.cols - depth)
                      : words_across(from, line, word + i));
    }
    if (reads_lines != ByLines) transpose<float>(square);
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < side; ++i)
      put(ByLines ? line + i : line, ByLines ? word : word + i, bit_cast<word_vec>(square[i]));
  };
  const index_t slow = reads_lines ? from.rows : words;
  const index_t fast = reads_lines ? words : from.rows;
  for (index_t i = 0; i < slow; i += side) {
    for (index_t j = 0; j < fast; j += side) pack_square(reads_lines ? i : j, reads_lines ? j : i);
  }
}

// Packed blocks, whose sides have room up to whole squares and tiles. Sums wrap.
struct byte_block {
  std::uint32_t* a;  // rows of words
  index_t a_row_stride;
  std::uint32_t* b;  // panels of tile_cols<float> columns
  index_t b_panel_stride;
  std::uint32_t* starts;  // of each column's sums
  std::uint32_t* c;
  index_t c_row_stride;

  static constexpr int panel_cols = tile_cols<float>;

  [[gnu::noinline]] void pack_a(const strided_block<const std::int8_t>& rows) const {
    pack_squares<true>(rows, [to = a, stride = a_row_stride](index_t row, index_t word, word_vec v) {
      store_lanes(to + row * stride + word, v ^ left_offsets);
    });
  }

  [[gnu::noinline]] void pack_b(const strided_block<const std::int8_t>& columns) const {
    const panels<std::uint32_t, panel_cols> to{b, panel_cols, b_panel_stride};
    pack_squares<false>(columns, [to](index_t col, index_t word, word_vec v) { store_lanes(to.at(word, col), v); });
    for (index_t col = 0; col < columns.rows; col += width<float>) {
      word_vec sums[4] = {};
      for (index_t word = 0; left_offsets != 0 && word * depths_per_word < columns.cols; word += 4) {
        LEAGUE_EACH_REGISTER
        for (int i = 0; i < 4; ++i)
          sums[i] = add_dots(sums[i], word_vec{} + left_offsets, load_lanes(to.at(word + i, col)));
      }
      store_lanes(starts + col, 0 - (sums[0] + sums[1] + sums[2] + sums[3]));
    }
  }

  // c = a b, or c += a b.
  void multiply(index_t rows, index_t cols, index_t depth, bool adds) const {
    const index_t words = ceil_div<index_t>(depth, depths_per_word);
    for (index_t row = 0; row < rows;) {
      const bool is_tall = rows - row > 2;
      for (index_t col = 0; col < cols; col += panel_cols)
        is_tall ? multiply_tile<tile_real_rows>(row, col, words, adds) : multiply_tile<2>(row, col, words, adds);
      row += is_tall ? tile_real_rows : 2;
    }
  }

 private:
  template <int Rows>
  [[gnu::noinline]] void multiply_tile(index_t row, index_t col, index_t words, bool adds) const {
    std::uint32_t* const out = c + row * c_row_stride + col;
    const std::uint32_t* right = b + col / panel_cols * b_panel_stride;
    const std::uint32_t* left[Rows];
    word_vec sums[Rows][tile_vectors];
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < Rows; ++r) {
      left[r] = opaque(a + (row + r) * a_row_stride);
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) {
        sums[r][v] = load_lanes(starts + col + v * width<float>);
        if (adds) sums[r][v] += load_lanes(out + r * c_row_stride + v * width<float>);
      }
    }
#pragma GCC unroll 2
    for (index_t word = 0; word < words; ++word, right += panel_cols) {
      word_vec line[tile_vectors];
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) line[v] = load_lanes(right + v * width<float>);
      LEAGUE_EACH_REGISTER
      for (int r = 0; r < Rows; ++r) {
        const word_vec element = word_vec{} + left[r][word];
        LEAGUE_EACH_REGISTER
        for (int v = 0; v < tile_vectors; ++v) sums[r][v] = add_dots(sums[r][v], element, line[v]);
      }
    }
    LEAGUE_EACH_REGISTER
    for (int r = 0; r < Rows; ++r) {
      LEAGUE_EACH_REGISTER
      for (int v = 0; v < tile_vectors; ++v) store_lanes(out + r * c_row_stride + v * width<float>, sums[r][v]);
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
