// Memory as code for any device sees it.
#pragma once

#include <league/core/config.hpp>

namespace league::detail {

template <class T>
struct strided_rows {
  T* data;
  index_t row_stride;
  index_t col_stride;

  index_t offset(index_t row, index_t col) const { return row * row_stride + col * col_stride; }
  T* at(index_t row, index_t col) const { return data + row * row_stride + col * col_stride; }
  strided_rows transposed() const { return {data, col_stride, row_stride}; }
};

// Stands in on a CPU for a GPU's team, whose `global` marks a pointer as one to device memory.
struct host_memory {
  template <class T>
  T* global(T* pointer) const {
    return pointer;
  }
};

}  // namespace league::detail
