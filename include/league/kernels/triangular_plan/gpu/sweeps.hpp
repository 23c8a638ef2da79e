// One or two triangular solves in one launch, with the rows in level order (dataflow.hpp).
//
// A sweep reads each span's values and places once, and b, and writes x. The unknowns pass between rows through L2, by
// position, so the rows of a warp write adjacent words and, in a mesh, read nearly adjacent ones.
#pragma once

#include <league/kernels/triangular_plan/gpu/dataflow.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T, class Word>
struct sweep_job {
  using value = T;
  using combine = plus;
  static constexpr bool is_in_level_order = true;

  struct row {
    Word length;
    Word start;
    Word origin;
    row_number number;
    T diagonal;  // this lane's share
    T inverse;
    T added;  // to the result: the forward sweep's, in Gauss-Seidel's backward one
  };

  // Copies: with a reference to the problem here, LLVM 19's OpenMP pass silently dropped the store to is_suspect.
  sweep_problem<T, Word> p;
  tagged_values<T> first_results;
  bool is_second;
  tagged_values<T> results;

  // Choosing at each use reads the launch's parameters, where a copy of the triangle would hold registers.
  template <class Member>
  Member mine(Member packed_triangle<T, Word>::* member) const {
    const Member first = p.first.*member;
    const Member second = p.second.*member;
    return is_second ? +second : +first;
  }

  using triangle = packed_triangle<T, Word>;

  template <class Team>
  Word length(Team t, row_number position) const {
    const Word* const starts = t.global(mine(&triangle::starts)) + position;
    return starts[1] - starts[0];
  }

  // The leader's total starts from the negative of the right side.
  template <class Team>
  row start(Team t, row_number position, bool leads, T& total) const {
    const auto number = static_cast<row_number>(t.global(mine(&triangle::rows))[position]);
    const Word first = t.global(mine(&triangle::starts))[position];
    const Word origin = t.global(mine(&triangle::origins))[position];
    const Word entries = length(t, position);
    T added{};
    if (leads) {
      T old_sum{};
      if (p.kind == sweep_kind::smooth) old_sum = by_parts(t.global(p.old_sums)[number]);
      if (!is_second) {
        total = old_sum + negative_of(by_parts(t.global(p.b)[number * p.b_stride]));
      } else {
        const T carried = first_results.await(t, t.global(p.first.positions)[number]);
        total = negative_of(p.kind == sweep_kind::factors ? by_parts(carried) : by_parts(old_sum));
        if (p.kind != sweep_kind::factors) added = carried;
      }
    }
    return {entries, first, origin, number, {}, {}, added};
  }

  template <class Team>
  void load(Team t, const row& r, Word first, int step, int k, row_number& place, T& factor) const {
    place = (t.global(mine(&triangle::places)) + (r.start + first))[k * step];
    factor = by_parts((t.global(mine(&triangle::values)) + (r.origin + first))[k * step]);
  }

  static void note(row& r, row_number place, const T& factor) {
    if (place == diagonal_entry) r.diagonal = r.diagonal + factor;
  }

  // The division comes before the wait, so it is not on the path from one level to the next.
  template <class Group>
  void prepare(Group g, row& r) const {
    if (mine(&triangle::has_diagonal) == 0) return;
    const T diagonal = g.reduce(by_parts(r.diagonal), plus{});
    // An infinite diagonal must show in the result.
    r.inverse = is_finite(diagonal) ? reciprocal_of(diagonal) : by_parts(diagonal);
  }

  static T fold(T total, T factor, T unknown) { return multiply_add(factor, unknown, total); }

  T result(const row& r, T total) const {
    return mine(&triangle::has_diagonal) != 0 ? multiply_add(negative_of(total), r.inverse, r.added)
                                              : negative_of(total);
  }

  template <class Team>
  void store(Team t, const row& r, T x) const {
    if (is_second || p.kind == sweep_kind::one) t.global(p.x)[Team::arch::pinned(r.number) * p.x_stride] = x;
    if (!is_finite(x)) *t.global(p.is_suspect) = 1;
  }
};

// The tasks are the smoother's old sums, then the first sweep's rows, then the second's.
template <class T, class Word>
struct sweeps_kernel {
  using shared = index_t;  // the task's number
  using saves_registers = void;
  static constexpr int threads = triangular_tuning::threads;

  sweep_problem<T, Word> p;
  tagged_values<T> results;
  task_queue queue;
  int old_tasks;
  int first_tasks;
  int tasks;

  void operator()(team t, shared& s) const { run(t, s); }

  template <class Team>
  void run(Team t, shared& s) const {
    const int claimed = Team::arch::uniform(static_cast<int>(gpu::claim(t, queue.claimed(), s, tasks)));
    if (old_tasks > 0) {
      // No sweep may write x, or read the sums, before all of them are made.
      claimed < old_tasks ? make_old_sums(t, claimed) : queue.await(t, old_tasks);
      if (queue.finish(t, 1) == tasks) atomic_ref(t.global(queue.finished())).store_relaxed(0);
    }
    const int task = claimed - old_tasks;
    if (task < 0) return;
    const bool is_second = task >= first_tasks;
    local<sweep_job<T, Word>> job{p, results, is_second, results.from(is_second ? p.n : 0)};
    gpu::resolve_task(t, job, is_second ? task - first_tasks : task, p.n,
                      job.mine(&packed_triangle<T, Word>::width_bits));
  }

  template <class Team>
  void make_old_sums(Team t, int task) const {
    const packed_triangle<T, Word>& a = p.second;
    const index_t wanted = (index_t{task} * threads + t.thread()) >> a.width_bits;
    const index_t position = min(wanted, p.n - 1);
    const int width = 1 << a.width_bits;
    const Word start = t.global(a.starts)[position];
    const Word length = t.global(a.starts)[position + 1] - start;
    const T* const values = t.global(a.values) + t.global(a.origins)[position];
    T total{};
    LEAGUE_UNROLL_BY(2)
    for (Word k = t.thread() & (width - 1); k < length; k += width) {
      const row_number place = t.global(a.places)[start + k];
      const T value = by_parts(values[k]);
      if (place < diagonal_entry)
        total = multiply_add(value, by_parts(t.global(p.x)[t.global(a.rows)[place] * p.x_stride]), total);
    }
    total = lane_group<Team>{t, 0, width}.reduce(total, plus{});
    if (wanted < p.n && (t.thread() & (width - 1)) == 0) t.global(p.old_sums)[t.global(a.rows)[position]] = total;
  }
};

LEAGUE_END_INLINE

template <class Unit, class T, class Word>
void sweep(const site<Unit>& at, const sweep_problem<T, Word>& p) {
  const bool has_two = p.kind != sweep_kind::one;
  const tagged_words words(at, tagged_values<T>::words_for(has_two ? 2 * p.n : p.n));
  const zeroed_words counters(at, task_queue::word_count);
  const auto first = static_cast<int>(dataflow_tasks(p.n, p.first.width_bits));
  const auto second = static_cast<int>(has_two ? dataflow_tasks(p.n, p.second.width_bits) : 0);
  const int old = p.kind == sweep_kind::smooth ? second : 0;
  const int tasks = old + first + second;
  gpu::launch(at, tasks, sweeps_kernel<T, Word>{p, {words.data(), words.tag()}, {counters.data()}, old, first, tasks});
}

}  // namespace league::detail::gpu
