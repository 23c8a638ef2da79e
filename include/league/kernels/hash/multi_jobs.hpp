// A multimap as two tables, and the jobs that join them. One maps each key to its number of values. The other maps an
// address, which is the key's slot in the first and a rank below that number, to a value.
//
// So a key with a million values lengthens no probe sequence. An insert takes its rank with one atomic addition, and
// the values are read in parallel.
#pragma once

#include <league/kernels/hash/problem.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// Slots and ranks have 32 bits.
constexpr std::uint64_t value_address(index_t slot, std::uint64_t rank) {
  return static_cast<std::uint64_t>(slot) << 32 | rank;
}
constexpr index_t slot_of_address(std::uint64_t address) { return static_cast<index_t>(address >> 32); }
constexpr std::uint64_t rank_of_address(std::uint64_t address) { return address & 0xffffffffU; }

// Each table has at least as many slots as there are pairs, so neither fills while `booked` is below `room`.
template <class Key, class Value, class Hash>
struct multi_tables {
  using count_table = probing_table<Key, std::uint32_t, Hash>;
  using value_table = probing_table<std::uint64_t, Value, hash<std::uint64_t>>;
  using memory = atomic_memory<own_atomics>;  // of refs

  count_table counts;
  value_table values;
  std::uint64_t* booked;  // by refs' inserts
  std::uint64_t room;     // the slots, less the other pairs

  // These two are for a slot of `values`.
  template <class Memory>
  Key key_at(index_t slot) const {
    return counts.template key_at<Memory>(slot_of_address(values.template key_at<Memory>(slot)));
  }

  template <class Memory>
  held_t<Value>* value_at(index_t slot) const {
    return values.template value_at<Memory>(slot);
  }

  // The rest is for refs. An insert first books its place, so that it never stops half done. Bookings that are given
  // back only ever lie beyond a full table's, so they turn nobody away in vain.
  bool insert(Key key, const Value& value) const {
    if (memory::fetch_add(memory::global(booked), std::uint64_t{1}) >= room) {
      memory::fetch_add(memory::global(booked), ~std::uint64_t{0});
      return false;
    }
    const index_t slot = counts.template claim<memory>(counts.start(key)).slot;
    const std::uint64_t address = value_address(slot, counts.template add<memory>(slot, 1));
    *value_at<memory>(values.template claim<memory>(values.start(address)).slot) = detail::hold(value);
    return true;
  }

  index_t count(Key key) const {
    const index_t slot = counts.template look_up<memory>(counts.start(key));
    return slot != no_slot ? memory::load_relaxed(counts.template value_at<memory>(slot)) : 0;
  }

  held_t<Value>* find(Key key, index_t rank) const {
    const index_t slot = counts.template look_up<memory>(counts.start(key));
    if (slot == no_slot || rank >> 32 != 0) return nullptr;
    const index_t place =
        values.template look_up<memory>(values.start(value_address(slot, static_cast<std::uint64_t>(rank))));
    return place != no_slot ? value_at<memory>(place) : nullptr;
  }
};

// Gives each pair its address, and counts those whose keys are not new.
template <class Table, class Keys>
struct rank_job : table_job<probing::claim_in_order, Table, Keys> {
  std::uint64_t* addresses;

  template <class Memory>
  index_t settle(index_t i, typename Table::word /*word*/, placement place) const {
    Memory::global(addresses)[i] = value_address(place.slot, this->table.template add<Memory>(place.slot, 1));
    return place.is_new ? 0 : 1;
  }
};

// Keys' values as consecutive runs: run r is at the slot slots[r], and starts at starts[r].
struct value_runs {
  std::uint32_t* slots;
  index_t* starts;
};

// Makes a run of each key. It leaves their lengths and then a zero in `starts`, for a scan, and sums them.
template <class Table, class Keys>
struct measure_job : table_job<probing::look, Table, Keys> {
  value_runs runs;

