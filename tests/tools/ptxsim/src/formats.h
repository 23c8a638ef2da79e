// Conversions between double and every floating-point format of PTX.
#pragma once
#include <cmath>

#include "ptx.h"

namespace ptxsim {

enum class Round { Nearest, Zero, Down, Up, Away };

// Exact. A tf32 value is an f32 whose low 13 bits are ignored.
inline double toDouble(u64 x, Type::Kind kind) {
  auto scaled = [](u32 magnitude, float scale, bool negative) {
    const double v = double(std::bit_cast<float>(magnitude)) * scale;
    return negative ? -v : v;
  };
  switch (kind) {
    case Type::F64:
      return std::bit_cast<double>(x);
    case Type::F32:
      return std::bit_cast<float>(u32(x));
    case Type::TF32:
      return std::bit_cast<float>(u32(x) & ~0x1fffu);
    case Type::BF16:
      return std::bit_cast<float>(u32(x) << 16);
    case Type::E4M3:
      return (x & 0x7f) == 0x7f ? NAN : scaled((x & 0x7f) << 20, 0x1p120f, x & 0x80);
    case Type::E5M2:
      x <<= 8;
      [[fallthrough]];
    default:
      if ((x & 0x7c00) == 0x7c00) return x & 0x3ff ? NAN : x & 0x8000 ? -INFINITY : INFINITY;
      return scaled((x & 0x7fff) << 13, 0x1p112f, x & 0x8000);
  }
}

// Rounds once. With `finite`, overflow and infinity give the largest finite value.
inline u64 fromDouble(double x, Type::Kind kind, Round mode = Round::Nearest, bool finite = false) {
  const u64 bits = std::bit_cast<u64>(x);
  if (kind == Type::F64) return bits;
  const int exponentBits = kind == Type::E4M3 ? 4 : kind == Type::F16 || kind == Type::E5M2 ? 5 : 8;
  const int fractionBits = kind == Type::F32    ? 23
                           : kind == Type::BF16 ? 7
                           : kind == Type::E4M3 ? 3
                           : kind == Type::E5M2 ? 2
                                                : 10;
  const int padding = kind == Type::TF32 ? 13 : 0, width = exponentBits + fractionBits;
  if (x != x) return lowBits(width) << padding;

  const bool negative = bits >> 63, outward = mode == (negative ? Round::Down : Round::Up);
  const int exponent = int(bits >> 52 & 0x7ff) - 1023, least = 2 - (1 << (exponentBits - 1));
  const u64 significand = (bits & lowBits(52)) | u64(exponent > -1023) << 52;
  const int dropped = std::min(63, 52 - fractionBits + std::max(0, least - exponent));
  const u64 kept = significand >> dropped, rest = significand & lowBits(dropped), half = u64{1} << (dropped - 1);
  const bool up = mode == Round::Nearest ? rest + (kept & 1) > half
                  : mode == Round::Away  ? rest >= half
                                         : outward && rest;
  u64 result = (u64(std::max(0, exponent - least)) << fractionBits) + kept + up;

  const u64 largest = kind == Type::E4M3 ? 0x7e : (lowBits(exponentBits) << fractionBits) - 1;
  if (result > largest)
    result = largest + (!finite && (std::isinf(x) || outward || mode == Round::Nearest || mode == Round::Away));
  return (result | u64(negative) << width) << padding;
}

// Subnormal values of the format become zero.
inline double flushed(double x, Type::Kind kind) {
  const double smallest = kind == Type::F64 ? 0x1p-1022 : kind == Type::F16 ? 0x1p-14 : 0x1p-126;
  return std::fabs(x) < smallest ? std::copysign(0.0, x) : x;
}

// a + b with an inexact result made odd, so that rounding it to a narrower format is still correct.
inline double sumToOdd(double a, double b) {
  const double sum = a + b, fromB = sum - a, error = (a - (sum - fromB)) + (b - fromB);
  if (!std::isfinite(sum) || error == 0 || std::bit_cast<u64>(sum) & 1) return sum;
  return std::nextafter(sum, error > 0 ? INFINITY : -INFINITY);
}

// min and max as PTX has them: a NaN loses, and -0 is below +0.
template <class T>
T minimum(T a, T b) {
  return (b != b) | (a < b) | ((a == b) & std::signbit(a)) ? a : b;
}
template <class T>
T maximum(T a, T b) {
  return (b != b) | (a > b) | ((a == b) & std::signbit(b)) ? a : b;
}

}  // namespace ptxsim
