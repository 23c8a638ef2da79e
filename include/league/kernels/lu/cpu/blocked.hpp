// Dense solves of large items on the CPU: right-looking blocked LU on a padded copy, and substitution a block of
// columns at a time. A task is one block of columns, whoever runs it, so the number of threads changes no bit.
//
// Threads take whole items if there are enough. Otherwise they share each, and the one that updates the next panel also
// factors it, while the others finish the step.
#pragma once

#include <numeric>

#include <league/cpu/launch.hpp>
#include <league/kernels/lu/cpu/one_column.hpp>
#include <league/kernels/lu/cpu/panel.hpp>
#include <league/kernels/lu/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// Threads that go through several loops of tasks together.
class task_loops {
 public:
  explicit task_loops(cpu::team t) : team_(t) {}

  template <class Task>
  void run(index_t count, const Task& task) {
    for (index_t i = claim(); i < count; i = claim()) task(i);
    claimed_ += count + team_.threads;
    team_.barrier();
  }

 private:
  index_t claim() const { return team_.next_task() - team_.threads - claimed_; }

  cpu::team team_;
  index_t claimed_ = 0;
};

template <class T>
struct cpu_blocked_lu_kernel {
  static constexpr int block_cols = cpu_lu_tuning::block_cols;

  // What the threads of one item share.
  struct item_space {
    padded_rows<T> a;
    std::int32_t* pivots;  // each counted from its panel's corner
    std::int32_t* order;   // the row that ends in each place

    item_space(cpu::arena& memory, const lu_problem<T>& p) {
      const index_t n = p.factors() ? p.n : 0;
      a = {memory.take<T>(n * padded_rows<T>::pitch_for(n)), padded_rows<T>::pitch_for(n)};
      pivots = memory.take<std::int32_t>(n);
      order = memory.take<std::int32_t>(n);
    }
  };

  struct thread_space {
    block_solver<T> solver;
    panel_factoriser<T> panels;
    padded_rows<T> x;

    thread_space(cpu::arena& memory, const lu_problem<T>& p)
        : solver(memory, p.n), panels(memory, p.factors() ? p.n : 0) {
      x.pitch = padded_rows<T>::pitch_for(min<index_t>(p.rhs, block_cols));
      x.data = memory.take<T>(p.rhs > 0 ? (p.n + 1) * x.pitch : 0);
    }
  };

  lu_problem<T> p;
  char* memory;
  index_t thread_bytes;
  index_t item_bytes;  // after all threads' own
  int most_threads;
  bool shares_items;

  void operator()(cpu::team t) const {
    if (p.factors() && !shares_items && t.thread >= p.count) return;
    cpu::arena own{memory + t.thread * thread_bytes};
    cpu::arena shared{memory + most_threads * thread_bytes + (shares_items ? 0 : t.thread * item_bytes)};
    const thread_space mine(own, p);
    const item_space factors(shared, p);
    if (p.factors()) {
      index_t claimed = 0;
      task_loops loops(shares_items ? t : cpu::team{0, 1, &claimed});
      for (index_t item = shares_items ? 0 : t.thread; item < p.count; item = shares_items ? item + 1 : t.next_task())
        factor(loops, mine, factors, item);
    } else {
      const index_t each = max<index_t>(ceil_div<index_t>(p.rhs, block_cols), 1);
      for (index_t task = t.thread; task < p.count * each; task = t.next_task())
        solve(mine, task / each, task % each * block_cols);
    }
  }

  int width_at(int col) const { return min(block_cols, p.n - col); }

  template <class Task>
  void each_block(task_loops& loops, int first, const Task& task) const {
    loops.run(ceil_div(p.n - first, block_cols), [&](index_t i) { task(first + static_cast<int>(i) * block_cols); });
  }

  void factor(task_loops& loops, const thread_space& mine, const item_space& f, index_t item) const {
    const strided_rows<T> a = p.a.matrix(item);
    each_block(loops, 0, [&](int col) {
      f.a.from(0, col).load({a.at(0, col), a.row_stride, a.col_stride}, p.n, width_at(col));
      if (col == 0) factor_panel(mine, f, item, 0);
    });
    for (int first = 0; first + block_cols < p.n; first += block_cols) {
      each_block(loops, first + block_cols, [&](int col) {
        update(mine, f, first, col);
        if (col == first + block_cols) factor_panel(mine, f, item, col);
      });
    }
    each_block(loops, 0, [&](int col) {
      for (int first = col + block_cols; first < p.n; first += block_cols) exchange(f, first, col);
      if (p.job == lu_job::factor)
        f.a.from(0, col).store({a.at(0, col), a.row_stride, a.col_stride}, p.n, width_at(col));
    });
    if (p.job == lu_job::invert) each_block(loops, 0, [&](int col) { invert(mine, f, item, col); });
  }

