// axpy, axpby and ger on the CPU. Each reads and writes its output once.
#pragma once

#include <league/kernels/blas/cpu/stream.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// y += scale x, over [first, last).
template <class T, class Scale, class X, class Y>
[[gnu::always_inline]] inline void add_scaled(Scale scale, X x, Y y, index_t first, index_t last) {
  index_t i = first;
#pragma GCC unroll 4
  for (; i <= last - cpu::width<T>; i += cpu::width<T>) y.set(i, scale.times_plus(x.get(i), y.get(i)));
  const auto rest = static_cast<int>(last - i);
  if (rest > 0) y.set(i, scale.times_plus(x.get(i, rest), y.get(i, rest)), rest);
}

template <class T>
struct cpu_axpy_kernel {
  axpy_problem<T> p;

  void operator()(cpu::team t) const {
    const cpu::range lines = t.share(ceil_div(p.n, cpu::line_of<T>));
    const index_t first = min(p.n, lines.first * cpu::line_of<T>);
    const index_t last = min(p.n, lines.last * cpu::line_of<T>);
    p.x.stride == 1 && p.y.stride == 1 ? update<true>(first, last) : update<false>(first, last);
  }

  template <bool Contiguous>
  void update(index_t first, index_t last) const {
    add_scaled<T>(cpu::scalar<accumulator_t<T>>(p.alpha, p.x.conjugate),
                  cpu::sequence<const T, Contiguous>{p.x.data, p.x.stride},
                  cpu::sequence<T, Contiguous>{p.y.data, p.y.stride}, first, last);
  }
};

template <class Unit, class T>
void cpu_axpy(const site<Unit>& at, const axpy_problem<T>& p) {
  cpu::launch(at, threads_to_stream<T>(2 * static_cast<double>(p.n)), cpu_axpy_kernel<T>{p});
}

template <class T>
struct cpu_axpby_kernel {
  axpby_problem<T> p;

  void operator()(cpu::team t) const {
    const cpu::range lines = t.share(ceil_div(p.n, cpu::line_of<T>));
    const index_t first = min(p.n, lines.first * cpu::line_of<T>);
    const index_t last = min(p.n, lines.last * cpu::line_of<T>);
    p.x.stride == 1 && p.y.stride == 1 ? update<true>(first, last) : update<false>(first, last);
  }

  template <bool Contiguous>
  void update(index_t first, index_t last) const {
    const cpu::scalar<accumulator_t<T>> alpha(p.alpha, p.x.conjugate);
    const cpu::scalar<accumulator_t<T>> beta(p.beta);
    const cpu::sequence<const T, Contiguous> x{p.x.data, p.x.stride};
    const cpu::sequence<T, Contiguous> y{p.y.data, p.y.stride};
    const bool reads_x = !is_zero(p.alpha);
    const bool reads_y = !is_zero(p.beta);
    const auto step = [&](index_t i, auto... count) __attribute__((always_inline)) {
      const cpu::vec<T> kept = reads_y ? beta.times(y.get(i, count...)) : cpu::vec<T>{};
      y.set(i, reads_x ? alpha.times_plus(x.get(i, count...), kept) : kept, count...);
    };
    index_t i = first;
    for (; i <= last - cpu::width<T>; i += cpu::width<T>) step(i);
    if (i < last) step(i, static_cast<int>(last - i));
  }
};

template <class Unit, class T>
void cpu_axpby(const site<Unit>& at, const axpby_problem<T>& p) {
  cpu::launch(at, threads_to_stream<T>(2 * static_cast<double>(p.n)), cpu_axpby_kernel<T>{p});
}

// Threads share the segments of rows, ordered by item, then piece of y, then row.
template <class T>
struct cpu_ger_kernel {
  using accumulator = accumulator_t<T>;

  ger_problem<T> p;

  void operator()(cpu::team t) const {
    const index_t pieces = ceil_div(p.n, vector_piece<T>::capacity);
    const index_t length = round_up(ceil_div(p.n, pieces), cpu::line_of<T>);
    const cpu::range mine = t.share(p.count * pieces * p.m);
    vector_piece<T> piece;
    for (index_t band = mine.first / p.m; band * p.m < mine.last; ++band) {
      const index_t item = band / pieces;
      const index_t col = band % pieces * length;
      const index_t cols = min(length, p.n - col);
      if (cols <= 0 || is_zero(p.alpha.of(host_memory{}, item))) continue;
      const cpu::range rows{max<index_t>(mine.first - band * p.m, 0), min(mine.last - band * p.m, p.m)};
      const accumulator* const y = piece.of(p.y, item, col, cols);
      p.a.col_stride == 1 ? update<true>(p, item, rows, col, cols, y) : update<false>(p, item, rows, col, cols, y);
    }
  }

  // The problem is a copy, which the stores cannot alias.
  template <bool Contiguous>
  static void update(ger_problem<T> q, index_t item, cpu::range rows, index_t col, index_t cols, const accumulator* y) {
    const accumulator alpha = q.alpha.of(host_memory{}, item);
    const T* const x = q.x.start(item);
    const strided_rows<T> a = q.a.matrix(item);
    for (index_t row = rows.first; row < rows.last; ++row) {
      const accumulator scale = scaled(alpha, conjugate_if(q.x.conjugate, convert<accumulator>(x[row * q.x.stride])));
      add_scaled<T>(cpu::factor<accumulator>(scale, q.y.conjugate), cpu::sequence<const accumulator, true>{y, 1},
                    cpu::sequence<T, Contiguous>{a.at(row, col), a.col_stride}, 0, cols);
    }
  }
};

template <class Unit, class T>
void cpu_ger(const site<Unit>& at, const ger_problem<T>& p) {
  const double elements = static_cast<double>(p.count * p.m) * static_cast<double>(p.n + cpu::line_of<T>);
  cpu::launch(at, threads_to_stream<T>(elements), cpu_ger_kernel<T>{p});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
