// How the CPU's algorithms read a sequence: a piece at a time, into the first-level cache.
//
// Only the loop that evaluates a piece is compiled for each sequence and each kind of stride. What follows it works on
// plain arrays, so it is shared, and gives the same bits wherever the elements came from.
#pragma once

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/cpu/simd_memory.hpp>
#include <league/kernels/algorithm/cpu/tuning.hpp>
#include <league/kernels/algorithm/problem.hpp>

// The first is for a loop that would gain too little from vectors to be worth compiling them. The second is for a short
// one, of which clang would leave up to four vectors' worth to be done singly.
#ifdef __clang__
#define LEAGUE_SCALAR_LOOP LEAGUE_PRAGMA(clang loop vectorize(disable) interleave(disable) unroll(disable))
#define LEAGUE_SHORT_LOOP LEAGUE_PRAGMA(clang loop interleave(disable))
#else
#define LEAGUE_SCALAR_LOOP
#define LEAGUE_SHORT_LOOP
#endif

// For a function whose bits must not depend on its caller. g++ would compile a copy for each constant argument, and
// -ffast-math may group the copies differently.
#ifdef __clang__
#define LEAGUE_ONE_COPY [[gnu::noinline]]
#else
#define LEAGUE_ONE_COPY [[gnu::noinline, gnu::noclone]]
#endif

namespace league::detail {
inline namespace LEAGUE_SIMD {

struct contiguous_access {
  template <class T>
  T& element(T* data, index_t /*stride*/, index_t i) const {
    return data[i];
  }
};

// The elements of T in a piece.
template <class T>
inline constexpr index_t piece_of =
    max<index_t>(cpu_algorithm_tuning::piece_bytes / sizeof(T), cpu_algorithm_tuning::least_piece);

// Work that only reads takes turns at several streams, which come from memory faster than one. The elements of T in a
// turn, and the turns in a round.
template <class T>
inline constexpr index_t turn_of =
    max<index_t>(cpu_algorithm_tuning::turn_bytes / sizeof(T), cpu_algorithm_tuning::least_piece);
template <class T>
inline constexpr index_t turns_of = sizeof(T) <= 16 ? cpu_algorithm_tuning::round_turns : cpu_algorithm_tuning::streams;

// Which of a round's `turns` comes k-th. A partial round goes in order.
template <class T>
index_t nth_turn(index_t k, index_t turns) {
  constexpr std::size_t streams = cpu_algorithm_tuning::streams;
  return turns < turns_of<T> ? k : k % streams * (turns_of<T> / streams) + k / streams;
}

// The threads worth starting to read `count` elements of T.
template <class T>
int threads_to_read(index_t count) {
  return cpu::threads_for(static_cast<double>(count) * max<std::size_t>(sizeof(T), 4),
                          cpu_algorithm_tuning::thread_bytes);
}

// Calls step(access, j) for each j below `count`.
template <class Step>
[[gnu::always_inline]] inline void for_piece(bool contiguous, index_t count, Step step) {
  if (contiguous) {
    for (index_t j = 0; j < count; ++j) step(contiguous_access{}, j);
  } else {
    LEAGUE_SCALAR_LOOP
    for (index_t j = 0; j < count; ++j) step(strided_access{}, j);
  }
}

// Where a sequence will read element i, so that a loop over one piece can ask for the next. It is only a hint, and may
// lie outside the array.
template <class Sequence>
std::uintptr_t address_of_element(const Sequence& s, index_t i) {
  std::uintptr_t address = 0;
  s.for_each_view([&](const auto& v) {
    const auto offset = static_cast<std::uintptr_t>(i) * static_cast<std::uintptr_t>(v.stride(0)) * sizeof(*v.data());
    if (address == 0 && v.extent(0) == s.size()) address = reinterpret_cast<std::uintptr_t>(v.data()) + offset;
  });
  return address != 0 ? address : reinterpret_cast<std::uintptr_t>(&s);
}

inline void prefetch_byte(std::uintptr_t address, index_t offset) {
  cpu::prefetch(bit_cast<const char*>(address), offset);
}

// Whether a contiguous Sequence is an array of T, which needs no evaluation.
template <class Sequence, class T>
inline constexpr bool is_array_of =
    std::is_same_v<Sequence, stored_sequence<T>> || std::is_same_v<Sequence, stored_sequence<const T>>;

// The terms from `first` on: where they are stored if that will do, and otherwise in `buffer`.
template <class Fold>
[[gnu::noinline]] const typename Fold::value* piece_of_terms(const Fold& terms, bool contiguous, index_t first,
                                                             index_t count, typename Fold::value* __restrict buffer) {
  if constexpr (is_array_of<decltype(terms.in), typename Fold::accumulator>) {
    if (contiguous) return reinterpret_cast<const typename Fold::value*>(terms.in.elements.data() + first);
  }
  detail::for_piece(contiguous, count, [&](auto a, index_t j) { buffer[j] = terms.term(a, first + j); });
  return buffer;
}

// Memory for what a kernel returns.
template <class T>
class kernel_results {
 public:
  template <class Unit>
  kernel_results(const site<Unit>& at, index_t count) : many_(at.operation, device::host(), count == 1 ? 0 : count) {}

  T* data() { return many_.data() != nullptr ? many_.data() : &one_; }
  T front() { return *data(); }

 private:
  scratch<T> many_;
  T one_{};
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
