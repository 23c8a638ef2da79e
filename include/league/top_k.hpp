// The largest or smallest few of each row, with their places.
#pragma once

#include <league/kernels/top_k/checks.hpp>
#include <league/kernels/top_k/run.hpp>

namespace league {

struct top_k_options {
  bool largest = true;
};

// Stores the k largest keys of each row in `values`, largest first, and their columns in `indices`. k is the outputs'
// last extent, and at most 1024. All three are matrices, or all are one row, with any strides.
//
// The keys and their order are those of sort: NaN is above everything, the zeros are equal, and equal keys keep their
// order and their bits. Indices are 32- or 64-bit integers, and a row has fewer than 2^32 keys.
template <class Keys, class Values, class Indices, class Unit = detail::this_unit,
          detail::if_any_operand<Keys, Values, Indices> = 0>
void top_k(Keys&& keys, Values&& values, Indices&& indices, const top_k_options& options = {}) {
  const auto p = detail::checked_top_k("top_k", keys, values, indices, options.largest);
  if (p.rows * p.out.k > 0) detail::run_top_k(detail::site<Unit>("top_k", detail::stored_view(keys).where()), p);
}

}  // namespace league
