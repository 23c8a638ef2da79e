// Checks quantised weights and the arguments beside them, and brings them to the kernels' form.
#pragma once

#include <league/kernels/gemm/checks.hpp>
#include <league/kernels/quantized/problem.hpp>

namespace league::detail {

// A block_size of 0 is the format's own.
template <class Format>
index_t checked_block_size(const char* operation, index_t block_size, index_t cols) {
  if (block_size == 0 || block_size == Format::block_size) return Format::block_size;
  if (std::is_same_v<Format, mxfp4>) fail(operation, ": block_size is ", block_size, ", but mxfp4's blocks have 32");
  const bool is_power = block_size >= weight_slice && (block_size & (block_size - 1)) == 0;
  if (!is_power && block_size < cols) {
    fail(operation, ": block_size is ", block_size, "; give a power of two from 32, or at least the ", cols,
         " columns for one block in each row");
  }
  return block_size;
}

inline index_t blocks_in(index_t cols, index_t block_size) { return cols == 0 ? 0 : (cols - 1) / block_size + 1; }

template <class Format, class Code, class Scale>
void check_weights(const char* operation, view<Code, 2> codes, view<Scale, 2> scales, index_t cols,
                   index_t block_size) {
  if (cols < 0) fail(operation, ": cols is ", cols);
  const index_t bytes = detail::blocks_in(cols, codes_per_byte<Format>);
  const index_t blocks = detail::blocks_in(cols, block_size);
  if (codes.extent(1) != bytes)
    fail(operation, ": codes is ", detail::shape_text(codes), ", but a row of ", cols, " weights has ", bytes,
         " bytes");
  if (scales.extent(0) != codes.extent(0) || scales.extent(1) != blocks) {
    fail(operation, ": scales is ", detail::shape_text(scales), ", but ", codes.extent(0), " rows of ", cols,
         " weights in blocks of ", block_size, " need ", codes.extent(0), "x", blocks);
  }
  if (codes.size() == 0) return;
  if (bytes > 1 && codes.stride(1) != 1)
    fail(operation, ": the bytes of a row of codes are ", codes.stride(1), " apart, but must be adjacent");
  check_same_device(operation, "scales", scales.where(), "codes", codes.where());
}

template <class Format, class Code, class Scale>
auto weight_layout_of(view<Code, 2> codes, view<Scale, 2> scales, index_t cols, index_t block_size) {
  using byte = std::conditional_t<std::is_const_v<Code>, const std::uint8_t, std::uint8_t>;
  return weight_layout<Format, byte, Scale>{codes.extent(0),
                                            cols,
                                            reinterpret_cast<byte*>(codes.data()),
                                            codes.extent(0) == 1 ? 0 : codes.stride(0),
                                            {scales.data(), scales.stride(0), scales.stride(1)},
                                            ceil_log2(max<index_t>(min(block_size, cols), weight_slice))};
}

// Q is a quantized_view.
template <class Q>
auto weights_of(const Q& q) {
  return detail::weight_layout_of<typename Q::format>(q.codes(), q.scales(), q.extent(1), q.block_size());
}

template <class Out, class Q>
void check_beside_weights(const char* operation, const char* name, const Out& out, const Q& q) {
  detail::check_distinct_elements(operation, name, out);
  detail::check_beside(operation, name, out, "q", q.codes());
  detail::check_beside(operation, name, out, "q", q.scales());
}

template <class Q>
std::string weights_text(const Q& q) {
  return detail::join(q.extent(0), "x", q.extent(1));
}

template <class T, class C, class Q>
auto check_weight_product(const char* operation, float alpha, view<const T, 2> x, const Q& q, float beta,
                          view<C, 2> y) {
  static_assert(is_weight_number<T>, "league: quantised weights multiply an x of half, bfloat16 or float");
  static_assert(std::is_same_v<C, T> || std::is_same_v<C, float>, "league: y has the element type of x, or float");
  if (x.extent(1) != q.extent(1) || y.extent(0) != x.extent(0) || y.extent(1) != q.extent(0)) {
    fail(operation, ": x is ", detail::shape_text(x), ", q is ", detail::weights_text(q), " and y is ",
         detail::shape_text(y), ", which do not make y = x transposed(q)");
  }
  detail::check_beside_weights(operation, "y", y, q);
  detail::check_beside(operation, "y", y, "x", x);
  weight_product<T, C, decltype(detail::weights_of(q))> problem{};
  problem.shape.m = y.extent(0);
  problem.shape.n = y.extent(1);
  problem.shape.c = detail::operand_of(y).first();
  problem.shape.beta = beta;
  if (is_zero(alpha) || x.extent(1) == 0) return problem;
  problem.shape.k = x.extent(1);
  problem.shape.a = detail::operand_of(x).first();
  problem.shape.alpha = alpha;
  problem.w = detail::weights_of(q);
  return problem;
}

}  // namespace league::detail
