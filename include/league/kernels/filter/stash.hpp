// A cuckoo filter's stash: counts of the fingerprints for which their buckets have no room. Without it a few keys that
// repeat would fill their buckets, and keep out all others that hash there.
//
// It has one word for each pair of buckets. A key with more copies than a pair holds needs a word, so that is as many
// as a filter under its capacity can need. A word holds, from its low bits up,
//
//   the fingerprint, and the number of the probe that leads here, which together with its place tell the key's pair
//   a bit that pins it to its key for bulk inserts, until the next erase
//   a signed count; at zero or below, the word is vacant
//
// Each pair has a byte, its reach, which bounds the probes of its fingerprints. So a vacant word need not end a search.
#pragma once

#include <league/kernels/filter/problem.hpp>
#include <league/kernels/filter/tuning.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// What other threads do meanwhile: the same call alone, as in a bulk call, or anything.
enum class concurrency { same_call, mixed };

// A fingerprint, and its pair of buckets by half the number of the even one.
struct stash_key {
  std::uint32_t pair;
  std::uint32_t tag;
};

// As one thread uses it.
template <class Fingerprint, class Atomics = cpu_atomics, concurrency Others = concurrency::same_call>
struct cuckoo_stash {
  std::uint64_t* words;  // `size` of them; then one that is not zero once any has been used; then the reaches
  std::uint32_t size;

  static constexpr std::uint32_t size_for(index_t buckets) {
    return static_cast<std::uint32_t>(buckets / 2) + filter_tuning::spare_counts;
  }
  static constexpr index_t words_for(index_t buckets) {
    return index_t{size_for(buckets)} + 1 + ceil_div<index_t>(buckets, 16);
  }
  static constexpr int count_shift() { return 8 * sizeof(Fingerprint) + 9; }
  static constexpr std::uint64_t one() { return std::uint64_t{1} << count_shift(); }
  static constexpr index_t count_in(std::uint64_t word) { return static_cast<index_t>(word) >> count_shift(); }

  // Half of what fits, since the additions of threads that have already looked may still arrive.
  static constexpr index_t most_count() { return index_t{1} << (62 - count_shift()); }

  bool is_used() const { return Atomics::load_relaxed(Atomics::global(words) + size) != 0; }

  struct entry {
    std::uint64_t* at;  // or null
    std::uint64_t word;
  };

  // The first word that counts copies of the key, and fewer than `limit`.
  entry find(stash_key key, index_t limit = 2 * most_count()) const {
    const std::uint32_t reach = Atomics::load_relaxed(reach_word(key)) >> reach_shift(key) & 0xffU;
    LEAGUE_NO_UNROLL
    for (std::uint32_t probe = 0; probe < reach; ++probe) {
      std::uint64_t* const at = word_at(key, probe);
      const std::uint64_t word = Atomics::load_relaxed(at);
      if (is_of(word, key, probe) && count_in(word) > 0 && count_in(word) < limit) return {at, word};
    }
    return {nullptr, 0};
  }

  // Counts one more copy if the key has a word. A bulk insert adds to a high count without a swap, which the key's
  // other copies would fight over: no such word changes its key meanwhile.
  bool add_if_counted(stash_key key) const {
    for (;;) {
      local<entry> found = find(key, most_count());
      if (found.at == nullptr) return false;
      if (Others == concurrency::same_call && is_high(found.word)) {
        Atomics::fetch_add(found.at, one());
        return true;
      }
      if (Atomics::compare_and_swap(found.at, found.word, found.word + one()) == found.word) return true;
    }
  }

  // Counts one more copy, unless every probe meets a word that is taken.
  bool add(stash_key key) const {
    LEAGUE_NO_UNROLL
    for (std::uint32_t probe = 0; !add_if_counted(key);) {
      std::uint64_t word = read(key, probe);
      while (!can_count(word, key, probe)) {
        if (++probe == most_probes()) return false;
        word = read(key, probe);
      }
      if (count_in(word) <= 0 && take_over(word, key, probe)) break;
      extend_reach(key, probe);  // another thread's may not be visible yet
    }
    return true;
  }

