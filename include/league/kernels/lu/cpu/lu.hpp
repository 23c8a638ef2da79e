// The dense solvers on the CPU: chooses the kernel, by the shapes alone, and the threads.
#pragma once

#include <league/core/scratch.hpp>
#include <league/kernels/lu/cpu/blocked.hpp>
#include <league/kernels/lu/cpu/small.hpp>
#include <league/kernels/lu/determinant.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class Unit, class T>
void cpu_lu(const site<Unit>& at, lu_problem<T> p) {
  namespace tuning = cpu_lu_tuning;
  if (p.n == 0) p.job = lu_job::lower;  // which only sets the statuses
  const double n = p.n;
  const double each = n * n * ((p.factors() ? n / 3 : 1) + static_cast<double>(p.rhs)) * cpu::parts<T> * cpu::parts<T>;
  const int wanted =
      cpu::threads_for((each + n * tuning::item_work) * static_cast<double>(p.count), tuning::thread_work);
  if (p.n > 0 && p.n <= tuning::interleaved_side && p.count >= tuning::least_interleaved) {
    cpu_small_lu_kernel<T> kernel{p, nullptr};
    const scratch<char> memory(at, wanted * kernel.thread_bytes());
    kernel.memory = memory.data();
    return cpu::launch(at, wanted, kernel);
  }
  using kernel = cpu_blocked_lu_kernel<T>;
  const index_t blocks = max<index_t>(ceil_div<index_t>(p.factors() ? p.n : p.rhs, tuning::block_cols), 1);
  const int threads = p.count * blocks == 1 ? 1 : wanted;
  // A shared item keeps about half as many threads busy as it has blocks.
  const bool shares_items = p.factors() && p.count < min<index_t>(threads, blocks / 2);
  const index_t thread_bytes = cpu::arena_bytes<typename kernel::thread_space>(p);
  const index_t item_bytes = cpu::arena_bytes<typename kernel::item_space>(p);
  const index_t copies = shares_items ? 1 : min<index_t>(threads, p.count);
  const scratch<char> memory(at, threads * thread_bytes + copies * item_bytes);
  cpu::launch(at, threads, kernel{p, memory.data(), thread_bytes, item_bytes, threads, shares_items});
}

template <class T>
struct cpu_determinant_kernel {
  lu_problem<T> p;
  logarithm_output out;

  void operator()(cpu::team t) const {
    const cpu::range mine = t.share(p.count);
    for (index_t item = mine.first; item < mine.last; ++item) {
      const determinant_part whole = determinant_part::of(host_memory{}, p, item, 0, 1);
      out.store(host_memory{}, item, whole.product, whole.status);
      p.report(host_memory{}, item, whole.status, nullptr);
    }
  }
};

template <class Unit, class T>
void cpu_log_determinant(const site<Unit>& at, const lu_problem<T>& p, const logarithm_output& out) {
  const double work = static_cast<double>(p.count) * (p.n + 1) * cpu_lu_tuning::item_work;
  cpu::launch(at, p.count == 1 ? 1 : cpu::threads_for(work, cpu_lu_tuning::thread_work),
              cpu_determinant_kernel<T>{p, out});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
