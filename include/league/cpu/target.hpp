// The SIMD instruction set that this file is compiled for.
#pragma once

#include <league/core/config.hpp>

// 1 for a macro that is defined as 1, else 0. Only the former pastes to a name that adds an argument.
#define LEAGUE_DIGIT(macro) LEAGUE_DIGIT_OF(macro)
#define LEAGUE_DIGIT_OF(value) LEAGUE_SECOND(LEAGUE_IS_SET_##value, 0, unused)
#define LEAGUE_IS_SET_1 unused, 1
#define LEAGUE_SECOND(...) LEAGUE_SECOND_OF(__VA_ARGS__)
#define LEAGUE_SECOND_OF(first, second, ...) second

#define LEAGUE_SIMD_NAME(...) LEAGUE_SIMD_NAME_OF(__VA_ARGS__)
#define LEAGUE_SIMD_NAME_OF(a, b, c, d, e, f, g, h, i, j, k, l, m) simd_##a##b##c##d##e##f##g##h##i##j##k##l##m

// All CPU code lives in `inline namespace LEAGUE_SIMD`, so that files built with different flags can meet in one
// program. The name has a digit for each flag that changes the code. A GPU pass does not see those flags: no kernel's
// template argument, and no choice between kernels, may depend on them.
#if LEAGUE_GPU_PASS
#define LEAGUE_SIMD simd_none
#else
#define LEAGUE_SIMD                                                                                                \
  LEAGUE_SIMD_NAME(LEAGUE_DIGIT(__SSE4_1__), LEAGUE_DIGIT(__AVX__), LEAGUE_DIGIT(__AVX2__), LEAGUE_DIGIT(__FMA__), \
                   LEAGUE_DIGIT(__F16C__), LEAGUE_DIGIT(__AVX512F__), LEAGUE_DIGIT(__AVX512VL__),                  \
                   LEAGUE_DIGIT(__AVX512BW__), LEAGUE_DIGIT(__AVX512DQ__), LEAGUE_DIGIT(__ARM_FEATURE_SVE),        \
                   LEAGUE_DIGIT(__FAST_MATH__), LEAGUE_DIGIT(__AVX512VNNI__), LEAGUE_DIGIT(__AVXVNNI__))
#endif

// Masked loads, and conversion of half. Each follows from LEAGUE_SIMD's value.
#if !LEAGUE_GPU_PASS && defined(__AVX__)
#define LEAGUE_SIMD_MASKS 1
#else
#define LEAGUE_SIMD_MASKS 0
#endif

#if !LEAGUE_GPU_PASS && (defined(__AVX512F__) || (defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)))
#define LEAGUE_SIMD_F16C 1
#else
#define LEAGUE_SIMD_F16C 0
#endif

// Dot products of four bytes, at the full width.
#if !LEAGUE_GPU_PASS && (defined(__AVX512VNNI__) || (defined(__AVXVNNI__) && !defined(__AVX512F__)))
#define LEAGUE_SIMD_VNNI 1
#else
#define LEAGUE_SIMD_VNNI 0
#endif

// Whether products look for AVX2 at run time.
#if !LEAGUE_GPU_PASS && defined(__x86_64__) && !defined(__AVX__)
#define LEAGUE_SIMD_MAY_WIDEN 1
#else
#define LEAGUE_SIMD_MAY_WIDEN 0
#endif

// For a function and its loop, which the compiler is to vectorise at the full width.
#if !LEAGUE_GPU_PASS && defined(__clang__) && defined(__AVX512F__) && defined(__OPTIMIZE__) && \
    !defined(__OPTIMIZE_SIZE__)
#define LEAGUE_WHOLE_VECTORS [[clang::min_vector_width(512)]]
#define LEAGUE_VECTORIZE(lanes) LEAGUE_PRAGMA(clang loop vectorize_width(lanes))
#else
#define LEAGUE_WHOLE_VECTORS
#define LEAGUE_VECTORIZE(lanes)
#endif

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

#if !LEAGUE_GPU_PASS && defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
inline constexpr int vector_registers = 32;
#elif !LEAGUE_GPU_PASS && defined(__AVX__)
inline constexpr int vector_bytes = 32;
inline constexpr int vector_registers = 16;
#elif !LEAGUE_GPU_PASS && defined(__aarch64__)
inline constexpr int vector_bytes = 16;
inline constexpr int vector_registers = 32;
#else
inline constexpr int vector_bytes = 16;
inline constexpr int vector_registers = 16;
#endif

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
