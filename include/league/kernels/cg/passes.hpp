// The passes over the vectors of conjugate gradients.
#pragma once

#include <league/kernels/krylov/passes.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// The work vectors. All but the diagonal are multiplied by a power of two, which keeps their squares in range.
template <class T>
struct cg_work {
  T* r;                         // the residual
  T* u;                         // the preconditioned residual; r itself if there is no preconditioner
  T* w;                         // a u
  T* p;                         // the direction
  T* s;                         // a p
  real_t<T>* inverse_diagonal;  // null unless it is the preconditioner
};

struct residual_sums {
  double rr;
  double ru;  // left to another pass under a custom preconditioner

  friend residual_sums operator+(residual_sums a, residual_sums b) { return {a.rr + b.rr, a.ru + b.ru}; }
};

struct cg_scalars {
  step_verdict verdict;
  double ru;
  double alpha;
  double beta;
};

struct cg_iteration {
  cg_scalars scalars;
  residual_sums sums;
};

// An iteration's scalars, from r' u and u' w.
template <class Real>
struct cg_recurrence {
  cg_scalars last;  // zeros after a restart
  double known_ru;

  cg_scalars operator()(double uw) const { return (*this)(sum_pair<double, double>{known_ru, uw}); }

  cg_scalars operator()(sum_pair<double, double> forms) const {
    const double ru = forms.first;
    const double uw = forms.second;
    const bool is_first = is_zero(last.ru);
    if (!is_finite(ru) || !is_finite(uw)) return {step_verdict::not_finite, 0, 0, 0};
    if (!is_first && min(__builtin_fabs(ru), __builtin_fabs(uw)) < std::numeric_limits<double>::min())
      return {step_verdict::underflow, 0, 0, 0};
    if (ru <= 0 || uw <= 0) return {step_verdict::not_positive, 0, 0, 0};
    const double beta = is_first ? 0 : ru / last.ru;
    const double curvature = is_first ? uw : uw - beta * ru / last.alpha;  // p' a p
    if (curvature <= 0) return {step_verdict::lost_curvature, ru, 0, beta};
    const double alpha = ru / curvature;
    const bool is_in_range = is_finite(static_cast<Real>(alpha)) && is_finite(static_cast<Real>(beta));
    return {is_in_range ? step_verdict::step : step_verdict::not_finite, ru, alpha, beta};
  }
};

// All of an iteration but its product and one inner product.
template <class T, preconditioning Kind>
struct cg_step {
  using element = T;
  using sum = residual_sums;

  cg_work<T> v;
  strided_vector<T> x;
  real_t<T> alpha;
  real_t<T> beta;
  real_t<T> unscale;

  void take(const cg_scalars& scalars) {
    alpha = static_cast<real_t<T>>(scalars.alpha);
    beta = static_cast<real_t<T>>(scalars.beta);
  }

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    const T old_r = m.global(v.r)[i];
    const T old_x = x.at(m, i);
    const real_t<T> weight = Kind == preconditioning::jacobi ? m.global(v.inverse_diagonal)[i] : 1;
    const T old_u = Kind == preconditioning::custom ? m.global(v.u)[i] : detail::times(weight, old_r);
    const T p = old_u + detail::times(beta, m.global(v.p)[i]);
    const T s = m.global(v.w)[i] + detail::times(beta, m.global(v.s)[i]);
    const T r = old_r + detail::times(-alpha, s);
    const T u = detail::times(weight, r);
    m.global(v.p)[i] = p;
    m.global(v.s)[i] = s;
    m.global(v.r)[i] = r;
    x.at(m, i) = old_x + detail::times(unscale, detail::times(alpha, p));
    if constexpr (Kind == preconditioning::jacobi) m.global(v.u)[i] = u;
    return {detail::real_product(r, r), detail::real_product(r, u)};
  }
};

template <class T>
struct cg_inner_product {
  using element = T;
  using sum = double;

  const T* x;
  const T* y;

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    return detail::real_product(m.global(x)[i], m.global(y)[i]);
  }
};

// Scales a true residual, and forgets the direction.
template <class T>
struct cg_restart {
  using element = T;
  using sum = residual_sums;

  cg_work<T> v;
  real_t<T> scale;

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    const T r = detail::times(scale, m.global(v.r)[i]);
    const T u = detail::times(v.inverse_diagonal != nullptr ? m.global(v.inverse_diagonal)[i] : 1, r);
    m.global(v.r)[i] = r;
    m.global(v.u)[i] = u;
    m.global(v.p)[i] = T{};
    m.global(v.s)[i] = T{};
    return {detail::real_product(r, r), detail::real_product(r, u)};
  }
};

// Of the real parts, for a Hermitian matrix's diagonal has no others.
template <class T>
struct cg_invert_diagonal {
  using element = T;
  using sum = diagonal_faults;

  strided_vector<const real_t<T>> diagonal;
  real_t<T>* inverse;

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    const real_t<T> value = diagonal.at(m, i);
    const bool is_positive = value > 0;
    m.global(inverse)[i] = is_positive ? 1 / value : 0;
    return {first_row::at(i, !is_finite(value)), first_row::at(i, !is_positive)};
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