  // Counts one copy fewer, if there is any. A bulk insert pins a high count that it lowers: an addition may be on its
  // way.
  bool remove(stash_key key) const {
    for (;;) {
      local<entry> found = find(key);
      if (found.at == nullptr) return false;
      const std::uint64_t kept = Others == concurrency::same_call ? ~std::uint64_t{0} : ~pinned();
      const std::uint64_t pin = Others == concurrency::same_call && is_high(found.word) ? pinned() : 0;
      if (Atomics::compare_and_swap(found.at, found.word, ((found.word - one()) & kept) | pin) == found.word)
        return true;
    }
  }

  // The same for a bulk erase, with no swap. No count rises meanwhile, so one that falls below zero may stay there.
  bool remove_among_erases(stash_key key) const {
    for (;;) {
      local<entry> found = find(key);
      if (found.at == nullptr) return false;
      if ((found.word & pinned()) != 0) {
        Atomics::compare_and_swap_relaxed(found.at, found.word, found.word - pinned());
      } else if (count_in(Atomics::fetch_add(found.at, 0 - one())) > 0) {
        return true;
      }
    }
  }

  static constexpr std::uint32_t most_probes() { return 255; }

  std::uint64_t read(stash_key key, std::uint32_t probe) const { return Atomics::load_relaxed(word_at(key, probe)); }

  // Whether the word may be given to another key, once its copies are in their buckets.
  static bool is_movable(std::uint64_t word) {
    return !is_high(word) && (Others == concurrency::mixed || (word & pinned()) == 0);
  }

  // Whose is the word that this probe of another key meets.
  stash_key resident(std::uint64_t word, stash_key key, std::uint32_t probe) const {
    const std::uint32_t place = wrapped(std::uint64_t{key.pair} + offset_of(name_of(key, probe)));
    return {wrapped(std::uint64_t{place} + size - offset_of(word & (pinned() - 1))), static_cast<Fingerprint>(word)};
  }

  // Makes the word count one copy of the key, if it is still as it was read.
  bool take_over(std::uint64_t word, stash_key key, std::uint32_t probe) const {
    extend_reach(key, probe);
    return Atomics::compare_and_swap(word_at(key, probe), word, name_of(key, probe) + one()) == word;
  }

  static bool is_high(std::uint64_t word) {
    return count_in(word) > 2 * filter_block_bytes / index_t{sizeof(Fingerprint)};
  }

 private:
  static constexpr std::uint64_t pinned() { return one() >> 1; }
  static std::uint64_t name_of(stash_key key, std::uint32_t probe) {
    return std::uint64_t{probe} << 8 * sizeof(Fingerprint) | key.tag;
  }
  static bool is_of(std::uint64_t word, stash_key key, std::uint32_t probe) {
    return (word & (pinned() - 1)) == name_of(key, probe);
  }

  static bool can_count(std::uint64_t word, stash_key key, std::uint32_t probe) {
    if (is_of(word, key, probe) && count_in(word) > 0) return count_in(word) < most_count();
    return count_in(word) <= 0 && is_movable(word);
  }

  std::uint32_t offset_of(std::uint64_t name) const {
    return static_cast<std::uint32_t>((mix_bits(name) >> 32) * size >> 32);
  }
  std::uint32_t wrapped(std::uint64_t place) const {
    return static_cast<std::uint32_t>(place < size ? place : place - size);
  }

  std::uint64_t* word_at(stash_key key, std::uint32_t probe) const {
    return Atomics::global(words) + wrapped(std::uint64_t{key.pair} + offset_of(name_of(key, probe)));
  }

  std::uint32_t* reach_word(stash_key key) const {
    return reinterpret_cast<std::uint32_t*>(Atomics::global(words) + size + 1) + key.pair / 4;
  }

  static std::uint32_t reach_shift(stash_key key) { return key.pair % 4 * 8; }

  // A reach is one less than a power of two, so that setting bits raises it.
  void extend_reach(stash_key key, std::uint32_t probe) const {
    Atomics::fetch_or(reach_word(key), ~0U >> __builtin_clz(probe + 1) << reach_shift(key));
    if (!is_used()) Atomics::store_relaxed(Atomics::global(words) + size, std::uint64_t{1});
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
