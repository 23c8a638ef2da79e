// The probing core of every hash table: open addressing over buckets, with double hashing between them.
//
// A bucket is 32 bytes of keys, which is one GPU sector or one AVX vector, and then their values. The word 0 marks an
// empty slot, and all ones an erased one; both are free. The two keys that look like a mark live, under other words, in
// one more bucket, which they cannot fill. So every key is legal, and they all take the same code.
//
// The number of buckets is prime, so a key's probe sequence meets each once. It ends at the first that is open, which
// is to have an empty slot. Inserts and erases never overlap, and the concurrency argument is this:
//
//   - Among erases, a key only becomes erased. No bucket opens, so no sequence is cut short.
//   - Among inserts, a slot only goes from free to taken, by a compare-and-swap, and an insert tries a slot only when
//     it knows that each earlier one of its sequence holds another key. So threads with one key meet at one slot, where
//     exactly one succeeds. A key from before may lie beyond an erased slot, so there the insert first looks ahead.
//   - A stale view shows a taken slot as free, and the swap then tells what it holds. No step is ever repeated, so no
//     thread waits for another, and every call ends.
//
// In a table that is nearly full few buckets are open. So after the buckets comes a byte for each, in which an insert
// that passes it sets the overflow bit that its hash picks. Bulk lookups and erases, which never overlap inserts,
// also stop where their bit is clear. So does a ref's lookup after a few buckets: an insert that has returned, whatever
// it answered, has set the bits that lead to its key.
//
// A Memory is an atomics policy (atomics.hpp) that also has look(keys, word), for one bucket. Refs hold a table, so it
// has no static data member: g++ 12 refuses those in a target region.
#pragma once

#include <league/kernels/hash/atomics.hpp>
#include <league/kernels/hash/function.hpp>
#include <league/kernels/hash/tuning.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

inline constexpr int bucket_key_bytes = 32;
inline constexpr index_t most_buckets = 0xfffffffb;  // the last prime of 32 bits
inline constexpr index_t no_slot = -1;

// The Value of a set.
struct keys_only {};

// Bit s is for slot s of a bucket.
struct bucket_match {
  unsigned equal;
  unsigned empty;
  unsigned erased;
};

template <class Word>
struct probe_state {
  std::uint64_t hash;
  Word word;
  std::uint32_t bucket;
};

struct placement {
  index_t slot;
  bool is_new;
};

// If clear, no key with this hash bit probed past this bucket.
struct overflow_bit {
  std::uint32_t* word;
  std::uint32_t bit;

  bool is_set() const { return (*word & bit) != 0; }

  // It looks first, so that the copies of a frequent key only read.
  template <class Memory>
  void set() const {
    if ((Memory::load_relaxed(word) & bit) == 0) Memory::fetch_or(word, bit);
  }
};

// Adds the slots of a bucket's 64-bit part to what was seen of the others.
template <class Word>
bucket_match with_part(bucket_match seen, int number, std::uint64_t part, Word word) {
  constexpr int slots = 8 / sizeof(Word);
  LEAGUE_UNROLL
  for (int s = 0; s < slots; ++s) {
    const auto held = static_cast<Word>(part >> 32 * s);
    const unsigned bit = 1U << (number * slots + s);
    seen.equal |= held == word ? bit : 0;
    seen.empty |= held == 0 ? bit : 0;
    seen.erased |= held == ~Word{0} ? bit : 0;
  }
  return seen;
}

// The Memory of one thread on any device, while others may write.
template <class Atomics>
struct atomic_memory : Atomics {
  template <class Word>
  static bucket_match look(const Word* keys, Word word) {
    const auto* const parts = reinterpret_cast<const std::uint64_t*>(keys);
    const std::uint64_t a = Atomics::load_relaxed(parts);
    const std::uint64_t b = Atomics::load_relaxed(parts + 1);
    const std::uint64_t c = Atomics::load_relaxed(parts + 2);
    const std::uint64_t d = Atomics::load_relaxed(parts + 3);
    return with_part(with_part(with_part(with_part({}, 0, a, word), 1, b, word), 2, c, word), 3, d, word);
  }
};

