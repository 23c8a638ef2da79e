// A random fill as the kernels see it.
#pragma once

#include <league/kernels/random/distributions.hpp>

namespace league::detail {

// Contiguous elements, of which the first is draw `skipped` of block `first_block`.
template <class T>
struct fill_problem {
  T* data;
  index_t count;
  std::uint64_t seed;
  std::uint64_t first_block;
  int skipped;

  index_t blocks() const { return ceil_div<index_t>(skipped + count, draws_per_block<T>); }
};

}  // namespace league::detail
