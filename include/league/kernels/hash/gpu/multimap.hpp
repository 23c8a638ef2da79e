// A multimap's insert and erase on a GPU.
//
// An insert draws its ranks in the order of arrival. If a key is not new, they are put into the order of the call: a
// stable sort by slot brings each key's pairs together, and they share out its highest ranks again.
#pragma once

#include <league/gpu/steps.hpp>
#include <league/kernels/hash/gpu/hash.hpp>
#include <league/kernels/hash/multi_jobs.hpp>
#include <league/kernels/sort/gpu/onesweep.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

enum class ranking_step { list, share_out, give_back };

template <class Table>
struct ranking {
  Table table;
  std::uint64_t* addresses;
  std::uint32_t* slots;    // of the pairs, sorted
  std::uint32_t* numbers;  // of the same pairs, in the call
  index_t count;
  ranking_step step;

  // The last place of the sorted run that i is in. The strides double and then halve, so a short run costs little.
  index_t end_of_run(team t, index_t i) const {
    const std::uint32_t* const sorted = t.global(slots);
    const std::uint32_t slot = sorted[i];
    index_t stride = 1;
    for (; i + stride < count && sorted[i + stride] == slot; stride *= 2) i += stride;
    for (stride >>= 1; stride > 0; stride >>= 1) i += i + stride < count && sorted[i + stride] == slot ? stride : 0;
    return i;
  }

  void run(team t, index_t i) const {
    if (step == ranking_step::share_out) {
      const index_t slot = t.global(slots)[i];
      const index_t rank = *table.template value_at<current_arch>(slot) - 1 - (end_of_run(t, i) - i);
      t.global(addresses)[t.global(numbers)[i]] = value_address(slot, static_cast<std::uint64_t>(rank));
      return;
    }
    const index_t slot = slot_of_address(t.global(addresses)[i]);
    if (step == ranking_step::list) {
      t.global(slots)[i] = static_cast<std::uint32_t>(slot);
      t.global(numbers)[i] = static_cast<std::uint32_t>(i);
    } else if (table.template add<current_arch>(slot, ~0U) == 1) {
      table.template vacate<current_arch>(slot, *table.template word_at<current_arch>(slot));
    }
  }
};

// The numbers of runs and of values are known only on the device, after the first step.
template <class Unlink, class Erase>
struct erase_pairs_kernel : traits_of<paired_lookup> {
  enum : std::uint8_t { unlink_keys, fill_guide, erase_values };
  using shared = no_shared;

  Unlink unlink;
  Erase erase;
  index_t* guide;
  index_t key_teams;
  index_t value_teams;

  void operator()(team t, shared& /*none*/, int step) const {
    const auto& job = unlink.value;
    if (step == unlink_keys) {
      gpu::run_tiles<paired_lookup>(t, key_teams, job, 0, job.keys.size());
    } else if (step == erase_values) {
      gpu::run_tiles<paired_lookup>(t, value_teams, erase.value, 0, values_before(*t.global(job.ends)));
    } else {
      const std::uint64_t ends = *t.global(job.ends);
      for (index_t i = t.index() * threads + t.thread(); i < guide_length(values_before(ends));
           i += key_teams * threads)
        t.global(guide)[i] = guide_step{job.runs.starts, runs_before(ends)}(device_access{}, i, i);
    }
  }
};

LEAGUE_END_INLINE

// There are at least two pairs. If memory runs out, it gives their ranks back and erases the new keys before it throws.
template <class Unit, class Table>
void order_ranks(const site<Unit>& at, const Table& table, std::uint64_t* addresses, index_t count) {
  const auto run = [&](ranking_step step, std::uint32_t* slots, std::uint32_t* numbers) {
    const ranking<Table> job{table, addresses, slots, numbers, count, step};
    gpu::launch(at, gpu::each_key<lone_job>(at, job, 0, count));
  };
  try {
    const scratch<std::uint32_t> slots(at, count);
    const scratch<std::uint32_t> numbers(at, count);
    run(ranking_step::list, slots.data(), numbers.data());
    const auto mask = static_cast<std::uint32_t>((index_t{1} << ceil_log2(table.all_slots())) - 1);
    const sort_problem<key_order<std::uint32_t, false>, std::uint32_t> p{slots.data(), numbers.data(), count,
                                                                         {},           mask,           {}};
    gpu::onesweep(at, p, gpu::plan_whole(p));
    run(ranking_step::share_out, slots.data(), numbers.data());
  } catch (const memory_error&) {
    run(ranking_step::give_back, nullptr, nullptr);
    throw;
  }
}

// One launch if every key is new. Returns the number of pairs whose keys are not.
template <class Unit, class Rank, class Store>
index_t insert_pairs(const site<Unit>& at, const Rank& rank, const Store& store) {
  const index_t count = rank.keys.size();
  const tally<index_t> repeats(at);
  auto ranks = gpu::each_key<paired_claim>(at, rank, 0, count, repeats.data());
  const auto values = gpu::each_key<paired_claim>(at, store, 0, count);
  gpu::launch_phases(at, repeats, ranks, gpu::unless_set(count > 1 ? repeats.data() : nullptr, values));
  if (repeats.value() > 0 && count > 1) {
    gpu::order_ranks(at, rank.table, rank.addresses, count);
    ranks.teams = 0;  // the same kernel, for the values alone
    gpu::launch_phases(at, ranks, gpu::unless_set(nullptr, values));
  }
  return repeats.value();
}

template <class Unit, class Unlink, class Erase>
void erase_pairs(const site<Unit>& at, const tally<std::uint64_t>& ends, const Unlink& unlink, const Erase& erase,
                 index_t* guide) {
  const index_t keys = unlink.keys.size();
  const erase_pairs_kernel<named_t<Unit, Unlink>, named_t<Unit, Erase>> k{
      {},
      gpu::name_problem(at, unlink),
      gpu::name_problem(at, erase),
      guide,
      gpu::teams_for_keys(at, keys),
      gpu::teams_for_keys(at, min(erase.keys.size(), keys + hash_tuning::gpu_spare_values))};
  gpu::launch_steps(at, gpu::words_of(ends), phase{k.key_teams, k}, k.key_teams, k.value_teams);
}

}  // namespace league::detail::gpu