  void factor_panel(const thread_space& mine, const item_space& f, index_t item, int first) const {
    mine.panels.factor(mine.solver, {f.a.from(first, first), p.n - first, width_at(first), f.pivots + first}, 0,
                       width_at(first));
    if (first + block_cols < p.n) return;
    std::int32_t found = 0;
    std::iota(f.order, f.order + p.n, 0);
    for (int k = 0; k < p.n; ++k) {
      const int pivot = k / block_cols * block_cols + f.pivots[k];
      if (found == 0) found = status_of(k, f.a.row(k)[k]);
      if (p.job == lu_job::factor) *p.pivots.at(item, k) = pivot;
      std::swap(f.order[k], f.order[pivot]);
    }
    p.report(host_memory{}, item, found, nullptr);
  }

  void exchange(const item_space& f, int first, int col) const {
    for (int k = 0; k < width_at(first); ++k) f.a.from(first, col).exchange(k, f.pivots[first + k], width_at(col));
  }

  void update(const thread_space& mine, const item_space& f, int first, int col) const {
    const int below = first + block_cols;
    const padded_rows<T> u = f.a.from(first, col);
    exchange(f, first, col);
    mine.solver.substitute({f.a.from(first, first).strided(), true, false}, block_cols, u, width_at(col));
    mine.solver.subtract_product(f.a.from(below, first).strided(), false, u, f.a.from(below, col), p.n - below,
                                 width_at(col), block_cols);
  }

  void substitute_backward(const thread_space& mine, const triangle<T>& u, index_t cols) const {
    const strided_rows<const T> reversed{u.elements.at(p.n - 1, p.n - 1), -u.elements.row_stride,
                                         -u.elements.col_stride};
    mine.solver.substitute({reversed, u.is_unit, u.conjugate}, p.n, {mine.x.row(p.n - 1), -mine.x.pitch}, cols);
  }

  // Columns of the inverse of L U, in which the forward pass skips the identity's leading zeros. A conjugated matrix
  // was factored as it is stored.
  void invert(const thread_space& mine, const item_space& f, index_t item, int col) const {
    const int cols = width_at(col);
    std::memset(static_cast<void*>(mine.x.data), 0, static_cast<std::size_t>(p.n * mine.x.pitch) * sizeof(T));
    for (int j = 0; j < cols; ++j) mine.x.row(col + j)[j] = convert<T>(1);
    mine.solver.substitute({f.a.from(col, col).strided(), true, p.a.conjugate}, p.n - col, mine.x.from(col, 0), cols);
    substitute_backward(mine, {f.a.strided(), false, p.a.conjugate}, cols);
    mine.x.store(p.b.matrix(item), p.n, cols, f.order + col);
  }

  void solve(const thread_space& mine, index_t item, index_t col) const {
    if (col == 0) {
      std::int32_t found = 0;
      for (int k = 0; k < p.n; ++k) found = first_fault{}(found, p.given_status(host_memory{}, item, k));
      p.report(host_memory{}, item, found, nullptr);
    }
    if (p.rhs == 0) return;
    const index_t cols = min<index_t>(block_cols, p.rhs - col);
    const strided_rows<const T> a{p.a.start(item), p.a.row_stride, p.a.col_stride};
    const strided_rows<T> b{p.b.matrix(item).at(0, col), p.b.row_stride, p.b.col_stride};
    if (cols <= cpu_lu_tuning::separate_cols) {
      for (index_t j = 0; j < cols; ++j) solve_column(mine.x.data, item, a, b.at(0, j));
      return;
    }
    mine.x.load({b.data, b.row_stride, b.col_stride}, p.n, cols);
    for (int k = 0; p.reads_pivots() && k < p.n; ++k) mine.x.exchange(k, p.pivot(host_memory{}, item, k), cols);
    if (p.solves_lower()) mine.solver.substitute({a, p.is_unit_lower(), p.a.conjugate}, p.n, mine.x, cols);
    if (p.solves_upper()) substitute_backward(mine, {a, p.unit_diagonal, p.a.conjugate}, cols);
    mine.x.store(b, p.n, cols);
  }

  void solve_column(T* x, index_t item, strided_rows<const T> a, T* b) const {
    for (int k = 0; k < p.n; ++k) x[k] = b[k * p.b.row_stride];
    cpu::store(x + p.n, cpu::vec<T>{});
    for (int k = 0; p.reads_pivots() && k < p.n; ++k) {
      const int pivot = p.pivot(host_memory{}, item, k);
      const T kept = x[k];
      x[k] = x[pivot];
      x[pivot] = kept;
    }
    if (p.solves_lower()) column_solver<T>{{a, p.is_unit_lower(), p.a.conjugate}, p.n, x}.template solve<false>();
    if (p.solves_upper()) column_solver<T>{{a, p.unit_diagonal, p.a.conjugate}, p.n, x}.template solve<true>();
    for (int k = 0; k < p.n; ++k) b[k * p.b.row_stride] = x[k];
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
