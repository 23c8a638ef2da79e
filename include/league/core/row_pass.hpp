// An operation on each row of a batch (gpu/groups.hpp), for any device.
#pragma once

#include <league/core/config.hpp>

namespace league::detail {

template <class Operation>
struct row_pass {
  index_t items;
  index_t rows;
  index_t length;  // of a typical row
  Operation operation;
};

template <class Operation>
row_pass(index_t, index_t, index_t, Operation) -> row_pass<Operation>;

}  // namespace league::detail
