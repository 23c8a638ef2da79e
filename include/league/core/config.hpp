// What this compiler pass is, and the integer helpers that every layer uses.
#pragma once

#include <cstddef>
#include <cstdint>

#ifndef _OPENMP
#error "league needs OpenMP: compile with -fopenmp, or link the CMake target league::league"
#endif

// Test this before any CPU macro: a GPU pass also defines __x86_64__.
#if defined(__NVPTX__) || defined(__AMDGCN__)
#define LEAGUE_GPU_PASS 1
#else
#define LEAGUE_GPU_PASS 0
#endif

// The target regions use clang's extensions. Every other compiler gets the host path alone.
#if defined(__clang__) && __clang_major__ >= 19 && !defined(__apple_build_version__)
#define LEAGUE_TARGET_REGIONS 1
#else
#define LEAGUE_TARGET_REGIONS 0
#endif

#define LEAGUE_PRAGMA(text) _Pragma(#text)

// Every later `namespace league::detail::gpu` extends this one, so code that is tuned otherwise has other names.
#ifdef LEAGUE_TUNING
namespace league::detail {
inline namespace LEAGUE_TUNING_SPACE {
namespace gpu {}
}  // namespace LEAGUE_TUNING_SPACE
}  // namespace league::detail
#endif

namespace league {

using index_t = std::int64_t;

namespace detail {

// For a >= 0 and b > 0.
template <class Index>
constexpr Index ceil_div(Index a, Index b) {
  return (a + b - 1) / b;
}

template <class Index>
constexpr Index round_up(Index a, Index b) {
  return ceil_div(a, b) * b;
}

// By value: std::min takes references, which sends their variables to the heap (see `local`).
template <class T>
constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T max(T a, T b) {
  return a < b ? b : a;
}

// The least e with 2^e >= n.
constexpr int ceil_log2(index_t n) {
  int e = 0;
  while ((index_t{1} << e) < n) ++e;
  return e;
}

template <class To, class From>
constexpr To bit_cast(From from) {
  return __builtin_bit_cast(To, from);
}

// A local array or large struct of device code. Clang puts a variable that is subscripted or passed by reference on the
// OpenMP runtime's small heap, and leaves it to the optimiser to bring it back. A reference to a temporary never goes.
template <class T>
using local = T&&;

template <class T>
struct type_tag {
  using type = T;
};

}  // namespace detail
}  // namespace league
