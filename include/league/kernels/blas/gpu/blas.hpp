// The vector operations on a GPU. All are bound by memory, and read each element of a matrix or vector once.
#pragma once

#include <league/gpu/box.hpp>
#include <league/gpu/sum.hpp>
#include <league/kernels/blas/gpu/gemv.hpp>
#include <league/kernels/blas/gpu/ger_items.hpp>
#include <league/kernels/blas/gpu/tuning.hpp>
#include <league/kernels/blas/problem.hpp>
#include <league/kernels/blas/square_sum.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T>
struct outer_update {
  ger_problem<T> p;

  template <class Team>
  vec<T, 3> load(Team t, index_t item, index_t row, index_t col) const {
    return {{*t.global(p.x.at(item, row)), *t.global(p.y.at(item, col)), *t.global(p.a.at(item, row, col))}};
  }

  template <class Team>
  void store(Team t, index_t item, index_t row, index_t col, const vec<T, 3>& in) const {
    *t.global(p.a.at(item, row, col)) = convert<T>(multiply_add(
        scaled(p.alpha.value, value_in(p.x, in.v[0])), value_in(p.y, in.v[1]), convert<accumulator_t<T>>(in.v[2])));
  }
};

template <class Unit, class T>
void ger(const site<Unit>& at, const ger_problem<T>& p) {
  for_each_in(at, {p.count, p.m, p.n}, outer_update<T>{p});
}

template <class T>
struct scaled_update {
  axpy_problem<T> p;

  template <class Team>
  vec<T, 2> load(Team t, index_t /*item*/, index_t /*row*/, index_t i) const {
    return {{*t.global(p.x.at(0, i)), *t.global(p.y.at(0, i))}};
  }

  template <class Team>
  void store(Team t, index_t /*item*/, index_t /*row*/, index_t i, const vec<T, 2>& in) const {
    *t.global(p.y.at(0, i)) =
        convert<T>(scaled_plus(p.alpha, value_in(p.x, in.v[0]), convert<accumulator_t<T>>(in.v[1])));
  }
};

template <class Unit, class T>
void axpy(const site<Unit>& at, const axpy_problem<T>& p) {
  gpu::launch(at, gpu::each_in_rows({1, 1, p.n}, scaled_update<T>{p}));
}

template <class T>
struct weighted_sum {
  using sum = accumulator_t<T>;

  axpby_problem<T> p;

  template <class Team>
  vec<T, 2> load(Team t, index_t /*item*/, index_t /*row*/, index_t i) const {
    local<vec<T, 2>> in{};
    if (!is_zero(p.alpha)) in.v[0] = *t.global(p.x.at(0, i));
    if (!is_zero(p.beta)) in.v[1] = *t.global(p.y.at(0, i));
    return in;
  }

  template <class Team>
  void store(Team t, index_t /*item*/, index_t /*row*/, index_t i, const vec<T, 2>& in) const {
    *t.global(p.y.at(0, i)) =
        convert<T>(scaled_plus(p.alpha, value_in(p.x, in.v[0]), scaled(p.beta, convert<sum>(in.v[1]))));
  }
};

template <class Unit, class T>
void axpby(const site<Unit>& at, const axpby_problem<T>& p) {
  gpu::launch(at, gpu::each_in_rows({1, 1, p.n}, weighted_sum<T>{p}));
}

template <class T>
struct dot_terms : summed<accumulator_t<T>> {
  using loaded = vec<T, 2>;

  dot_problem<T> p;

  template <class Team>
  loaded load(Team t, index_t i) const {
    return {{*t.global(p.x.at(0, i)), *t.global(p.y.at(0, i))}};
  }

  void add(accumulator_t<T>& total, index_t /*i*/, const loaded& in) const {
    total = multiply_add(value_in(p.x, in.v[0]), value_in(p.y, in.v[1]), total);
  }
};

template <class T>
struct norm_terms : summed<square_sum_for<T>> {
  using loaded = T;

  norm_problem<T> p;

  template <class Team>
  loaded load(Team t, index_t i) const {
    return *t.global(p.x.at(0, i));
  }

  void add(square_sum_for<T>& total, index_t /*i*/, loaded x) const { add_square(total, x); }
};

template <class Unit, class T>
accumulator_t<T> dot(const site<Unit>& at, const dot_problem<T>& p) {
  return sum_terms(at, p.n, dot_terms<T>{{}, p});
}

template <class Unit, class T>
real_t<accumulator_t<T>> norm2(const site<Unit>& at, const norm_problem<T>& p) {
  return sum_terms(at, p.n, norm_terms<T>{{}, p}).root();
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
