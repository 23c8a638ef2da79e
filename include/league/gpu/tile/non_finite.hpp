// Finds and clears NaNs and infinities in a tile. A product cannot leave out a row by giving it a weight of zero, since
// zero times either is NaN.
#pragma once

#include <league/core/number.hpp>
#include <league/core/raw.hpp>
#include <league/gpu/vec.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// By the bits, a word at a time. A word holds two 16-bit floats.
template <class T>
struct non_finite {
  using word = unsigned_of<max<std::size_t>(sizeof(T), 4)>;
  static constexpr int chunk_words = per_chunk<word>;
  using chunk = vec<word, chunk_words>;

  // The top bit of each element whose exponent is all ones.
  static word marks(word x) { return ((x & (tops - units)) + units) & tops; }

  template <int N>
  static word marks(const vec<word, N>& x) {
    word all = 0;
    LEAGUE_UNROLL
    for (int i = 0; i < N; ++i) all |= marks(x.v[i]);
    return all;
  }

  // All the bits of those elements.
  static word mask(word x) { return (marks(x) >> (bits - 1)) * (~word{0} >> (8 * sizeof(word) - bits)); }

  static chunk read(const T* from) { return load<chunk_words>(reinterpret_cast<const word*>(from)); }

  // Puts zeros in their place in one chunk, and returns whether there were any.
  static bool clear(T* at) {
    local<chunk> x = read(at);
    if (marks(x) == 0) return false;
    LEAGUE_UNROLL
    for (int i = 0; i < chunk_words; ++i) x.v[i] &= ~mask(x.v[i]);
    store(reinterpret_cast<word*>(at), x);
    return true;
  }

 private:
  static constexpr int bits = 8 * bytes_of<T>;
  static constexpr int fraction = bits == 64 ? 52 : (bits == 32 ? 23 : (std::is_same_v<T, half> ? 10 : 7));
  static constexpr word ones = bits == 16 ? 0x00010001U : 1;
  static constexpr word units = ones << fraction;
  static constexpr word tops = ones << (bits - 1);
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
