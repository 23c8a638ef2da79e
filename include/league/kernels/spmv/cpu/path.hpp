// CSR times a vector on the CPU, balanced by merge path (problem.hpp). It streams the matrix once.
//
// The size alone cuts the path into parts. A row that crosses a cut is summed in pieces, which are added in a fixed
// order once all parts are done. A matrix that is not known to be valid has its offsets checked first, and its
// columns just before they are used.
#pragma once

#include <league/core/scratch.hpp>
#include <league/cpu/launch.hpp>
#include <league/kernels/spmv/cpu/walk.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T, class Matrix>
struct cpu_spmv_kernel {
  sparse_product<Matrix, T> p;
  index_t part_steps;
  index_t parts;
  spmv_part_ends<T>* all_ends;  // null if there is one part, and so one thread
  int* fault;                   // a flag on the host; null if the matrix is valid

  void operator()(cpu::team t) const {
    spmv_part_ends<T> only{};
    spmv_part_ends<T>* const ends = all_ends != nullptr ? all_ends : &only;
    if (fault != nullptr && !has_sound_offsets(t)) return;
    const index_t run = run_length(t);
    for (index_t first = t.thread * run; first < parts; first = t.next_task() * run) {
      path_point at = p.locate(first * part_steps);
      for (index_t part = first; part < min(parts, first + run); ++part) {
        at = walk(at, min(p.rows + p.entries, (part + 1) * part_steps), ends[part]);
        if (at.row >= 0) continue;
        __atomic_store_n(fault, 1, __ATOMIC_RELAXED);
        break;
      }
    }
    t.barrier();
    if (fault != nullptr && has_met_fault()) return;
    const cpu::range mine = t.share(parts);
    for (index_t part = mine.first; part < mine.last; ++part) finish_first_row(ends, part);
  }

  bool has_met_fault() const { return __atomic_load_n(fault, __ATOMIC_RELAXED) != 0; }

  // All threads get the same answer: the second barrier keeps a later fault out of it.
  bool has_sound_offsets(cpu::team t) const {
    const cpu::range mine = t.share(p.rows);
    const typename Matrix::offset* const offsets = p.offsets;
    unsigned falls = p.has_sound_ends() ? 0 : 1;
    for (index_t row = mine.first; row < mine.last; ++row) falls |= offsets[row + 1] < offsets[row] ? 1 : 0;
    if (falls != 0) __atomic_store_n(fault, 1, __ATOMIC_RELAXED);
    t.barrier();
    const bool is_sound = !has_met_fault();
    t.barrier();
    return is_sound;
  }

  index_t run_length(cpu::team t) const {
    const auto share = ceil_div<index_t>(parts, t.threads);
    const index_t runs = min(share * part_steps / cpu_spmv_tuning::run_steps, cpu_spmv_tuning::runs_per_thread);
    return ceil_div(share, max<index_t>(runs, 1));
  }

  path_point walk(path_point at, index_t until, spmv_part_ends<T>& ends) const {
    if (p.x_stride != 1) return walk_part<x_access::strided>(p, at, until, fault == nullptr, ends);
    if (should_prefetch_x(p, at.entry, at.entry + part_steps)) {
      return walk_part<x_access::prefetched>(p, at, until, fault == nullptr, ends);
    }
    return walk_part<x_access::contiguous>(p, at, until, fault == nullptr, ends);
  }

  void finish_first_row(const spmv_part_ends<T>* ends, index_t part) const {
    const index_t row = ends[part].first_row;
    if (ends[part].last_row == row) return;
    T sum = ends[part].head;
    for (index_t before = part - 1; before >= 0 && ends[before].last_row == row; --before)
      sum = sum + ends[before].tail;
    p.write(row, 0, sum);
  }
};

template <class Unit, class T, class Matrix>
bool cpu_spmv_by_path(const site<Unit>& at, const sparse_product<Matrix, T>& p, bool is_known_valid) {
  namespace tuning = cpu_spmv_tuning;
  const index_t steps = p.rows + p.entries;
  const index_t wanted = max(min(steps / tuning::least_steps, tuning::enough_parts), steps / tuning::enough_steps);
  const index_t part_steps = ceil_div(steps, max<index_t>(min(wanted, tuning::most_parts), 1));
  const index_t parts = ceil_div(steps, part_steps);
  const scratch<spmv_part_ends<T>> ends(at, parts > 1 ? parts : 0);
  const int threads = cpu::threads_for(static_cast<double>(parts), 1);
  int is_faulty = 0;
  cpu::launch(at, threads,
              cpu_spmv_kernel<T, Matrix>{p, part_steps, parts, ends.data(), is_known_valid ? nullptr : &is_faulty});
  return is_faulty == 0;
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
