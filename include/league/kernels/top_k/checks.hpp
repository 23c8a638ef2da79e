// Checks the two outputs of a selection.
#pragma once

#include <limits>

#include <league/core/check.hpp>
#include <league/kernels/top_k/problem.hpp>

namespace league::detail {

// For rows that each choose from `n`, which messages call `source`. Stored has the bytes of T.
template <class Stored, class T, class Index>
selection<Stored> checked_selection(const char* operation, const char* name, const view<T, 2>& values,
                                    const view<Index, 2>& indices, const char* source, index_t n) {
  static_assert(std::is_integral_v<Index> && (sizeof(Index) == 4 || sizeof(Index) == 8),
                "league: indices are 32- or 64-bit integers");
  const index_t k = values.extent(1);
  if (values.extents() != indices.extents()) detail::fail_shapes(operation, name, values, "indices", indices);
  if (k > most_selected) fail(operation, ": k, the last extent of ", name, ", is ", k, ", but at most ", most_selected);
  if (k > n) fail(operation, ": k, the last extent of ", name, ", is ", k, ", but there are ", n, " ", source);
  constexpr index_t most = std::is_signed_v<Index> && sizeof(Index) == 4 ? index_t{1} << 31 : most_selected_from;
  if (n > most) fail(operation, ": there are ", n, " ", source, ", but with these indices at most ", most);
  detail::check_distinct_elements(operation, name, values);
  detail::check_distinct_elements(operation, "indices", indices);
  detail::check_no_overlap(operation, name, values, "indices", indices);
  return {static_cast<int>(k),
          {reinterpret_cast<Stored*>(values.data()), values.stride(0), values.stride(1)},
          {indices.data(), indices.stride(0), indices.stride(1)},
          sizeof(Index) == 8};
}

}  // namespace league::detail
