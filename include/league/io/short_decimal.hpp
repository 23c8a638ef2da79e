// Converts the usual decimal numbers, of up to 19 digits and a modest exponent, to the nearest double. As in Eisel and
// Lemire's method, the digits are multiplied by the leading bits of a power of five, and a product too near a tie is
// left to from_chars. Measured: with libstdc++ 12's from_chars for every number, a file takes 15 to 30% longer.
#pragma once

#include <array>
#include <cstring>

#include <league/core/config.hpp>

namespace league::detail::io {

// A power of ten is in [bits, bits + 1) 2^exponent, and the top one of the bits is set.
struct power_of_ten {
  std::uint64_t bits;
  int exponent;
};

inline constexpr int widest_power = 27;  // 5^27 is the last below 2^63

inline constexpr auto powers_of_ten = [] {
  std::array<power_of_ten, 2 * widest_power + 1> table{};
  std::uint64_t five = 1;
  for (int q = 0; q <= widest_power; ++q, five *= 5) {
    const int lead = __builtin_clzll(five);
    table[widest_power - q] = {static_cast<std::uint64_t>((__uint128_t{1} << (127 - lead)) / five), lead - 127 - q};
    table[widest_power + q] = {five << lead, q - lead};
  }
  return table;
}();

// Appends them to `value`, which may wrap around. Something other than a digit must follow.
inline const char* add_digits(const char* at, std::uint64_t& value) {
  for (unsigned digit = 0; (digit = static_cast<unsigned char>(*at) - unsigned{'0'}) < 10; ++at)
    value = value * 10 + digit;
  return at;
}

// The same, eight at a time while there are so many.
inline const char* add_many_digits(const char* at, const char* end, std::uint64_t& value) {
  constexpr std::uint64_t ones = 0x0101010101010101U;
  for (; __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && end - at >= 8; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, at, 8);
    word ^= '0' * ones;
    if (((word | (word + 6 * ones)) & 0xf0 * ones) != 0) break;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    value = value * 100000000 + ((word * 10000 + (word >> 32)) & 0xffffffffU);
  }
  return add_digits(at, value);
}

// The end of the number, or null if it is not such a number. The text ends with a line's terminator.
inline const char* short_decimal(const char* at, const char* end, double& result) {
  const std::uint64_t sign = *at == '-' ? 1 : 0;
  const char* const first = at + sign;
  std::uint64_t digits = 0;
  at = add_digits(first, digits);
  index_t count = digits == 0 && at == first + 1 ? 0 : at - first;  // a lone zero cannot make them wrap
  if (at == first) return nullptr;
  index_t power = 0;
  if (*at == '.') {
    const char* const fraction = at + 1;
    at = add_many_digits(fraction, end, digits);
    power = fraction - at;
    count -= power;
  }
  if (*at == 'e' || *at == 'E') {
    const bool is_negative = at[1] == '-';
    const char* const start = at + (is_negative || at[1] == '+' ? 2 : 1);
    std::uint64_t written = 0;
    at = add_digits(start, written);
    if (at == start || at - start > 4) return nullptr;
    power += is_negative ? -static_cast<index_t>(written) : static_cast<index_t>(written);
  }
  if (count > 19 || power < -widest_power || power > widest_power) return nullptr;

  std::uint64_t bits = 0;
  if (digits != 0) {
    const power_of_ten scale = powers_of_ten[static_cast<std::size_t>(power + widest_power)];
    const int lead = __builtin_clzll(digits);
    auto high = static_cast<std::uint64_t>(static_cast<__uint128_t>(digits << lead) * scale.bits >> 64);
    const int shift = high >> 63 == 0 ? 1 : 0;
    high <<= shift;  // the true product is in [high, high + 4), and 11 of its bits are rounded away
    if (0x400 - (high & 0x7ff) < 4) return nullptr;
    // The leading one, and any carry out of the rounding, add to the exponent.
    const int exponent = 1022 + 127 + scale.exponent - lead - shift;
    bits = (static_cast<std::uint64_t>(exponent) << 52) + (((high >> 10) + 1) >> 1);
  }
  result = bit_cast<double>(sign << 63 | bits);
  return at;
}

}  // namespace league::detail::io
