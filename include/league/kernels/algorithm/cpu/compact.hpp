// Packs the marked elements of a piece together, a vector at a time.
#pragma once

#include <league/kernels/algorithm/cpu/piece.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

#if defined(__AVX2__) && !LEAGUE_GPU_PASS

template <class T>
inline constexpr bool compacts_in_vectors = sizeof(T) == 4 || sizeof(T) == 8;

// For each set of eight lanes, their numbers in order, four bits each.
struct lane_lists {
  std::uint32_t of[256] = {};

  constexpr lane_lists() {
    for (int set = 0; set < 256; ++set) {
      for (int lane = 7; lane >= 0; --lane) {
        if ((set >> lane & 1) != 0) of[set] = of[set] << 4 | lane;
      }
    }
  }
};

// Copies the 32-bit words whose marks have the sign bit of `Wanted`, and returns their number. `words` is a multiple of
// eight, and all of `to` may be overwritten.
template <bool Wanted>
[[gnu::noinline]] index_t compact_words(const void* from, const void* marks, index_t words, void* to,
                                        std::uintptr_t ahead) {
  using ints = cpu::vector_of<int, 8>::type;
  using floats = cpu::vector_of<float, 8>::type;
  static constexpr lane_lists lists;
  char* next = static_cast<char*>(to);
  for (index_t i = 0; i < 4 * words; i += sizeof(ints)) {
    prefetch_byte(ahead, i);
    ints v;
    floats signs;
    __builtin_memcpy(&v, static_cast<const char*>(from) + i, sizeof v);
    __builtin_memcpy(&signs, static_cast<const char*>(marks) + i, sizeof signs);
    const unsigned set = __builtin_ia32_movmskps256(signs) ^ (Wanted ? 0 : 0xff);
    v = __builtin_ia32_permvarsi256(v, (ints{} + static_cast<int>(lists.of[set])) >> ints{0, 4, 8, 12, 16, 20, 24, 28});
    __builtin_memcpy(next, &v, sizeof v);
    next += 4 * static_cast<index_t>(__builtin_popcount(set));
  }
  return (next - static_cast<char*>(to)) / 4;
}

#else

template <class T>
inline constexpr bool compacts_in_vectors = false;

template <bool Wanted>
index_t compact_words(const void* from, const void* marks, index_t words, void* to, std::uintptr_t ahead);

#endif

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
