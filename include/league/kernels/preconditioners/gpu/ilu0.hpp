// ILU(0) on a GPU, in one launch. Warps claim rows in level order, so a row waits only for warps that are running.
//
// A warp keeps its row in shared memory, unless that is too long, and its lanes take the entries of each pivot row. It
// reads and writes its own row once, and reads the right part of each pivot row.
#pragma once

#include <league/gpu/phases.hpp>
#include <league/gpu/turns.hpp>
#include <league/kernels/preconditioners/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T, class Index, class Offset>
struct ilu_kernel {
  static constexpr int threads = 256;
  static constexpr int most_staged = 128;  // chosen: 12 KiB of doubles for a team, so that registers bound how many run

  struct shared {
    T values[threads / fewest_lanes][most_staged];
    Index columns[threads / fewest_lanes][most_staged];
    index_t task;
  };

  ilu_problem<T, Index, Offset> p;
  std::uint64_t* flags;    // zeros; a row's becomes 1 when it is final
  std::uint64_t* counter;  // one of zeroed_words
  index_t tasks;

  void operator()(team t, shared& s) const { factorise_row(t, s, gpu::claim(t, counter, s.task, tasks)); }

  template <class Team>
  void factorise_row(Team t, shared& s, index_t task) const {
    const index_t position = task * (threads / Team::lanes) + t.warp();
    if (position >= p.pattern.rows) return;
    const sparse_pattern<Index, Offset> a = p.pattern.in(t);
    const auto row = static_cast<index_t>(t.global(p.rows)[position]);
    const index_t start = a.row_start(row);
    const auto length = static_cast<int>(a.row_end(row) - start);
    const auto left = static_cast<int>(static_cast<index_t>(t.global(p.diagonals)[row]) - start);
    T* const values = t.global(p.values) + start;
    if (length <= most_staged) {
      for (int i = t.lane(); i < length; i += Team::lanes) {
        s.columns[t.warp()][i] = a.columns[start + i];
        s.values[t.warp()][i] = by_parts(values[i]);
      }
      t.sync_warp();
      eliminate(t, s.columns[t.warp()], s.values[t.warp()], length, left);
      for (int i = t.lane(); i < length; i += Team::lanes) values[i] = by_parts(s.values[t.warp()][i]);
    } else {
      eliminate(t, a.columns + start, values, length, left);
    }
    turn_counter{flags + row}.pass_to(t, 1);
  }

  // The lanes first find the pivot rows of a warp's worth of entries together, which needs no wait.
  template <class Team>
  void eliminate(Team t, const Index* columns, T* values, int length, int left) const {
    const sparse_pattern<Index, Offset> a = p.pattern.in(t);
    LEAGUE_NO_UNROLL
    for (int first = 0; first < left; first += Team::lanes) {
      const auto my_row = static_cast<int>(static_cast<index_t>(columns[min(first + t.lane(), left - 1)]) - a.base);
      const auto my_pivot = t.global(p.diagonals)[my_row];
      const auto my_right = static_cast<int>(a.row_end(my_row) - static_cast<index_t>(my_pivot) - 1);
      LEAGUE_NO_UNROLL
      for (int k = first; k < min(first + Team::lanes, left); ++k) {
        const auto pivot = static_cast<index_t>(t.shuffle(my_pivot, k));
        const int right = t.shuffle(my_right, k);
        const T entry = by_parts(values[k]);
        turn_counter{flags + t.shuffle(my_row, k)}.await(t, 1);
        const T factor = quotient_of(entry, by_parts(t.global(p.values)[pivot]));
        if (t.lane() == 0) values[k] = factor;
        detail::add_where_present(row_part<T, Index, int>{columns + k + 1, values + k + 1, length - k - 1},
                                  row_part<T, Index, int>{a.columns + pivot + 1, t.global(p.values) + pivot + 1, right},
                                  negative_of(factor), t.lane(), Team::lanes);
        t.sync_warp();
      }
    }
  }
};

LEAGUE_END_INLINE

template <class Unit, class T, class Index, class Offset>
void factorise_incompletely(const site<Unit>& at, const ilu_problem<T, Index, Offset>& p, std::uint64_t* flags) {
  using kernel = ilu_kernel<T, Index, Offset>;
  const zeroed_words counter(at, 1);
  const auto tasks = ceil_div<index_t>(p.pattern.rows, kernel::threads / at.facts.lanes);
  gpu::launch(at, tasks, kernel{p, flags, counter.data(), tasks});
}

}  // namespace league::detail::gpu
