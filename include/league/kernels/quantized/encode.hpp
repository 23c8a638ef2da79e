// Chooses a block's scale and its codes, on any device.
//
// Every decision compares products that are exact in double, so neither a device's division nor -ffast-math changes a
// byte.
#pragma once

#include <league/kernels/quantized/formats.hpp>

namespace league::detail {

// Magnitudes are compared as these bits. From `infinite_size` they are not finite.
[[gnu::always_inline]] inline std::uint32_t size_bits(float w) { return bit_cast<std::uint32_t>(w) & 0x7fffffffU; }
inline constexpr std::uint32_t infinite_size = 0x7f800000U;

template <class Format>
class block_encoder {
 public:
  using scale_type = typename Format::scale_type;

  // `largest` is the size_bits of the block's largest weight.
  [[gnu::always_inline]] explicit block_encoder(std::uint32_t largest)
      : scale_(scale_for(largest)),
        step_(static_cast<double>(scale_value(scale_))),
        inverse_(is_integer_format<Format> && largest != 0 ? 1 / step_ : 0) {
    if (largest == 0) step_ = 1;  // so that zeros get the code of zero
  }

  scale_type scale() const { return scale_; }

  [[gnu::always_inline]] unsigned code(float w) const {
    const auto size = static_cast<double>(bit_cast<float>(size_bits(w)));
    const unsigned sign = bit_cast<std::uint32_t>(w) >> 31;
    if constexpr (is_integer_format<Format>) {
      const auto below = static_cast<int>(size * inverse_);
      const double middle = (below + 0.5) * step_;
      const int nearest = below + (int{size > middle} | (int{size >= middle} & below));
      return static_cast<unsigned>(sign != 0 ? -nearest : nearest) & ((1U << Format::bits) - 1);
    } else if constexpr (std::is_same_v<Format, nf4>) {
      return passed(static_cast<double>(w), std::make_integer_sequence<unsigned, 15>{});
    } else {
      return sign << 3 | passed(size, std::make_integer_sequence<unsigned, 7>{});
    }
  }

 private:
  [[gnu::always_inline]] static scale_type scale_for(std::uint32_t largest) {
    if constexpr (is_integer_format<Format>) {
      constexpr double most = (1 << (Format::bits - 1)) - 1;
      const auto size = static_cast<double>(bit_cast<float>(largest));
      const auto nearest = static_cast<float>(size * (1 / most));
      const double reach = most * static_cast<double>(nearest);
      const auto bits = bit_cast<std::uint32_t>(nearest);
      // A subnormal scale is coarse, and must still reach the largest weight. Nor may that weight come back infinite.
      if (bits < 0x800000U && reach < size) return bit_cast<float>(bits + 1);
      return bit_cast<float>(reach > 0x1.fffffep127 ? bits - 1 : bits);
    } else if constexpr (std::is_same_v<Format, nf4>) {
      return bit_cast<float>(largest);
    } else {
      return static_cast<std::uint8_t>(max(largest >> 23, 2U) - 2);  // E2M1's largest power of two is 2^2
    }
  }

  // How many of the midpoints between rising codes x is beyond.
  template <unsigned... Code>
  [[gnu::always_inline]] unsigned passed(double x, std::integer_sequence<unsigned, Code...> /*codes*/) const {
    return (passes<Code>(x) + ...);
  }

  // A tie goes to E2M1's even code, and to NF4's lower one.
  template <unsigned Code>
  [[gnu::always_inline]] unsigned passes(double x) const {
    constexpr double middle = (double{code_value<Format>(Code)} + double{code_value<Format>(Code + 1)}) / 2;
    return (std::is_same_v<Format, mxfp4> && Code % 2 == 1 ? x >= middle * step_ : x > middle * step_) ? 1 : 0;
  }

  scale_type scale_;
  double step_;
  double inverse_;
};

}  // namespace league::detail
