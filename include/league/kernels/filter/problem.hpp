// What the two filters share: memory in blocks of one GPU sector, and the arguments of a bulk call.
//
// A table looks a hash up in a few rounds, each in one block, and stops at the first that decides. It has
//
//   blocks, rounds()
//   words_for(blocks), over(blocks)  the memory that it needs, and the table in that memory
//   probe(hash, round)            the block, and the tag to look for in it
//   evidence(word, number, tag)   not zero if that word of the block decides
//   deciding_finds()              whether a decision says "present", and running out of rounds "absent", or the reverse
//   stash(), if deciding_finds    where a key that no round finds may still be
//
// Refs hold a table, so it has no static data member: g++ 12 refuses those in a target region.
#pragma once

#include <league/core/sequence.hpp>
#include <league/kernels/hash/atomics.hpp>
#include <league/kernels/hash/function.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

inline constexpr int filter_block_words = 4;
inline constexpr int filter_block_bytes = 8 * filter_block_words;

// Within a block, the low half of a hash is then still evenly spread.
inline constexpr index_t most_filter_blocks = 0xfffffffe;

using filter_block = gpu::vec<std::uint64_t, filter_block_words>;

struct filter_probe {
  std::uint32_t block;
  std::uint32_t tag;
};

struct filter_blocks {
  std::uint64_t* words;
  std::uint32_t count;

  // By the high bits, for any count and with no division.
  std::uint32_t pick(std::uint64_t hash) const {
    return static_cast<std::uint32_t>(static_cast<__uint128_t>(hash) * count >> 64);
  }

  template <class Atomics>
  std::uint64_t* at(std::uint32_t block) const {
    return Atomics::global(words) + std::size_t{block} * filter_block_words;
  }

  // While others may write. The words are not read at one instant.
  template <class Atomics>
  filter_block read(std::uint32_t block) const {
    const std::uint64_t* const from = at<Atomics>(block);
    return {{Atomics::load_relaxed(from), Atomics::load_relaxed(from + 1), Atomics::load_relaxed(from + 2),
             Atomics::load_relaxed(from + 3)}};
  }
};

// One thread's lookup, while others may write. A GPU stops at the first round that decides, to save traffic. A CPU
// makes them all, since a mispredicted branch on a block would keep it from starting on the caller's next key.
template <class Atomics, class Table>
bool filter_finds(const Table& table, std::uint64_t hash) {
  constexpr bool stops_early = !std::is_same_v<Atomics, cpu_atomics>;
  bool decided = false;
  LEAGUE_NO_UNROLL
  for (int round = 0; round < table.rounds() && !(stops_early && decided); ++round) {
    local<filter_probe> probe = table.probe(hash, round);
    local<filter_block> seen = table.blocks.template read<Atomics>(probe.block);
    std::uint64_t evidence = 0;
    LEAGUE_UNROLL
    for (int w = 0; w < filter_block_words; ++w) evidence |= Table::evidence(seen.v[w], w, probe.tag);
    decided |= evidence != 0;
  }
  return decided == Table::deciding_finds();
}

// The step of a derived sequence that turns keys into hashes.
template <class Key, class Hash>
struct hashing_step {
  Hash hasher;

  template <class Access, class Element>
  std::uint64_t operator()(Access /*a*/, index_t /*i*/, Element key) const {
    return detail::hash_bits(hasher, static_cast<Key>(key));
  }
};

enum class filter_call { contains, insert, erase };

template <class Table, class Hashes>
struct filter_problem {
  Table table;
  Hashes hashes;
  stored_sequence<std::uint8_t> answers;  // one for each hash, or empty
};

LEAGUE_END_INLINE
}  // namespace league::detail