  template <class Memory>
  index_t settle(index_t i, typename Table::word /*word*/, placement place) const {
    const index_t length = place.slot != no_slot ? *this->table.template value_at<Memory>(place.slot) : 0;
    Memory::global(runs.slots)[i] = static_cast<std::uint32_t>(place.slot);
    Memory::global(runs.starts)[i] = length;
    if (i == 0) Memory::global(runs.starts)[this->keys.size()] = 0;
    return length;
  }
};

// A place among runs, as one word.
constexpr index_t runs_before(std::uint64_t place) { return static_cast<index_t>(place >> 32); }
constexpr index_t values_before(std::uint64_t place) { return static_cast<index_t>(place & 0xffffffffU); }

// Erases keys, and makes a run of each. One addition gives a run both its number and its start, so the starts rise
// without a scan, which could run out of memory when the keys have already gone.
template <class Table, class Keys>
struct unlink_job : table_job<probing::erase, Table, Keys> {
  value_runs runs;
  std::uint64_t* ends;  // the place after the last run

  template <class Memory>
  index_t settle(index_t /*i*/, typename Table::word word, placement place) const {
    if (!this->table.template vacate<Memory>(place.slot, word)) return 0;
    std::uint32_t* const length = this->table.template value_at<Memory>(place.slot);
    const std::uint64_t before = Memory::fetch_add(Memory::global(ends), std::uint64_t{1} << 32 | *length);
    *length = 0;
    Memory::global(runs.slots)[runs_before(before)] = static_cast<std::uint32_t>(place.slot);
    Memory::global(runs.starts)[runs_before(before)] = values_before(before);
    return 1;
  }
};

// The last of `count` runs from `first` that starts at or before value i, with no branch on the data.
template <class Access>
index_t run_holding(Access a, const index_t* starts, index_t first, index_t count, index_t i) {
  for (; count > 1; count -= count >> 1) first += a.element(starts, 1, first + (count >> 1)) <= i ? count >> 1 : 0;
  return first;
}

// A guide has the run of every so many values, so that the others need only a short search.
inline constexpr int guide_shift = 4;

constexpr index_t guide_length(index_t values) { return (values >> guide_shift) + 2; }

struct guide_step {
  const index_t* starts;
  index_t runs;

  template <class Access>
  index_t operator()(Access a, index_t /*i*/, index_t entry) const {
    return detail::run_holding(a, starts, 0, runs, entry << guide_shift);
  }
};

// The step from a value's number to its address.
struct address_step {
  value_runs runs;
  index_t* guide;

  template <class Access>
  std::uint64_t operator()(Access a, index_t /*i*/, index_t number) const {
    const index_t first = a.element(guide, 1, number >> guide_shift);
    const index_t last = a.element(guide, 1, (number >> guide_shift) + 1);
    const index_t run = detail::run_holding(a, runs.starts, first, last - first + 1, number);
    return value_address(a.element(runs.slots, 1, run),
                         static_cast<std::uint64_t>(number - a.element(runs.starts, 1, run)));
  }
};

using run_addresses = derived_sequence<counting_sequence<index_t>, address_step>;

// The two halves of a rebuild: the keys note where they went, and the addresses follow them.
template <class Table>
struct move_keys_job : rehash_job<Table> {
  std::uint32_t* new_slots;

  template <class Memory>
  index_t settle(index_t i, typename Table::word word, placement place) const {
    Memory::global(new_slots)[i] = static_cast<std::uint32_t>(place.slot);
    return rehash_job<Table>::template settle<Memory>(i, word, place);
  }
};

template <class Table>
struct move_values_job : rehash_job<Table> {
  const std::uint32_t* new_slots;

  template <class Memory>
  std::uint64_t key(index_t i) const {
    const std::uint64_t address = this->old.template key_at<Memory>(i);
    return value_address(Memory::global(new_slots)[slot_of_address(address)], rank_of_address(address));
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
