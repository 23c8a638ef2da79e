// Turns codes into pairs of 16-bit floats, the operands of matrix instructions, without their scale. All values are
// exact but NF4's, which are rounded.
#pragma once

#include <league/gpu/team.hpp>
#include <league/kernels/quantized/formats.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Eight adjacent codes.
template <class Format>
using code_words = vec<std::uint32_t, Format::bits / 4>;

// Bytes A to D of the eight in two words.
template <class Arch, unsigned A, unsigned B, unsigned C, unsigned D>
std::uint32_t picked_bytes(std::uint32_t low, std::uint32_t high) {
  constexpr int bits = Arch::instructions == isa_mma ? 4 : 8;
  return Arch::permute_bytes(low, high, A | B << bits | C << 2 * bits | D << 3 * bits);
}

// A zero that the compiler takes to differ between lanes. Without it ptxas keeps a table in uniform registers, and
// copies a word for each byte permute. Call it once, outside the loop.
template <class Team>
std::uint32_t hidden_zero(Team t) {
  return static_cast<std::uint32_t>(t.shuffle(t.lane(), t.lane() ^ 1) ^ t.lane() ^ 1);
}

template <class Arch, class Format, class T>
class pair_decoder {
  using word = std::uint32_t;
  static constexpr bool is_half = std::is_same_v<T, half>;
  static constexpr bool adds_pairs = Arch::instructions == isa_mma;

 public:
  using pairs = vec<word, 4>;

  // In the order of the codes.
  static pairs of(const code_words<Format>& codes, [[maybe_unused]] word zero) {
    if constexpr (Format::bits == 8) {
      return joined(from_bytes(codes.v[0]), from_bytes(codes.v[1]));
    } else if constexpr (std::is_same_v<Format, int4> && adds_pairs) {
      const word even = codes.v[0];
      return {{from_nibbles<0>(even), from_nibbles<1>(even), from_nibbles<2>(even), from_nibbles<3>(even)}};
    } else {
      return joined(looked_up<0>(codes.v[0], zero), looked_up<1>(codes.v[0], zero));
    }
  }

 private:
  static pairs joined(const vec<word, 2>& a, const vec<word, 2>& b) { return {{a.v[0], a.v[1], b.v[0], b.v[1]}}; }

  // An integer in the last places of a float's fraction adds itself to the float, which is then taken away: 1024 in
  // half and 128 in bfloat16, and 8 more for the flipped sign.
  template <unsigned Byte>
  static word from_nibbles(word codes) {
    constexpr word base = is_half ? 0x64086408U : 0x43084308U;
    const word spread = picked_bytes<Arch, Byte, Byte, 4 + Byte, 4 + Byte>(codes, codes >> 4);
    return Arch::template add_pairs<T>(Arch::masked_xor(spread, 0x000f000fU, base), base | 0x80008000U);
  }

  // The same, by way of float where the fraction is too short or there are no packed sums.
  static vec<word, 2> from_bytes(word codes) {
    const word raised = codes ^ 0x80808080U;
    if constexpr (is_half && adds_pairs) {
      return {{Arch::template add_pairs<T>(picked_bytes<Arch, 0, 4, 1, 4>(raised, 0x64U), 0xe480e480U),
               Arch::template add_pairs<T>(picked_bytes<Arch, 2, 4, 3, 4>(raised, 0x64U), 0xe480e480U)}};
    } else {
      return {{pair_of(widened<0>(raised), widened<1>(raised)), pair_of(widened<2>(raised), widened<3>(raised))}};
    }
  }

  template <unsigned Byte>
  static float widened(word raised) {
    return bit_cast<float>(picked_bytes<Arch, Byte, 4, 4, 7>(raised, 0x4b000000U)) - (0x1p23F + 128);
  }

  static word pair_of(float low, float high) {
    if constexpr (is_half) {
      return half(low).bits | word{half(high).bits} << 16;
    } else {
      return picked_bytes<Arch, 2, 3, 6, 7>(bit_cast<word>(low), bit_cast<word>(high));
    }
  }

  // The value of a code as a T. None is subnormal, or a tie.
  static constexpr word entry(unsigned code) {
    const auto bits = bit_cast<word>(code_value<Format>(code));
    const word size = bits & 0x7fffffffU;
    const word narrow = is_half ? (size - (112U << 23) + 0x1000U) >> 13 : (size + 0x8000U) >> 16;
    return bits >> 31 << 15 | (size == 0 ? 0 : narrow);
  }

  // The lower or upper bytes of four entries.
  static constexpr word table(int byte, unsigned first) {
    word bytes = 0;
    for (unsigned i = 0; i < 4; ++i) bytes |= (entry(first + i) >> (8 * byte) & 0xffU) << (8 * i);
    return bytes;
  }

  // A byte permute looks up four codes in a table of eight bytes. `is_upper` is all ones in the bytes of codes from 8.
  template <int Byte>
  static word plane(word selectors, word is_upper, word zero) {
    constexpr word t0 = table(Byte, 0);
    constexpr word t1 = table(Byte, 4);
    constexpr word t2 = table(Byte, 8);
    constexpr word t3 = table(Byte, 12);
    if constexpr ((t0 | t1 | t2 | t3) == 0) {
      return 0;
    } else if constexpr (std::is_same_v<Format, mxfp4>) {  // the upper codes differ in their signs alone
      return Arch::permute_bytes(t0 ^ zero, t1, selectors) | (is_upper & (t0 ^ t2));
    } else {
      return (Arch::permute_bytes(t0 ^ zero, t1, selectors) & ~is_upper) |
             (Arch::permute_bytes(t2 ^ zero, t3, selectors) & is_upper);
    }
  }

  // The first or the last four codes.
  template <unsigned Half>
  static vec<word, 2> looked_up(word codes, word zero) {
    constexpr unsigned first = 2 * Half;
    word selectors = 0;
    word is_upper = 0;
    if constexpr (Arch::instructions == isa_mma) {
      selectors = Arch::masked_xor(codes, 0x77777777U, 0) >> (16 * Half);
      is_upper = picked_bytes<Arch, 8 + first, 12 + first, 9 + first, 13 + first>(codes << 4, codes);
    } else {
      const word spread = picked_bytes<Arch, first, 4 + first, 1 + first, 5 + first>(codes, codes >> 4);
      selectors = spread & 0x07070707U;
      is_upper = Arch::permute_bytes(0, ~0U, spread >> 1 & 0x04040404U);
    }
    const word low = plane<0>(selectors, is_upper, zero);
    const word high = plane<1>(selectors, is_upper, zero);
    return {{picked_bytes<Arch, 0, 4, 1, 5>(low, high), picked_bytes<Arch, 2, 6, 3, 7>(low, high)}};
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
