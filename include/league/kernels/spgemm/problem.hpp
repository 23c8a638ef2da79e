// A product of two sparse matrices, as the kernels see it.
//
// It is Gustavson's algorithm in two passes: the first counts each row's distinct columns, and the second fills a
// result of exactly that size. Every device adds an entry's products in the order of a's entries.
#pragma once

#include <league/core/raw.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail {

// Both patterns are valid and have entries, and each row of b has strictly rising columns.
template <class Index, class Offset>
struct product_pattern {
  using key = unsigned_of<sizeof(Index)>;  // one of b's columns, as it is stored
  using word = unsigned_of<sizeof(Offset)>;

  sparse_pattern<Index, Offset> a;
  sparse_pattern<Index, Offset> b;
  index_t cols;
  word* offsets;  // the result's, in b's base. Between the passes, offsets[r + 1] is the length of row r
  key* columns;

  [[gnu::always_inline]] index_t start_of(const word* in, index_t row) const {
    return static_cast<index_t>(in[row]) - b.base;
  }
};

template <class T, class Index, class Offset>
struct spgemm_problem : product_pattern<Index, Offset> {
  const T* a_values;
  const T* b_values;
  T* values;
};

// Fibonacci hashing: the top `bits` of a product.
template <class Key>
[[gnu::always_inline]] inline std::uint32_t home_slot(Key column, int bits) {
  auto folded = static_cast<std::uint32_t>(column);
  if constexpr (sizeof(Key) > 4) folded += static_cast<std::uint32_t>(column >> 32) * 0x85ebca6bU;
  return folded * 0x9e3779b1U >> (32 - bits);
}

}  // namespace league::detail
