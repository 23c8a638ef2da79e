// One or two triangular solves on a CPU. Each row's sum has a fixed order, so the threads do not change its bits.
//
// A smoother's forward sweep writes to scratch, so it can make each row's old sum as it goes, while the row is in
// cache.
#pragma once

#include <league/cpu/simd_memory.hpp>
#include <league/kernels/triangular_plan/cpu/tasks.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class T>
struct row_span {
  const row_number* places;
  const T* values;
  index_t length;

  template <class Word>
  static row_span of(const packed_triangle<T, Word>& a, index_t position) {
    return {a.places + a.starts[position], a.values + a.origins[position],
            static_cast<index_t>(a.starts[position + 1] - a.starts[position])};
  }

  // Spans that are read from the matrix have gaps between them, which the hardware does not follow.
  void prefetch() const {
    for (index_t k = 0; k < length; k += cpu::line_of<T>) {
      cpu::prefetch(values, k);
      cpu::prefetch(places, k);
    }
    cpu::prefetch(values, length - 1);
  }

  // Of the entries off the diagonal.
  T times(const T* x, index_t stride) const {
    T sum{};
    for (index_t k = 0; k < length; ++k) {
      if (places[k] < diagonal_entry) sum = multiply_add(values[k], x[places[k] * stride], sum);
    }
    return sum;
  }

  T diagonal() const {
    T sum{};
    for (index_t k = 0; k < length; ++k) {
      if (places[k] == diagonal_entry) sum = sum + values[k];
    }
    return sum;
  }
};

// x[row] = (the right side - the row's other terms) / diagonal.
template <class T, class Word>
struct sweep_rows {
  sweep_problem<T, Word> p;
  packed_triangle<T, Word> a;
  const T* right;
  index_t right_stride;
  bool scales_right;  // by the diagonal, as Gauss-Seidel's backward sweep does
  T* x;               // contiguous

  template <bool MakesOldSums>
  T right_side(index_t row, T diagonal) const {
    const T given = right[row * right_stride];
    if constexpr (MakesOldSums) {
      p.old_sums[row] = row_span<T>::of(p.second, p.second.positions[row]).times(p.x, p.x_stride);
      return given + negative_of(p.old_sums[row]);
    } else {
      if (!scales_right) return given;
      return p.old_sums != nullptr ? multiply_add(diagonal, given, p.old_sums[row]) : diagonal * given;
    }
  }

  // In rows, or 0 for a triangle that stays in cache.
  index_t lookahead() const {
    namespace tuning = cpu_triangular_tuning;
    const index_t steps = static_cast<index_t>(a.starts[p.n]) + tuning::row_steps * p.n;
    return steps > tuning::cached_steps ? 1 + tuning::lookahead_steps * p.n / steps : 0;
  }

  template <bool MakesOldSums>
  void prefetch(index_t position) const {
    row_span<T>::of(a, position).prefetch();
    if (MakesOldSums) row_span<T>::of(p.second, p.second.positions[a.rows[position]]).prefetch();
  }

  // Each returns whether all diagonals and results were finite.
  template <bool MakesOldSums>
  [[gnu::noinline]] bool any(index_t first, index_t last) const {
    const sweep_rows s = *this;  // or every store would make the compiler read the fields again
    const index_t ahead = lookahead();
    bool is_sound = true;
    for (index_t position = first; position < last; ++position) {
      if (ahead > 0) s.prefetch<MakesOldSums>(min(position + ahead, last - 1));
      const auto span = row_span<T>::of(s.a, position);
      const auto row = static_cast<index_t>(s.a.rows[position]);
      const T diagonal = span.diagonal();
      const T rest = s.right_side<MakesOldSums>(row, diagonal) + negative_of(span.times(s.x, 1));
      s.x[row] = s.a.has_diagonal != 0 ? rest * reciprocal_of(diagonal) : rest;
      is_sound &= is_finite(s.x[row]) && is_finite(diagonal);
    }
    return is_sound;
  }

  // Walks each span towards the diagonal. The nearest entry mostly needs the row just before, so it comes last, and the
  // chain from row to row is one multiply-add.
  template <int Step, bool HasDiagonal, bool MakesOldSums = false>
  [[gnu::noinline]] bool regular(index_t first, index_t last) const {
    const sweep_rows s = *this;
    const index_t ahead = lookahead();
    bool is_sound = true;
    T previous{};
    index_t previous_row = -1;
    for (index_t position = first; position < last; ++position) {
      if (ahead > 0) s.prefetch<MakesOldSums>(min(position + ahead, last - 1));
      const auto span = row_span<T>::of(s.a, position);
      const index_t far = Step > 0 ? 0 : max<index_t>(span.length - 1, 0);
      const T* const values = span.values + far;
      const row_number* const places = span.places + far;
      const index_t nearest = span.length - (HasDiagonal ? 2 : 1);
      const auto row = static_cast<index_t>(s.a.rows[position]);
      const T diagonal = HasDiagonal ? values[Step * (span.length - 1)] : T{};
      T even = negative_of(s.right_side<MakesOldSums>(row, diagonal));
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
      if (__builtin_expect(!is_finite(result) || !is_finite(diagonal), 0)) {
        if (HasDiagonal && nearest >= 0) {  // the entry over the diagonal may alone have overflowed
          result = multiply_add(values[Step * nearest], s.x[places[Step * nearest]], even + odd) * scale;
        }
        is_sound = is_sound && is_finite(result) && is_finite(diagonal);
      }
      s.x[previous_row = row] = previous = result;
    }
    return is_sound;
  }

  bool run(const task_list& list, index_t first, index_t last) const {
    if (p.kind == sweep_kind::smooth && !list.upper)
      return list.is_regular ? regular<1, true, true>(first, last) : any<true>(first, last);
    if (!list.is_regular) return any<false>(first, last);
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
  T* spare;  // for a smoother, or if x is not contiguous

  void operator()(cpu::team t) const {
    T* const middle = spare != nullptr ? spare : p.x;
    T* const result = p.x_stride != 1 ? spare : p.x;
    sweep(t, first_tasks, {p, p.first, p.b, p.b_stride, false, middle});
    if (p.kind != sweep_kind::one)
      sweep(t, second_tasks, {p, p.second, middle, 1, p.kind != sweep_kind::factors, result});
    if (result == p.x) return;
    const cpu::range share = t.share(p.n);
    for (index_t row = share.first; row < share.last; ++row) p.x[row * p.x_stride] = result[row];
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
  const scratch<T> spare(at, p.x_stride != 1 || p.kind == sweep_kind::smooth ? p.n : 0);
  cpu::launch(at, threads, cpu_sweeps_kernel<T, Word>{p, first, second, {progress.data()}, spare.data()});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
