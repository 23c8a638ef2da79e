// Floats as integers times powers of two, and back. All of it is integer arithmetic, so it is fast on a GPU with few
// units for double, and neither -ffast-math nor flush-to-zero changes it.
#pragma once

#include <league/core/number.hpp>
#include <league/gpu/vec.hpp>

namespace league::detail::ozaki {
LEAGUE_BEGIN_INLINE

template <class Real>
struct binary_format {
  using word = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int sign_bit = 8 * sizeof(Real) - 1;
  static constexpr int fraction = std::numeric_limits<Real>::digits - 1;
  static constexpr int bias = std::numeric_limits<Real>::max_exponent - 1;
};

// Beyond the exponent of any number.
inline constexpr int far_exponent = 1 << 20;

// significand times 2^exponent. What is not finite has far_exponent.
struct binary_number {
  std::uint64_t significand;
  int exponent;
  int sign;  // 1 or -1

  template <class Real>
  static binary_number of(Real x) {
    using format = binary_format<Real>;
    const std::uint64_t bits = detail::bit_cast<typename format::word>(x);
    const int field = static_cast<int>(bits >> format::fraction) & (2 * format::bias + 1);
    const std::uint64_t one = std::uint64_t{1} << format::fraction;
    return {(bits & (one - 1)) | (field > 0 ? one : 0),
            field > 2 * format::bias ? far_exponent : max(field, 1) - format::bias - format::fraction,
            (bits >> format::sign_bit) != 0 ? -1 : 1};
  }

  // To the nearest multiple of 2^unit, in that unit.
  binary_number in_units(int unit) const {
    const int dropped = min(max(unit - exponent, 0), 63);
    return {(significand + (std::uint64_t{1} << dropped >> 1)) >> dropped, max(exponent - unit, 0), sign};
  }

  // Of an integer: `Bits` of its magnitude from bit `first` on, with its sign.
  template <int Bits>
  std::int32_t limb(int first) const {
    const std::uint64_t moved = significand << min(max(exponent - first, 0), Bits) >> min(max(first - exponent, 0), 63);
    return sign * static_cast<std::int32_t>(moved & ((1U << Bits) - 1));
  }
};

// Some numbers are multiples of 2^low, and smaller than 2^high.
struct bit_span {
  int low;
  int high;

  static bit_span none() { return {2 * far_exponent, -far_exponent}; }

  template <class T>
  static bit_span of(T x) {
    if constexpr (is_complex<T>) {
      return of(x.re).with(of(x.im));
    } else {
      const binary_number n = binary_number::of(x);
      const bool is_zero = n.significand == 0;
      const int low =
          n.exponent == far_exponent ? 0 : n.exponent + __builtin_ctzll(n.significand | std::uint64_t{1} << 63);
      return {is_zero ? none().low : low, is_zero ? none().high : n.exponent + 64 - __builtin_clzll(n.significand | 1)};
    }
  }

  bit_span with(bit_span other) const { return {min(low, other.low), max(high, other.high)}; }

  // Over far_exponent / 2 if a number is not finite.
  int bits() const { return max(high - low, 0); }
};

// The Real nearest to an integer of 32-bit words times 2^exponent, ties to even.
template <class Real, int Words>
[[gnu::always_inline]] inline Real nearest_to(const gpu::vec<std::uint32_t, Words>& magnitude, bool is_negative,
                                              int exponent) {
  using format = binary_format<Real>;
  int top = 0;
  std::uint64_t upper = 0;  // the highest word that is not zero, and the next
  std::uint32_t lower = 0;
  std::uint32_t rest = 0;
  std::uint32_t passed = 0;
  LEAGUE_UNROLL
  for (int w = 0; w < Words; ++w) {
    passed |= w >= 3 ? magnitude.v[max(w - 3, 0)] : 0;
    const bool leads = magnitude.v[w] != 0;
    top = leads ? +w : +top;
    upper = leads ? std::uint64_t{magnitude.v[w]} << 32 | (w >= 1 ? magnitude.v[max(w - 1, 0)] : 0) : +upper;
    lower = leads && w >= 2 ? +magnitude.v[max(w - 2, 0)] : +lower;
    rest = leads ? +passed : +rest;
  }
  const int zeros = __builtin_clzll(upper | std::uint64_t{1} << 32);
  const std::uint64_t normal = upper << zeros | std::uint64_t{lower} << zeros >> 32;
  const std::uint64_t sticky = normal >> 1 | ((normal & 1) != 0 || (rest | lower << zeros) != 0 ? 1 : 0);
  const int field = exponent + 32 * top + 31 - zeros + format::bias;  // of the leading bit
  const int dropped = 62 - format::fraction + max(1 - field, 0);
  const int shift = min(dropped, 63);
  const std::uint64_t rounded = (sticky + (std::uint64_t{1} << (shift - 1)) - 1 + (sticky >> shift & 1)) >> shift;
  const std::uint64_t infinity = std::uint64_t{2 * format::bias + 1} << format::fraction;
  const std::uint64_t finite = (static_cast<std::uint64_t>(max(field - 1, 0)) << format::fraction) + rounded;
  const std::uint64_t bits = upper == 0 || dropped > 63 ? 0 : (field > 2 * format::bias ? +infinity : +finite);
  return detail::bit_cast<Real>(
      static_cast<typename format::word>(bits | std::uint64_t{is_negative} << format::sign_bit));
}

LEAGUE_END_INLINE
}  // namespace league::detail::ozaki
