// A cuckoo filter after Cuckoo-GPU (Dortmann, Vieth and Schmidt, arXiv 2603.15486): a bucket is a block of packed
// fingerprints, every change is one compare-and-swap, and eviction is breadth first. Zero marks a free slot.
//
// Keys with one fingerprint and one pair of buckets cannot be told apart, so only the number of copies in the pair
// matters. A move adds a copy, and then removes exactly one, whichever it finds. So whatever races, a pair has a copy
// for each of its keys and one for each move in progress: none is lost, none is left over, and an insert that fails
// has nothing to undo.
//
// A copy may also be a unit of a count in the stash (stash.hpp). An insert that no eviction can help moves a copy of
// the most frequent fingerprint of its buckets there, or else its own. For these arguments the stash is more slots of
// the pair.
//
// A scan of the two buckets can still miss a copy that moves behind it. Where lookups and erases run beside moves,
// each removal is therefore counted before it is made. If the count stood still during a scan, every removal in it
// belongs to a copy that was added before it began, so each key kept a copy in one slot throughout.
#pragma once

#include <league/kernels/filter/stash.hpp>
#include <league/kernels/filter/tuning.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

template <class Fingerprint>
struct cuckoo_table {
  filter_blocks blocks;     // an even number, and then the stash's words
  std::uint32_t* removals;  // by the low bits of a fingerprint
  std::uint32_t removals_mask;

  static constexpr int bits() { return 8 * sizeof(Fingerprint); }
  static constexpr int slots() { return filter_block_bytes / sizeof(Fingerprint); }
  static constexpr int rounds() { return 2; }
  static constexpr bool deciding_finds() { return true; }

  static index_t counters_for(index_t buckets) {
    const index_t wanted = max(buckets / filter_tuning::buckets_per_counter, index_t{filter_tuning::fewest_counters});
    return index_t{1} << ceil_log2(min(wanted, index_t{filter_tuning::most_counters}));
  }

  // The blocks, the stash, and then the counters of removals.
  static index_t words_for(index_t buckets) {
    return buckets * filter_block_words + cuckoo_stash<Fingerprint>::words_for(buckets) + counters_for(buckets) / 2;
  }

  static cuckoo_table over(filter_blocks blocks) {
    const index_t counters = counters_for(blocks.count);
    return {blocks, reinterpret_cast<std::uint32_t*>(blocks.words + words_for(blocks.count)) - counters,
            static_cast<std::uint32_t>(counters - 1)};
  }

  // The two buckets add up to an odd number that the fingerprint gives, modulo their count. So each leads to the
  // other, they differ, and the count need not be a power of two.
  std::uint32_t other(std::uint32_t bucket, std::uint32_t tag) const {
    const std::uint32_t spread = tag * 0x9e3779b1U;
    const std::uint32_t sum = static_cast<std::uint32_t>(std::uint64_t{spread} * blocks.count >> 32) | 1U;
    return sum - bucket + (sum < bucket ? blocks.count : 0);
  }

  filter_probe probe(std::uint64_t hash, int round) const {
    const std::uint32_t tag = max<std::uint32_t>(static_cast<Fingerprint>(hash), 1);
    const std::uint32_t first = blocks.pick(hash);
    return {round == 0 ? first : other(first, tag), tag};
  }

  template <class Atomics = cpu_atomics, concurrency Others = concurrency::same_call>
  cuckoo_stash<Fingerprint, Atomics, Others> stash() const {
    return {blocks.words + std::size_t{blocks.count} * filter_block_words,
            cuckoo_stash<Fingerprint>::size_for(blocks.count)};
  }
  stash_key in_stash(std::uint32_t bucket, std::uint32_t tag) const {
    return {(bucket % 2 == 0 ? bucket : other(bucket, tag)) / 2, tag};
  }

  static constexpr std::uint64_t in_each_slot(std::uint64_t value) {
    return value * (~std::uint64_t{0} / static_cast<Fingerprint>(~0U));
  }

  // The top bit of each slot that holds `tag`.
  static std::uint64_t evidence(std::uint64_t word, int /*number*/, std::uint32_t tag) {
    constexpr std::uint64_t low_bits = ~(in_each_slot(1) << (bits() - 1));
    const std::uint64_t differs = word ^ in_each_slot(tag);
    return ~(((differs & low_bits) + low_bits) | differs | low_bits);
  }
};

// The step of a derived sequence that counts a word's fingerprints.
template <class Fingerprint>
struct occupancy_step {
  index_t first_of_stash;

  template <class Access>
  index_t operator()(Access /*a*/, index_t i, std::uint64_t word) const {
    using table = cuckoo_table<Fingerprint>;
    if (i >= first_of_stash) return max<index_t>(cuckoo_stash<Fingerprint>::count_in(word), 0);
    return 64 / table::bits() - __builtin_popcountll(table::evidence(word, 0, 0));
  }
};

// One thread's operations. A loop repeats only if another thread has changed something, so none waits for another.
// Without UsesStash the stash must be unused, and an insert that would need it fails.
template <class Fingerprint, class Atomics, concurrency Others = concurrency::same_call, bool UsesStash = true>
struct cuckoo_worker {
  using table_type = cuckoo_table<Fingerprint>;

