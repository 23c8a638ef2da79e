// The passes over BiCGStab's vectors. Each half of an iteration is a product, inner products, and one update.
#pragma once

#include <league/kernels/krylov/probes.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// All but the shadow and the diagonal are multiplied by a power of two, which keeps their squares in range.
template <class T>
struct bicgstab_work {
  T* r;                       // the residual; after half an iteration, the paper's s
  T* p;                       // the direction
  T* mr;                      // r, preconditioned; r itself if there is no preconditioner
  T* mp;                      // likewise
  T* v;                       // a mp
  T* t;                       // a mr
  T* shadow;                  // the first residual, or a random vector
  const T* inverse_diagonal;  // null unless it is the preconditioner

  // Stores an element of r or p, and what Jacobi makes of it.
  template <class Memory>
  void set(Memory m, index_t i, T* plain, T* preconditioned, T value) const {
    if (inverse_diagonal != nullptr) m.global(preconditioned)[i] = m.global(inverse_diagonal)[i] * value;
    m.global(plain)[i] = value;
  }
};

// An inner product with the shadow, and a size to compare it with.
template <class T>
using shadow_sums = sum_pair<wide_t<T>, double>;

// Scales a true residual, and takes it as the direction. The size is the shadow's squares.
template <class T>
struct bicgstab_restart {
  using element = T;
  using sum = shadow_sums<T>;

  bicgstab_work<T> w;
  real_t<T> scale;
  bool has_random_shadow;

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    const T r = detail::times(scale, m.global(w.r)[i]);
    const T shadow = has_random_shadow ? detail::probe_element<T>(i, false) : r;
    w.set(m, i, w.p, w.mp, r);
    m.global(w.r)[i] = r;
    m.global(w.shadow)[i] = shadow;
    return {detail::inner_product(shadow, r), detail::real_product(shadow, shadow)};
  }
};

// shadow' v. The size is the sum of its terms' magnitudes.
template <class T>
struct bicg_forms {
  using element = T;
  using sum = shadow_sums<T>;

  const T* shadow;
  const T* v;

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    const wide_t<T> term = detail::inner_product(m.global(shadow)[i], m.global(v)[i]);
    return {term, detail::sum_of_magnitudes(term)};
  }
};

template <class T>
struct bicg_scalars {
  step_verdict verdict;
  wide_t<T> alpha;
};

// Chosen: a sum that is this small beside its terms is only their rounding.
template <class T>
constexpr double rounding_noise() {
  return 16 * static_cast<double>(std::numeric_limits<real_t<T>>::epsilon());
}

template <class T>
struct bicg_recurrence {
  wide_t<T> rho;  // shadow' r
  double norms;   // |shadow| |r|

  bicg_scalars<T> operator()(shadow_sums<T> forms) const {
    if (!is_finite(forms.second)) return {step_verdict::not_finite, {}};
    const wide_t<T> alpha = rho * detail::reciprocal_of(forms.first);
    const T narrow = convert<T>(alpha);
    // A step so long that r would be lost in its rounding is a division by zero in all but name.
    const bool is_sound = !is_zero(forms.first) && is_finite(narrow) && !is_zero(narrow) &&
                          detail::sum_of_magnitudes(alpha) * forms.second * rounding_noise<T>() < norms;
    return {is_sound ? step_verdict::step : step_verdict::breakdown, convert<wide_t<T>>(narrow)};
  }
};

// r -= alpha v. x follows in the second half.
template <class T>
struct bicg_step {
  using element = T;
  using sum = double;

  bicgstab_work<T> w;
  T alpha;

  void take(const bicg_scalars<T>& scalars) { alpha = convert<T>(scalars.alpha); }

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    const T r = detail::multiply_add(detail::negative_of(alpha), m.global(w.v)[i], m.global(w.r)[i]);
    w.set(m, i, w.r, w.mr, r);
    return detail::real_product(r, r);
  }
};

template <class T>
struct stabilising_sums {
  wide_t<T> tr;
  wide_t<T> shadow_t;
  wide_t<T> shadow_r;
  double tt;

  friend stabilising_sums operator+(stabilising_sums a, stabilising_sums b) {
    return {a.tr + b.tr, a.shadow_t + b.shadow_t, a.shadow_r + b.shadow_r, a.tt + b.tt};
  }
};

// The inner products with the shadow give the next rho before the next r exists, so one pass updates x, r and p.
template <class T>
struct stabilising_forms {
  using element = T;
  using sum = stabilising_sums<T>;

  const T* r;
  const T* t;
  const T* shadow;
  double t_scale;  // alpha's magnitude, which brings t to r's, so that its squares are in range

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    const auto wide_r = convert<wide_t<T>>(m.global(r)[i]);
    const auto wide_t_scaled = detail::times(t_scale, convert<wide_t<T>>(m.global(t)[i]));
    const auto wide_shadow = convert<wide_t<T>>(m.global(shadow)[i]);
    return {detail::inner_product(wide_t_scaled, wide_r), detail::inner_product(wide_shadow, wide_t_scaled),
            detail::inner_product(wide_shadow, wide_r), detail::real_product(wide_t_scaled, wide_t_scaled)};
  }
};

template <class T>
struct stabilising_scalars {
  step_verdict verdict;
  wide_t<T> omega;
  wide_t<T> rho;
  wide_t<T> beta;  // not finite if omega is zero
};

template <class T>
struct stabilising_recurrence {
  wide_t<T> rho;
  wide_t<T> alpha;

  stabilising_scalars<T> operator()(stabilising_sums<T> forms) const {
    if (!is_finite(forms.tt) || !is_finite(forms.tr)) return {step_verdict::not_finite, {}, {}, {}};
    const wide_t<T> ratio = detail::times(forms.tt < std::numeric_limits<double>::min() ? 0 : 1 / forms.tt, forms.tr);
    const wide_t<T> omega = detail::times(detail::sum_of_magnitudes(alpha), ratio);
    const wide_t<T> next = forms.shadow_r + detail::negative_of(ratio * forms.shadow_t);
    const step_verdict verdict = is_finite(convert<T>(omega)) ? step_verdict::step : step_verdict::not_finite;
    return {verdict, omega, next, next * detail::reciprocal_of(rho) * (alpha * detail::reciprocal_of(omega))};
  }
};

template <class T>
struct stabilising_step {
  using element = T;
  using sum = double;

  bicgstab_work<T> w;
  strided_vector<T> x;
  real_t<T> unscale;
  T alpha;
  T omega;
  T beta;

  void take(const stabilising_scalars<T>& scalars) {
    omega = convert<T>(scalars.omega);
    beta = convert<T>(scalars.beta);
  }

  template <class Memory>
  sum operator()(Memory m, index_t i) const {
    const T minus_omega = detail::negative_of(omega);
    const T change = detail::multiply_add(alpha, m.global(w.mp)[i], omega * m.global(w.mr)[i]);
    const T r = detail::multiply_add(minus_omega, m.global(w.t)[i], m.global(w.r)[i]);
    const T turned = detail::multiply_add(minus_omega, m.global(w.v)[i], m.global(w.p)[i]);
    const T old_x = x.at(m, i);
    w.set(m, i, w.p, w.mp, detail::multiply_add(beta, turned, r));
    m.global(w.r)[i] = r;
    x.at(m, i) = old_x + detail::times(unscale, change);
    return detail::real_product(r, r);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
