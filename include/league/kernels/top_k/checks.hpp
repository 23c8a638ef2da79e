// Checks the arguments of a selection.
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

template <class Keys, class Values, class Indices>
auto checked_top_k(const char* operation, Keys& keys, Values& values, Indices& indices, bool largest) {
  using T = value_of<Keys>;
  constexpr int rank = rank_of<Keys>;
  static_assert(is_key<T> && std::is_same_v<value_of<Values>, T>,
                "league: top_k takes integer, enum or floating-point keys, and values of the same type");
  static_assert(rank <= 2 && rank_of<Values> == rank && rank_of<Indices> == rank,
                "league: top_k takes three matrices, or three rows");
  using bits = unsigned_of<sizeof(T)>;
  const auto in = as_batch<2>(detail::stored_view(keys));
  const auto chosen = as_batch<2>(detail::output_view(values));
  const auto places = as_batch<2>(detail::output_view(indices));
  if (chosen.extent(0) != in.extent(0)) detail::fail_shapes(operation, "keys", in, "values", chosen);
  const auto out = detail::checked_selection<bits>(operation, "values", chosen, places, "keys in a row", in.extent(1));
  detail::check_beside(operation, "values", chosen, "keys", in);
  detail::check_beside(operation, "indices", places, "keys", in);
  const strided_rows<const bits> rows{reinterpret_cast<const bits*>(in.data()), in.stride(0), in.stride(1)};
  return top_k_problem<key_order_t<T>>{rows, in.extent(0), in.extent(1), order_of<T>(largest), out};
}

}  // namespace league::detail
