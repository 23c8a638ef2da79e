// Hands out arrays from one block of scratch, each on its own cache lines. With no block it only counts the bytes, so
// the code that finds a thread's arrays also sizes them.
#pragma once

#include <league/cpu/simd_memory.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

struct arena {
  char* block = nullptr;
  index_t used = 0;

  template <class T>
  T* take(index_t count) {
    T* const array = block == nullptr ? nullptr : reinterpret_cast<T*>(block + used);
    used += round_up(count * index_t{sizeof(T)}, cache_line);
    return array;
  }
};

// What Space's constructor takes from an arena, which is its first argument.
template <class Space, class... Sizes>
index_t arena_bytes(const Sizes&... sizes) {
  arena counter;
  static_cast<void>(Space(counter, sizes...));
  return counter.used;
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
