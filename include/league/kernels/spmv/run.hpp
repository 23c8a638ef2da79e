// Sends a product with one vector to its device's kernel.
#pragma once

#include <league/kernels/rows/run.hpp>
#include <league/kernels/spmv/cpu/blocked.hpp>
#include <league/kernels/spmv/cpu/path.hpp>
#include <league/kernels/spmv/cpu/rows.hpp>
#include <league/kernels/spmv/gpu/blocked.hpp>
#include <league/kernels/spmv/gpu/path.hpp>
#include <league/kernels/spmv/gpu/rows.hpp>

namespace league::detail {

// Returns false if it met an offset or a column that is out of order or range, which it did not follow.
template <class Unit, class T, class Matrix>
bool spmv_by_path(const site<Unit>& at, const sparse_product<Matrix, T>& p, bool is_known_valid = false) {
  return at.is_gpu() ? gpu::spmv_by_path(at, p) : detail::cpu_spmv_by_path(at, p, is_known_valid);
}

// `repeats` may be null.
template <class Unit, class T, class Matrix>
void spmv_by_rows(const site<Unit>& at, const sparse_product<Matrix, T>& p, const row_repeat* repeats) {
  if (!at.is_gpu()) return detail::cpu_spmv_by_rows(at, p, repeats);
  repeats != nullptr ? gpu::spmv_by_rows<true>(at, p, repeats) : gpu::spmv_by_rows<false>(at, p, repeats);
}

// `multiply` takes a packed_product, and finishes every piece.
template <class Unit, class Product, class Multiply>
void through_blocks(const site<Unit>& at, const Product& product, const packed_blocks& blocks,
                    const Multiply& multiply) {
  const scratch<typename Product::sum> partials(at, blocks.slots() * block_side * product.width);
  const packed_product<Product> p{product, blocks, partials.data()};
  multiply(p);
  detail::for_each_row(at, blocks.later_count, block_side * product.width, 1, join_block_pieces<Product>{p});
}

template <class Unit, class T, class Matrix>
void spmv_by_blocks(const site<Unit>& at, const sparse_product<Matrix, T>& product, const packed_blocks& blocks) {
  detail::through_blocks(at, product, blocks, [&](const auto& p) {
    at.is_gpu() ? gpu::spmv_by_blocks(at, p) : detail::cpu_spmv_by_blocks(at, p);
  });
}

}  // namespace league::detail
