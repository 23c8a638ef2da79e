// One or two triangular solves in one launch, with the rows in level order (dataflow.hpp).
//
// A sweep reads each span's values and places once, and b, and writes x. The unknowns pass between rows through L2, by
// position, so the rows of a warp write adjacent words and, in a mesh, read nearly adjacent ones.
#pragma once

#include <league/kernels/algorithm/gpu/scan.hpp>
#include <league/kernels/triangular_plan/gpu/dataflow.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T, class Word>
struct sweep_job {
  using value = T;
  using combine = plus;
  static constexpr bool is_in_level_order = true;

  struct row {
    index_t length;
    Word start;
    Word origin;
    Word number;
    T given;     // the part of the right-hand side that is in memory
    T carried;   // the first sweep's result
    T diagonal;  // this lane's share
    T right;
    T inverse;
  };

  const sweep_problem<T, Word>& p;
  const row_number* first_positions;
  tagged_values<T> first_results;
  bool is_second;
  packed_triangle<T, Word> a;
  tagged_values<T> results;

  template <class Team>
  index_t length(Team t, index_t position) const {
    return static_cast<index_t>(t.global(a.starts)[position + 1] - t.global(a.starts)[position]);
  }

  template <class Team>
  row start(Team t, index_t position, bool leads) const {
    const Word number = t.global(a.rows)[position];
    const Word first = t.global(a.starts)[position];
    const Word origin = t.global(a.origins)[position];
    const index_t entries = length(t, position);
    T given{};
    T carried{};
    if (leads) {
      if (p.kind == sweep_kind::smooth) given = by_parts(t.global(p.old_sums)[number]);
      if (is_second) {
        carried = first_results.await(t, t.global(first_positions)[number]);
      } else {
        given = by_parts(t.global(p.b)[static_cast<index_t>(number) * p.b_stride]) + negative_of(given);
      }
    }
    return {entries, first, origin, number, given, carried, {}, {}, {}};
  }

  template <class Team>
  void load(Team t, const row& r, index_t k, row_number& place, T& factor) const {
    place = t.global(a.places)[static_cast<index_t>(r.start) + k];
    factor = by_parts(t.global(a.values)[static_cast<index_t>(r.origin) + k]);
  }

  static void note(row& r, row_number place, const T& factor) {
    if (place == diagonal_entry) r.diagonal = r.diagonal + factor;
  }

  // The division comes before the wait, so it is not on the path from one level to the next.
  template <class Group>
  void prepare(Group g, row& r) const {
    r.right = r.given + r.carried;
    if (a.has_diagonal == 0) return;
    const T diagonal = g.reduce(by_parts(r.diagonal), plus{});
    // An infinite diagonal must show in the result.
    r.inverse = is_finite(diagonal) ? reciprocal_of(diagonal) : by_parts(diagonal);
    if (is_second && p.kind != sweep_kind::factors) r.right = multiply_add(diagonal, r.carried, r.given);
  }

  static T fold(T total, T factor, T unknown) { return multiply_add(factor, unknown, total); }

  T result(const row& r, T total) const {
    const T rest = r.right + negative_of(total);
    return a.has_diagonal != 0 ? rest * r.inverse : by_parts(rest);
  }

  template <class Team>
  void store(Team t, const row& r, T x) const {
    if (is_second || p.kind == sweep_kind::one) t.global(p.x)[static_cast<index_t>(r.number) * p.x_stride] = x;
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
  const row_number* first_positions;
  tagged_values<T> results;
  task_queue queue;
  int old_tasks;
  int first_tasks;
  int tasks;

  void operator()(team t, shared& s) const { run(t, s); }

  template <class Team>
  void run(Team t, shared& s) const {
    const int claimed = Team::arch::uniform(static_cast<int>(gpu::claim(t, queue.claimed(), s, tasks)));
    if (old_tasks > 0) sum_old_terms_first(t, claimed);
    const int task = claimed - old_tasks;
    if (task < 0) return;
    const bool is_second = task >= first_tasks;
    local<sweep_job<T, Word>> job{p,
                                  first_positions,
                                  results,
                                  is_second,
                                  choose(is_second, p.second, p.first),
                                  results.from(is_second ? p.n : 0)};
    gpu::resolve_task(t, job, is_second ? task - first_tasks : task, p.n, job.a.width_bits);
  }

  // No sweep may write x, or read the sums, before all of them are made.
  template <class Team>
  void sum_old_terms_first(Team t, int task) const {
    if (task < old_tasks) {
      local<group_kernel<sum_old_terms<T, Word, true>, threads>> pass{
          {p.second, p.x, p.x_stride, p.old_sums}, p.n, p.n, p.second.width_bits};
      local<no_shared> none{};
      pass(t.as(task), none);
    } else {
      queue.await(t, old_tasks);
    }
    if (queue.finish(t, 1) == tasks) atomic_ref(t.global(queue.finished())).store_relaxed(0);
  }
};

LEAGUE_END_INLINE

// `first_positions` has the first triangle's position of each row.
template <class Unit, class T, class Word>
void sweep(const site<Unit>& at, const sweep_problem<T, Word>& p, const row_number* first_positions) {
  const bool has_two = p.kind != sweep_kind::one;
  const tagged_words words(at, tagged_values<T>::words_for(has_two ? 2 * p.n : p.n));
  const zeroed_words counters(at, task_queue::word_count);
  const auto first = static_cast<int>(dataflow_tasks(p.n, p.first.width_bits));
  const auto second = static_cast<int>(has_two ? dataflow_tasks(p.n, p.second.width_bits) : 0);
  const int old = p.kind == sweep_kind::smooth ? second : 0;
  const int tasks = old + first + second;
  gpu::launch(
      at, tasks,
      sweeps_kernel<T, Word>{p, first_positions, {words.data(), words.tag()}, {counters.data()}, old, first, tasks});
}

}  // namespace league::detail::gpu
