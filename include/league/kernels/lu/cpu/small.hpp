// Dense solves of many small items on the CPU, with an item in each lane. An item is read once and written once.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/kernels/lu/cpu/elimination.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T>
struct cpu_small_lu_kernel {
  using work = lane_elimination<T>;
  using element = typename work::element;
  using rows_of = typename work::rows_of;
  using matrix = typename work::matrix;
  static constexpr int lanes = work::lanes;

  lu_problem<T> p;
  char* memory;

  // Padded where rows would share their cache sets.
  static index_t pitch_for(index_t cols) { return cols % 16 == 0 ? cols + 1 : cols; }

  index_t block_cols() const { return min(p.rhs, max<index_t>(p.n, cpu_lu_tuning::least_interleaved_cols)); }

  // For the widest vectors, since a device may have been built for others than the host.
  index_t thread_bytes() const { return p.n * (pitch_for(p.n) + block_cols() + 2) * cpu::cache_line * cpu::parts<T>; }

  void operator()(cpu::team t) const {
    auto* const mine = reinterpret_cast<element*>(memory + t.thread * thread_bytes());
    const matrix a{mine, pitch_for(p.n)};
    const matrix b{a.row(p.n), pitch_for(max<index_t>(block_cols(), 1))};
    auto* const pivots = reinterpret_cast<rows_of*>(b.row(p.n));
    const index_t run = round_up<index_t>(ceil_div(p.count, t.threads * cpu_lu_tuning::runs_per_thread), lanes);
    for (index_t start = t.thread * run; start < p.count; start = t.next_task() * run) {
      for (index_t first = start; first < min(start + run, p.count); first += lanes)
        solve_items(first, static_cast<int>(min<index_t>(p.count - first, lanes)), a, b, pivots);
    }
  }

  void solve_items(index_t first, int items, matrix a, matrix b, rows_of* pivots) const {
    const interleaver<T> given(p.a, first, items, 0, p.n, p.n, a.pitch);
    given.load(a.data);
    if (p.factors()) work::factor(a, p.n, pivots);
    report(first, items, a);
    if (p.job == lu_job::factor) {
      given.store(a.data);
      write_pivots(first, items, pivots);
    } else if (p.job == lu_job::solve) {
      read_pivots(first, items, pivots);
    }
    for (index_t col = 0; col < p.rhs; col += block_cols()) {
      const auto cols = static_cast<int>(min(block_cols(), p.rhs - col));
      const interleaver<T> sides(p.b, first, items, col, p.n, cols, b.pitch);
      p.job == lu_job::invert ? set_permutation(b, pivots) : sides.load(b.data);
      for (int k = 0; p.job == lu_job::solve && k < p.n; ++k) work::exchange(b, p.n, cols, k, pivots[k]);
      if (p.solves_lower()) work::template solve<1>(a, p.n, p.is_unit_lower(), b, cols);
      if (p.solves_upper()) work::template solve<-1>(a, p.n, p.unit_diagonal, b, cols);
      sides.store(b.data);
    }
  }

  void report(index_t first, int items, matrix a) const {
    const int searched = !p.unit_diagonal && work::is_suspect(a, p.n) ? p.n : 0;
    for (int l = 0; l < items; ++l) {
      std::int32_t found = 0;
      for (int k = 0; k < searched && found == 0; ++k) found = status_of(k, work::lane_of(a.row(k)[k], l));
      p.report(host_memory{}, first + l, found, nullptr);
    }
  }

  void write_pivots(index_t first, int items, const rows_of* pivots) const {
    const vector_batch<std::int32_t> out = p.pivots;
    const int n = p.n;
    for (int l = 0; l < items; ++l) {
      for (int k = 0; k < n; ++k) *out.at(first + l, k) = static_cast<std::int32_t>(pivots[k][l]);
    }
  }

  void read_pivots(index_t first, int items, rows_of* pivots) const {
    for (int k = p.n - 1; k >= 0; --k) {
      pivots[k] = rows_of{} + k;
      for (int l = 0; l < items; ++l) {
        const std::int32_t row = *p.pivots.at(first + l, k);
        if (can_be_pivot(row, k, p.n)) {
          pivots[k][l] = row;
        } else {
          p.report(host_memory{}, first + l, bad_pivot + k, nullptr);
        }
      }
    }
  }

  void set_permutation(matrix b, const rows_of* pivots) const {
    for (int col = 0; col < p.n; ++col) {
      rows_of row = rows_of{} + col;
      for (int k = 0; k < p.n; ++k) {
        row = row == k ? pivots[k] : (row == pivots[k] ? rows_of{} + k : row);
        b.row(k)[col] = work::one_where(row == k);
      }
    }
  }
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
