// The passes of k-means on a CPU: scratch, threads and launches.
#pragma once

#include <league/core/scratch.hpp>
#include <league/kernels/kmeans/cpu/lloyd.hpp>
#include <league/kernels/kmeans/cpu/trial.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// For a pass that compares every point with `rows` others, in so many tasks.
template <class T>
int cpu_kmeans_threads(const point_set<T>& points, index_t rows, index_t tasks) {
  constexpr double grain = cpu_nearest_tuning::thread_work;
  // Reading and packing a point takes about as long as comparing it with a vector's width of rows.
  constexpr int lanes = cpu::width<T>;
  const double work = static_cast<double>(points.items * points.rows) * (points.cols + 4) * (rows + lanes) / lanes;
  return cpu::threads_for(min(work, static_cast<double>(tasks) * grain), grain);
}

template <class Unit, class T>
void cpu_lloyd(const site<Unit>& at, const lloyd_problem<T>& p) {
  using sum = accumulator_t<T>;
  const cpu::lloyd_plan plan(p);
  const index_t parts = p.points.items * plan.parts;
  const int threads = detail::cpu_kmeans_threads(p.points, p.changed == nullptr ? 0 : p.centroids.rows, parts);
  const index_t space = cpu::carved_bytes<cpu::lloyd_space<sum>>(p.points.cols);
  const index_t form = cpu::carved_bytes<cpu::centroid_forms<sum>>(p.centroids);
  const index_t forms = threads * space;
  const index_t tables = forms + p.points.items * form;
  const index_t sums = plan.has_tables() ? parts * plan.table_stride() : 0;
  const scratch<char> memory(at, tables + sums * index_t{sizeof(double)});
  cpu::launch(at, threads,
              cpu::lloyd_kernel<T>{p, plan, memory.data(), space, memory.data() + forms, form,
                                   reinterpret_cast<double*>(memory.data() + tables)});
}

template <class Unit, class T>
void cpu_trial(const site<Unit>& at, const trial_problem<T>& p) {
  const int threads = detail::cpu_kmeans_threads(p.points, p.candidates.rows, p.points.items * p.blocks());
  const scratch<accumulator_t<T>> panels(at, threads * cpu::trial_kernel<T>::panel_size(p.points.cols));
  cpu::launch(at, threads, cpu::trial_kernel<T>{p, panels.data()});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
