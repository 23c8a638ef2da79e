// A map's insert on a GPU, where the copies of a key arrive in any order, and yet the first or the last must win.
//
// One copy leads, and stores its value: that which takes the slot, or for an assignment the first to set the slot's
// bit in a bitmap. The bits also show whether any key came twice. If none did, that step is all. Otherwise
//
//   1. the followers enter a small table of their numbers, in which the best of each key stays, and
//   2. each leader looks its key up there, and stores the value of a follower that is better than itself.
//
// A key that an insert finds in the table from before has no leader, and keeps its value.
#pragma once

#include <league/gpu/steps.hpp>
#include <league/kernels/hash/gpu/hash.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Its sum has the new keys in the low half, and the repeats in the high one.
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
template <class Leading>
struct follower_table {
  using key_type = typename decltype(Leading::table)::key_type;
  using memory = wide_memory<current_arch>;

  const Leading& job;
  std::uint32_t* entries;
  std::uint32_t count;
  bool is_complete;  // whether all followers have entered

  std::uint32_t home(key_type key) const {
    return static_cast<std::uint32_t>((hash<key_type>{1}(key) >> 32) * count >> 32);
  }
  std::uint32_t after(std::uint32_t place) const { return place + 1 < count ? place + 1 : 0; }
  index_t number_in(std::uint32_t entry) const { return job.first + entry - 1; }
  bool beats(index_t a, index_t b) const { return job.assigns ? a > b : a < b; }

  void run(team t, index_t i) const {
    if ((t.global(job.leads)[i - job.first] != 0) != is_complete) return;
    const key_type key = job.template key<memory>(i);
    is_complete ? yield_to_best(t, i, key) : enter(t, i, key);
  }

  // An entry keeps its key, and only improves. The compare-and-swap fails only if another thread updated it.
  void enter(team t, index_t i, key_type key) const {
    const auto mine = static_cast<std::uint32_t>(i - job.first + 1);
    for (std::uint32_t place = home(key);;) {
      std::uint32_t* const at = t.global(entries) + place;
      const std::uint32_t held = atomic_ref(at).load_relaxed();
      if (held != 0 && job.template key<memory>(number_in(held)) != key) {
        place = after(place);
      } else if ((held != 0 && !beats(mine, held)) || atomic_ref(at).compare_and_swap_relaxed(held, mine) == held) {
        return;
      }
    }
  }

  void yield_to_best(team t, index_t i, key_type key) const {
    std::uint32_t place = home(key);
    std::uint32_t held = t.global(entries)[place];
    while (held != 0 && job.template key<memory>(number_in(held)) != key) {
      place = after(place);
      held = t.global(entries)[place];
    }
    if (held == 0 || !beats(number_in(held), i)) return;
    job.template store<memory>(number_in(held), job.table.template locate<memory>(job.table.start(key)));
  }
};

template <class Named>
struct store_pairs_kernel : traits_of<paired_claim> {
  enum : std::uint8_t { clear_bitmap, lead, clear_entries, enter, yield };
  using shared = warp_totals<index_t, threads>;

  Named named;  // a leading_job
  index_t last;
  std::uint64_t* entries;
  index_t* total;
  int lead_teams;
  int light_teams;  // of each later step
  int bitmap_teams;
  std::uint32_t bitmap_words;

  void operator()(team t, shared& s, int step) const {
    const auto& job = named.value;
    if (step == clear_bitmap) return clear(t, bitmap_teams, reinterpret_cast<std::uint64_t*>(job.met), bitmap_words);
    if (step == lead)
      return gpu::add_to_tally(t, s, total, gpu::run_tiles<paired_claim>(t, lead_teams, job, job.first, last));
    const index_t added = *t.global(total) & 0xffffffff;
    const index_t repeats = *t.global(total) >> 32;
    if (repeats == 0 || (added == 0 && !job.assigns)) return;
    const index_t followers = job.assigns ? repeats : last - job.first - added;
    if (step == clear_entries) return clear(t, light_teams, entries, followers);
    gpu::run_tiles<lone_job>(
        t, light_teams,
        follower_table<problem_of<Named>>{job, reinterpret_cast<std::uint32_t*>(entries),
                                          static_cast<std::uint32_t>(2 * followers), step == yield},
        job.first, last);
  }

  static void clear(team t, index_t teams, std::uint64_t* words, index_t count) {
    for (index_t i = t.index() * threads + t.thread(); i < count; i += teams * threads) t.global(words)[i] = 0;
  }
};

LEAGUE_END_INLINE

// For the pairs from `begin` up to `end`. Returns the number of new keys. Pieces go in order, one launch each, and all
// scratch is taken before the table changes.
template <class Unit, class Store>
index_t store_pairs(const site<Unit>& at, const Store& job, index_t begin, index_t end, bool is_empty, index_t piece) {
  using kernel = store_pairs_kernel<named_t<Unit, leading_job<Store>>>;
  const auto light_teams = [&](index_t count) {
    return static_cast<int>(ceil_div<index_t>(gpu::teams_for_keys(at, count), hash_tuning::gpu_light_step_share));
  };
  const index_t size = end - begin;
  const index_t met_words = is_empty && size <= piece ? 0 : ceil_div<index_t>(job.table.all_slots(), 64);
  const scratch<std::uint8_t> leads(at, min(size, piece));
  const scratch<std::uint64_t> met(at, met_words);
  const scratch<std::uint64_t> entries(at, min(size, piece));
  const tally<index_t> total(at);
  index_t added = 0;
  for (index_t first = begin; first < end; first += piece) {
    const index_t last = min(first + piece, end);
    auto* const bits = reinterpret_cast<std::uint32_t*>(is_empty && first == begin ? nullptr : met.data());
    const kernel k{{},
                   gpu::name_problem(at, leading_job<Store>{job, first, leads.data(), bits}),
                   last,
                   entries.data(),
                   total.data(),
                   static_cast<int>(gpu::teams_for_keys(at, last - first)),
                   light_teams(last - first),
                   bits != nullptr ? light_teams(met_words) : 0,
                   static_cast<std::uint32_t>(met_words)};
    gpu::launch_steps(at, gpu::words_of(total), phase{k.bitmap_teams, k}, k.lead_teams, k.light_teams, k.light_teams,
                      k.light_teams);
    added += total.value() & 0xffffffff;
  }
  return added;
}

}  // namespace league::detail::gpu