  table_type table;

  cuckoo_stash<Fingerprint, Atomics, Others> stash() const { return table.template stash<Atomics, Others>(); }

  bool insert(std::uint64_t hash) const {
    local<filter_probe> key = table.probe(hash, 0);
    return add_to_either<0>(key.block, key.tag) || add_to_full_pair(key.block, key.tag);
  }

  // Tries every chain of one move, then of two, and then the stash. Many copies seldom have a way out.
  bool add_to_full_pair(std::uint32_t bucket, std::uint32_t tag) const {
    if (add_if_stashed(bucket, tag) || add_to_either<1>(bucket, tag)) return true;
    local<repeat> chosen = most_frequent(bucket, tag);
    if (chosen.copies < filter_tuning::many_copies && add_to_either<2>(bucket, tag)) return true;
    if constexpr (!UsesStash) return false;
    for (;; chosen = most_frequent(bucket, tag)) {
      if (chosen.tag != 0) {  // or other threads have freed slots
        if (!add_to_stash(chosen.block, chosen.tag)) return false;
        if (chosen.tag == tag) return true;
        announce_removal(chosen.tag);
        remove(chosen.block, chosen.tag);
      }
      if (add_to_either<0>(bucket, tag)) return true;
    }
  }

  bool is_stash_used() const { return UsesStash && stash().is_used(); }

  bool has_stashed(std::uint64_t hash) const {
    local<filter_probe> key = table.probe(hash, 0);
    return stash().find(table.in_stash(key.block, key.tag)).at != nullptr;
  }

  bool erase(std::uint64_t hash) const {
    local<filter_probe> key = table.probe(hash, 0);
    announce_removal(key.tag);
    return remove(key.block, key.tag);
  }

  bool contains(std::uint64_t hash) const {
    const std::uint32_t tag = table.probe(hash, 0).tag;
    for (;;) {
      const std::uint32_t before = removals_so_far(tag);
      bool found = detail::filter_finds<Atomics>(table, hash);
      if (__builtin_expect(is_stash_used(), 0)) found |= has_stashed(hash);
      if (found && !std::is_same_v<Atomics, cpu_atomics>) return true;  // saves a GPU a fence, but costs a CPU a branch
      if (no_removals_since(before, tag)) return found;
    }
  }

  // Changes one slot of a bucket, if one holds `from`.
  bool replace(std::uint32_t bucket, std::uint32_t from, std::uint32_t to) const {
    for (;;) {
      const attempt result = try_replace(bucket, table.blocks.template read<Atomics>(bucket), from, to);
      if (result != attempt::lost_race) return result == attempt::made;
    }
  }

  enum class attempt { made, no_slot, lost_race };

  // `seen` may be out of date. The word is chosen without a branch, or an index into registers.
  attempt try_replace(std::uint32_t bucket, const filter_block& seen, std::uint32_t from, std::uint32_t to) const {
    int number = 0;
    std::uint64_t word = 0;
    std::uint64_t matches = 0;
    LEAGUE_UNROLL
    for (int w = filter_block_words - 1; w >= 0; --w) {
      const std::uint64_t here = seen.v[w];
      const std::uint64_t found = table_type::evidence(here, w, from);
      number = found != 0 ? w : number;
      word = found != 0 ? here : word;
      matches = found != 0 ? found : matches;
    }
    if (matches == 0) return attempt::no_slot;
    const std::uint64_t changed = word ^ std::uint64_t{from ^ to} << (__builtin_ctzll(matches) & -table_type::bits());
    std::uint64_t* const at = table.blocks.template at<Atomics>(bucket) + number;
    const std::uint64_t old = Others == concurrency::mixed ? Atomics::compare_and_swap(at, word, changed)
                                                           : Atomics::compare_and_swap_relaxed(at, word, changed);
    return old == word ? attempt::made : attempt::lost_race;
  }

  // The k-th resident that an eviction for `tag` tries. Threads start at different slots.
  std::uint32_t victim(std::uint32_t bucket, std::uint32_t tag, int k) const {
    const std::uint32_t bit = (tag + static_cast<std::uint32_t>(k)) % table_type::slots() * table_type::bits();
    const std::uint64_t word = Atomics::load_relaxed(table.blocks.template at<Atomics>(bucket) + bit / 64);
    return static_cast<Fingerprint>(word >> bit % 64);
  }

 private:
  template <int Moves>
  bool add_to_either(std::uint32_t bucket, std::uint32_t tag) const {
    LEAGUE_NO_UNROLL
    for (int side = 0; side < 2; ++side, bucket = table.other(bucket, tag)) {
      if (add<Moves>(bucket, tag)) return true;
    }
    return false;
  }

