// The arithmetic of elimination, for real and complex numbers whose parts are scalars or a CPU's vectors.
#pragma once

#include <league/core/number.hpp>
#include <league/core/series.hpp>

namespace league::detail {

template <class Part, bool IsScalar = std::is_arithmetic_v<Part>>
struct part_traits {
  using lane = Part;
  using word = std::conditional_t<sizeof(Part) == 4, std::int32_t, std::int64_t>;
};

template <class Part>
struct part_traits<Part, false> {
  using lane = std::decay_t<decltype(Part{}[0])>;
  using word = decltype(Part{} < Part{});
};

template <class T>
using pivot_key_t = typename part_traits<real_t<T>>::word;

// The bits of |re| + |im|, LAPACK's measure of a pivot. They order as the numbers do, with NaN above infinity.
template <class T>
[[gnu::always_inline]] inline pivot_key_t<T> pivot_key(T x) {
  using part = real_t<T>;
  if constexpr (is_complex<T>) {
    return detail::pivot_key(__builtin_bit_cast(part, detail::pivot_key(x.re)) +
                             __builtin_bit_cast(part, detail::pivot_key(x.im)));
  } else {
    using lane_word = pivot_key_t<typename part_traits<part>::lane>;
    return __builtin_bit_cast(pivot_key_t<T>, x) & std::numeric_limits<lane_word>::max();
  }
}

// c - a b.
template <class T>
[[gnu::always_inline]] inline T minus_product(T a, T b, T c) {
  if constexpr (is_complex<T>) {
    return {(c.re - a.re * b.re) + a.im * b.im, (c.im - a.re * b.im) - a.im * b.re};
  } else {
    return c - a * b;
  }
}

// A power of two that brings the larger part of x near 1.
template <class Part>
[[gnu::always_inline]] inline Part unit_scale(complex<Part> x) {
  using lane = typename part_traits<Part>::lane;
  using word = pivot_key_t<Part>;
  constexpr pivot_key_t<lane> top = 2 * std::numeric_limits<lane>::max_exponent - 2;
  const word re = detail::pivot_key(x.re);
  const word im = detail::pivot_key(x.im);
  const word exponent = top - ((re > im ? re : im) >> fraction_bits<lane>);
  return __builtin_bit_cast(Part, (exponent > 0 ? exponent : word{} + 1) << fraction_bits<lane>);
}

// Real numbers are truly divided: a reciprocal could overflow, and would not cancel two equal rows exactly.
template <class T>
struct pivot_divisor {
  T value;

  [[gnu::always_inline]] explicit pivot_divisor(T x) : value(x) {}
  [[gnu::always_inline]] T into(T x) const { return x / value; }
};

// Both sides are scaled first, so that the squared modulus stays in range.
template <class Part>
struct pivot_divisor<complex<Part>> {
  Part scale;
  complex<Part> inverse;

  [[gnu::always_inline]] explicit pivot_divisor(complex<Part> x) : scale(detail::unit_scale(x)) {
    const Part re = x.re * scale;
    const Part im = x.im * scale;
    const Part share = 1 / (re * re + im * im);
    inverse = {re * share, -im * share};
  }

  [[gnu::always_inline]] complex<Part> into(complex<Part> x) const {
    const Part re = x.re * scale;
    const Part im = x.im * scale;
    return {re * inverse.re - im * inverse.im, re * inverse.im + im * inverse.re};
  }
};

}  // namespace league::detail
