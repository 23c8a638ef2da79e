// Runs a CPU kernel: a plain parallel region on the host, and a target region on libomptarget's CPU devices.
//
// A kernel is a trivially copyable struct with `void operator()(cpu::team) const`. A CPU device shares the host's
// address space, so a kernel may point to the caller's variables.
#pragma once

#include <omp.h>

#include <league/core/device.hpp>
#include <league/core/words.hpp>
#include <league/cpu/target.hpp>

namespace league::detail::cpu {

struct range {
  index_t first;
  index_t last;
};

// The threads of one launch. There may be fewer than were asked for.
struct team {
  int thread;
  int threads;
  index_t* claimed;  // tasks handed out by next_task

  void barrier() const {
    if (threads > 1) {  // a lone thread may be inside the caller's own parallel region
#pragma omp barrier
    }
  }

  // Deals out task numbers as threads come free, for one loop in a launch:
  //   for (index_t task = t.thread; task < tasks; task = t.next_task())
  index_t next_task() const {
    return threads + (threads == 1 ? (*claimed)++ : __atomic_fetch_add(claimed, 1, __ATOMIC_RELAXED));
  }

  // This thread's even share of `count` items.
  range share(index_t count) const {
    if (threads == 1) return {0, count};
    const index_t each = count / threads;
    const index_t extra = count % threads;
    const index_t first = thread * each + min<index_t>(thread, extra);
    return {first, first + each + (thread < extra ? 1 : 0)};
  }
};

// The threads worth starting for `work` units, if each must get at least `grain`.
inline int threads_for(double work, double grain) {
  if (work < 2 * grain || omp_get_active_level() >= omp_get_max_active_levels()) return 1;
  const int most = omp_get_max_threads();
#ifdef __clang__
  return static_cast<int>(min<double>(most, work / grain));
#else
  // libgomp ends the threads that a smaller team leaves out, and the next full team would have to start them again.
  return 8 * work >= most * grain ? most : 1;
#endif
}

// Not inlined, so that the kernel is compiled once and gives the same bits at every thread count.
template <class Kernel>
[[gnu::noinline]] void run_thread([[maybe_unused]] const Kernel& kernel, [[maybe_unused]] team t) {
#if !LEAGUE_GPU_PASS
  kernel(t);
#endif
}

// Apart, because clang asks the runtime for the thread's number on entry to a function that has a region.
template <class Kernel>
[[gnu::noinline]] void run_team(int threads, const Kernel& kernel) {
  alignas(64) index_t claimed = 0;
#pragma omp parallel num_threads(threads)
  cpu::run_thread(kernel, {omp_get_thread_num(), omp_get_num_threads(), &claimed});
}

template <class Kernel>
void run(int threads, const Kernel& kernel) {
  if (threads > 1) return cpu::run_team(threads, kernel);
  index_t claimed = 0;
  cpu::run_thread(kernel, {0, 1, &claimed});
}

#if LEAGUE_TARGET_REGIONS

template <class Named, class... Words>
void enter([[maybe_unused]] int threads, [[maybe_unused]] std::uint64_t flag, [[maybe_unused]] Words... words) {
#if LEAGUE_GPU_PASS
  __builtin_trap();  // only a CPU device is sent here
#else
  if (omp_is_initial_device() != 0) {
    *detail::bit_cast<bool*>(flag) = true;
  } else {
    cpu::run(threads, detail::from_words<Named>(words...).kernel.value);
  }
#endif
}

template <class Named, class... Words>
void region(int number, int threads, std::uint64_t flag, Words... words) {
#pragma omp target device(number)
  cpu::enter<Named>(threads, flag, words...);
}

template <class Unit, class Kernel, std::size_t... W>
void offload(const site<Unit>& at, int threads, const Kernel& kernel, std::index_sequence<W...> /*words*/) {
  using name = named_t<Unit, Kernel>;
  name::check_unique(at.operation);
  const auto packed = detail::to_words(kernel);
  bool ran_on_host = false;
  cpu::region<name>(at.where.number(), threads, detail::bit_cast<std::uint64_t>(&ran_on_host), packed.words[W]...);
  if (ran_on_host) at.fail_not_offloaded();
}

#endif

template <class Unit, class Kernel>
void launch([[maybe_unused]] const site<Unit>& at, int threads, const Kernel& kernel) {
#if LEAGUE_TARGET_REGIONS
  if (!at.where.is_host()) return cpu::offload(at, threads, kernel, std::make_index_sequence<word_count<Kernel>>{});
#endif
  cpu::run(threads, kernel);
}

}  // namespace league::detail::cpu
