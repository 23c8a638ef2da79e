// Phases (gpu/phases.hpp) that are all steps of one kernel. They share its arguments, which may be a user's large
// captures, and where the steps differ only in their data they share its code.
//
// The kernel has `void operator()(team, shared&, int step) const`, in which teams are numbered from 0 in each step.
#pragma once

#include <league/gpu/phases.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// The first phase. The later ones are empty, and only say how many teams their steps have.
template <class Kernel>
struct stepped_kernel : Kernel {};

inline int step_of(const phase_list<>& /*none*/, index_t /*task*/) { return 0; }

template <class List>
int step_of(const List& list, index_t task) {
  return task < list.teams ? 0 : 1 + gpu::step_of(list.later, task - list.teams);
}

template <class Kernel, class... Later>
struct phase_list<stepped_kernel<Kernel>, Later...> {
  using shared = typename Kernel::shared;

  index_t teams;
  stepped_kernel<Kernel> kernel;
  phase_list<Later...> later;

  template <class Team>
  void run(Team t, shared& s, index_t task) const {
    const int step = gpu::step_of(*this, task);
    if (step <= static_cast<int>(sizeof...(Later))) kernel(t.as(task - start_of(task)), s, step);
  }

  index_t start_of(index_t task) const { return task < teams ? 0 : teams + later.start_of(task - teams); }
};

LEAGUE_END_INLINE

// `first` is step 0, and `later` are the other steps' numbers of teams.
template <class Unit, class Kernel, class... Teams>
void launch_steps(const site<Unit>& at, const tally_words& tallied, const phase<Kernel>& first, Teams... later) {
  gpu::launch_phases(at, tallied, phase<stepped_kernel<Kernel>>{first.teams, {first.kernel}, first.shared_bytes},
                     phase<empty_kernel<Kernel::threads>>{later, {}, first.shared_bytes}...);
}

}  // namespace league::detail::gpu
