// One block of a filter as one vector, and the loop that keeps many blocks on their way from memory.
#pragma once

#include <cstring>

#include <league/cpu/simd.hpp>
#include <league/kernels/filter/bloom.hpp>
#include <league/kernels/filter/cpu/tuning.hpp>
#include <league/kernels/filter/cuckoo.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// Vectors of this size go by reference: without AVX, the compilers warn that passing one changes the ABI.
template <class Lane>
using block_lanes = typename cpu::vector_of<Lane, filter_block_bytes / sizeof(Lane)>::type;

template <class Lanes>
[[gnu::always_inline]] inline bool any_bit_set(const Lanes& lanes) {
  block_lanes<long long> words;
  std::memcpy(&words, &lanes, sizeof words);
#if LEAGUE_SIMD_MASKS
  return __builtin_ia32_ptestz256(words, words) == 0;
#else
  return (words[0] | words[1] | words[2] | words[3]) != 0;
#endif
}

[[gnu::always_inline]] inline void make_bloom_bits(std::uint32_t tag, block_lanes<std::uint32_t>& bits) {
  constexpr block_lanes<std::uint32_t> factors{bloom_factor(0), bloom_factor(1), bloom_factor(2), bloom_factor(3),
                                               bloom_factor(4), bloom_factor(5), bloom_factor(6), bloom_factor(7)};
  bits = (block_lanes<std::uint32_t>{} + 1) << (factors * tag >> 27);
}

// These three are for a block that no other thread writes.

[[gnu::always_inline]] inline void set_bloom_bits(const bloom_table& table, filter_probe probe) {
  std::uint64_t* const at = table.blocks.at<cpu_atomics>(probe.block);
  block_lanes<std::uint32_t> bits;
  block_lanes<std::uint32_t> block;
  make_bloom_bits(probe.tag, bits);
  std::memcpy(&block, at, sizeof block);
  block |= bits;
  std::memcpy(at, &block, sizeof block);
}

[[gnu::always_inline]] inline bool block_decides(const bloom_table& table, filter_probe probe) {
  block_lanes<std::uint32_t> bits;
  block_lanes<std::uint32_t> block;
  make_bloom_bits(probe.tag, bits);
  std::memcpy(&block, table.blocks.at<cpu_atomics>(probe.block), sizeof block);
  bits &= ~block;
  return detail::any_bit_set(bits);
}

template <class Fingerprint>
[[gnu::always_inline]] inline bool block_decides(const cuckoo_table<Fingerprint>& table, filter_probe probe) {
  block_lanes<Fingerprint> block;
  std::memcpy(&block, table.blocks.template at<cpu_atomics>(probe.block), sizeof block);
  const auto equal = block == static_cast<Fingerprint>(probe.tag);
  return detail::any_bit_set(equal);
}

template <bool ToWrite>
[[gnu::always_inline]] inline void prefetch_block(const filter_blocks& blocks, std::uint32_t block) {
  __builtin_prefetch(blocks.at<cpu_atomics>(block), ToWrite ? 1 : 0);
}

// Calls start(j) and, some keys later, finish(j), for each j below `count`.
template <class Start, class Finish>
[[gnu::always_inline]] inline void overlap_misses(index_t count, const Start& start, const Finish& finish) {
  const index_t ahead = min<index_t>(count, filter_tuning::cpu_ahead);
  for (index_t j = 0; j < ahead; ++j) start(j);
  for (index_t j = ahead; j < count; ++j) {
    start(j);
    finish(j - ahead);
  }
  for (index_t j = count - ahead; j < count; ++j) finish(j);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
