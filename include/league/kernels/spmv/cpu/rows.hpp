// CSR times a vector on the CPU, in whole rows. With repeats and a contiguous x, runs of rows go to cpu/run.hpp.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/kernels/spmv/cpu/run.hpp>
#include <league/kernels/spmv/cpu/walk.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T, class Matrix>
struct cpu_rows_kernel {
  using product = sparse_product<Matrix, T>;

  product whole;
  const row_repeat* repeats;  // or null
  index_t task_rows;          // whole windows

  void operator()(cpu::team t) const {
    for (index_t first = t.thread * task_rows; first < whole.rows; first = t.next_task() * task_rows) {
      const cpu::range rows{first, min(first + task_rows, whole.rows)};
      if (whole.x_stride != 1) {
        multiply<x_access::strided>(whole, rows);
      } else if (repeats == nullptr &&
                 should_prefetch_x(whole, whole.row_start(rows.first), whole.row_start(rows.last))) {
        multiply<x_access::prefetched>(whole, rows);
      } else {
        multiply<x_access::contiguous>(whole, rows);
      }
    }
  }

  // The problem is a copy, which the stores cannot alias.
  template <x_access Access>
  [[gnu::noinline]] void multiply(product p, cpu::range rows) const {
    const entry_summer<Access, T, Matrix> sum(p);
    const row_repeat* const runs = Access == x_access::contiguous ? repeats : nullptr;
    for (index_t row = rows.first; row < rows.last;) {
      index_t end = row + 1;
      while (runs != nullptr && end < rows.last && runs[end].bits != 0) ++end;
      if (end == row + 1) {
        p.write(row, 0, sum(p.row_start(row), p.row_end(row)));
      } else {
        row_run<T, Matrix>(p, row).multiply(end, runs[row + 1].shifts());
      }
      row = end;
    }
  }
};

template <class Unit, class T, class Matrix>
void cpu_spmv_by_rows(const site<Unit>& at, const sparse_product<Matrix, T>& p, const row_repeat* repeats) {
  const index_t steps = p.rows + p.entries;
  const int threads = cpu::threads_for(static_cast<double>(cpu_spmv_tuning::row_tasks(steps)), 1);
  const index_t tasks = steps <= threads * cpu_spmv_tuning::cached_steps ? threads : cpu_spmv_tuning::row_tasks(steps);
  const auto task_rows = round_up<index_t>(ceil_div(p.rows, tasks), row_repeat::window);
  cpu::launch(at, threads, cpu_rows_kernel<T, Matrix>{p, repeats, task_rows});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
