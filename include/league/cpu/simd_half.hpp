// Whole vectors between float and the 16-bit floats, with the rounding of core/half.hpp, and from the 8-bit floats.
#pragma once

#include <league/cpu/simd.hpp>

// clang converts vectors of _Float16 in one instruction where there is one. g++ 12 goes lane by lane.
#if !LEAGUE_GPU_PASS && defined(__clang__) && (LEAGUE_SIMD_F16C || defined(__aarch64__))
#define LEAGUE_HALF_VECTORS 1
#else
#define LEAGUE_HALF_VECTORS 0
#endif

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

// The bits of as many 16-bit floats as a vector holds floats.
using short_vec = vector_of<std::uint16_t, width<float>>::type;
using word_vec = vector_of<std::uint32_t, width<float>>::type;
using int_vec = vector_of<std::int32_t, width<float>>::type;

inline vec<float> widen(short_vec bits, type_tag<bfloat16> /*from*/) {
  return bit_cast<vec<float>>(__builtin_convertvector(bits, word_vec) << 16);
}

inline short_vec narrow(vec<float> v, type_tag<bfloat16> /*to*/) {
  const auto word = bit_cast<word_vec>(v);
  const int_vec is_nan = bit_cast<int_vec>(word & 0x7fffffffU) > 0x7f800000;
  return __builtin_convertvector((is_nan ? word | 0x400000U : word + 0x7fffU + ((word >> 16) & 1U)) >> 16, short_vec);
}

#if LEAGUE_HALF_VECTORS

using half_vec = vector_of<_Float16, width<float>>::type;

inline vec<float> widen(short_vec bits, type_tag<half> /*from*/) {
  return __builtin_convertvector(bit_cast<half_vec>(bits), vec<float>);
}

inline short_vec narrow(vec<float> v, type_tag<half> /*to*/) {
  return bit_cast<short_vec>(__builtin_convertvector(v, half_vec));
}

#elif LEAGUE_SIMD_F16C

using signed_short_vec = vector_of<std::int16_t, width<float>>::type;

inline vec<float> widen(short_vec bits, type_tag<half> /*from*/) {
#ifdef __AVX512F__
  constexpr int current_rounding = 4;
  return __builtin_ia32_vcvtph2ps512_mask(bit_cast<signed_short_vec>(bits), vec<float>{}, -1, current_rounding);
#else
  return __builtin_ia32_vcvtph2ps256(bit_cast<signed_short_vec>(bits));
#endif
}

inline short_vec narrow(vec<float> v, type_tag<half> /*to*/) {
  constexpr int to_nearest = 0;
#ifdef __AVX512F__
  return bit_cast<short_vec>(__builtin_ia32_vcvtps2ph512_mask(v, to_nearest, signed_short_vec{}, -1));
#else
  return bit_cast<short_vec>(__builtin_ia32_vcvtps2ph256(v, to_nearest));
#endif
}

#else

inline constexpr std::uint32_t half_rebias = (127U - 15U) << 23;

inline vec<float> widen(short_vec bits, type_tag<half> /*from*/) {
  const word_vec word = __builtin_convertvector(bits, word_vec);
  const auto magnitude = bit_cast<int_vec>(word & 0x7fffU);
  const word_vec finite = ((word & 0x7fffU) << 13) + half_rebias;
  const word_vec normal = magnitude >= 0x7c00 ? finite + half_rebias : finite;
  const auto subnormal = bit_cast<word_vec>(__builtin_convertvector(magnitude, vec<float>) * 0x1p-24F);
  return bit_cast<vec<float>>(((word & 0x8000U) << 16) | (magnitude < 0x400 ? subnormal : normal));
}

inline short_vec narrow(vec<float> v, type_tag<half> /*to*/) {
  const auto word = bit_cast<word_vec>(v);
  const word_vec magnitude = word & 0x7fffffffU;
  const auto size = bit_cast<int_vec>(magnitude);
  const word_vec normal = (magnitude - half_rebias + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
  // The last place of 0.5 is worth the smallest subnormal half, so the addition does the rounding.
  const word_vec subnormal = bit_cast<word_vec>(bit_cast<vec<float>>(magnitude) + 0.5F) - 0x3f000000U;
  const word_vec special = 0x7c00U | (bit_cast<word_vec>(size > 0x7f800000) & 0x200U);
  const word_vec finite = size >= 0x38800000 ? normal : subnormal;
  return __builtin_convertvector(((word >> 16) & 0x8000U) | (size >= 0x47800000 ? special : finite), short_vec);
}

#endif

using byte_vec = vector_of<std::uint8_t, width<float>>::type;

template <class Float8>
inline vec<float> widen(byte_vec codes, type_tag<Float8> /*from*/) {
  using pairs = typename vector_of<std::uint32_t, width<float> / 2>::type;
  const auto lanes = bit_cast<pairs>(__builtin_convertvector(codes, short_vec) << 8);
  return widen(bit_cast<short_vec>(Float8::as_halves(lanes)), type_tag<half>{}) * Float8::half_scale;
}

// The bits that `widen` takes.
template <class T>
using narrow_vec = std::conditional_t<sizeof(T) == 1, byte_vec, short_vec>;

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
