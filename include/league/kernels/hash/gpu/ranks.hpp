// Puts the ranks that a multimap's insert drew on a GPU, in the order of arrival, into the order of the call. A stable
// sort by slot brings each key's pairs together, and they share out its highest ranks again.
#pragma once

#include <league/kernels/hash/call.hpp>
#include <league/kernels/hash/multi_jobs.hpp>
#include <league/kernels/sort/gpu/sort.hpp>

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
  template <class Memory>
  index_t end_of_run(index_t i) const {
    const std::uint32_t* const sorted = Memory::global(slots);
    const std::uint32_t slot = sorted[i];
    index_t stride = 1;
    for (; i + stride < count && sorted[i + stride] == slot; stride *= 2) i += stride;
    for (stride >>= 1; stride > 0; stride >>= 1) i += i + stride < count && sorted[i + stride] == slot ? stride : 0;
    return i;
  }
};

struct rank_in_order {
  template <class Team, class Table>
  static index_t run(Team t, const ranking<Table>& p, index_t i, bool is_real) {
    using memory = typename Team::arch;
    if (!is_real) return 0;
    if (p.step == ranking_step::share_out) {
      const index_t slot = t.global(p.slots)[i];
      const index_t rank = *p.table.template value_at<memory>(slot) - 1 - (p.template end_of_run<memory>(i) - i);
      t.global(p.addresses)[t.global(p.numbers)[i]] = value_address(slot, static_cast<std::uint64_t>(rank));
      return 0;
    }
    const index_t slot = slot_of_address(t.global(p.addresses)[i]);
    if (p.step == ranking_step::list) {
      t.global(p.slots)[i] = static_cast<std::uint32_t>(slot);
      t.global(p.numbers)[i] = static_cast<std::uint32_t>(i);
    } else if (p.table.template add<memory>(slot, ~0U) == 1) {
      p.table.template vacate<memory>(slot, *p.table.template word_at<memory>(slot));
    }
    return 0;
  }
};

LEAGUE_END_INLINE

// There are at least two pairs. If memory runs out, it gives their ranks back and erases the new keys before it throws.
template <class Unit, class Table>
void order_ranks(const table_call<Unit>& call, const Table& table, std::uint64_t* addresses, index_t count) {
  const auto run = [&](ranking_step step, std::uint32_t* slots, std::uint32_t* numbers) {
    call.template run_on_gpu<rank_in_order>(ranking<Table>{table, addresses, slots, numbers, count, step}, 0, count);
  };
  try {
    const scratch<std::uint32_t> slots(call.at, count);
    const scratch<std::uint32_t> numbers(call.at, count);
    run(ranking_step::list, slots.data(), numbers.data());
    const auto mask = static_cast<std::uint32_t>((index_t{1} << ceil_log2(table.all_slots())) - 1);
    const sort_problem<key_order<std::uint32_t, false>, std::uint32_t> p{slots.data(), numbers.data(), count,
                                                                         {},           mask,           {}};
    gpu::onesweep(call.at, p, gpu::plan_whole(p));
    run(ranking_step::share_out, slots.data(), numbers.data());
  } catch (const memory_error&) {
    run(ranking_step::give_back, nullptr, nullptr);
    throw;
  }
}

}  // namespace league::detail::gpu
