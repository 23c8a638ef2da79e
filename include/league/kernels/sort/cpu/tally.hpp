// Sorts many keys that have few distinct values, and no values beside them, by counting each: one read and one write.
#pragma once

#include <algorithm>

#include <league/cpu/launch.hpp>
#include <league/kernels/sort/cpu/items.hpp>
#include <league/kernels/sort/cpu/tuning.hpp>

namespace league::detail::cpu_sorting {
inline namespace LEAGUE_SIMD {

// How often each key came, in a hash table so empty that a key is nearly always in its own slot.
template <class Bits>
class key_tally {
 public:
  struct entry {
    Bits key;
    index_t count;  // 0 in a free slot
  };

  bool is_usable;  // what one thread tells the others

  void clear() {
    std::fill_n(slots_, slot_count, entry{});
    distinct_ = 0;
  }

  // False if there are too many distinct keys, or too many that collide. Then it must be cleared.
  [[gnu::always_inline]] bool add(Bits key, index_t count) {
    entry& home = slots_[slot_of(key)];
    if (__builtin_expect(home.key != key || home.count == 0, false)) return add_elsewhere(key, count);
    home.count += count;
    return true;
  }

  bool is_full() const { return distinct_ > cpu_sort_tuning::tallied_keys; }
  int distinct() const { return distinct_; }
  const entry& operator[](int i) const { return slots_[taken_[i]]; }

  // False if two keys tie, as zeros of both signs do: a stable sort must then know their order.
  template <class Rank>
  bool sort(const Rank rank) {
    const entry* const slots = slots_;
    const auto precedes = [=](int a, int b) { return rank(slots[a].key) < rank(slots[b].key); };
    std::make_heap(taken_, taken_ + distinct_, precedes);
    std::sort_heap(taken_, taken_ + distinct_, precedes);
    for (int i = 1; i < distinct_; ++i) {
      if (!precedes(taken_[i - 1], taken_[i])) return false;
    }
    return true;
  }

 private:
  static constexpr int slot_bits = 12;
  static constexpr int slot_count = 1 << slot_bits;

  static int slot_of(Bits key) {
    return static_cast<int>(std::uint64_t{key} * 0x9e3779b97f4a7c15U >> (64 - slot_bits));
  }

  [[gnu::noinline]] bool add_elsewhere(Bits key, index_t count) {
    int slot = slot_of(key);
    for (int passed = 0; slots_[slot].count != 0 && slots_[slot].key != key; ++passed) {
      if (passed == cpu_sort_tuning::tally_probes) distinct_ = cpu_sort_tuning::tallied_keys + 1;
      if (is_full()) return false;
      slot = (slot + 1) % slot_count;
    }
    if (slots_[slot].count == 0) {
      if (++distinct_ > cpu_sort_tuning::tallied_keys) return false;
      taken_[distinct_ - 1] = slot;
    }
    slots_[slot] = {key, slots_[slot].count + count};
    return true;
  }

  entry slots_[slot_count];
  int taken_[cpu_sort_tuning::tallied_keys];
  int distinct_;
};

template <class Order>
struct tally_sorter {
  using bits = typename Order::bits;
  using tally = key_tally<bits>;

  ranking<Order> rank;
  bits* keys;
  index_t n;
  tally* tallies;  // in the sort's spare room

  // By the whole team, which gets one answer. If that is false the keys are untouched, and the room is free again.
  bool sort(cpu::team t) const {
    if (n < cpu_sort_tuning::least_tallied || n * index_t{sizeof(bits)} < (t.threads + 1) * index_t{sizeof(tally)})
      return false;
    tally& all = tallies[t.threads];
    if (t.thread == 0) all.is_usable = sample(all);
    t.barrier();
    bool is_usable = all.is_usable;
    t.barrier();
    if (!is_usable) return false;
    count(tallies[t.thread], t.share(n));
    t.barrier();
    if (t.thread == 0) all.is_usable = join(all, t.threads);
    t.barrier();
    is_usable = all.is_usable;
    if (is_usable) write_out(all, t.share(n));
    t.barrier();
    return is_usable;
  }

 private:
  // Keys that look sorted or reversed are left to the survey, which may only have to read them.
  bool sample(tally& seen) const {
    constexpr index_t samples = cpu_sort_tuning::tally_samples;
    seen.clear();
    bool rises = false;
    bool falls = false;
    bits before = read(keys);
    for (index_t i = 0; i < samples; ++i) {
      const bits key = read(keys + i * (n / samples));
      if (!seen.add(key, 1)) return false;
      rises = rises || rank(before) < rank(key);
      falls = falls || rank(key) < rank(before);
      before = key;
    }
    return rises && falls && seen.sort(rank);
  }

  void count(tally& mine, cpu::range share) const {
    const bits* const from = keys;
    mine.clear();
    for (index_t i = share.first; i < share.last; ++i) {
      if (!mine.add(read(from + i), 1)) return;
    }
  }

  bool join(tally& all, int threads) const {
    all.clear();
    for (int thread = 0; thread < threads; ++thread) {
      const tally& one = tallies[thread];
      if (one.is_full()) return false;
      for (int i = 0; i < one.distinct(); ++i) {
        if (!all.add(one[i].key, one[i].count)) return false;
      }
    }
    return all.sort(rank);
  }

  void write_out(const tally& all, cpu::range share) const {
    bits* const to = keys;
    index_t first = 0;
    for (int k = 0; k < all.distinct(); first += all[k].count, ++k) {
      const bits key = all[k].key;
      const index_t last = min(first + all[k].count, share.last);
      for (index_t i = max(first, share.first); i < last; ++i) write(to + i, key);
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail::cpu_sorting
