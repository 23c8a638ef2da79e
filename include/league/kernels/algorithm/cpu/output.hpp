// How the CPU's algorithms write an array: past the caches, if it is too large for them.
#pragma once

#include <league/cpu/stream.hpp>
#include <league/kernels/algorithm/cpu/piece.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// Writes each lane plus `addend`. The ends stream too: a line that also gets an ordinary store is read after all.
template <class Lane>
void stream_sums(const void* from, std::size_t bytes, Lane addend, void* to) {
  using lanes = typename cpu::vector_of<Lane, cpu::stream_bytes / sizeof(Lane)>::type;
  const auto stream_at = [&](std::size_t i, auto x) {
    __builtin_memcpy(&x, static_cast<const char*>(from) + i, sizeof x);
    cpu::stream(static_cast<char*>(to) + i, addend + x);
  };
  const std::size_t head = min(bytes, -reinterpret_cast<std::uintptr_t>(to) % sizeof(lanes));
  std::size_t i = 0;
  LEAGUE_SCALAR_LOOP
  for (; i < head; i += sizeof(Lane)) stream_at(i, Lane{});
  for (; i + sizeof(lanes) <= bytes; i += sizeof(lanes)) stream_at(i, lanes{});
  LEAGUE_SCALAR_LOOP
  for (; i < bytes; i += sizeof(Lane)) stream_at(i, Lane{});
}

// Whether a contiguous Out is an array that can be written as bytes.
template <class Out>
inline constexpr bool is_plain_output = false;
template <class T>
inline constexpr bool is_plain_output<stored_sequence<T>> = std::is_same_v<held_t<T>, T>;

template <class In, class T>
bool is_in_place(const In& in, const T* out) {
  bool result = false;
  in.for_each_view([&](const auto& v) { result = result || static_cast<const void*>(v.data()) == out; });
  return result;
}

// In place, the lines are in cache already.
template <class In, class T>
bool should_stream(const In& in, const T* out) {
  return cpu::has_streaming_stores && alignof(T) % 4 == 0 &&
         in.size() >= cpu_algorithm_tuning::stream_bytes / index_t{sizeof(T)} && !detail::is_in_place(in, out);
}

[[gnu::noinline]] inline void stream_words(const void* from, std::size_t bytes, void* to) {
  stream_sums(from, bytes, std::uint32_t{0}, to);
}

template <class T>
void copy_out(bool streams, const void* from, index_t count, T* to) {
  const auto bytes = static_cast<std::size_t>(count) * sizeof(T);
  if (streams) return stream_words(from, bytes, to);
  __builtin_memcpy(static_cast<void*>(to), from, bytes);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
