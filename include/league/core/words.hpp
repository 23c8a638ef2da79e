// Carries a kernel into a target region as 64-bit scalars, which arrive as kernel parameters. A struct in a
// firstprivate clause would cost an allocation and a copy on every launch.
#pragma once

#include <cstring>
#include <utility>

#include <league/core/config.hpp>
#include <league/core/unit.hpp>

namespace league::detail {

// At 65 captured scalars NVIDIA's back end silently compiles a trap, and a launch captures two of its own.
inline constexpr std::size_t max_kernel_words = 60;

template <class Kernel>
struct alignas(max(alignof(std::uint64_t), alignof(Kernel))) boxed {
  Kernel kernel;
};

template <std::size_t Count>
struct word_array {
  std::uint64_t words[Count];
};

template <class Kernel>
inline constexpr std::size_t word_count = sizeof(boxed<Kernel>) / sizeof(std::uint64_t);

template <class Kernel>
word_array<word_count<Kernel>> to_words(const Kernel& kernel) {
  static_assert(copies_as_bytes<Kernel>, "league: a kernel must be trivially copyable");
  static_assert(word_count<Kernel> <= max_kernel_words,
                "league: a kernel's views, init and captures are limited to 464 bytes together; zip fewer views, or "
                "capture a view of the larger data");
  word_array<word_count<Kernel>> result{};
  std::memcpy(result.words, static_cast<const void*>(&kernel), sizeof kernel);
  return result;
}

template <class Kernel, class... Words>
boxed<Kernel> from_words(Words... words) {
  return __builtin_bit_cast(boxed<Kernel>, word_array<sizeof...(Words)>{{words...}});
}

}  // namespace league::detail
