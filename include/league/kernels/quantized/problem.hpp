// Quantised weights as the kernels see them.
#pragma once

#include <league/kernels/gemm/problem.hpp>
#include <league/kernels/quantized/formats.hpp>

namespace league::detail {

// Byte and Scale are const in weights that are read.
template <class Format, class Byte, class Scale>
struct weight_layout {
  using format = Format;
  using scale = std::remove_const_t<Scale>;

  index_t rows;
  index_t cols;
  Byte* codes;
  index_t pitch;  // of the codes, in bytes
  strided_rows<Scale> scales;
  int block_bits;  // a block that is the whole row counts as the next power of two

  index_t row_bytes() const { return ceil_div<index_t>(cols, codes_per_byte<Format>); }
  index_t row_blocks() const { return (cols + (index_t{1} << block_bits) - 1) >> block_bits; }
  Byte* codes_at(index_t row, index_t col) const { return codes + row * pitch + (col >> (Format::bits == 4 ? 1 : 0)); }
  Scale* scale_at(index_t row, index_t col) const { return scales.at(row, col >> block_bits); }
};

template <class Format, class Scale>
using stored_weights = weight_layout<Format, const std::uint8_t, const Scale>;

template <class Format>
using new_weights = weight_layout<Format, std::uint8_t, typename Format::scale_type>;

// y = epilogue(alpha x w' + beta y). In `shape`, a is x, c is y, and b is empty.
template <class T, class C, class Weights>
struct weight_product {
  product<T, C> shape;
  Weights w;
};

// Raised from zero. An element is counted from the end, so that the first one wins.
struct weight_report {
  index_t not_finite;
};

}  // namespace league::detail
