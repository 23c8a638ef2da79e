// Products of different shapes on the CPU, in one launch. Each is cut into tasks by its share of the work.
#pragma once

#include <vector>

#include <league/core/scratch.hpp>
#include <league/kernels/gemm/cpu/task.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// A product owns the task numbers up to the next product's first. Its plan follows from their count alone, and has
// about as many tasks; each number takes those that are equal to it modulo the count.
template <class T, class C, class Epilogue>
struct cpu_group_kernel {
  using accumulator = accumulator_t<T>;

  const group_entry<T, C>* entries;
  index_t count;
  index_t tasks;
  cpu_tile_shape tile;
  cpu_workspaces<accumulator> workspaces;
  Epilogue epilogue;

  static cpu_gemm_plan plan_for(const product<T, C>& p, index_t shares, cpu_tile_shape tile) {
    cpu_gemm_plan plan = choose_method(p, tile, has_epilogue<Epilogue>);
    choose_tasks(plan, p.m, p.n, 1, shares, tile);
    return plan;
  }

  void operator()(cpu::team t) const {
    alignas(cpu::cache_line) accumulator stack[cpu_workspaces<accumulator>::stack_size];
    const index_t run = max<index_t>(count / (t.threads * cpu_gemm_tuning::group_runs_per_thread), 1);
    index_t e = 0;
    for (index_t first = t.thread * run; first < tasks; first = t.next_task() * run) {
      for (index_t task = first; task < min(first + run, tasks); ++task) {
        while (end_of(e) <= task) ++e;
        multiply_share(entries[e], task - entries[e].first_task, end_of(e) - entries[e].first_task,
                       workspaces.of(t, stack));
      }
    }
  }

  index_t end_of(index_t e) const { return e + 1 < count ? entries[e + 1].first_task : tasks; }

  void multiply_share(const group_entry<T, C>& entry, index_t share, index_t shares, accumulator* workspace) const {
    const product<T, C>& p = entry.shape;
    const cpu_gemm_plan plan = plan_for(p, shares, tile);
    const blocked_product<T, C> multiply(plan, p.k, workspace);
    for (index_t task = share; task < cpu_gemm_task::count(plan, p.m, p.n); task += shares) {
      detail::run_task(multiply, p, cpu_gemm_task(plan, p.m, p.n, task), epilogue, entry.item);
    }
  }
};

template <class Unit, class T, class C, class Epilogue>
void cpu_gemm(const site<Unit>& at, std::vector<group_entry<T, C>> entries, const Epilogue& epilogue) {
  using accumulator = accumulator_t<T>;
  using kernel = cpu_group_kernel<T, C, Epilogue>;
  double work = 0;
  for (group_entry<T, C>& entry : entries) {
    if (is_better_transposed(entry.shape)) entry.shape = entry.shape.transposed();
    work += cpu_gemm_work(entry.shape);
  }
  const int threads = cpu::threads_for(work, cpu_gemm_tuning::thread_work);
  const double share_work =
      max(work / static_cast<double>(threads * cpu_gemm_tuning::tasks_per_thread), cpu_gemm_tuning::thread_work);
  index_t tasks = 0;
  index_t size = 0;
  for (group_entry<T, C>& entry : entries) {
    const index_t shares = threads == 1 ? 1 : 1 + static_cast<index_t>(cpu_gemm_work(entry.shape) / share_work);
    const cpu_gemm_plan plan = kernel::plan_for(entry.shape, shares, cpu_tile_of<T>);
    size = max(size, cpu_gemm_workspace<accumulator>(plan, entry.shape.k).size);
    entry.first_task = tasks;
    tasks += shares;
  }

  const auto count = static_cast<index_t>(entries.size());
  const scratch<accumulator> memory(at, cpu_workspaces<accumulator>::scratch_needed(size, threads));
  cpu::launch(at, threads, kernel{entries.data(), count, tasks, cpu_tile_of<T>, {memory.data(), size}, epilogue});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
