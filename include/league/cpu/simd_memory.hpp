// Vectors to and from memory: whole, partial and strided. No alignment is needed, and nothing beyond the elements that
// are asked for is touched.
#pragma once

#include <league/cpu/simd.hpp>
#include <league/cpu/simd_half.hpp>

namespace league::detail::cpu {
inline namespace LEAGUE_SIMD {

inline constexpr index_t cache_line = 64;

// The elements of T in a cache line.
template <class T>
inline constexpr index_t line_of = cache_line / sizeof(T);

// Asks for the line that holds element `offset`, which may lie outside the array.
template <class T>
inline void prefetch(const T* base, index_t offset) {
  const auto address = reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(offset) * sizeof(T);
  __builtin_prefetch(bit_cast<const void*>(address));
}

// For each line of one long stream: asks for a line of the next 64 KiB, in an order that makes four streams of them. On
// Zen 3 a core then reads a quarter faster than with a prefetch at any fixed distance. That much does not fit the first
// cache, so a line comes the rest of the way later, which gains a fifth on Zen 4.
template <class T>
inline void prefetch_in_streams(const T* base, index_t offset) {
  constexpr std::uintptr_t streams = 4;
  constexpr std::uintptr_t stream_lines = 256;
  constexpr std::uintptr_t lines = streams * stream_lines;
  constexpr std::uintptr_t near_lines = 32;
  constexpr int second_level = 2;
  const std::uintptr_t line =
      (reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(offset) * sizeof(T)) / cache_line;
  const std::uintptr_t wanted = (line | (lines - 1)) + 1 + line % streams * stream_lines + line % lines / streams;
  __builtin_prefetch(bit_cast<const void*>(wanted * cache_line), 0, second_level);
  __builtin_prefetch(bit_cast<const void*>((line + near_lines) * cache_line));
}

template <class T>
inline vec<T> load(const T* from) {
  std::conditional_t<is_narrow_float<T>, narrow_vec<T>, vec<T>> stored;
  __builtin_memcpy(&stored, from, sizeof stored);
  if constexpr (is_narrow_float<T>) {
    return widen(stored, type_tag<T>{});
  } else {
    return stored;
  }
}

// From elements of T, or of half its width.
template <class T, class From>
inline vec<T> load_as(const From* from) {
  if constexpr (std::is_same_v<accumulator_t<From>, T>) {
    return load(from);
  } else {
    typename vector_of<real_t<From>, lane_count<vec<T>>>::type narrow;
    __builtin_memcpy(&narrow, from, sizeof narrow);
    return __builtin_convertvector(narrow, vec<T>);
  }
}

template <class T>
inline void store(T* to, vec<T> v) {
  static_assert(!is_8_bit_float<T>, "league: vectors of 8-bit floats are only read");
  if constexpr (is_16_bit_float<T>) {
    const short_vec bits = narrow(v, type_tag<T>{});
    __builtin_memcpy(static_cast<void*>(to), &bits, sizeof bits);
  } else {
    __builtin_memcpy(static_cast<void*>(to), &v, sizeof v);
  }
}

template <class T, int... L>
inline vec<T> gather(const T* from, index_t stride, int count, std::integer_sequence<int, L...> /*lanes*/) {
  if constexpr (is_narrow_float<T>) {
    return widen(narrow_vec<T>{(L < count ? from[L * stride].bits : decltype(T::bits){})...}, type_tag<T>{});
  } else if constexpr (is_complex<T>) {
    return vec<T>{(L / 2 >= count ? lane_t<T>{} : L % 2 == 0 ? from[L / 2 * stride].re : from[L / 2 * stride].im)...};
  } else {
    return vec<T>{(L < count ? from[L * stride] : T{})...};
  }
}

// `count` elements a stride apart, then zeros.
template <class T>
inline vec<T> gather(const T* from, index_t stride, int count = width<T>) {
  return gather(from, stride, count, lane_numbers<vec<T>>{});
}

template <class T>
inline void scatter(T* to, index_t stride, vec<T> v, int count = width<T>) {
  T elements[width<T>];
  store(elements, v);
  LEAGUE_EACH_REGISTER
  for (int i = 0; i < width<T>; ++i) {
    if (i < count) to[i * stride] = elements[i];
  }
}

#if LEAGUE_SIMD_MASKS && defined(__AVX512F__)

// Masks count 32-bit words, so that one instruction serves every type.
inline vec<float> load_words(const void* from, int words) {
  const auto mask = static_cast<std::uint16_t>((1U << words) - 1);
  return __builtin_ia32_loadups512_mask(static_cast<const float*>(from), vec<float>{}, mask);
}

inline void store_words(void* to, vec<float> v, int words) {
  __builtin_ia32_storeups512_mask(static_cast<float*>(to), v, static_cast<std::uint16_t>((1U << words) - 1));
}

#elif LEAGUE_SIMD_MASKS

inline int_vec first_words(int words) { return int_vec{0, 1, 2, 3, 4, 5, 6, 7} < words; }

inline vec<float> load_words(const void* from, int words) {
  return __builtin_ia32_maskloadps256(static_cast<const vec<float>*>(from), first_words(words));
}

// In pieces: a masked store is microcoded on AMD's processors, and no later load can be forwarded from it.
inline void store_words(void* to, vec<float> v, int words) {
  auto* out = static_cast<char*>(to);
  if (words == 8) return store(static_cast<float*>(to), v);
  auto rest = __builtin_shufflevector(v, v, 0, 1, 2, 3);
  if ((words & 4) != 0) {
    __builtin_memcpy(out, &rest, 16);
    rest = __builtin_shufflevector(v, v, 4, 5, 6, 7);
    out += 16;
  }
  if ((words & 2) != 0) {
    const double pair = bit_cast<vector_of<double, 2>::type>(rest)[0];
    __builtin_memcpy(out, &pair, 8);
    rest = __builtin_shufflevector(rest, rest, 2, 3, 2, 3);
    out += 8;
  }
  const float last = rest[0];
  if ((words & 1) != 0) __builtin_memcpy(out, &last, 4);
}

#endif

// The first `count` elements, from none to a whole vector, then zeros.
template <class T>
inline vec<T> load_first(const T* from, int count) {
#if LEAGUE_SIMD_MASKS
  if constexpr (!is_narrow_float<T>) return bit_cast<vec<T>>(load_words(from, count * int{sizeof(T) / 4}));
#endif
  return count == width<T> ? load(from) : gather(from, 1, count);
}

template <class T>
inline void store_first(T* to, vec<T> v, int count) {
#if LEAGUE_SIMD_MASKS
  if constexpr (!is_16_bit_float<T>) return store_words(to, bit_cast<vec<float>>(v), count * int{sizeof(T) / 4});
#endif
  return count == width<T> ? store(to, v) : scatter(to, 1, v, count);
}

// How many of `remaining` elements the next vector takes.
template <class T>
inline int next_count(index_t remaining) {
  return static_cast<int>(min<index_t>(remaining, width<T>));
}

// Elements a stride apart, read and written a vector at a time. Contiguous promises a stride of 1.
template <class T, bool Contiguous>
struct sequence {
  using element = std::remove_const_t<T>;

  T* data;
  index_t stride;

  vec<element> get(index_t i) const { return Contiguous ? load(data + i) : gather(data + i * stride, stride); }

  vec<element> get(index_t i, int count) const {
    return Contiguous ? load_first(data + i, count) : gather(data + i * stride, stride, count);
  }

  void set(index_t i, vec<element> v) const { Contiguous ? store(data + i, v) : scatter(data + i * stride, stride, v); }

  void set(index_t i, vec<element> v, int count) const {
    Contiguous ? store_first(data + i, v, count) : scatter(data + i * stride, stride, v, count);
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu
