// Runs a triangle's tasks on a CPU's threads. They are claimed in order, and each waits only for earlier ones, so any
// number of threads will do.
#pragma once

#include <sched.h>

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/kernels/triangular_plan/cpu/tuning.hpp>
#include <league/kernels/triangular_plan/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// Of one pass over the tasks. It needs no clearing beforehand.
struct task_progress {
  static constexpr index_t line = 16;

  row_number* words;  // the count of claims, and from the next cache line a flag for each task

  static constexpr index_t words_for(const task_list& list) { return round_up(line + list.count, +line); }

  // Every thread of the team calls it. It calls run(first, last) with each task's positions, and ends in a barrier.
  template <class Run>
  void run_all(cpu::team t, const task_list& list, const Run& run) const {
    if (t.threads == 1) return run(index_t{0}, index_t{list.tasks[list.count].first});
    if (t.thread == 0) std::fill_n(words, line + list.count, 0);
    t.barrier();
    index_t known = 0;  // the tasks below this have finished
    for (index_t task = t.thread; task < list.count;
         task = t.threads + index_t{__atomic_fetch_add(words, 1, __ATOMIC_RELAXED)}) {
      for (; known < list.tasks[task].after; ++known) await(words + line + known);
      run(index_t{list.tasks[task].first}, index_t{list.tasks[task + 1].first});
      __atomic_store_n(words + line + task, 1, __ATOMIC_RELEASE);
    }
    t.barrier();
  }

  static void await(const row_number* flag) {
    for (int spins = 0; __atomic_load_n(flag, __ATOMIC_ACQUIRE) == 0;) {
      if (spins == cpu_triangular_tuning::spins) {
        sched_yield();
      } else {
        ++spins;
#if defined(__x86_64__) && !LEAGUE_GPU_PASS
        __builtin_ia32_pause();
#endif
      }
    }
  }
};

inline int cpu_task_threads(const task_list& list) { return list.count > 1 ? cpu::threads_for(list.threads, 1) : 1; }

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
