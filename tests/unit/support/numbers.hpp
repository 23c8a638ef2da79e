// Seeded numbers of every type, and the long double arithmetic that references are written in.
#pragma once

#include <cmath>
#include <complex>
#include <limits>

#include <league/core/number.hpp>

#include "support/random_bits.hpp"

namespace league::test {

using complex_float = std::complex<float>;
using complex_double = std::complex<double>;

// Not std::complex: its product is a slow library call.
using exact = detail::complex<long double>;

template <class T>
exact widen(T x) {
  return detail::convert<exact>(x);
}

// Between the modulus and 1.5 times it.
inline long double magnitude(exact x) { return std::fabs(x.re) + std::fabs(x.im); }

inline long double distance(exact a, exact b) { return magnitude({a.re - b.re, a.im - b.im}); }

// Half the distance from 1 to the next number.
template <class T>
constexpr long double unit_roundoff() {
  if constexpr (std::is_same_v<T, half>) {
    return 0x1p-11L;
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    return 0x1p-8L;
  } else {
    return std::numeric_limits<detail::real_t<T>>::epsilon() / 2;
  }
}

// The bound on a sum of `terms` products, stored as Out. Tensor cores truncate, which doubles each step's error; a
// complex product doubles the steps; half has a least spacing.
template <class Out>
long double sum_tolerance(index_t terms, long double sum_of_magnitudes, exact result) {
  const auto steps = static_cast<long double>(terms + 4) * (detail::is_complex<Out> ? 4 : 2);
  return steps * unit_roundoff<detail::accumulator_t<Out>>() * sum_of_magnitudes +
         unit_roundoff<Out>() * magnitude(result) + (std::is_same_v<Out, half> ? 0x1p-25L : 0);
}

// Each part in (-1, 1).
template <class T>
T random_number() {
  const auto draw = [] { return static_cast<double>(random_bits()()) * 0x1p-31 - 1; };
  if constexpr (detail::is_complex<T>) {
    return detail::convert<T>(detail::complex<double>{draw(), draw()});
  } else {
    return detail::convert<T>(draw());
  }
}

template <class T>
T not_a_number() {
  if constexpr (std::is_integral_v<T>) {
    return std::numeric_limits<T>::min();
  } else {
    return detail::convert<T>(std::numeric_limits<float>::quiet_NaN());
  }
}

}  // namespace league::test
