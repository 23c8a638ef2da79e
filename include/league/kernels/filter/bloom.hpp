// A split-block Bloom filter: a key sets one bit in each of a block's eight 32-bit parts. For a low rate it does so in
// several independent blocks, of which a key that is absent still seldom reads more than the first.
#pragma once

#include <cmath>

#include <league/kernels/filter/problem.hpp>
#include <league/kernels/filter/tuning.hpp>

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

// The chance that a block holds all of a fresh tag's bits, if the tags in a block are Poisson with mean `load`. The
// crowded blocks give most of it, which the classic formula leaves out.
inline double bloom_block_rate(double load) {
  if (load > 600) return 1;  // to seven places, and exp(-load) would soon underflow
  double chance = std::exp(-load);
  double bit_is_clear = 1;
  double rate = 0;
  for (int tags = 1; tags < 2 * load + 60; ++tags) {
    chance *= load / tags;
    bit_is_clear *= 31.0 / 32;
    double all_set = 1 - bit_is_clear;
    for (int parts = 1; parts < bloom_parts; parts *= 2) all_set *= all_set;
    rate += chance * all_set;
  }
  return rate;
}

inline double bloom_rate(index_t keys, index_t blocks, int blocks_per_key) {
  const double load = static_cast<double>(keys) * blocks_per_key / static_cast<double>(blocks);
  return std::pow(bloom_block_rate(load), blocks_per_key);
}

struct bloom_shape {
  int blocks_per_key;
  double keys_per_block;
};

inline bloom_shape tightest_bloom_shape(double rate, int blocks_per_key) {
  const double block_rate = std::pow(rate, 1.0 / blocks_per_key);
  double meets = 0;
  double misses = 600;
  for (int step = 0; step < 48; ++step) {
    const double load = (meets + misses) / 2;
    (bloom_block_rate(load) <= block_rate ? meets : misses) = load;
  }
  return {blocks_per_key, meets / blocks_per_key};
}

// A key takes one more block for as long as that saves enough memory.
inline bloom_shape choose_bloom_shape(double rate) {
  bloom_shape shape = tightest_bloom_shape(rate, 1);
  for (;;) {
    const bloom_shape next = tightest_bloom_shape(rate, shape.blocks_per_key + 1);
    if (next.keys_per_block < filter_tuning::saving_worth_a_block * shape.keys_per_block) return shape;
    shape = next;
  }
}

}  // namespace league::detail
