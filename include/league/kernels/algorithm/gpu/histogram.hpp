// The histogram on a GPU: one read of the input, counted in shared memory if the bins fit there.
#pragma once

#include <league/gpu/atomic.hpp>
#include <league/kernels/algorithm/gpu/checked.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Team i counts tiles i, i + teams, and so on.
template <class Named>
struct histogram_kernel {
  using problem = problem_of<Named>;
  using count_type = typename decltype(problem::counts)::value_type;
  static constexpr int threads = algorithm_tuning::threads;
  static constexpr int items = algorithm_tuning::streamed_items<typename decltype(problem::in)::loaded>;
  static constexpr int tile = threads * items;
  using shared = vec<std::uint32_t, algorithm_tuning::shared_counts>;

  Named named;
  index_t teams;
  int copies;  // of each bin in shared memory, side by side: a power of two, or none

  void operator()(team t, shared& s) const {
    const problem& p = named.value;
    const int bins = copies > 0 ? static_cast<int>(p.counts.size()) : 0;
    for (int i = t.thread(); i < bins * copies; i += threads) s.v[i] = 0;
    t.barrier();
    for (index_t first = t.index() * tile; first < p.in.size(); first += teams * tile) {
      count_tile(t, s.v + (copies > 0 ? t.thread() & (copies - 1) : 0), first + t.thread());
    }
    t.barrier();
    for (int bin = t.thread(); bin < bins; bin += threads) {
      std::uint32_t sum = 0;
      for (int c = 0; c < copies; ++c) sum += s.v[bin * copies + ((c + bin) & (copies - 1))];  // across the banks
      if (sum > 0) add(bin, sum);
    }
  }

  void count_tile(team t, std::uint32_t* my_copy, index_t first) const {
    const auto& in = named.value.in;
    const auto left = static_cast<int>(min<index_t>(in.size() - first, tile));
    const auto& batch = gpu::load_spaced<items, threads>(in, first, left);
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      const index_t bin = k * threads < left ? in.finish(device_access{}, first + k * threads, batch.v[k]) : -1;
      if (copies == 0) {
        add_runs(t, bin);
      } else if (bin >= 0) {
        atomic_ref(my_copy + static_cast<int>(bin) * copies).fetch_add(1);
      }
    }
  }

  // Atomics on one address take turns, so neighbouring lanes with one bin, as in sorted input, add once.
  void add_runs(team t, index_t bin) const {
    const index_t next = t.shuffle(bin, (t.lane() + 1) % team::lanes);
    const bool ends_run = t.lane() == team::lanes - 1 || next != bin;
    const std::uint64_t earlier_ends = t.ballot(ends_run) & ((std::uint64_t{1} << t.lane()) - 1);
    if (!ends_run || bin < 0) return;
    add(bin, static_cast<std::uint32_t>(t.lane() - (earlier_ends != 0 ? t.last_lane(earlier_ends) : -1)));
  }

  void add(index_t bin, std::uint32_t count) const {
    const auto& counts = named.value.counts;
    atomic_ref(&device_access{}.element(counts.data(), counts.stride(0), bin))
        .fetch_add(static_cast<count_type>(count));
  }
};

LEAGUE_END_INLINE

template <class Unit, class Check, class In, class Count>
first_faults histogram(const site<Unit>& at, const Check& edges, const histogram_problem<In, Count>& p) {
  using kernel = histogram_kernel<named_t<Unit, histogram_problem<In, Count>>>;
  const index_t bins = p.counts.size();
  const map_problem<counting_sequence<Count>, stored_sequence<Count>> zeros{{0, 0, bins, at.where}, {p.counts}};
  int copies = 32;
  while (copies > 0 && bins > algorithm_tuning::shared_counts / copies) copies /= 2;
  const index_t filling = index_t{at.facts.processors} * algorithm_tuning::histogram_teams_per_processor;
  const index_t least = ceil_div(p.in.size(), index_t{1} << 31);  // a team counts in 32 bits
  const index_t teams = min(ceil_div<index_t>(p.in.size(), kernel::tile), max(filling, least));
  return gpu::launch_checked(at, edges, no_check{}, gpu::map_phase(at, zeros),
                             phase{teams, kernel{gpu::name_problem(at, p), teams, copies}});
}

}  // namespace league::detail::gpu
