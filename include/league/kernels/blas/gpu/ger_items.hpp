// ger on a GPU, for items that have their own pointers or alpha. A thread takes one column of a few rows of one item,
// so it follows the pointers and reads its element of y once. The matrices are read once and written once.
#pragma once

#include <league/kernels/blas/gpu/gemv.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T>
struct ger_items_kernel {
  using shared = no_shared;
  using sum = accumulator_t<T>;
  static constexpr int threads = blas_tuning::threads;
  static constexpr int band = loads_in_flight<T>;  // rows

  ger_problem<T> p;
  index_t bands;  // of an item
  int* bad_pointer;

  void operator()(team t, shared& /*none*/) const {
    const index_t number = t.index() * threads + t.thread();
    const index_t line = number / p.n;
    const index_t item = line / bands;
    if (item >= p.count) return;
    const T* const x = p.x.start(item, t);
    const T* const y = p.y.start(item, t);
    T* const a = p.a.start(item, t);
    const sum alpha = p.alpha.of(t, item);
    if (bad_pointer != nullptr && !(is_usable(x) && is_usable(y) && is_usable(a))) {
      *t.global(bad_pointer) = 1;
    } else if (!is_zero(alpha)) {
      const index_t row = (line - item * bands) * band;
      const index_t col = number - line * p.n;
      const T* const xs = t.global(x) + row * p.x.stride;
      T* const column = t.global(a) + row * p.a.row_stride + col * p.a.col_stride;
      const T factor = t.global(y)[col * p.y.stride];
      row + band <= p.m ? update(alpha, xs, factor, column, band)
                        : update(alpha, xs, factor, column, static_cast<int>(p.m - row));
    }
  }

  void update(sum alpha, const T* x, T y, T* column, int rows) const {
    local<vec<vec<T, 2>, band>> in{};
    LEAGUE_UNROLL
    for (int i = 0; i < band; ++i) {
      if (i < rows) in.v[i] = {{x[i * p.x.stride], column[i * p.a.row_stride]}};
    }
    LEAGUE_UNROLL
    for (int i = 0; i < band; ++i) {
      const sum value =
          multiply_add(scaled(alpha, value_in(p.x, in.v[i].v[0])), value_in(p.y, y), convert<sum>(in.v[i].v[1]));
      if (i < rows) column[i * p.a.row_stride] = convert<T>(value);
    }
  }
};

template <class Unit, class T>
void ger_items(const site<Unit>& at, const ger_problem<T>& p, int* bad_pointer) {
  using kernel = ger_items_kernel<T>;
  const auto bands = ceil_div<index_t>(p.m, kernel::band);
  gpu::launch(at, ceil_div<index_t>(p.count * bands * p.n, kernel::threads), kernel{p, bands, bad_pointer});
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