  // Adds a copy to a bucket, in the slot of a resident that has first been copied to its other bucket, or to a count
  // that it already has in the stash.
  template <int Moves>
  bool add(std::uint32_t bucket, std::uint32_t tag) const {
    if constexpr (Moves == 0) {
      return replace(bucket, 0, tag);
    } else {
      std::uint64_t tried = 0;  // by their low bits; copies have the same way out
      LEAGUE_NO_UNROLL
      for (int k = 0; k < table_type::slots(); ++k) {
        const std::uint32_t resident = victim(bucket, tag, k);
        if (resident != 0 && (resident == tag || (tried >> resident % 64 & 1) != 0)) continue;
        tried |= std::uint64_t{1} << resident % 64;
        if (resident != 0 && !(Moves == 1 && add_if_stashed(bucket, resident)) &&
            !add<Moves - 1>(table.other(bucket, resident), resident))
          continue;
        if (resident != 0) announce_removal(resident);
        if (replace(bucket, resident, tag)) return true;
        if (resident != 0) remove(bucket, resident);  // the original was taken, so a copy is left over
      }
      return false;
    }
  }

  bool add_if_stashed(std::uint32_t bucket, std::uint32_t tag) const {
    return is_stash_used() && stash().add_if_counted(table.in_stash(bucket, tag));
  }

  // Erases leave counts behind whose buckets have room again. In a crowded stash those give up their words.
  bool add_to_stash(std::uint32_t bucket, std::uint32_t tag) const {
    local<cuckoo_stash<Fingerprint, Atomics, Others>> stash = this->stash();
    local<stash_key> key = table.in_stash(bucket, tag);
    if (stash.add(key)) return true;
    LEAGUE_NO_UNROLL
    for (std::uint32_t probe = 0; probe < stash.most_probes(); ++probe) {
      const std::uint64_t word = stash.read(key, probe);
      if (!stash.is_movable(word)) continue;
      local<stash_key> resident = stash.resident(word, key, probe);
      const auto copies = static_cast<int>(max<index_t>(stash.count_in(word), 0));
      const std::uint32_t home = 2 * resident.pair;
      if (likely_room(home) + likely_room(table.other(home, resident.tag)) < copies) continue;
      int added = 0;
      while (added < copies && add_to_either<1>(home, resident.tag)) ++added;
      announce_removal(resident.tag);
      if (added == copies && stash.take_over(word, key, probe)) return true;
      for (; added > 0; --added) {
        announce_removal(resident.tag);
        remove(home, resident.tag);
      }
    }
    return false;
  }

  // A fingerprint that repeats may have a count, to which it can move.
  int likely_room(std::uint32_t bucket) const {
    return copies_in(bucket, victim(bucket, 0, 0)) > 1 ? table_type::slots() : copies_in(bucket, 0);
  }

  int copies_in(std::uint32_t bucket, std::uint32_t tag) const {
    local<filter_block> seen = table.blocks.template read<Atomics>(bucket);
    int copies = 0;
    LEAGUE_UNROLL
    for (int w = 0; w < filter_block_words; ++w)
      copies += __builtin_popcountll(table_type::evidence(seen.v[w], w, tag));
    return copies;
  }

  struct repeat {
    std::uint32_t block;
    std::uint32_t tag;
    int copies;
  };

  // The fingerprint with most copies in one bucket of the pair, or `tag` if none has two.
  repeat most_frequent(std::uint32_t bucket, std::uint32_t tag) const {
    local<repeat> chosen{bucket, tag, 1};
    LEAGUE_NO_UNROLL
    for (int side = 0; side < 2; ++side, bucket = table.other(bucket, tag)) {
      LEAGUE_NO_UNROLL
      for (int k = 0; k < table_type::slots(); ++k) {
        const std::uint32_t resident = victim(bucket, tag, k);
        const int copies = copies_in(bucket, resident);
        if (copies > chosen.copies) chosen = {bucket, resident, copies};
      }
    }
    return {chosen.block, chosen.tag, chosen.copies};
  }

  // Removes one copy from the pair. Among inserts alone, the caller's own copy means that there is one to find.
  bool remove(std::uint32_t bucket, std::uint32_t tag) const {
    for (;;) {
      const std::uint32_t before = removals_so_far(tag);
      LEAGUE_NO_UNROLL
      for (int side = 0; side < 2; ++side, bucket = table.other(bucket, tag)) {
        if (replace(bucket, tag, 0)) return true;
      }
      if (is_stash_used() && stash().remove(table.in_stash(bucket, tag))) return true;
      if (Others == concurrency::mixed && no_removals_since(before, tag)) return false;
    }
  }

  std::uint32_t* removals_of(std::uint32_t tag) const {
    return Atomics::global(table.removals) + (tag & table.removals_mask);
  }

  void announce_removal(std::uint32_t tag) const {
    if constexpr (Others == concurrency::mixed) {
      Atomics::fence();
      Atomics::fetch_add(removals_of(tag), 1U);
    }
  }

  std::uint32_t removals_so_far(std::uint32_t tag) const {
    return Others == concurrency::mixed ? Atomics::load_acquire(removals_of(tag)) : 0;
  }

  bool no_removals_since(std::uint32_t before, std::uint32_t tag) const {
    Atomics::fence();
    return Atomics::load_relaxed(removals_of(tag)) == before;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
