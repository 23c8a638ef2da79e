// BiCGStab (van der Vorst, SIAM J. Sci. Stat. Comput. 13(2), 1992), preconditioned on the right. After a breakdown it
// restarts with a random shadow, to which no structure of the matrix makes the residuals orthogonal.
#pragma once

#include <league/kernels/bicgstab/passes.hpp>
#include <league/kernels/krylov/restarts.hpp>

namespace league::detail {

template <class System>
class bicgstab_method {
  using T = typename System::number;
  using real = real_t<T>;
  static constexpr bool is_plain = System::kind == preconditioning::none;

 public:
  static constexpr bool diagonal_gives_sizes = false;
  static constexpr bool keeps_best = false;
  scaled_residual<System> scaled;

  static index_t vectors(index_t /*n*/, const bicgstab_options& /*options*/) { return is_plain ? 5 : 7; }

  explicit bicgstab_method(System& s)
      : scaled(s, right_preconditioned_slack),
        s_(s),
        inverse_diagonal_(s.at, System::kind == preconditioning::jacobi ? s.n : 0),
        w_{s.vector(0), s.vector(1), s.vector(is_plain ? 0 : 5), s.vector(is_plain ? 1 : 6), s.vector(2),
           s.vector(3), s.vector(4), inverse_diagonal_.data()} {}

  void take_diagonal(strided_vector<const T> diagonal) { s_.invert(diagonal, inverse_diagonal_.data()); }

  cg_stop explain(cg_stop stop) const { return stop == cg_stop::stagnation && broke_down_ ? cg_stop::breakdown : stop; }

  void iterate_from(wide_norm start) {
    const int exponent = System::exponent_for(start);
    const auto unscale = static_cast<real>(__builtin_ldexp(1, exponent));
    const double first = __builtin_ldexp(start.fraction, start.exponent - exponent);
    const double goal = first * scaled.goal_from(start, s_.iterations > 0 && !broke_down_);
    const auto sums = s_.global_sum(s_.run(bicgstab_restart<T>{w_, 1 / unscale, std::exchange(broke_down_, false)}));
    const double shadow_norm = __builtin_sqrt(sums.second);
    bicg_recurrence<T> next{sums.first, shadow_norm * first};
    for (;;) {
      apply_operators(w_.p, w_.mp, w_.v);
      const bicg_scalars<T> half = s_.iterate(bicg_forms<T>{w_.shadow, w_.v}, next, bicg_step<T>{w_, {}}).scalars;
      if (!allows(half.verdict)) return;
      apply_operators(w_.r, w_.mr, w_.t);
      const auto whole = s_.iterate(stabilising_forms<T>{w_.r, w_.t, w_.shadow, detail::sum_of_magnitudes(half.alpha)},
                                    stabilising_recurrence<T>{next.rho, half.alpha},
                                    stabilising_step<T>{w_, s_.x, unscale, convert<T>(half.alpha), {}, {}});
      if (!allows(whole.scalars.verdict)) return;
      const double norm = __builtin_sqrt(s_.closing_sum(whole.sums));
      if (!allows(is_finite(norm) ? step_verdict::step : step_verdict::not_finite)) return;
      if (!s_.report(norm / first * start.over(s_.b_norm)) || norm <= goal) return;
      next = {whole.scalars.rho, shadow_norm * norm};
      if (!allows(is_breakdown(whole.scalars, half.alpha, next.norms) ? step_verdict::breakdown : step_verdict::step))
        return;
    }
  }

 private:
  void apply_operators(const T* from, T* preconditioned, T* to) const {
    if constexpr (System::kind == preconditioning::custom) s_.precondition(from, preconditioned);
    s_.multiply(preconditioned, to);
  }

  bool allows(step_verdict verdict) {
    if (verdict == step_verdict::not_finite) s_.stop = cg_stop::not_finite;
    broke_down_ = verdict == step_verdict::breakdown;
    return verdict == step_verdict::step;
  }

  // Whether the next direction is meaningless. A rho of the size of its rounding is usual late in a solve that goes on
  // to converge, so only a far smaller one counts.
  static bool is_breakdown(const stabilising_scalars<T>& scalars, wide_t<T> alpha, double norms) {
    constexpr double epsilon = std::numeric_limits<real>::epsilon();
    return !is_finite(convert<T>(scalars.beta)) ||
           detail::sum_of_magnitudes(scalars.rho) <= epsilon * epsilon * norms ||
           detail::sum_of_magnitudes(scalars.omega) <= rounding_noise<T>() * detail::sum_of_magnitudes(alpha);
  }

  System& s_;
  scratch<T> inverse_diagonal_;
  bicgstab_work<T> w_;
  bool broke_down_ = false;  // in the last cycle
};

}  // namespace league::detail
