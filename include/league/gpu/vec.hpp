// A few elements that move as one access.
#pragma once

#include <league/core/config.hpp>
#include <league/gpu/hints.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The widest access, on both vendors.
inline constexpr int chunk_bytes = 16;

template <class T>
inline constexpr int bytes_of = static_cast<int>(sizeof(T));

template <class T>
inline constexpr int per_chunk = chunk_bytes / bytes_of<T>;

// The elements of a thread that streams, if it keeps these types for each. Chosen: several times the 11 KiB of loads in
// flight on each processor that hide an H100's memory latency.
template <class... Kept>
inline constexpr int loads_in_flight = ((sizeof(Kept) <= 8) && ...) ? 8 : (((sizeof(Kept) <= 32) && ...) ? 4 : 1);

template <int N>
inline constexpr int log2_of = ceil_log2(N);

template <class T, int N>
struct vec {
  T v[N];
};

// The machine type of one access. A struct would be split into its members.
template <int Bytes>
struct access {
  static_assert(Bytes == 4 || Bytes == 8 || Bytes == 16, "league: one access moves 2, 4, 8 or 16 bytes");
  typedef std::uint32_t type __attribute__((vector_size(Bytes), may_alias));  // NOLINT(modernize-use-using): g++
};

template <>
struct access<2> {
  typedef std::uint16_t type __attribute__((may_alias));  // NOLINT(modernize-use-using): g++
};

// The address must be aligned to the N elements.
template <int N, class T>
vec<T, N> load(const T* from) {
  using word = typename access<N * bytes_of<T>>::type;
  const word value = *reinterpret_cast<const word*>(from);
  return __builtin_bit_cast(vec<T, N>, value);
}

template <int N, class T>
void store(T* to, const vec<T, N>& value) {
  using word = typename access<N * bytes_of<T>>::type;
  *reinterpret_cast<word*>(to) = __builtin_bit_cast(word, value);
}

// Whether every row that starts here, a multiple of `stride` elements on, is aligned to `bytes`.
template <class T>
bool rows_aligned(const T* first, index_t stride, int bytes) {
  const auto bits = reinterpret_cast<std::uintptr_t>(first) | (static_cast<std::uintptr_t>(stride) * sizeof(T));
  return bits % static_cast<unsigned>(bytes) == 0;
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
