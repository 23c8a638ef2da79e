// One or two triangular solves on a CPU. Each row's sum has a fixed order, so the threads do not change its bits.
#pragma once

#include <league/cpu/groups.hpp>
#include <league/kernels/triangular_plan/cpu/tasks.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// x[row] = (right[row] + sign old_sums[row] - the row's other terms) / diagonal. x is contiguous.
template <class T, class Word>
struct sweep_rows {
  packed_triangle<T, Word> a;
  const T* right;
  index_t right_stride;
  const T* old_sums;  // may be null
  bool scales_right;  // by the diagonal; the old sums are then added, and otherwise subtracted
  T* x;

  T right_side(index_t row, T diagonal) const {
    const T given = right[row * right_stride];
    if (old_sums == nullptr) return scales_right ? diagonal * given : given;
    return scales_right ? multiply_add(diagonal, given, old_sums[row]) : given + negative_of(old_sums[row]);
  }

  // Each returns whether all diagonals and results were finite.
  [[gnu::noinline]] bool any(index_t first, index_t last) const {
    bool is_sound = true;
    for (index_t position = first; position < last; ++position) {
      const T* value = a.values + a.origins[position];
      T diagonal{};
      T sum{};
      for (Word e = a.starts[position]; e < a.starts[position + 1]; ++e, ++value) {
        if (a.places[e] < diagonal_entry) sum = multiply_add(*value, x[a.places[e]], sum);
        if (a.places[e] == diagonal_entry) diagonal = diagonal + *value;
      }
      const auto row = static_cast<index_t>(a.rows[position]);
      const T rest = right_side(row, diagonal) + negative_of(sum);
      x[row] = a.has_diagonal != 0 ? rest * reciprocal_of(diagonal) : rest;
      is_sound &= is_finite(x[row]) && is_finite(diagonal);
    }
    return is_sound;
  }

  // Walks each span towards the diagonal. The nearest entry mostly needs the row just before, so it comes last, and the
  // chain from row to row is one multiply-add.
  template <int Step, bool HasDiagonal>
  [[gnu::noinline]] bool regular(index_t first, index_t last) const {
    const sweep_rows s = *this;  // or every store would make the compiler read the fields again
    bool is_sound = true;
    T previous{};
    index_t previous_row = -1;
    for (index_t position = first; position < last; ++position) {
      const auto start = static_cast<index_t>(s.a.starts[position]);
      const auto length = static_cast<index_t>(s.a.starts[position + 1]) - start;
      const index_t far = Step > 0 ? 0 : max<index_t>(length - 1, 0);
      const T* const values = s.a.values + s.a.origins[position] + far;
      const row_number* const places = s.a.places + start + far;
      const index_t nearest = length - (HasDiagonal ? 2 : 1);
      const auto row = static_cast<index_t>(s.a.rows[position]);
      const T diagonal = HasDiagonal ? values[Step * (length - 1)] : T{};
      T even = negative_of(s.right_side(row, diagonal));
      T odd{};
      index_t k = 0;
      for (; k + 1 < nearest; k += 2) {
        even = multiply_add(values[Step * k], s.x[places[Step * k]], even);
        odd = multiply_add(values[Step * (k + 1)], s.x[places[Step * (k + 1)]], odd);
      }
      if (k < nearest) even = multiply_add(values[Step * k], s.x[places[Step * k]], even);
      const T scale = HasDiagonal ? negative_of(reciprocal_of(diagonal)) : T{};
      T result = HasDiagonal ? (even + odd) * scale : negative_of(even + odd);
      if (nearest >= 0) {
        const T factor = HasDiagonal ? values[Step * nearest] * scale : negative_of(values[Step * nearest]);
        const index_t place = places[Step * nearest];
        result = multiply_add(factor, place == previous_row ? previous : s.x[place], result);
      }
      s.x[previous_row = row] = previous = result;
      is_sound &= is_finite(result) && is_finite(diagonal);
    }
    return is_sound;
  }

  bool run(const task_list& list, index_t first, index_t last) const {
    if (!list.is_regular) return any(first, last);
    if (list.upper) return a.has_diagonal != 0 ? regular<-1, true>(first, last) : regular<-1, false>(first, last);
    return a.has_diagonal != 0 ? regular<1, true>(first, last) : regular<1, false>(first, last);
  }
};

template <class T, class Word>
struct cpu_sweeps_kernel {
  sweep_problem<T, Word> p;
  task_list first_tasks;
  task_list second_tasks;
  task_progress progress;
  T* unknowns;  // x, or scratch if that is not contiguous

  void operator()(cpu::team t) const {
    const cpu::range share = t.share(p.n);
    if (p.kind == sweep_kind::smooth) {
      const sum_old_terms<T, Word, false> sum{p.second, p.x, p.x_stride, p.old_sums};
      for (index_t position = share.first; position < share.last; ++position) sum(cpu::lone_lane{}, 0, position);
      t.barrier();
    }
    sweep(t, first_tasks, {p.first, p.b, p.b_stride, p.old_sums, false, unknowns});
    if (p.kind != sweep_kind::one)
      sweep(t, second_tasks, {p.second, unknowns, 1, p.old_sums, p.kind != sweep_kind::factors, unknowns});
    if (unknowns == p.x) return;
    for (index_t row = share.first; row < share.last; ++row) p.x[row * p.x_stride] = unknowns[row];
  }

  void sweep(cpu::team t, const task_list& list, const sweep_rows<T, Word>& rows) const {
    progress.run_all(t, list, [&](index_t first, index_t last) {
      if (!rows.run(list, first, last)) __atomic_store_n(p.is_suspect, 1, __ATOMIC_RELAXED);
    });
  }
};

template <class Unit, class T, class Word>
void cpu_sweep(const site<Unit>& at, const sweep_problem<T, Word>& p, const task_list& first, const task_list& second) {
  const int threads = max(cpu_task_threads(first), cpu_task_threads(second));
  const index_t words = max(task_progress::words_for(first), task_progress::words_for(second));
  const scratch<row_number> progress(at, threads > 1 ? words : 0);
  const scratch<T> unknowns(at, p.x_stride != 1 ? p.n : 0);
  cpu::launch(at, threads,
              cpu_sweeps_kernel<T, Word>{p, first, second, {progress.data()}, p.x_stride != 1 ? unknowns.data() : p.x});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
