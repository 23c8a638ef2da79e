// Quantised weights: matrices of 8-bit or 4-bit codes, with a scale for each block of a row, and products with them.
//
// The formats are int8, int4, nf4 and mxfp4. A weight is its code's value times its block's scale. A row's codes are
// adjacent bytes, with 4-bit ones low nibble first, and each row starts on a byte. A block has a power of two of
// weights, from 32, or is the whole row; mxfp4's have 32. A row's last block may be short.
#pragma once

#include <league/gemm.hpp>
#include <league/kernels/quantized/run.hpp>

namespace league {

struct quantize_options {
  // The weights that share a scale. 0 is the format's own: 128 for int8 and int4, 64 for nf4 and 32 for mxfp4.
  index_t block_size = 0;
};

// Codes and scales that something else owns. Scale may be half or bfloat16 in place of float.
template <class Format, class Scale = typename Format::scale_type>
class quantized_view {
  static_assert(detail::is_weight_format<Format>, "league: the formats are int8, int4, nf4 and mxfp4");
  static_assert(std::is_same_v<Format, mxfp4> ? std::is_same_v<Scale, std::uint8_t> : detail::is_weight_number<Scale>,
                "league: mxfp4's scales are bytes, and the others' are float, half or bfloat16");

 public:
  using format = Format;
  using code_type = typename Format::code_type;

  quantized_view() = default;

  // `codes` is (row, byte), with any pitch, and `scales` is (row, block), with any strides. Throws argument_error
  // unless they are on one device, and have the extents for rows of `cols` weights.
  quantized_view(view<const code_type, 2> codes, view<const Scale, 2> scales, index_t cols,
                 const quantize_options& options = {})
      : codes_(codes),
        scales_(scales),
        cols_(cols),
        block_size_(detail::checked_block_size<Format>("quantized_view", options.block_size, cols)) {
    detail::check_weights<Format>("quantized_view", codes, scales, cols, block_size_);
  }

  index_t extent(int d) const { return d == 0 ? codes_.extent(0) : cols_; }
  index_t block_size() const { return block_size_; }
  device where() const { return codes_.where(); }
  view<const code_type, 2> codes() const { return codes_; }
  view<const Scale, 2> scales() const { return scales_; }

 private:
  view<const code_type, 2> codes_;
  view<const Scale, 2> scales_;
  index_t cols_ = 0;
  index_t block_size_ = Format::block_size;
};

// Owns its codes and scales. Move-only, and not initialised. Rows of codes start on 16 bytes.
template <class Format>
class quantized_matrix {
  static_assert(detail::is_weight_format<Format>, "league: the formats are int8, int4, nf4 and mxfp4");

 public:
  using format = Format;
  using code_type = typename Format::code_type;
  using scale_type = typename Format::scale_type;

  // Empty, on the host.
  quantized_matrix() = default;

  quantized_matrix(device where, index_t rows, index_t cols, const quantize_options& options = {})
      : cols_(cols), block_size_(detail::checked_block_size<Format>("quantized_matrix", options.block_size, cols)) {
    detail::check_extents("quantized_matrix", detail::shape_of(rows, cols).data(), 2);
    codes_ = {where, rows, detail::blocks_in(row_bytes(), 16) * 16};
    scales_ = {where, rows, detail::blocks_in(cols, block_size_)};
  }

  quantized_matrix(quantized_matrix&& other) noexcept { *this = std::move(other); }

  quantized_matrix& operator=(quantized_matrix&& other) noexcept {
    codes_ = std::move(other.codes_);
    scales_ = std::move(other.scales_);
    cols_ = std::exchange(other.cols_, 0);
    block_size_ = other.block_size_;
    return *this;
  }

  index_t extent(int d) const { return d == 0 ? codes_.extent(0) : cols_; }
  index_t block_size() const { return block_size_; }
  device where() const { return codes_.where(); }

  // These would outlive a temporary: give that a name.
  league::view<code_type, 2> codes() & { return codes_.slice(1, 0, row_bytes()); }
  league::view<const code_type, 2> codes() const& { return codes_.slice(1, 0, row_bytes()); }
  league::view<scale_type, 2> scales() & { return scales_; }
  league::view<const scale_type, 2> scales() const& { return scales_; }
  quantized_view<Format> view() const& { return {codes(), scales(), cols_, {block_size_}}; }
  void codes() const&& = delete;
  void scales() const&& = delete;
  void view() const&& = delete;

