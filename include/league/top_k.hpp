// The largest or smallest few of each row, with their places.
#pragma once

#include <league/kernels/top_k/checks.hpp>
#include <league/kernels/top_k/cpu/top_k.hpp>
#include <league/kernels/top_k/gpu/top_k.hpp>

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
  using T = detail::value_of<Keys>;
  constexpr int rank = detail::rank_of<Keys>;
  static_assert(detail::is_key<T> && std::is_same_v<detail::value_of<Values>, T>,
                "league: top_k takes integer, enum or floating-point keys, and values of the same type");
  static_assert(rank <= 2 && detail::rank_of<Values> == rank && detail::rank_of<Indices> == rank,
                "league: top_k takes three matrices, or three rows");
  using bits = detail::unsigned_of<sizeof(T)>;
  const char* const operation = "top_k";
  const auto in = detail::as_batch<2>(detail::stored_view(keys));
  const auto chosen = detail::as_batch<2>(detail::output_view(values));
  const auto places = detail::as_batch<2>(detail::output_view(indices));
  if (chosen.extent(0) != in.extent(0)) detail::fail_shapes(operation, "keys", in, "values", chosen);
  const auto out = detail::checked_selection<bits>(operation, "values", chosen, places, "keys in a row", in.extent(1));
  detail::check_beside(operation, "values", chosen, "keys", in);
  detail::check_beside(operation, "indices", places, "keys", in);
  if (chosen.size() == 0) return;

  const detail::site<Unit> at(operation, in.where());
  const detail::top_k_problem<detail::key_order_t<T>> p{
      {reinterpret_cast<const bits*>(in.data()), in.stride(0), in.stride(1)},
      in.extent(0),
      in.extent(1),
      detail::order_of<T>(options.largest),
      out};
  at.is_gpu() ? detail::gpu::top_k(at, p) : detail::cpu_top_k(at, p);
}

}  // namespace league
