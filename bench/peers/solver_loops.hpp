// The iterative methods as an OpenMP program would write them for itself: with Jacobi, from x = 0, with their loops
// fused and their vectors allocated once.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <league/core/csr.hpp>

namespace league::bench {

class solver_loops {
 public:
  static constexpr int restart = 30;

  explicit solver_loops(csr_view<double> a)
      : n_(a.rows()),
        offsets_(a.offsets().data()),
        columns_(a.columns().data()),
        values_(a.values().data()),
        work_(device::host(), restart + 3, a.rows()) {}

  void cg(const double* b, double* x, int iterations) {
    double* const r = vector(0);
    double* const p = vector(1);
    double* const q = vector(2);
    const double* const weights = start(b, x, r, p);
    double rz = sum([=](index_t i) { return r[i] * p[i]; });
    for (int done = 0; done < iterations; ++done) {
      const double alpha = rz / multiply(p, q, p);
      const double old_rz = std::exchange(rz, sum([=](index_t i) {
                                            x[i] += alpha * p[i];
                                            r[i] -= alpha * q[i];
                                            return r[i] * weights[i] * r[i];
                                          }));
      each([=, beta = rz / old_rz](index_t i) { p[i] = weights[i] * r[i] + beta * p[i]; });
    }
  }

  void bicgstab(const double* b, double* x, int iterations) {
    double* const r = vector(0);
    double* const p = vector(1);
    double* const mp = vector(2);
    double* const mr = vector(3);
    double* const v = vector(4);
    double* const t = vector(5);
    const double* const weights = start(b, x, r, mp);
    double rho = sum([=](index_t i) { return (p[i] = r[i]) * b[i]; });
    for (int done = 0; done < iterations; ++done) {
      const double alpha = rho / multiply(mp, v, b);
      each([=](index_t i) { mr[i] = weights[i] * (r[i] -= alpha * v[i]); });
      const double tr = multiply(mr, t, r);
      const double omega = tr / sum([=](index_t i) { return t[i] * t[i]; });
      const double old_rho = std::exchange(rho, sum([=](index_t i) {
                                             x[i] += alpha * mp[i] + omega * mr[i];
                                             return (r[i] -= omega * t[i]) * b[i];
                                           }));
      each([=, beta = rho / old_rho * alpha / omega](index_t i) {
        mp[i] = weights[i] * (p[i] = r[i] + beta * (p[i] - omega * v[i]));
      });
    }
  }

  // One cycle, by modified Gram-Schmidt with each subtraction in the loop of the next inner product.
  void gmres(const double* b, double* x, int iterations) {
    double* const z = vector(restart + 1);
    const double* const weights = start(b, x, vector(0), z);
    double h[restart][restart + 1] = {};
    double cosines[restart] = {};
    double sines[restart] = {};
    double g[restart + 1] = {std::sqrt(sum([=](index_t i) { return b[i] * b[i]; }))};
    double norm = g[0];
    for (int j = 0; j < iterations; ++j) {
      each([=, v = vector(j), scale = 1 / norm](index_t i) { z[i] = weights[i] * (v[i] *= scale); });
      double* const w = vector(j + 1);
      double* const column = h[j];
      column[0] = multiply(z, w, vector(0));
      for (int k = 0; k <= j; ++k) {
        column[k + 1] = sum([=, v = vector(k), next = vector(k + 1), c = column[k]](index_t i) {
          w[i] -= c * v[i];
          return w[i] * next[i];
        });
      }
      norm = column[j + 1] = std::sqrt(column[j + 1]);
      const auto rotate = [&](double* pair, int k) {
        const double upper = cosines[k] * pair[k] + sines[k] * pair[k + 1];
        pair[k + 1] = cosines[k] * pair[k + 1] - sines[k] * std::exchange(pair[k], upper);
      };
      for (int k = 0; k < j; ++k) rotate(column, k);
      cosines[j] = column[j] / std::hypot(column[j], norm);
      sines[j] = norm / std::hypot(column[j], norm);
      rotate(column, j);
      rotate(g, j);
    }
    for (int j = iterations - 1; j >= 0; --j) {
      g[j] /= h[j][j];
      for (int k = 0; k < j; ++k) g[k] -= g[j] * h[j][k];
      each([=, v = vector(j), y = g[j]](index_t i) { x[i] += y * weights[i] * v[i]; });
    }
  }

 private:
  double* vector(int which) { return &work_(which, 0); }

  template <class Step>
  void each(Step step) const {
#pragma omp parallel for simd firstprivate(step)
    for (index_t i = 0; i < n_; ++i) step(i);
  }

  template <class Term>
  double sum(Term term) const {
    double total = 0;
#pragma omp parallel for simd firstprivate(term) reduction(+ : total)
    for (index_t i = 0; i < n_; ++i) total += term(i);
    return total;
  }

  // y = a x. Returns y' other.
  double multiply(const double* x, double* y, const double* other) const {
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (index_t i = 0; i < n_; ++i) {
      double row = 0;
      for (std::int32_t e = offsets_[i]; e < offsets_[i + 1]; ++e) row += values_[e] * x[columns_[e]];
      y[i] = row;
      total += other[i] * row;
    }
    return total;
  }

  // Sets x, r and the preconditioned r, and returns the inverse diagonal.
  const double* start(const double* b, double* x, double* r, double* z) {
    double* const weights = vector(restart + 2);
#pragma omp parallel for
    for (index_t i = 0; i < n_; ++i) {
      weights[i] = 1 / values_[std::find(columns_ + offsets_[i], columns_ + offsets_[i + 1], i) - columns_];
      x[i] = 0;
      r[i] = b[i];
      z[i] = weights[i] * r[i];
    }
    return weights;
  }

  index_t n_;
  const std::int32_t* offsets_;
  const std::int32_t* columns_;
  const double* values_;
  tensor<double, 2> work_;
};

}  // namespace league::bench
