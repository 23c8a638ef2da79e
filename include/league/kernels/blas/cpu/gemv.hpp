// gemv on the CPU, reading the matrix once in the order in which it lies: as dot products along contiguous rows, and
// otherwise as a sum of scaled columns.
#pragma once

#include <league/core/scratch.hpp>
#include <league/cpu/dot_kernel.hpp>
#include <league/kernels/blas/cpu/stream.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// Adds Count columns of `rows` elements, each times its x, to sums that are padded to whole vectors.
template <int Count, bool Contiguous, class T>
inline void add_columns(accumulator_t<T>* sums, index_t rows, matrix_batch<const T> a, const accumulator_t<T>* x,
                        bool conjugate_x) {
  cpu::factor<accumulator_t<T>> scales[Count];
  cpu::sequence<const T, Contiguous> columns[Count];
  LEAGUE_EACH_REGISTER
  for (int j = 0; j < Count; ++j) {
    scales[j] = cpu::factor<accumulator_t<T>>(conjugate_if(conjugate_x, x[j]), a.conjugate);
    columns[j] = {a.at(0, 0, j), a.row_stride};
  }
  // The old sum comes in last, so that a short column does not wait for the one before.
  const auto add_step = [&](index_t i, auto... count) __attribute__((always_inline)) {
    cpu::vec<T> sum = scales[0].times(columns[0].get(i, count...));
    LEAGUE_EACH_REGISTER
    for (int j = 1; j < Count; ++j) sum = scales[j].times_plus(columns[j].get(i, count...), sum);
    cpu::store(sums + i, cpu::load(sums + i) + sum);
  };
  index_t i = 0;
  for (; i + cpu::width<T> <= rows; i += cpu::width<T>) add_step(i);
  if (i < rows) add_step(i, static_cast<int>(rows - i));
}

template <class T, class Y>
struct cpu_gemv_kernel {
  using accumulator = accumulator_t<T>;
  static constexpr index_t capacity = vector_piece<T>::capacity;

  gemv_problem<T, Y> p;
  index_t slice_cols;
  index_t slices;
  accumulator* partial_sums;  // by item, slice and row, where there are several slices

  static bool goes_by_rows(const gemv_problem<T, Y>& q) {
    return q.a.col_stride == 1 && q.n > cpu_blas_tuning::short_row;
  }

  void operator()(cpu::team t) const {
    alignas(cpu::cache_line) accumulator sums[capacity];
    vector_piece<T> piece;
    if (t.threads == 1 && p.count == 1 && slices == 1 && max(p.m, p.n) <= capacity) {  // one band of one block
      clear(sums, p.m);
      if (has_terms(0)) add_block(sums, p.a.start(0), p.m, p.n, piece.of(p.x, 0, 0, p.n));
      return write(sums, 0, 0, p.m);
    }
    for_each_band(t, p.count * slices, [&](index_t band, index_t row, index_t rows) {
      const index_t item = slices == 1 ? band : band / slices;
      const index_t first = (band - item * slices) * slice_cols;
      const index_t last = has_terms(item) ? min(p.n, first + slice_cols) : first;
      clear(sums, rows);
      for (index_t col = first; col < last; col += capacity) {
        const index_t cols = min(capacity, last - col);
        add_block(sums, p.a.matrix(item).at(row, col), rows, cols, piece.of(p.x, item, col, cols));
      }
      if (slices == 1) return write(sums, item, row, rows);
      __builtin_memcpy(partial_sums + band * p.m + row, sums, static_cast<std::size_t>(rows) * sizeof sums[0]);
    });
    if (slices == 1) return;
    t.barrier();
    for_each_band(t, p.count, [&](index_t item, index_t row, index_t rows) {
      clear(sums, rows);
      for (index_t slice = 0; slice < slices; ++slice) {
        const accumulator* const partial = partial_sums + (item * slices + slice) * p.m + row;
        for (index_t i = 0; i < rows; i += cpu::width<T>) {
          cpu::store(sums + i, cpu::load(sums + i) + cpu::load_first(partial + i, cpu::next_count<T>(rows - i)));
        }
      }
      write(sums, item, row, rows);
    });
  }

  bool has_terms(index_t item) const { return !is_zero(p.alpha.of(host_memory{}, item)); }

  // Shares out `count` runs of m rows, in whole cache lines, and visits this thread's as (run, first row, rows).
  template <class Visit>
  void for_each_band(cpu::team t, index_t count, Visit visit) const {
    constexpr index_t line = cpu::line_of<accumulator>;
    const index_t padded = round_up(p.m, line);
    const cpu::range lines = t.share(count * padded / line);
    for (index_t run = lines.first * line / padded; run * padded < lines.last * line; ++run) {
      const index_t last = min(p.m, lines.last * line - run * padded);
      for (index_t row = max<index_t>(lines.first * line - run * padded, 0); row < last; row += capacity) {
        visit(run, row, min(capacity, last - row));
      }
    }
  }

