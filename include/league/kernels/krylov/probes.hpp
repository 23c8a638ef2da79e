// Two products with random vectors tell a solver what it must know of an operator that it cannot read: the
// size of each row, and whether it is symmetric (after Freivalds, 1977).
#pragma once

#include <league/core/series.hpp>
#include <league/kernels/krylov/passes.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Element i of the first or second probe. The two magnitudes add up to 1, so a row's diagonal shows in one of them.
template <class T>
T probe_element(index_t i, bool is_second) {
  if constexpr (is_complex<T>) {
    return {probe_element<real_t<T>>(2 * i, is_second), probe_element<real_t<T>>(2 * i + 1, is_second)};
  } else {
    std::uint64_t word = static_cast<std::uint64_t>(i + 1) * 0x9e3779b97f4a7c15U;
    word = (word ^ (word >> 32)) * 0xd6e8feb86659fd93U;
    const auto bits = static_cast<std::uint32_t>(word >> 32);
    const T first = static_cast<T>(bits >> 8) * static_cast<T>(0x1p-24);
    const T magnitude = is_second ? 1 - first : first;
    return (bits & (is_second ? 0x80U : 0x40U)) != 0 ? -magnitude : magnitude;
  }
}

// What a row and a column are multiplied by, so that a few large rows do not hide the asymmetry of the others.
template <class Memory, class Real>
Real balance_of(Memory m, const Real* inverse_sizes, index_t i) {
  const Real inverse = inverse_sizes != nullptr ? m.global(inverse_sizes)[i] : 1;
  return inverse > 0 ? square_root(inverse) : 1;
}

template <class T>
struct write_probe {
  T* to;
  const real_t<T>* balance;
  bool is_second;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t i) const {
    if (g.leads())
      g.global(to)[i] = detail::times(detail::balance_of(g, balance, i), detail::probe_element<T>(i, is_second));
  }
};

struct probe_sums {
  double asymmetry;  // first' a second - second' a first
  square_sum<double> sizes;

  friend probe_sums operator+(probe_sums a, probe_sums b) { return {a.asymmetry + b.asymmetry, a.sizes + b.sizes}; }
};

template <class T>
struct read_probes {
  using element = T;
  using sum = probe_sums;

  const T* of_first;
  const T* of_second;
  const real_t<T>* balance;  // or null: the rows' inverse sizes, if the probes were balanced by them
  real_t<T>* inverse_sizes;  // or null: receives them

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    const real_t<T> factor = detail::balance_of(m, balance, i);
    const T first = detail::times(factor, m.global(of_first)[i]);
    const T second = detail::times(factor, m.global(of_second)[i]);
    const real_t<T> size = detail::sum_of_magnitudes(first) + detail::sum_of_magnitudes(second);
    if (inverse_sizes != nullptr) m.global(inverse_sizes)[i] = size > 0 ? 1 / size : 0;
    local<square_sum<double>> squares{};
    detail::add_square(squares, size);
    return {detail::real_product(detail::probe_element<T>(i, false), second) -
                detail::real_product(detail::probe_element<T>(i, true), first),
            squares};
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
