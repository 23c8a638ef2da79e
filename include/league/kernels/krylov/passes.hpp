// The passes over vectors that the iterative solvers share. A pass has the types `element` and `sum`, and
// operator()(memory, i), which does element i's work and returns its term. Every sum is in double.
#pragma once

#include <limits>

#include <league/gpu/hints.hpp>
#include <league/kernels/blas/square_sum.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

template <class T>
T times(real_t<T> factor, T x) {
  if constexpr (is_complex<T>) {
    return {factor * x.re, factor * x.im};
  } else {
    return factor * x;
  }
}

// The real part of conj(x) y. The imaginary parts of a Hermitian form cancel.
template <class T>
double real_product(T x, T y) {
  if constexpr (is_complex<T>) {
    return real_product(x.re, y.re) + real_product(x.im, y.im);
  } else {
    return static_cast<double>(x) * static_cast<double>(y);
  }
}

template <class T>
using wide_t = std::conditional_t<is_complex<T>, complex<double>, double>;

// conj(x) y + total
template <class T>
wide_t<T> inner_product(T x, T y, wide_t<T> total = {}) {
  return detail::multiply_add(conjugate_if(true, convert<wide_t<T>>(x)), convert<wide_t<T>>(y), total);
}

template <class T>
real_t<T> sum_of_magnitudes(T x) {
  if constexpr (is_complex<T>) {
    return sum_of_magnitudes(x.re) + sum_of_magnitudes(x.im);
  } else {
    return x < 0 ? -x : x;
  }
}

template <class T>
struct strided_vector {
  T* data;
  index_t stride;

  template <class Memory>
  T& at(Memory m, index_t i) const {
    return m.global(data)[i * stride];
  }
};

enum class preconditioning { none, jacobi, custom };

template <class First, class Second>
struct sum_pair {
  First first;
  Second second;

  friend sum_pair operator+(sum_pair a, sum_pair b) { return {a.first + b.first, a.second + b.second}; }
};

template <class First, class Second>
struct pass_pair {
  using element = typename First::element;
  using sum = sum_pair<typename First::sum, typename Second::sum>;

  First first;
  Second second;

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    return {first(m, i), second(m, i)};
  }
};

// The first of the rows that a pass marks.
struct first_row {
  index_t from_end;  // of all numbers, so that zero is none

  static first_row at(index_t i, bool is_marked) { return {is_marked ? std::numeric_limits<index_t>::max() - i : 0}; }
  index_t number() const { return from_end == 0 ? -1 : std::numeric_limits<index_t>::max() - from_end; }
  double count() const { return from_end == 0 ? 0 : 1; }  // for a sum over processes

  friend first_row operator+(first_row a, first_row b) { return {max(a.from_end, b.from_end)}; }
};

struct diagonal_faults {
  first_row not_finite;
  first_row unusable;

  friend diagonal_faults operator+(diagonal_faults a, diagonal_faults b) {
    return {a.not_finite + b.not_finite, a.unusable + b.unusable};
  }
};

template <class T>
struct invert_diagonal {
  using element = T;
  using sum = diagonal_faults;

  strided_vector<const T> diagonal;
  T* inverse;

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    const T value = diagonal.at(m, i);
    const T result = detail::reciprocal_of(value);
    m.global(inverse)[i] = result;
    return {first_row::at(i, !is_finite(value)), first_row::at(i, is_zero(value) || !is_finite(result))};
  }
};

enum class step_verdict : index_t { step, not_finite, underflow, not_positive, lost_curvature, breakdown };

// Of inner products, the scalars that follow from them, and the update that takes those.
template <class Forms, class Scalars, class Sums>
struct iteration {
  Forms forms;
  Scalars scalars;
  Sums sums;
};

// Among processes the inner products pass through the host, so the two parts run apart.
enum class iteration_part { both, forms, step };

template <class Forms, class Next, class Step>
using iteration_of =
    iteration<typename Forms::sum, std::invoke_result_t<const Next&, typename Forms::sum>, typename Step::sum>;

// to = weights (from - less), its squares, and where it is not finite. All but `from` may be null.
template <class T>
struct difference_pass {
  using element = T;
  using sum = sum_pair<square_sum<double>, first_row>;

  strided_vector<const T> from;
  const T* less;
  T* to;
  const real_t<T>* weights;

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    T value = from.at(m, i);
    if (less != nullptr) value = value + detail::negative_of(m.global(less)[i]);
    if (weights != nullptr) value = detail::times(m.global(weights)[i], value);
    if (to != nullptr) m.global(to)[i] = value;
    local<square_sum<double>> squares{};
    detail::add_square(squares, value);
    return {squares, first_row::at(i, !is_finite(value))};
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
