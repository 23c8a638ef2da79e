// The vector and matrix-vector operations as the kernels see them, in number_t types.
#pragma once

#include <league/core/config.hpp>
#include <league/core/item_scalars.hpp>
#include <league/core/number.hpp>
#include <league/core/strided_rows.hpp>

namespace league::detail {

// A batch of vectors. One of length 1 has stride 1.
template <class T>
struct vector_batch {
  T* data;
  index_t stride;
  index_t batch_stride;
  bool conjugate;                // inputs only
  T* const* pointers = nullptr;  // in place of data and batch_stride; `at` does not follow them

  T* at(index_t item, index_t i) const { return data + item * batch_stride + i * stride; }

  template <class Team = host_memory>
  [[gnu::always_inline]] T* start(index_t item, Team t = {}) const {
    return pointers != nullptr ? t.global(pointers)[item] : data + item * batch_stride;
  }
};

// A batch of matrices. A dimension of extent 1 has the larger stride.
template <class T>
struct matrix_batch {
  T* data;
  index_t row_stride;
  index_t col_stride;
  index_t batch_stride;
  bool conjugate;                // inputs only
  T* const* pointers = nullptr;  // in place of data and batch_stride; `at` does not follow them

  T* at(index_t item, index_t row, index_t col) const {
    return data + item * batch_stride + row * row_stride + col * col_stride;
  }

  template <class Team = host_memory>
  [[gnu::always_inline]] T* start(index_t item, Team t = {}) const {
    return pointers != nullptr ? t.global(pointers)[item] : data + item * batch_stride;
  }

  template <class Team = host_memory>
  [[gnu::always_inline]] strided_rows<T> matrix(index_t item, Team t = {}) const {
    return {t.global(start(item, t)), row_stride, col_stride};
  }

  matrix_batch transposed() const { return {data, col_stride, row_stride, batch_stride, conjugate, pointers}; }
};

// y = alpha a x + beta y for `count` matrices of m by n. Only n may be zero; then alpha is zero, and a and x may be
// null. Where every alpha is zero so is n.
template <class T, class Y>
struct gemv_problem {
  index_t count;
  index_t m;
  index_t n;
  matrix_batch<const T> a;
  vector_batch<const T> x;
  vector_batch<Y> y;
  item_scalars<accumulator_t<T>> alpha;
  item_scalars<accumulator_t<T>> beta;
};

// a += alpha x y' for `count` matrices of m by n. No extent is zero, and a's column stride is the smaller.
template <class T>
struct ger_problem {
  index_t count;
  index_t m;
  index_t n;
  vector_batch<const T> x;
  vector_batch<const T> y;
  matrix_batch<T> a;
  item_scalars<accumulator_t<T>> alpha;
};

// y += alpha x, where x may be y itself. Neither n nor alpha is zero.
template <class T>
struct axpy_problem {
  index_t n;
  vector_batch<const T> x;
  vector_batch<T> y;
  accumulator_t<T> alpha;
};

// y = alpha x + beta y, where x may be y itself, for n > 0.
template <class T>
struct axpby_problem : axpy_problem<T> {
  accumulator_t<T> beta;
};

// The sum of x[i] y[i], for n > 0.
template <class T>
struct dot_problem {
  index_t n;
  vector_batch<const T> x;
  vector_batch<const T> y;
};

// The Euclidean norm, for n > 0.
template <class T>
struct norm_problem {
  index_t n;
  vector_batch<const T> x;
};

}  // namespace league::detail
