// A warp's list of candidates, in shared or device memory: a radix selection of the first k, and a bitonic sort.
// Entries are ordered by key and then by index, and no index repeats. Every lane of the warp makes each call.
#pragma once

#include <league/core/raw.hpp>
#include <league/gpu/atomic.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Ranks of keys, in at least a register.
template <class Bits>
using list_key_t = unsigned_of<max<std::size_t>(sizeof(Bits), 4)>;

// Shared memory for one warp's selection: a digit has as many values as the warp has lanes.
struct digit_bins {
  std::uint32_t of[64];
};

template <class Key>
struct cutoff {
  Key key;
  std::uint32_t index;

  bool admits(Key other_key, std::uint32_t other_index) const {
    return other_key < key || (other_key == key && other_index <= index);
  }
};

template <class Key>
struct shortlist {
  Key* keys;
  std::uint32_t* indices;

  // What exactly k of the first `count` entries are admitted by.
  cutoff<Key> find_cutoff(team t, int count, int k, digit_bins& bins) const {
    t.sync_warp();
    local<cutoff<Key>> last{0, ~0U};
    // One loop for both, because AMD's compiler stops inlining into a kernel of many blocks.
    LEAGUE_NO_UNROLL
    for (bool among_ties = false; k > 0; among_ties = true) {
      const bound found = narrow(t, among_ties, last.key, count, k, bins);
      last.index = among_ties ? static_cast<std::uint32_t>(found.upper) : +last.index;
      last.key = among_ties ? +last.key : found.upper;
      k = among_ties ? 0 : found.tied;
    }
    return last;
  }

  // Moves the admitted entries to the front, and returns how many there are. `payloads`, unless null, move with them.
  int keep(team t, int count, cutoff<Key> last, Key* payloads = nullptr) const {
    int kept = 0;
    LEAGUE_NO_UNROLL
    for (int first = 0; first < count; first += team::lanes) {
      const int i = min(first + t.lane(), count - 1);
      const Key key = keys[i];
      const Key payload = payloads != nullptr ? payloads[i] : 0;
      const std::uint32_t index = indices[i];
      const bool stays = first + t.lane() < count && last.admits(key, index);
      const std::uint64_t votes = t.ballot(stays);
      const int place = kept + t.count_before(votes);
      t.sync_warp();
      if (stays) {
        keys[place] = key;
        indices[place] = index;
        if (payloads != nullptr) payloads[place] = payload;
      }
      kept += t.count(votes);
    }
    t.sync_warp();
    return kept;
  }

  // Copies the first `count` entries to a list in device memory, from its place `start` on.
  void copy(team t, int count, shortlist to, index_t start) const {
    LEAGUE_NO_UNROLL
    for (int i = t.lane(); i < count; i += team::lanes) {
      t.global(to.keys)[start + i] = keys[i];
      t.global(to.indices)[start + i] = indices[i];
    }
  }

  // Each merge starts by comparing mirrored places. Every comparison then puts the lesser first, and one with a place
  // past the end can be left out.
  void sort(team t, int count) const {
    t.sync_warp();
    LEAGUE_NO_UNROLL
    for (int half = 1; half < count; half *= 2) {
      LEAGUE_NO_UNROLL
      for (int step = half; step > 0; step /= 2) {
        LEAGUE_NO_UNROLL
        for (int pair = t.lane();; pair += team::lanes) {
          const int low = pair + (pair & -step);
          const int high = low ^ (step == half ? 2 * half - 1 : step);
          if (low >= count) break;
          if (high < count) order(low, high);
        }
        t.sync_warp();
      }
    }
  }

 private:
  // The words up to `upper` are the wanted ones if `tied` is zero. Otherwise only that many of those equal to it are.
  struct bound {
    Key upper;
    int tied;
  };

  // From the highest bit that varies, a digit at a time. Among ties, the words are the indices that have this key.
  bound narrow(team t, bool among_ties, Key key, int count, int wanted, digit_bins& bins) const {
    const Key sample = word_at(0, among_ties);
    Key varying = 0;
    LEAGUE_NO_UNROLL
    for (int i = t.lane(); i < count; i += team::lanes) varying |= word_at(i, among_ties) ^ sample;
    varying = t.warp_reduce(varying, bitwise_or{});
    int shift = varying == 0 ? 0 : 64 - __builtin_clzll(varying);
    Key open = varying == 0 ? 0 : static_cast<Key>(~std::uint64_t{0} >> (64 - shift));  // the bits not yet known
    Key upper = sample | open;
    LEAGUE_NO_UNROLL
    while (open != 0) {
      shift = max(0, shift - log2_of<team::lanes>);
      bins.of[t.lane()] = 0;
      t.sync_warp();
      LEAGUE_NO_UNROLL
      for (int i = t.lane(); i < count; i += team::lanes) {
        const Key word = word_at(i, among_ties);
        if ((word | open) == upper && (!among_ties || keys[i] == key))
          atomic_ref(&bins.of[(word & open) >> shift]).fetch_add(1);
      }
      t.sync_warp();
      const auto mine = static_cast<int>(bins.of[t.lane()]);
      const int before = t.warp_inclusive_scan(mine, plus{}) - mine;
      const int digit = t.last_lane(t.ballot(before < wanted));
      wanted -= t.shuffle(before, digit);
      const Key below = (Key{1} << shift) - 1;
      upper = (upper & ~open) | static_cast<Key>(digit) << shift | below;
      open = below;
      if (t.shuffle(mine, digit) == wanted) return {upper, 0};
    }
    return {upper, wanted};
  }

  Key word_at(int i, bool is_index) const { return is_index ? indices[i] : keys[i]; }

  void order(int low, int high) const {
    const Key low_key = keys[low];
    const Key high_key = keys[high];
    const std::uint32_t low_index = indices[low];
    const std::uint32_t high_index = indices[high];
    if (cutoff<Key>{high_key, high_index}.admits(low_key, low_index)) return;
    keys[low] = high_key;
    keys[high] = low_key;
    indices[low] = high_index;
    indices[high] = low_index;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