 private:
  index_t row_bytes() const { return detail::blocks_in(cols_, detail::codes_per_byte<Format>); }

  tensor<code_type, 2> codes_;
  tensor<scale_type, 2> scales_;
  index_t cols_ = 0;
  index_t block_size_ = Format::block_size;
};

// The nearest codes to w, a matrix of half, bfloat16 or float, on its device. Every device gives the same bytes. Throws
// argument_error at the first weight that is not finite.
template <class Format, class W, class Unit = detail::this_unit, detail::if_any_operand<W> = 0>
quantized_matrix<Format> quantize(W&& w, const quantize_options& options = {}) {
  static_assert(detail::rank_of<W> == 2, "league: quantize takes a matrix of rank 2");
  const view<const detail::value_of<W>, 2> from = detail::stored_view(w);
  const index_t block_size = detail::checked_block_size<Format>("quantize", options.block_size, from.extent(1));
  quantized_matrix<Format> q(from.where(), from.extent(0), from.extent(1), {block_size});
  detail::run_quantize<Unit>(from, detail::weight_layout_of<Format>(q.codes(), q.scales(), q.extent(1), block_size));
  return q;
}

// Each code's value times its scale, in float, and then rounded to out's type: half, bfloat16 or float.
template <class Format, class Scale, class Out, class Unit = detail::this_unit>
void dequantize(const quantized_view<Format, Scale>& q, Out&& out) {
  detail::run_dequantize<Unit>(q, out);
}

template <class Format, class Out, class Unit = detail::this_unit>
void dequantize(const quantized_matrix<Format>& q, Out&& out) {
  detail::run_dequantize<Unit>(q.view(), out);
}

// A copy on `where`.
template <class Format, class Unit = detail::this_unit>
quantized_matrix<Format> to_device(device where, const quantized_matrix<Format>& q) {
  quantized_matrix<Format> result(where, q.extent(0), q.extent(1), {q.block_size()});
  const auto copy_part = [](auto from, auto to) { detail::run_copy<Unit>(from, to); };
  copy_part(q.codes(), result.codes());
  copy_part(q.scales(), result.scales());
  return result;
}

// What `transposed` gives, for gemm. That of a temporary matrix owns it.
template <class Format, class Scale>
struct transposed_quantized {
  quantized_view<Format, Scale> base;
  std::shared_ptr<const void> owner;
};

template <class Format, class Scale>
transposed_quantized<Format, Scale> transposed(const quantized_view<Format, Scale>& q) {
  return {q, nullptr};
}

template <class Format>
transposed_quantized<Format, typename Format::scale_type> transposed(const quantized_matrix<Format>& q) {
  return {q.view(), nullptr};
}

template <class Format>
transposed_quantized<Format, typename Format::scale_type> transposed(quantized_matrix<Format>&& q) {
  const auto kept = std::make_shared<const quantized_matrix<Format>>(std::move(q));
  return {kept->view(), kept};
}

// y = alpha x q' + beta y, by gemm.hpp's rules. x is a matrix of half, bfloat16 or float, with any strides, and y has
// that type or float. Sums are in float. A GPU's matrix units take nf4's values rounded to the 16 bits of x's type.
//
// The weights come by value, so that these overloads match as well as gemm.hpp's do, and win by being more special.
// NOLINTBEGIN(performance-unnecessary-value-param)
template <class Alpha, class X, class Format, class Scale, class Beta, class Y, class Unit = detail::this_unit>
void gemm(const Alpha& alpha, X&& x, transposed_quantized<Format, Scale> q, const Beta& beta, Y&& y) {
  detail::run_weight_product<Unit>(alpha, x, q.base, beta, y);
}

template <class Alpha, class X, class Format, class Scale, class Beta, class Y, class F,
          detail::if_not<F, gemm_options> = 0, class Unit = detail::this_unit>
void gemm(const Alpha& alpha, X&& x, transposed_quantized<Format, Scale> q, const Beta& beta, Y&& y, F epilogue) {
  detail::run_weight_product<Unit>(alpha, x, q.base, beta, y, epilogue);
}

template <class X, class Format, class Scale, class Y, class Unit = detail::this_unit>
void gemm(X&& x, transposed_quantized<Format, Scale> q, Y&& y) {
  detail::run_weight_product<Unit>(1, x, q.base, 0, y);
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace league
