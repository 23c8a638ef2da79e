// The formats of quantised weights, and what their codes and scales are worth.
#pragma once

#include <league/core/number.hpp>

namespace league {

// Integers in two's complement.
struct int8 {
  using code_type = std::int8_t;
  using scale_type = float;
  static constexpr int bits = 8;
  static constexpr index_t block_size = 128;
};

struct int4 {
  using code_type = std::uint8_t;
  using scale_type = float;
  static constexpr int bits = 4;
  static constexpr index_t block_size = 128;
};

// QLoRA's NormalFloat (Dettmers and others, arXiv 2305.14314): 16 quantiles of a normal distribution, from -1 to 1.
struct nf4 {
  using code_type = std::uint8_t;
  using scale_type = float;
  static constexpr int bits = 4;
  static constexpr index_t block_size = 64;
};

// OCP microscaling: E2M1 codes, and scales that are E8M0 bytes.
struct mxfp4 {
  using code_type = std::uint8_t;
  using scale_type = std::uint8_t;
  static constexpr int bits = 4;
  static constexpr index_t block_size = 32;
};

namespace detail {

template <class Format>
inline constexpr bool is_integer_format = std::is_same_v<Format, int8> || std::is_same_v<Format, int4>;

template <class Format>
inline constexpr bool is_weight_format =
    is_integer_format<Format> || std::is_same_v<Format, nf4> || std::is_same_v<Format, mxfp4>;

template <class T>
inline constexpr bool is_weight_number = std::is_same_v<T, float> || is_16_bit_float<T>;

template <class Format>
inline constexpr int codes_per_byte = 8 / Format::bits;

// Every block is whole slices, but for a row's last.
inline constexpr int weight_slice = 32;

// By selects, since device code cannot index a table of constants.
[[gnu::always_inline]] constexpr float one_of_four(unsigned i, float a, float b, float c, float d) {
  return (i & 2U) != 0 ? ((i & 1U) != 0 ? d : c) : ((i & 1U) != 0 ? b : a);
}

// `code` has only the format's bits.
template <class Format>
[[gnu::always_inline]] constexpr float code_value(unsigned code) {
  if constexpr (is_integer_format<Format>) {
    constexpr unsigned sign = 1U << (Format::bits - 1);
    return static_cast<float>(static_cast<int>(code ^ sign) - static_cast<int>(sign));
  } else if constexpr (std::is_same_v<Format, nf4>) {
    return one_of_four(
        code >> 2, one_of_four(code, -1.0F, -0.6961928009986877F, -0.5250730514526367F, -0.39491748809814453F),
        one_of_four(code, -0.28444138169288635F, -0.18477343022823334F, -0.09105003625154495F, 0.0F),
        one_of_four(code, 0.07958029955625534F, 0.16093020141124725F, 0.24611230194568634F, 0.33791524171829224F),
        one_of_four(code, 0.44070982933044434F, 0.5626170039176941F, 0.7229568362236023F, 1.0F));
  } else {
    const unsigned size = code & 7U;
    return bit_cast<float>((code & 8U) << 28 | (size < 2 ? size * 0x3f000000U : 0x3f000000U + (size << 22)));
  }
}

// A byte is E8M0: 2 to the power of 127 less, or NaN for 255.
template <class Scale>
[[gnu::always_inline]] constexpr float scale_value(Scale scale) {
  if constexpr (std::is_same_v<Scale, std::uint8_t>) {
    const bool is_edge = ((scale + 1U) & 0xfeU) == 0;
    return bit_cast<float>(std::uint32_t{scale} << 23 | (is_edge ? 0x400000U : 0U));
  } else {
    return convert<float>(scale);
  }
}

}  // namespace detail
}  // namespace league
