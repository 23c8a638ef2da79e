// Sorts 32-bit codes that fit in the cache: least significant digit first, or a few hundred by a network. Every type of
// key and value shares it.
#pragma once

#include <league/kernels/sort/cpu/network.hpp>
#include <league/kernels/sort/cpu/survey.hpp>
#include <league/kernels/sort/cpu/tuning.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

namespace tuning = cpu_sort_tuning;

// The leading bits that tell most of `n` codes apart. More are needed if too many in a sample begin alike, as floats
// do.
inline int bits_needed(const std::uint32_t* codes, index_t n, int width) {
  constexpr int size = tuning::leaf_sample_keys;
  constexpr int compared_bits = 10;
  static_assert(size <= tuning::few_keys && size * size == 1 << compared_bits, "random codes must give one match");
  const int usual = bit_length(static_cast<std::uint64_t>(n - 1)) + tuning::surplus_bits;
  if (width <= usual) return width;
  std::int16_t sample[size];
  for (int i = 0; i < size; ++i) sample[i] = static_cast<std::int16_t>(codes[n / size * i] >> (width - compared_bits));
  std::int16_t matches = -size;
  for (const std::int16_t a : sample) {
    for (const std::int16_t b : sample) matches = static_cast<std::int16_t>(matches + (a == b ? 1 : 0));
  }
  constexpr int by_chance = 6;
  const int lost_bits = matches <= by_chance ? 0 : bit_length(static_cast<std::uint64_t>(matches));
  return min(width, usual + lost_bits);
}

// Which bits of the codes are sorted by, in which digits.
struct digit_plan {
  int index_bits;  // none if the codes themselves are wanted
  int ignored;     // the lowest
  int first_digit = 0;
  int passes = 0;  // none for the network
  int width;

  // An index takes the place of the ignored bits and the first digit, so they must be as wide as it is.
  digit_plan(const std::uint32_t* codes, index_t n, int code_width, bool with_indices) : width(code_width) {
    const int size_bits = bit_length(static_cast<std::uint64_t>(n - 1));
    const int widest = min(tuning::widest_digit, size_bits);
    index_bits = with_indices ? size_bits : 0;
    if (n <= network_keys) {
      ignored = max(width + index_bits - 32, 0);
      return;
    }
    const int most = min(width, 32 - index_bits + widest);
    const int needed = min(most, bits_needed(codes, n, width));
    passes = ceil_div(needed, widest);
    const int cheap = passes * min(tuning::cheap_digit, size_bits - 2);
    const int sorted = most == width && width <= passes * widest ? width : min(most, max(needed, cheap));
    ignored = width - sorted;
    first_digit = max(ceil_div(sorted, passes), sorted + index_bits - 32);
  }
};

// A thread's room for one leaf.
struct code_space {
  std::uint32_t* words;
  std::uint32_t* other;
  std::uint32_t* counts;  // for the widest digit
};

// An exclusive scan, four counts at a time.
inline void to_starts(std::uint32_t* counts, std::uint32_t size) {
  using four = cpu::vector_of<std::uint32_t, 4>::type;
  four before{};
  for (std::uint32_t i = 0; i < size; i += 4) {
    four own;
    __builtin_memcpy(&own, counts + i, sizeof own);
    four sums = own + __builtin_shufflevector(four{}, own, 3, 4, 5, 6);
    sums += __builtin_shufflevector(four{}, sums, 2, 3, 4, 5);
    const four starts = before + sums - own;
    __builtin_memcpy(counts + i, &starts, sizeof starts);
    before += __builtin_shufflevector(sums, sums, 3, 3, 3, 3);
  }
}

// Leaves where each value of the digit starts. False if all words have the same.
[[gnu::noinline]] inline bool count_digit(const std::uint32_t* words, index_t n, int shift, std::uint32_t mask,
                                          std::uint32_t* counts, upcoming fetched) {
  const std::uint32_t size = max(mask + 1, 4U);
  std::memset(counts, 0, size * sizeof *counts);
  for_each_fetching(n, [=](index_t i) { ++counts[words[i] >> shift & mask]; }, fetched);
  if (counts[words[0] >> shift & mask] == n) return false;
  to_starts(counts, size);
  return true;
}

// Sorts space.words, and returns where they are. With indices, each word's low bits then say where it was. If there are
// passes, the first two fetch `fetched`: its first two arrays as they scatter, and the others as they count.
[[gnu::noinline]] inline const std::uint32_t* sort_codes(code_space space, index_t n, const digit_plan plan,
                                                         const upcoming (&fetched)[4]) {
  if (plan.passes == 0) {
    const auto count = static_cast<std::uint32_t>(plan.index_bits > 0 ? n : 0);
    for (std::uint32_t i = 0; i < count; ++i) space.words[i] = space.words[i] >> plan.ignored << plan.index_bits | i;
    sort_by_network(space.words, static_cast<int>(n));
    return space.words;
  }
  // Not two pointers and std::swap: in a device pass, clang 19's OpenMP optimiser loses the stores that swap makes.
  bool in_other = false;
  std::uint32_t* const next = space.counts;
  int shift = plan.ignored;
  int bits_left = plan.width - plan.ignored;
  for (int pass = 0; pass < plan.passes; ++pass) {
    const std::uint32_t* const from = in_other ? space.other : space.words;
    std::uint32_t* const to = in_other ? space.words : space.other;
    const int digit = pass == 0 ? plan.first_digit : ceil_div(bits_left, plan.passes - pass);
    const auto mask = static_cast<std::uint32_t>(low_ones(digit));
    const bool varies = count_digit(from, n, shift, mask, next, pass < 2 ? fetched[2 + pass] : upcoming{});
    const upcoming meanwhile = pass < 2 ? fetched[pass] : upcoming{};
    if (pass == 0 && plan.index_bits > 0) {
      if (!varies) next[from[0] >> shift & mask] = 0;
      const auto move = [=](index_t i) {
        const std::uint32_t code = from[i] >> shift;
        to[next[code & mask]++] = code >> digit << plan.index_bits | static_cast<std::uint32_t>(i);
      };
      for_each_fetching(n, move, meanwhile);
      in_other = !in_other;
      shift = plan.index_bits - digit;
    } else if (varies) {
      const auto move = [=](index_t i) {
        const std::uint32_t word = from[i];
        to[next[word >> shift & mask]++] = word;
      };
      for_each_fetching(n, move, meanwhile);
      in_other = !in_other;
    }
    shift += digit;
    bits_left -= digit;
  }
  return in_other ? space.other : space.words;
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
