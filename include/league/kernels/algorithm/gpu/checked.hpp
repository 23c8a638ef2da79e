// Runs an algorithm between the checks of its data, in one launch.
#pragma once

#include <league/kernels/algorithm/gpu/map.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct fault_output {
  index_t* from_end;
  index_t size;

  template <class Access>
  void store(Access a, index_t i, std::uint32_t verdict) const {
    if (verdict == 0) atomic_ref(&a.element(from_end, 1, 0)).raise_to(size - i);
  }
};

LEAGUE_END_INLINE

template <int Threads, class Unit, class Check>
auto check_phase([[maybe_unused]] const site<Unit>& at, [[maybe_unused]] const Check& check,
                 [[maybe_unused]] index_t* from_end) {
  if constexpr (std::is_same_v<Check, no_check>) {
    return phase{0, empty_kernel<Threads>{}};
  } else {
    using problem = map_problem<decltype(check.verdicts), fault_output>;
    auto all = gpu::map_phase<Threads>(at, problem{check.verdicts, {from_end, check.verdicts.size()}});
    if (!check.is_wanted) all.teams = 0;
    return all;
  }
}

// Nothing runs after a fault in `before`.
template <class Unit, class Before, class After, class... Kernels>
first_faults launch_checked(const site<Unit>& at, const Before& before, const After& after,
                            const phase<Kernels>&... work) {
  constexpr int threads = traits_of<Kernels...>::threads;
  const tally<first_faults> faults(at);
  index_t* const guard = &faults.data()->before;
  gpu::launch_phases(at, before.is_wanted || after.is_wanted ? gpu::words_of(faults) : tally_words{},
                     gpu::check_phase<threads>(at, before, guard),
                     gpu::unless_set(before.is_wanted ? guard : nullptr, work)...,
                     gpu::unless_set(guard, gpu::check_phase<threads>(at, after, &faults.data()->after)));
  return faults.value();
}

}  // namespace league::detail::gpu
