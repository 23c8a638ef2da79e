// ILU(0) on a CPU, by the tasks of the lower triangle's solve.
#pragma once

#include <league/kernels/preconditioners/problem.hpp>
#include <league/kernels/triangular_plan/cpu/tasks.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T, class Index, class Offset>
struct cpu_ilu_kernel {
  using part = row_part<T, Index, index_t>;

  ilu_problem<T, Index, Offset> p;
  task_list tasks;
  task_progress progress;

  void operator()(cpu::team t) const {
    progress.run_all(t, tasks, [this](index_t first, index_t last) { factorise_rows(first, last); });
  }

  [[gnu::noinline]] void factorise_rows(index_t first, index_t last) const {
    const sparse_pattern<Index, Offset> a = p.pattern;
    for (index_t position = first; position < last; ++position) {
      const auto row = static_cast<index_t>(p.rows[position]);
      const index_t end = a.row_end(row);
      for (index_t e = a.row_start(row), diagonal = static_cast<index_t>(p.diagonals[row]); e < diagonal; ++e) {
        const auto pivot = static_cast<index_t>(p.diagonals[a.column(e)]);
        p.values[e] = quotient_of(p.values[e], p.values[pivot]);
        add(part{a.columns + e + 1, p.values + e + 1, end - e - 1},
            part{a.columns + pivot + 1, p.values + pivot + 1, a.row_end(a.column(e)) - pivot - 1},
            negative_of(p.values[e]));
      }
    }
  }

  // Parts of like lengths are merged.
  static void add(const part& to, const part& from, T factor) {
    constexpr index_t most_ratio = 16;  // chosen
    if (max(to.length, from.length) > most_ratio * (min(to.length, from.length) + 1))
      return detail::add_where_present(to, from, factor, 0, 1);
    for (index_t i = 0, j = 0; j < from.length; ++j) {
      while (i < to.length && to.columns[i] < from.columns[j]) ++i;
      if (i == to.length) return;
      if (to.columns[i] == from.columns[j]) to.values[i] = multiply_add(factor, from.values[j], to.values[i]);
    }
  }
};

template <class Unit, class T, class Index, class Offset>
void cpu_factorise_incompletely(const site<Unit>& at, const ilu_problem<T, Index, Offset>& p, const task_list& tasks) {
  const scratch<row_number> progress(at, task_progress::words_for(tasks));
  cpu::launch(at, cpu_task_threads(tasks), cpu_ilu_kernel<T, Index, Offset>{p, tasks, {progress.data()}});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
