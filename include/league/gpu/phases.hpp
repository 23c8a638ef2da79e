// Runs several kernels in turn, in one launch. Each of their teams is a task of one queue, which starts when the
// earlier kernels' tasks have finished.
#pragma once

#include <league/gpu/counters.hpp>
#include <league/gpu/launch.hpp>
#include <league/gpu/task_queue.hpp>

namespace league::detail::gpu {

// Chosen: past this many teams the queue's atomics cost more than a launch for each phase.
inline constexpr index_t most_queued_teams = 8192;

// The arguments of a launch. It may have no teams.
template <class Kernel>
struct phase {
  index_t teams;
  Kernel kernel;
  int shared_bytes = whole_shared_bytes<Kernel>;
};

template <class Kernel>
phase(index_t, Kernel) -> phase<Kernel>;
template <class Kernel>
phase(index_t, Kernel, int) -> phase<Kernel>;

// Whole words of device memory that start as zeros. Phases count and report faults in them, and read what earlier ones
// wrote. At the launch's end they go to the host, and are zeros again. On a CPU they are the host's from the start.
//
// The launch's task queue lies before them, so a call that has a tally allocates nothing between its launches.
template <class T>
class tally {
 public:
  static constexpr int word_count = ceil_div(bytes_of<T>, 8);

  template <class Unit>
  explicit tally(const site<Unit>& at)
      : words_(at, at.is_gpu() ? task_queue::word_count + word_count : 0), result_(at) {}

  T* data() const {
    return words_.data() != nullptr ? reinterpret_cast<T*>(words_.data() + task_queue::word_count) : result_.data();
  }
  T* on_host() const { return result_.data(); }
  const T& value() const { return result_.value(); }

 private:
  zeroed_words words_;
  host_result<T> result_;
};

LEAGUE_BEGIN_INLINE

// A phase that does nothing if an earlier one has set the word.
template <class Kernel>
struct guarded_kernel : traits_of<Kernel> {
  using shared = typename Kernel::shared;

  const index_t* fault;  // may be null
  Kernel kernel;

  void operator()(team t, shared& s) const {
    if (fault == nullptr || *t.global(fault) == 0) kernel(t, s);
  }
};

template <int Threads>
struct empty_kernel {
  using shared = no_shared;
  static constexpr int threads = Threads;

  void operator()(team /*t*/, shared& /*none*/) const {}
};

template <class... Kernels>
struct phase_list {
  using shared = index_t;  // the task's number

  template <class Team>
  void run(Team /*t*/, shared& /*s*/, index_t /*task*/) const {}
  static index_t start_of(index_t /*task*/) { return 0; }
};

template <class Kernel, class... Later>
struct phase_list<Kernel, Later...> {
  union shared {
    typename Kernel::shared first;
    typename phase_list<Later...>::shared later;
  };

  index_t teams;
  Kernel kernel;
  [[no_unique_address]] phase_list<Later...> later;

  template <class Team>
  void run(Team t, shared& s, index_t task) const {
    task < teams ? kernel(t.as(task), s.first) : later.run(t, s.later, task - teams);
  }

  index_t start_of(index_t task) const { return task < teams ? 0 : teams + later.start_of(task - teams); }
};

struct tally_words {
  std::uint64_t* on_device;
  std::uint64_t* on_host;
  int count;
};

template <class... Kernels>
struct phases_kernel : traits_of<Kernels...> {
  union shared {
    typename phase_list<Kernels...>::shared phases;
    index_t task;
  };

  phase_list<Kernels...> phases;
  task_queue queue;  // without words, team i runs task first + i at once
  index_t first;
  index_t tasks;
  tally_words tallied;

  void operator()(team t, shared& s) const {
    const index_t task = queue.words != nullptr ? next_task(t, s) : first + t.index();
    phases.run(t, s.phases, task);
    if (queue.words != nullptr) {
      if (queue.finish(t, 1) == tasks) clean_up(t);
    } else if (tallied.count > 0 && (task == tasks || tasks == 1)) {  // the only team, or one launched for this
      t.barrier();                                                    // orders: the team's counts before their reading
      if (t.thread() == 0) clean_up(t);
    }
  }

  template <class Team>
  index_t next_task(Team t, shared& s) const {
    const index_t task = Team::arch::uniform(static_cast<int>(gpu::claim(t, queue.claimed(), s.task, tasks)));
    queue.await(t, phases.start_of(task));
    return task;
  }

  void clean_up(team t) const {
    fence();  // orders: acquire
    if (queue.words != nullptr) atomic_ref(t.global(queue.finished())).store_relaxed(0);
    LEAGUE_NO_UNROLL
    for (int i = 0; i < tallied.count; ++i) {
      t.global(tallied.on_host)[i] = t.global(tallied.on_device)[i];
      t.global(tallied.on_device)[i] = 0;
    }
  }
};

LEAGUE_END_INLINE

template <class Kernel>
phase<guarded_kernel<Kernel>> unless_set(const index_t* fault, const phase<Kernel>& p) {
  return {p.teams, {{}, fault, p.kernel}, p.shared_bytes};
}

template <class T>
tally_words words_of(const tally<T>& counts) {
  return {reinterpret_cast<std::uint64_t*>(counts.data()), reinterpret_cast<std::uint64_t*>(counts.on_host()),
          tally<T>::word_count};
}

inline phase_list<> list_phases() { return {}; }

template <class Kernel, class... Later>
phase_list<Kernel, Later...> list_phases(const phase<Kernel>& p, const phase<Later>&... later) {
  return {p.teams, p.kernel, gpu::list_phases(later...)};
}

template <class Unit, class Kernel>
void launch(const site<Unit>& at, const phase<Kernel>& p) {
  gpu::launch(at, p.teams, p.kernel, p.shared_bytes);
}

template <class Unit, class... Kernels>
void launch_phases(const site<Unit>& at, const tally_words& tallied, const phase<Kernels>&... phases) {
  const index_t tasks = (phases.teams + ...);
  if (tasks == 0) return;
  const bool closes_apart = tallied.count > 0 && tasks > 1;
  const bool is_queued = (closes_apart || ((phases.teams < tasks) && ...)) && tasks <= most_queued_teams;
  const zeroed_words words(at, is_queued && tallied.count == 0 ? task_queue::word_count : 0);
  const task_queue queue{is_queued && tallied.count > 0 ? tallied.on_device - task_queue::word_count : words.data()};
  phases_kernel<Kernels...> kernel{{}, gpu::list_phases(phases...), queue, 0, tasks, tallied};
  int shared_bytes = bytes_of<index_t>;
  ((shared_bytes = max(shared_bytes, phases.teams > 0 ? phases.shared_bytes : 0)), ...);
  if (is_queued) return gpu::launch(at, tasks, kernel, shared_bytes);
  for (const index_t teams : {phases.teams..., index_t{closes_apart ? 1 : 0}}) {
    if (teams > 0) gpu::launch(at, teams, kernel, shared_bytes);
    kernel.first += teams;
  }
}

// The kernels have one team size, and none is for isa_wgmma. The launch takes the most registers and team memory that
// any of them does.
template <class Unit, class... Kernels>
void launch_phases(const site<Unit>& at, const phase<Kernels>&... phases) {
  gpu::launch_phases(at, tally_words{}, phases...);
}

template <class Unit, class T, class... Kernels>
void launch_phases(const site<Unit>& at, const tally<T>& counts, const phase<Kernels>&... phases) {
  gpu::launch_phases(at, gpu::words_of(counts), phases...);
}

}  // namespace league::detail::gpu
