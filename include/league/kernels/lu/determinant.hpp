// A product of any number of factors, kept as a mantissa and an exponent, and its logarithm. So a determinant takes one
// logarithm and one arc tangent, and no maths library.
#pragma once

#include <league/kernels/lu/arithmetic.hpp>
#include <league/kernels/lu/problem.hpp>

namespace league::detail {

// atan2(z.im, z.re), for z near the unit circle.
[[gnu::always_inline]] inline double argument_of(complex<double> z) {
  constexpr double pi = 3.141592653589793;
  const double re = __builtin_fabs(z.re);
  const double im = __builtin_fabs(z.im);
  double tangent = min(re, im) / max(re, im);
  for (int i = 0; i < 2; ++i) tangent /= 1 + square_root(1 + tangent * tangent);  // of half the angle
  const double in_octant = 4 * tangent * odd_reciprocal_series<1, 23>(-tangent * tangent);
  const double in_quadrant = im > re ? pi / 2 - in_octant : in_octant;
  const double in_half = z.re < 0 ? pi - in_quadrant : in_quadrant;
  return z.im < 0 ? -in_half : in_half;
}

struct scaled_product {
  complex<double> mantissa;
  double exponent;  // a whole number

  [[gnu::always_inline]] static scaled_product of(complex<double> x, double exponent) {
    const double scale = detail::unit_scale(x);
    const auto shift = static_cast<int>(bit_cast<std::int64_t>(scale) >> fraction_bits<double>) - 1023;
    return {{x.re * scale, x.im * scale}, exponent - shift};
  }

  [[gnu::always_inline]] scaled_product times(scaled_product other) const {
    return of(mantissa * other.mantissa, exponent + other.exponent);
  }
};

// Some of one item's diagonal, with the signs of its exchanges.
struct determinant_part {
  scaled_product product;
  std::int32_t status;

  template <class Team, class T>
  [[gnu::always_inline]] static determinant_part of(Team t, const lu_problem<T>& p, index_t item, int first, int step) {
    local<determinant_part> part{{{1, 0}, 0}, 0};
    for (int k = first; k < p.n; k += step) {
      const auto x = convert<complex<double>>(conjugate_if(p.a.conjugate, *p.a.matrix(item, t).at(k, k)));
      const double sign = p.pivot(t, item, k) == k ? 1 : -1;
      part.product = part.product.times(scaled_product::of({sign * x.re, sign * x.im}, 0));
      part.status = first_fault{}(part.status, p.given_status(t, item, k));
    }
    return part;
  }
};

// Where the logarithms go. Their type is a run-time value, so that it adds no kernel.
struct logarithm_output {
  char* data;
  index_t stride;  // in bytes
  bool is_double;
  bool has_phase;

  template <class Team>
  [[gnu::always_inline]] void store(Team t, index_t item, scaled_product product, std::int32_t status) const {
    const complex<double> z = product.mantissa;
    const auto fault = bit_cast<double>(status > 0 ? 0xfff0000000000000U : 0x7ff8000000000000U);  // -infinity or NaN
    const double size = status != 0 ? fault : product.exponent * ln_2() - minus_log(z.re * z.re + z.im * z.im) / 2;
    const double phase = status != 0 ? 0 : detail::argument_of(z);
    char* const to = t.global(data) + item * stride;
    is_double ? store_as(reinterpret_cast<double*>(to), size, phase)
              : store_as(reinterpret_cast<float*>(to), size, phase);
  }

  template <class Real>
  [[gnu::always_inline]] void store_as(Real* to, double size, double phase) const {
    to[0] = static_cast<Real>(size);
    if (has_phase) to[1] = static_cast<Real>(phase);
  }
};

}  // namespace league::detail
