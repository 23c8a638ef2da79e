// Test matrices for the dense solvers, and LAPACK's residual ratios, in long double.
#pragma once

#include <algorithm>
#include <numeric>

#include "support/operand.hpp"

namespace league::test {

// Row-major.
struct exact_matrix {
  index_t rows;
  index_t cols;
  std::vector<exact> values = std::vector<exact>(static_cast<std::size_t>(rows * cols));

  exact& operator()(index_t i, index_t j) { return values[static_cast<std::size_t>(i * cols + j)]; }
  exact operator()(index_t i, index_t j) const { return values[static_cast<std::size_t>(i * cols + j)]; }

  template <class T>
  static exact_matrix item_of(const std::vector<T>& batch, index_t item, index_t rows, index_t cols) {
    exact_matrix m{rows, cols};
    std::transform(batch.begin() + item * rows * cols, batch.begin() + (item + 1) * rows * cols, m.values.begin(),
                   widen<T>);
    return m;
  }

  static exact_matrix identity(index_t n) { return exact_matrix{n, n}.triangle(false, true); }

  exact_matrix triangle(bool upper, bool unit_diagonal) const {
    exact_matrix m{rows, cols};
    for (index_t i = 0; i < rows; ++i) {
      for (index_t j = upper ? i : 0; j <= (upper ? cols - 1 : i); ++j)
        m(i, j) = i == j && unit_diagonal ? exact{1, 0} : (*this)(i, j);
    }
    return m;
  }

  exact_matrix conjugate() const {
    exact_matrix m = *this;
    for (exact& x : m.values) x.im = -x.im;
    return m;
  }

  // The greatest sum of a column, or NaN.
  long double norm() const {
    long double most = 0;
    for (index_t j = 0; j < cols; ++j) {
      long double sum = 0;
      for (index_t i = 0; i < rows; ++i) sum += std::hypot((*this)(i, j).re, (*this)(i, j).im);
      if (sum > most || std::isnan(sum)) most = sum;
    }
    return most;
  }
};

// The norm of a b - c. It is the tests' innermost loop, so the sanitizers leave it alone.
__attribute__((no_sanitize("address", "undefined"))) inline long double residual(const exact_matrix& a,
                                                                                 const exact_matrix& b,
                                                                                 exact_matrix c) {
  const exact* const left = a.values.data();
  const exact* const right = b.values.data();
  exact* const out = c.values.data();
  for (index_t e = 0; e < c.rows * c.cols; ++e) {
    const exact* x = left + e / c.cols * a.cols;
    long double re = out[e].re;
    long double im = out[e].im;
    for (index_t k = 0, at = e % c.cols; k < a.cols; ++k, at += c.cols) {
      re -= x[k].re * right[at].re - x[k].im * right[at].im;
      im -= x[k].re * right[at].im + x[k].im * right[at].re;
    }
    out[e].re = re;
    out[e].im = im;
  }
  return c.norm();
}

// xGET01's: |L U - P a| / (n |a| eps).
template <class T>
long double factor_ratio(exact_matrix a, const exact_matrix& lu, const std::int32_t* pivots) {
  for (index_t k = 0; k < a.rows; ++k) {
    if (pivots[k] < k || pivots[k] >= a.rows) FAIL("pivot " << k << " is " << pivots[k]);
    for (index_t j = 0; j < a.cols; ++j) std::swap(a(k, j), a(pivots[k], j));
  }
  return residual(lu.triangle(false, true), lu.triangle(true, false), a) / (a.rows * a.norm() * unit_roundoff<T>());
}

// xGET02's: |a x - b| / (|a| |x| eps).
template <class T>
long double solve_ratio(const exact_matrix& a, const exact_matrix& x, const exact_matrix& b) {
  return residual(a, x, b) / (a.norm() * x.norm() * unit_roundoff<T>());
}

// xGET03's: |x a - 1| / (n |a| |x| eps).
template <class T>
long double inverse_ratio(const exact_matrix& a, const exact_matrix& x) {
  return solve_ratio<T>(x, a, exact_matrix::identity(a.rows)) / a.rows;
}

enum class matrix_kind { random, ill_conditioned, permuted, tiny, huge };
inline constexpr int matrix_kinds = 5;

// a = (1 - 2 v v* / v* v) a, for a random v.
template <class T>
void reflect(exact_matrix& a) {
  std::vector<exact> storage(static_cast<std::size_t>(a.rows));
  exact* const v = storage.data();
  long double square = 0;
  for (exact& x : storage) {
    x = widen(random_number<T>());
    square += x.re * x.re + x.im * x.im;
  }
  for (index_t j = 0; j < a.cols; ++j) {
    exact along{};
    for (index_t i = 0; i < a.rows; ++i) along = along + detail::conjugate_if(true, v[i]) * a(i, j);
    for (index_t i = 0; i < a.rows; ++i) a(i, j) = a(i, j) + v[i] * along * exact{-2 / square, 0};
  }
}

// An ill-conditioned one has singular values from 1 down to 10 eps. A permuted one is a large diagonal with its rows
// shuffled, and has zeros elsewhere. The last two kinds are near the ends of the range.
template <class T>
exact_matrix test_matrix(index_t n, matrix_kind kind) {
  exact_matrix a{n, n};
  if (kind == matrix_kind::ill_conditioned) {
    for (index_t i = 0; i < n; ++i)
      a(i, i).re = std::pow(10 * unit_roundoff<T>(), 1.0L * i / std::max<index_t>(n - 1, 1));
    for (int side = 0; side < 2; ++side) {
      reflect<T>(a);
      reflect<T>(a);
      for (index_t e = 0; e < n * n; ++e) {
        if (e / n < e % n) std::swap(a(e / n, e % n), a(e % n, e / n));
      }
    }
  } else if (kind == matrix_kind::permuted) {
    std::vector<index_t> order(static_cast<std::size_t>(n));
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_bits());
    for (index_t i = 0; i < n; ++i) a(i, order[static_cast<std::size_t>(i)]) = widen(random_number<T>()) + exact{3, 0};
  } else {
    const int reach = std::numeric_limits<detail::real_t<T>>::max_exponent * 3 / 4;
    const long double scale =
        std::ldexp(1.0L, kind == matrix_kind::random ? 0 : (kind == matrix_kind::huge ? reach : -reach));
    for (exact& x : a.values) x = widen(random_number<T>()) * exact{scale, 0};
  }
  return a;
}

// Row-major, with each kind in turn.
template <class T>
std::vector<T> test_matrices(index_t count, index_t n, int first_kind) {
  std::vector<T> all;
  for (index_t item = 0; item < count; ++item) {
    for (const exact x : test_matrix<T>(n, static_cast<matrix_kind>((first_kind + item) % matrix_kinds)).values) {
      if constexpr (detail::is_complex<T>) {
        all.push_back(detail::convert<T>(x));
      } else {
        all.push_back(static_cast<T>(x.re));
      }
    }
  }
  return all;
}

}  // namespace league::test
