// A split-block Bloom filter: a key sets one bit in each of a block's eight 32-bit parts. For a low rate it does so in
// several independent blocks, of which a key that is absent still seldom reads more than the first.
#pragma once

#include <league/kernels/filter/problem.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

inline constexpr int bloom_parts = 2 * filter_block_words;

// The top five bits of a tag times this odd number are its bit in that part.
constexpr std::uint32_t bloom_factor(int part) { return static_cast<std::uint32_t>(hash<int>{}(part)) | 1U; }

struct bloom_table {
  filter_blocks blocks;
  int blocks_per_key;

  static index_t words_for(index_t count) { return count * filter_block_words; }
  static bloom_table over(filter_blocks blocks, int blocks_per_key) { return {blocks, blocks_per_key}; }

  int rounds() const { return blocks_per_key; }
  static constexpr bool deciding_finds() { return false; }

  filter_probe probe(std::uint64_t bits, int round) const {
    if (round > 0) bits = hash<std::uint64_t>{static_cast<std::uint64_t>(round)}(bits);
    return {blocks.pick(bits), static_cast<std::uint32_t>(bits)};
  }

  static std::uint64_t bits_in_word(int number, std::uint32_t tag) {
    const std::uint32_t low = 1U << (tag * bloom_factor(2 * number) >> 27);
    const std::uint32_t high = 1U << (tag * bloom_factor(2 * number + 1) >> 27);
    return std::uint64_t{high} << 32 | low;
  }

  static std::uint64_t evidence(std::uint64_t word, int number, std::uint32_t tag) {
    return bits_in_word(number, tag) & ~word;
  }

  // One thread's insert. Returns whether it found a bit that was not set.
  template <class Atomics>
  bool insert(std::uint64_t bits) const {
    bool is_new = false;
    LEAGUE_NO_UNROLL
    for (int round = 0; round < blocks_per_key; ++round) {
      local<filter_probe> at = probe(bits, round);
      local<filter_block> seen = blocks.read<Atomics>(at.block);
      LEAGUE_UNROLL
      for (int w = 0; w < filter_block_words; ++w) {
        const std::uint64_t missing = evidence(seen.v[w], w, at.tag);
        if (missing != 0) Atomics::fetch_or(blocks.at<Atomics>(at.block) + w, missing);
        is_new = is_new || missing != 0;
      }
    }
    return is_new;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