template <class Key, class Value, class Hash>
struct probing_table {
  using key_type = Key;
  using value_type = Value;
  using word = unsigned_of<sizeof(Key)>;

  unsigned char* memory;
  std::uint32_t buckets;  // without the marks' own
  Hash hasher;

  static constexpr bool has_values() { return !std::is_same_v<Value, keys_only>; }
  static constexpr int bucket_slots() { return bucket_key_bytes / sizeof(Key); }
  static constexpr std::size_t values_offset() { return max<std::size_t>(bucket_key_bytes, alignof(Value)); }

  static constexpr std::size_t bucket_bytes() {
    return round_up(values_offset() + (has_values() ? bucket_slots() * sizeof(Value) : 0), values_offset());
  }

  index_t all_slots() const { return (index_t{buckets} + 1) * bucket_slots(); }

  static index_t slot_in(std::uint32_t bucket, unsigned choices) {
    return index_t{bucket} * bucket_slots() + __builtin_ctz(choices);
  }

  template <class Memory>
  word* keys_of(std::uint64_t bucket) const {
    return reinterpret_cast<word*>(Memory::global(memory) + bucket * bucket_bytes());
  }

  template <class Memory>
  word* word_at(index_t slot) const {
    const auto place = static_cast<std::uint64_t>(slot);
    return keys_of<Memory>(place / bucket_slots()) + place % bucket_slots();
  }

  // That of a free slot is zero if it is an integer, so that other threads can add to it at once.
  template <class Memory>
  held_t<Value>* value_at(index_t slot) const {
    const auto place = static_cast<std::uint64_t>(slot);
    unsigned char* const values = Memory::global(memory) + place / bucket_slots() * bucket_bytes() + values_offset();
    return reinterpret_cast<held_t<Value>*>(values) + place % bucket_slots();
  }

  static bool is_mark(word w) { return static_cast<word>(w + 1) < 2; }

  // Of a slot that is taken.
  template <class Memory>
  Key key_at(index_t slot) const {
    return static_cast<Key>(*word_at<Memory>(slot) ^ (slot < index_t{buckets} * bucket_slots() ? 0U : 2U));
  }

  // By the high bits, with no division. The low ones give the step.
  std::uint32_t home(std::uint64_t hash) const {
    return static_cast<std::uint32_t>(static_cast<__uint128_t>(hash) * buckets >> 64);
  }

  probe_state<word> start(Key key) const {
    const std::uint64_t hash = detail::hash_bits(hasher, key);
    const auto w = static_cast<word>(key);
    return {hash, is_mark(w) ? w ^ 2 : w, is_mark(w) ? buckets : home(hash)};
  }

  probe_state<word> next(probe_state<word> w) const {
    const auto step = static_cast<std::uint32_t>((w.hash & 0xffffffffU) * (buckets - 1) >> 32) + 1;
    return {w.hash, w.word, w.bucket - step + (w.bucket < step ? buckets : 0)};
  }

  // After next: whether the sequence has met every bucket.
  bool is_over(probe_state<word> w) const { return w.bucket == home(w.hash); }

  static constexpr index_t overflow_bytes(index_t bucket_count) { return round_up<index_t>(bucket_count + 1, 4); }

  template <class Memory>
  overflow_bit overflow_of(probe_state<word> w) const {
    auto* const words = reinterpret_cast<std::uint32_t*>(keys_of<Memory>(std::uint64_t{buckets} + 1));
    return {words + w.bucket / 4, 1U << (w.bucket % 4 * 8 + w.hash % 8)};
  }

  // The key's slot from here on, or no_slot.
  template <class Memory>
  index_t locate(probe_state<word> w) const {
    do {
      const bucket_match seen = Memory::look(keys_of<Memory>(w.bucket), w.word);
      if (seen.equal != 0) return slot_in(w.bucket, seen.equal);
      if (seen.empty != 0) break;
      w = next(w);
    } while (!is_over(w));
    return no_slot;
  }

