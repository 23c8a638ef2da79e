// Between a league_csr and a csr_view.
#pragma once

#include <league/core/csr.hpp>

#include "call.hpp"

namespace league::c {

template <class T, class Index>
csr_view<T, Index> matrix_of(const league_csr& a) {
  const device where = device_of(a.device);
  if (a.base != 0 && a.base != 1) refuse("base is ", a.base, ", but must be 0 or 1");
  if (count_of("rows", a.rows) == std::numeric_limits<index_t>::max()) refuse("rows is too large");
  const index_t offsets = a.offsets == nullptr && a.nonzeros == 0 ? 0 : a.rows + 1;
  return {a.rows,
          a.cols,
          array_of<Index>("offsets", where, a.offsets, offsets),
          array_of<Index>("columns", where, a.columns, a.nonzeros),
          array_of<T>("values", where, a.values, a.nonzeros),
          a.base == 1 ? index_base::one : index_base::zero};
}

template <class T, class Visit>
void with_matrix(const league_csr& a, const Visit& visit) {
  with_type("index_type", a.index_type, index_types{},
            [&](auto tag) { visit(matrix_of<T, typename decltype(tag)::type>(a)); });
}

template <class Visit>
void with_any_matrix(const league_csr& a, const Visit& visit) {
  with_type("value_type", a.value_type, blas_types{},
            [&](auto tag) { with_matrix<typename decltype(tag)::type>(a, visit); });
}

// An empty matrix may have no device of its own, so that is given.
template <class T, class Index>
league_csr csr_of(int device, const csr_view<T, Index>& a) {
  return {device,
          constant_of<T>(all_types{}),
          constant_of<Index>(all_types{}),
          a.base() == index_base::one ? 1 : 0,
          a.rows(),
          a.cols(),
          a.nonzeros(),
          a.offsets().data(),
          a.columns().data(),
          a.values().data()};
}

}  // namespace league::c
