// A map's insert on a GPU, where the copies of a key arrive in any order, and yet the first or the last must win.
//
// One copy leads, and stores its value: that which takes the slot, or for an assignment the first to set the slot's
// bit in a bitmap. The bits also show whether any key came twice. If none did, that one kernel is all. Otherwise
//
//   1. the followers enter a small table of their numbers, in which the best of each key stays, and
//   2. each leader looks its key up there, and stores the value of a follower that is better than itself.
//
// A key that an insert finds in the table from before has no leader, and keeps its value.
#pragma once

#include <league/kernels/hash/call.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Its tally has the new keys in the low half, and the repeats in the high one.
template <class Store>
struct leading_job : Store {
  index_t first;        // of this piece
  std::uint8_t* leads;  // for each key of it
  std::uint32_t* met;   // a bit for each slot. Null for an empty table, where each key that is not new is a repeat.

  template <class Memory>
  index_t settle(index_t i, typename Store::word /*word*/, placement place) const {
    bool repeats = !place.is_new;
    if (met != nullptr) {
      const std::uint32_t bit = 1U << (place.slot & 31);
      repeats = (Memory::fetch_or(Memory::global(met) + (place.slot >> 5), bit) & bit) != 0;
    }
    const bool is_leader = this->assigns ? !repeats : place.is_new;
    if (is_leader) this->template store<Memory>(i, place.slot);
    Memory::global(leads)[i - first] = is_leader ? 1 : 0;
    return (repeats ? index_t{1} << 32 : 0) + (place.is_new ? 1 : 0);
  }
};

// Linear probing, at most half full. An entry is zero, or one more than a follower's number in the piece.
template <class Store>
struct follower_table : leading_job<Store> {
  using key_type = typename decltype(Store::table)::key_type;

  std::uint32_t* entries;
  std::uint32_t count;
  bool is_complete;  // whether this is the second step

  std::uint32_t home(key_type key) const {
    return static_cast<std::uint32_t>((hash<key_type>{1}(key) >> 32) * count >> 32);
  }
  std::uint32_t after(std::uint32_t place) const { return place + 1 < count ? place + 1 : 0; }
  index_t number_in(std::uint32_t entry) const { return this->first + entry - 1; }
  bool beats(index_t a, index_t b) const { return this->assigns ? a > b : a < b; }

  // An entry keeps its key, and only improves. So a swap fails only because a rival has got on.
  template <class Memory>
  void enter(index_t i, key_type key) const {
    const auto mine = static_cast<std::uint32_t>(i - this->first + 1);
    for (std::uint32_t place = home(key);;) {
      std::uint32_t* const at = Memory::global(entries) + place;
      const std::uint32_t held = Memory::load_relaxed(at);
      if (held != 0 && this->template key<Memory>(number_in(held)) != key) {
        place = after(place);
      } else if ((held != 0 && !beats(mine, held)) || Memory::compare_and_swap_relaxed(at, held, mine) == held) {
        return;
      }
    }
  }

  template <class Memory>
  void yield_to_best(index_t i, key_type key) const {
    std::uint32_t place = home(key);
    std::uint32_t held = Memory::global(entries)[place];
    while (held != 0 && this->template key<Memory>(number_in(held)) != key) {
      place = after(place);
      held = Memory::global(entries)[place];
    }
    if (held == 0 || !beats(number_in(held), i)) return;
    this->template store<Memory>(number_in(held), this->table.template locate<Memory>(this->table.start(key)));
  }
};

struct settle_repeats {
  template <class Team, class Job>
  static index_t run(Team t, const Job& job, index_t i, bool is_real) {
    using memory = wide_memory<typename Team::arch>;
    if (!is_real || (t.global(job.leads)[i - job.first] != 0) != job.is_complete) return 0;
    if (job.is_complete) {
      job.template yield_to_best<memory>(i, job.template key<memory>(i));
    } else {
      job.template enter<memory>(i, job.template key<memory>(i));
    }
    return 0;
  }
};

LEAGUE_END_INLINE

// For the pairs from `begin` up to `end`. Returns the number of new keys. Pieces go in order, and all scratch is taken
// before the table changes.
template <class Unit, class Store>
index_t store_pairs(const table_call<Unit>& call, const Store& job, index_t begin, index_t end, bool is_empty,
                    index_t piece) {
  const index_t size = end - begin;
  const index_t met_words = is_empty && size <= piece ? 0 : ceil_div<index_t>(job.table.all_slots(), 64);
  const scratch<std::uint8_t> leads(call.at, min(size, piece));
  const scratch<std::uint64_t> met(call.at, met_words);
  const scratch<std::uint64_t> entries(call.at, min(size, piece));
  index_t total = 0;
  for (index_t first = begin; first < end; first += piece) {
    const index_t last = min(first + piece, end);
    std::uint64_t* const bits = is_empty && first == begin ? nullptr : met.data();
    if (bits != nullptr) call.zero(bits, met_words);
    const leading_job<Store> leading{job, first, leads.data(), reinterpret_cast<std::uint32_t*>(bits)};
    const index_t tally = call.template run_on_gpu<lone_claim>(leading, first, last);
    const index_t added = tally & 0xffffffff;
    const index_t repeats = tally >> 32;
    total += added;
    if (repeats == 0 || (added == 0 && !job.assigns)) continue;
    const index_t followers = job.assigns ? repeats : last - first - added;
    call.zero(entries.data(), followers);
    for (const bool is_complete : {false, true}) {
      const follower_table<Store> step{leading, reinterpret_cast<std::uint32_t*>(entries.data()),
                                       static_cast<std::uint32_t>(2 * followers), is_complete};
      call.template run_on_gpu<settle_repeats>(step, first, last);
    }
  }
  return total;
}

}  // namespace league::detail::gpu
