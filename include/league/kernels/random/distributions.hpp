// From random words to uniform, exponential and normal numbers.
// Like the logarithm, the root, sine and cosine have no branch and no call (core/series.hpp).
#pragma once

#include <league/core/number.hpp>
#include <league/core/series.hpp>
#include <league/kernels/random/philox.hpp>

namespace league::detail {

template <class T>
inline constexpr bool is_random_real = is_16_bit_float<T> || (is_blas_number<T> && !is_complex<T>);

// The random bits that one T is made from.
template <class T>
using random_bits_t = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

// A multiple of T's spacing below 1, so that it is exact, the same everywhere, and never rounds up to 1.
template <class T>
[[gnu::always_inline]] inline T unit_uniform(random_bits_t<T> bits) {
  if constexpr (std::is_same_v<T, double>) {
    // Two conversions of 32-bit integers, which every vector unit has.
    return static_cast<std::int32_t>(bits >> 38) * 0x1p-26 +
           static_cast<std::int32_t>(bits >> 11 & 0x7ffffffU) * 0x1p-53;
  } else {
    constexpr int precision = std::is_same_v<T, half> ? 11 : (std::is_same_v<T, bfloat16> ? 8 : 24);
    return convert<T>(static_cast<float>(static_cast<std::int32_t>(bits >> (32 - precision))) *
                      (1.0F / (1 << precision)));
  }
}

// 1 / N! - x / (N + 2)! + ... up to Last!.
template <int N, int Last, class Real>
[[gnu::always_inline]] constexpr Real alternating_series(Real x) {
  constexpr auto term = static_cast<Real>(1 / factorial(N));
  if constexpr (N == Last) {
    return term;
  } else {
    return term - alternating_series<N + 2, Last>(x) * x;
  }
}

// -log u, for u in (0, 1] at the middle of one of 2^31 steps (float) or 2^53 (double).
template <class Real>
[[gnu::always_inline]] inline Real unit_exponential(random_bits_t<Real> bits) {
  Real u{};
  if constexpr (sizeof(Real) == 8) {
    u = unit_uniform<double>(bits) + 0x1p-54;
  } else {
    u = static_cast<float>(static_cast<std::int32_t>(bits >> 1)) * 0x1p-31F + 0x1p-32F;
  }
  return minus_log(u);
}

// Newton's steps toward 1 / sqrt(x), each of which doubles the right bits, from a guess that halves the exponent.
template <int Steps, class Real>
[[gnu::always_inline]] inline Real inverse_root(Real x) {
  if constexpr (Steps == 0) {
    using word = random_bits_t<Real>;
    constexpr auto bias = static_cast<word>(0x5fe6eb50c7b537a9U);
    return bit_cast<Real>((sizeof(Real) == 8 ? bias : word{0x5f375a86U}) - (bit_cast<word>(x) >> 1));
  } else {
    const Real y = inverse_root<Steps - 1>(x);
    return y * (Real{1.5} - Real{0.5} * (x * y) * y);
  }
}

template <class Real>
struct number_pair {
  Real first;
  Real second;
};

// Box and Muller's two independent normals. The angle is within an eighth of a turn of an axis, which the two lowest
// bits choose.
template <class Real>
[[gnu::always_inline]] inline number_pair<Real> unit_normals(random_bits_t<Real> for_radius,
                                                             random_bits_t<Real> for_angle) {
  constexpr bool wide = sizeof(Real) == 8;
  const Real square = 2 * unit_exponential<Real>(for_radius) + static_cast<Real>(1e-30);  // the guess fails at zero
  const Real radius = square * inverse_root<wide ? 4 : 3>(square);

  const Real x = (unit_uniform<Real>(for_angle) - Real{0.5}) * static_cast<Real>(1.5707963267948966);
  const Real cosine = alternating_series<0, wide ? 16 : 8>(x * x);
  const Real sine = x * alternating_series<1, wide ? 15 : 9>(x * x);
  // A half turn negates both, and a quarter turn makes (x, y) into (-y, x). On the bits, or g++ makes branches.
  using word = random_bits_t<Real>;
  constexpr int sign = 8 * sizeof(word) - 1;
  const word quarter = for_angle >> 1 & 1U;
  const word swap = (bit_cast<word>(cosine) ^ bit_cast<word>(sine)) & (word{0} - quarter);
  return {radius * bit_cast<Real>(bit_cast<word>(cosine) ^ swap ^ ((for_angle ^ quarter) << sign)),
          radius * bit_cast<Real>(bit_cast<word>(sine) ^ swap ^ (for_angle << sign))};
}

// A block's draws are consecutive elements of a fill.
template <class T>
inline constexpr int draws_per_block = sizeof(T) == 8 ? 2 : 4;

struct uniform_draws {
  template <class T>
  [[gnu::always_inline]] static void write(philox_block b, T* to) {
    if constexpr (sizeof(T) == 8) {
      to[0] = unit_uniform<T>(joined_words(b.w0, b.w1));
      to[1] = unit_uniform<T>(joined_words(b.w2, b.w3));
    } else {
      to[0] = unit_uniform<T>(b.w0);
      to[1] = unit_uniform<T>(b.w1);
      to[2] = unit_uniform<T>(b.w2);
      to[3] = unit_uniform<T>(b.w3);
    }
  }
};

struct normal_draws {
  template <class T>
  [[gnu::always_inline]] static void write(philox_block b, T* to) {
    if constexpr (sizeof(T) == 8) {
      write_pair(unit_normals<double>(joined_words(b.w0, b.w1), joined_words(b.w2, b.w3)), to);
    } else {
      write_pair(unit_normals<float>(b.w0, b.w1), to);
      write_pair(unit_normals<float>(b.w2, b.w3), to + 2);
    }
  }

  template <class Real, class T>
  [[gnu::always_inline]] static void write_pair(number_pair<Real> pair, T* to) {
    to[0] = convert<T>(pair.first);
    to[1] = convert<T>(pair.second);
  }
};

}  // namespace league::detail
