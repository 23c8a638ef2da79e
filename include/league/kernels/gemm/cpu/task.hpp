// A task of the CPU's matrix product: the rectangle of c that one thread computes, and the memory it works in.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/kernels/gemm/cpu/blocked.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// The part of a product that gives the rows and columns of c that are named, over part of the depth.
template <class T, class C>
product<T, C> part_of(product<T, C> p, cpu::range rows, cpu::range cols, cpu::range depth) {
  p.m = rows.last - rows.first;
  p.n = cols.last - cols.first;
  p.k = depth.last - depth.first;
  p.c.data = p.c.at(rows.first, cols.first);
  if (p.k > 0) {
    p.a.data = p.a.at(rows.first, depth.first);
    p.b.data = p.b.at(depth.first, cols.first);
  }
  return p;
}

// Each thread's workspace: in scratch memory, or on its stack if that is enough.
template <class Acc>
struct cpu_workspaces {
  static constexpr index_t stack_size = cpu_gemm_tuning::stack_bytes / sizeof(Acc);

  Acc* data;
  index_t size;

  static index_t scratch_needed(index_t size, int threads) { return size > stack_size ? size * threads : 0; }
  Acc* of(cpu::team t, Acc* stack) const { return size > stack_size ? data + t.thread * size : stack; }
};

// Task `index` of one product, counted along rows so that tasks that run together share their rows of a.
struct cpu_gemm_task {
  cpu::range rows;
  cpu::range cols;

  static index_t count(const cpu_gemm_plan& plan, index_t m, index_t n) {
    return m == plan.task_rows && n == plan.task_cols ? 1 : ceil_div(m, plan.task_rows) * ceil_div(n, plan.task_cols);
  }

  cpu_gemm_task(const cpu_gemm_plan& plan, index_t m, index_t n, index_t index) {
    const index_t across = index == 0 ? 1 : ceil_div(n, plan.task_cols);
    const index_t row = index / across * plan.task_rows;
    const index_t col = index % across * plan.task_cols;
    rows = {row, min(m, row + plan.task_rows)};
    cols = {col, min(n, col + plan.task_cols)};
  }
};

template <class T, class C, class Epilogue>
void run_task(const blocked_product<T, C>& multiply, const product<T, C>& p, cpu_gemm_task task,
              const Epilogue& epilogue, index_t item) {
  const placed_epilogue<Epilogue> placed{&epilogue, task.rows.first, task.cols.first, item, p.swapped};
  multiply(part_of(p, task.rows, task.cols, {0, p.k}), block_finisher<accumulator_t<T>>(placed));
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
