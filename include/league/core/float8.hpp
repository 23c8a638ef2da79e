// The 8-bit floats of the Open Compute Project (OFP8). They are storage, as half is, and their bits mean the same on
// every device. Conversions round to nearest, ties to even.
#pragma once

#include <league/core/half.hpp>

namespace league {
namespace detail {

// The code of a float, without its sign, in a format whose exponent never runs out. In integers, so that neither
// -ffast-math nor flush-to-zero changes it.
template <unsigned FractionBits, unsigned Bias>
std::uint32_t float8_magnitude(std::uint32_t word) {
  constexpr std::uint32_t least_normal = 128 - Bias;
  const std::uint32_t exponent = (word >> 23) & 0xffU;
  const bool is_normal = exponent >= least_normal;
  const std::uint32_t bits =
      is_normal ? (word & 0x7fffffffU) - ((least_normal - 1) << 23) : (word & 0x7fffffU) | 0x800000U;
  const std::uint32_t shift = 23 - FractionBits + (is_normal ? 0 : min(least_normal - exponent, FractionBits + 2));
  return (bits + (1U << (shift - 1)) - 1 + ((bits >> shift) & 1U)) >> shift;
}

// A code past `Largest` becomes `overflow`.
template <unsigned FractionBits, unsigned Bias, std::uint32_t Largest>
std::uint8_t to_float8(float value, std::uint32_t overflow) {
  const auto word = detail::bit_cast<std::uint32_t>(value);
  const std::uint32_t magnitude = float8_magnitude<FractionBits, Bias>(word);
  const std::uint32_t code = (word & 0x7fffffffU) > 0x7f800000U ? 0x7fU : (magnitude > Largest ? overflow : magnitude);
  return static_cast<std::uint8_t>(((word >> 24) & 0x80U) | code);
}

}  // namespace detail

// 4 bits of precision, finite up to 448. It has no infinity, so what rounds to more is NaN.
struct float8_e4m3 {
  std::uint8_t bits;

  float8_e4m3() = default;
  explicit float8_e4m3(float value) : bits(detail::to_float8<3, 7, 0x7e>(value, 0x7f)) {}
  explicit operator float() const {
    return static_cast<float>(detail::bit_cast<half>(static_cast<std::uint16_t>(as_halves(bits * 256U)))) * half_scale;
  }

  // Gives 448, with its sign, in place of an overflow or an infinity.
  static float8_e4m3 saturated(float value) {
    return detail::bit_cast<float8_e4m3>(detail::to_float8<3, 7, 0x7e>(value, 0x7e));
  }

  // From codes in the upper bytes of 16-bit lanes, the bits of halves that are half_scale times smaller. The code of
  // NaN alone carries into the exponent's top bit.
  static constexpr float half_scale = 256;
  template <class Words>
  static Words as_halves(Words codes) {
    const Words magnitudes = codes & 0x7f007f00U;
    return (codes & 0x80008000U) | (magnitudes | ((magnitudes + 0x01000100U) & 0x80008000U)) >> 1;
  }
};

// The upper byte of a half: 3 bits of precision, finite up to 57344. What rounds to more is infinite.
struct float8_e5m2 {
  std::uint8_t bits;

  float8_e5m2() = default;
  explicit float8_e5m2(float value) : bits(detail::to_float8<2, 15, 0x7b>(value, 0x7c)) {}
  explicit operator float() const {
    return static_cast<float>(detail::bit_cast<half>(static_cast<std::uint16_t>(bits * 256U)));
  }

  // Gives 57344, with its sign, in place of an overflow or an infinity.
  static float8_e5m2 saturated(float value) {
    return detail::bit_cast<float8_e5m2>(detail::to_float8<2, 15, 0x7b>(value, 0x7b));
  }

  static constexpr float half_scale = 1;
  template <class Words>
  static Words as_halves(Words codes) {
    return codes & 0xff00ff00U;
  }
};

}  // namespace league