  static void clear(accumulator* sums, index_t rows) {
    for (index_t i = 0; i < rows; i += cpu::width<T>) cpu::store(sums + i, cpu::vec<T>{});
  }

  void add_block(accumulator* sums, const T* a, index_t rows, index_t cols, const accumulator* x) const {
    if (goes_by_rows(p)) {
      const auto one = convert<accumulator>(1);
      cpu::multiply_dot_tiles<1, T>(
          {1, rows, cols, x, 0, a, p.a.row_stride, sums, 0, one, one, p.x.conjugate, p.a.conjugate}, 0, 0, rows);
    } else if (p.a.row_stride == 1) {
      add_by_columns<true>(sums, a, rows, cols, x);
    } else {
      add_by_columns<false>(sums, a, rows, cols, x);
    }
  }

  template <bool Contiguous>
  void add_by_columns(accumulator* sums, const T* first, index_t rows, index_t cols, const accumulator* x) const {
    constexpr int streams = cpu_blas_tuning::column_streams / cpu::parts<T>;
    matrix_batch<const T> a = p.a;
    const auto from = [&](index_t col) {
      a.data = first + col * a.col_stride;
      return a;
    };
    index_t col = 0;
    for (; col + streams <= cols; col += streams)
      add_columns<streams, Contiguous>(sums, rows, from(col), x + col, p.x.conjugate);
    for (; col < cols; ++col) add_columns<1, Contiguous>(sums, rows, from(col), x + col, p.x.conjugate);
  }

  [[gnu::noinline]] void write(const accumulator* sums, index_t item, index_t row, index_t rows) const {
    Y* const y = p.y.start(item) + row * p.y.stride;
    p.y.stride == 1 ? write_to(sums, item, cpu::sequence<Y, true>{y, 1}, rows)
                    : write_to(sums, item, cpu::sequence<Y, false>{y, p.y.stride}, rows);
  }

  template <class Sequence>
  void write_to(const accumulator* sums, index_t item, Sequence y, index_t rows) const {
    const cpu::scalar<accumulator> alpha(p.alpha.of(host_memory{}, item));
    const cpu::scalar<accumulator> beta(p.beta.of(host_memory{}, item));
    const bool reads_y = !is_zero(p.beta.of(host_memory{}, item));
    const auto write_step = [&](index_t i, auto... count) {
      const cpu::vec<T> value = alpha.times(cpu::load(sums + i));
      y.set(i, reads_y ? beta.times_plus(y.get(i, count...), value) : value, count...);
    };
    index_t i = 0;
    for (; i + cpu::width<T> <= rows; i += cpu::width<T>) write_step(i);
    if (i < rows) write_step(i, static_cast<int>(rows - i));
  }
};

// Where the rows are too few to share among many threads, the columns are cut as well.
template <class T, class Y>
index_t most_gemv_slices(const gemv_problem<T, Y>& p) {
  namespace tuning = cpu_blas_tuning;
  const bool by_rows = cpu_gemv_kernel<T, Y>::goes_by_rows(p);
  if (p.m * p.count > (by_rows ? tuning::sliced_rows : tuning::sliced_column)) return 1;
  if (p.n < 2 * tuning::slice_cols) return 1;
  const index_t least_cols = by_rows ? vector_piece<T>::capacity : tuning::slice_cols;
  const index_t cols = max<index_t>(least_cols, tuning::slice_bytes / index_t{sizeof(T)} / p.m);
  return max<index_t>(min(tuning::most_slices / p.count, p.n / cols), 1);
}

template <class Unit, class T, class Y>
void cpu_gemv(const site<Unit>& at, const gemv_problem<T, Y>& p) {
  const index_t most = most_gemv_slices(p);
  const index_t slice_cols = most == 1 ? p.n : round_up(ceil_div(p.n, most), cpu::line_of<T>);
  const index_t slices = most == 1 ? 1 : ceil_div(p.n, slice_cols);
  const scratch<accumulator_t<T>> partial_sums(at, slices == 1 ? 0 : p.count * slices * p.m);
  const double elements = static_cast<double>(p.count * p.m) * static_cast<double>(p.n + 2);
  cpu::launch(at, threads_to_stream<T>(elements), cpu_gemv_kernel<T, Y>{p, slice_cols, slices, partial_sums.data()});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