  // The same for a ref, which stays cheap when few buckets are open.
  template <class Memory>
  index_t look_up(probe_state<word> w) const {
    LEAGUE_NO_UNROLL
    for (int passed = 0; passed < hash_tuning::short_probe; ++passed) {
      const bucket_match seen = Memory::look(keys_of<Memory>(w.bucket), w.word);
      if (seen.equal != 0) return slot_in(w.bucket, seen.equal);
      if (seen.empty != 0) return no_slot;
      w = next(w);
      if (is_over(w)) return no_slot;
    }
    return follow_overflow<Memory>(w);
  }

  // Likewise, as far as the key's overflow bits are set.
  template <class Memory>
  index_t follow_overflow(probe_state<word> w) const {
    do {
      const bucket_match seen = Memory::look(keys_of<Memory>(w.bucket), w.word);
      if (seen.equal != 0) return slot_in(w.bucket, seen.equal);
      const overflow_bit overflow = overflow_of<Memory>(w);
      if ((Memory::load_relaxed(overflow.word) & overflow.bit) == 0) break;
      w = next(w);
    } while (!is_over(w));
    return no_slot;
  }

  // An insert's work at one bucket. no_slot sends it on to the next, and it must then set its overflow bit.
  template <class Memory>
  placement try_claim(probe_state<word> w) const {
    return try_claim<Memory>(w, Memory::look(keys_of<Memory>(w.bucket), w.word));
  }

  template <class Memory>
  placement try_claim(probe_state<word> w, bucket_match seen) const {
    word* const keys = keys_of<Memory>(w.bucket);
    if (seen.equal != 0) return {slot_in(w.bucket, seen.equal), false};
    if (seen.erased != 0 && seen.empty == 0 && !is_over(next(w))) {
      const index_t beyond = locate<Memory>(next(w));
      if (beyond != no_slot) return {beyond, false};
    }
    for (unsigned free = seen.empty | seen.erased; free != 0; free &= free - 1) {
      const word mark = (seen.erased & free & -free) != 0 ? ~word{0} : 0;
      const word held = Memory::compare_and_swap_relaxed(keys + __builtin_ctz(free), mark, w.word);
      if (held == mark || held == w.word) return {slot_in(w.bucket, free), held == mark};
    }
    return {no_slot, false};
  }

  // Finds the key's slot, or takes one for it. no_slot if there is none left.
  template <class Memory>
  placement claim(probe_state<word> w) const {
    return claim<Memory>(w, Memory::look(keys_of<Memory>(w.bucket), w.word));
  }

  // The same, where its first bucket has been read.
  template <class Memory>
  placement claim(probe_state<word> w, bucket_match seen) const {
    for (;; seen = Memory::look(keys_of<Memory>(w.bucket), w.word)) {
      const placement place = try_claim<Memory>(w, seen);
      if (place.slot != no_slot) return {place.slot, place.is_new};
      overflow_of<Memory>(w).template set<Memory>();
      w = next(w);
      if (is_over(w)) return {no_slot, false};
    }
  }

  // Whether this thread was the one to erase the key, which was seen in that slot. Its value is left.
  template <class Memory>
  bool vacate(index_t slot, word w) const {
    return slot != no_slot && Memory::compare_and_swap_relaxed(word_at<Memory>(slot), w, ~word{0}) == w;
  }

  // For integers. It wraps, and returns the old value.
  template <class Memory>
  Value add(index_t slot, Value amount) const {
    using bits = std::make_unsigned_t<Value>;
    return static_cast<Value>(
        Memory::fetch_add(reinterpret_cast<bits*>(value_at<Memory>(slot)), static_cast<bits>(amount)));
  }
};

template <class Value>
constexpr void check_addable() {
  static_assert(std::is_integral_v<Value> && (sizeof(Value) == 4 || sizeof(Value) == 8),
                "league: insert_or_add needs values that are 32- or 64-bit integers");
}

LEAGUE_END_INLINE
}  // namespace league::detail
