// A map or a set as its refs use it. They may fill every slot, and then no bucket ends a probe sequence. So a long one
// asks the counters whether any slot is left, and follows the overflow bits (table.hpp) if none is.
//
// An insert sets its overflow bits only once it has a slot: those that fail would soon set every bit. It is counted
// after that, so when the counters show a full table, the bits lead to every key.
#pragma once

#include <league/kernels/hash/table.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

template <class Table>
struct lent_table {
  using key_type = typename Table::key_type;

  Table table;
  std::uint64_t* counters;  // of the refs' inserts; the bucket picks one
  index_t counted;          // the size, less those

  index_t locate(key_type key) const { return table.template look_up<atomic_memory<own_atomics>>(table.start(key)); }

  // Finds the key's slot, or takes one for it. no_slot if there is none left.
  template <class Memory = atomic_memory<own_atomics>>
  placement claim(key_type key) const {
    local<probe_state<typename Table::word>> home = table.start(key);
    local<placement> place = find_place<Memory>(home);
    if (place.slot == no_slot) return {no_slot, false};
    const auto bucket = static_cast<std::uint32_t>(static_cast<std::uint64_t>(place.slot) / Table::bucket_slots());
    index_t passed = 0;
    for (; home.bucket != bucket; home = table.next(home), ++passed)
      table.template overflow_of<Memory>(home).template set<Memory>();
    if (place.is_new) {
      if (passed >= hash_tuning::short_probe || bucket == table.buckets) Memory::fence();  // pairs with is_full's
      Memory::fetch_add(counter<Memory>(bucket % hash_tuning::counters), std::uint64_t{1});
    }
    return {place.slot, place.is_new};
  }

  static insert_result result_of(placement place) {
    if (place.slot == no_slot) return insert_result::full;
    return place.is_new ? insert_result::inserted : insert_result::present;
  }

 private:
  template <class Memory>
  std::uint64_t* counter(std::uint32_t number) const {
    return Memory::global(counters) + std::size_t{number} * hash_tuning::counter_pitch;
  }

  template <class Memory>
  placement find_place(probe_state<typename Table::word> w) const {
    std::uint32_t passed = 0;
    do {
      if (passed % hash_tuning::probes_between_counts == hash_tuning::short_probe && is_full<Memory>()) {
        return {table.template follow_overflow<Memory>(w), false};
      }
      const placement place = table.template try_claim<Memory>(w);
      if (place.slot != no_slot) return {place.slot, place.is_new};
      w = table.next(w);
      ++passed;
    } while (!table.is_over(w));
    return {no_slot, false};
  }

  // It may be late, but never early. The keys in the marks' bucket take none of the slots.
  template <class Memory>
  bool is_full() const {
    index_t size = counted;
    for (std::uint32_t i = 0; i < hash_tuning::counters; ++i)
      size += static_cast<index_t>(Memory::load_relaxed(counter<Memory>(i)));
    const index_t slots = index_t{table.buckets} * Table::bucket_slots();
    if (size < slots) return false;
    Memory::fence();
    const bucket_match marks = Memory::look(table.template keys_of<Memory>(table.buckets), typename Table::word{0});
    return size - (Table::bucket_slots() - __builtin_popcount(marks.empty | marks.erased)) >= slots;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
