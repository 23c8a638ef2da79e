// When an iterative solver stops. A recurrence's residual drifts from the true one, so it only says when to look; the
// method then restarts from the true one, until that is small.
//
// A few rows that are scaled up, as by a penalty, can be all of both norms in |r| / |b|. So the scaled residual, in
// which each row is divided by its size, must be small too.
#pragma once

#include <league/kernels/krylov/system.hpp>

namespace league::detail {

template <class System>
class scaled_residual {
  using T = typename System::number;

 public:
  bool has_sizes = false;

  // The scaled residual may be `slack` times the tolerance.
  scaled_residual(System& system, double slack) : s_(system), slack_(slack), inverse_sizes_(system.at, system.n) {}

  typename System::real* inverse_sizes() const { return inverse_sizes_.data(); }

  void find_sizes() {
    if (!std::exchange(has_sizes, true)) s_.probe(s_.multiply, nullptr, inverse_sizes());
  }

  // Of the first work vector, times 2^exponent. Zero if the rows' sizes are out of range, and so say nothing.
  double measure(int exponent) {
    if (!b_norm_) b_norm_ = s_.norm_of({s_.b, nullptr, nullptr, inverse_sizes()});
    if (is_zero(b_norm_->fraction) || !is_finite(b_norm_->fraction)) return 0;
    wide_norm norm = s_.norm_of({{s_.vector(0), 1}, nullptr, nullptr, inverse_sizes()});
    norm.exponent += exponent;
    return is_finite(norm.fraction) ? norm.over(*b_norm_) : 0;
  }

  double bound() const {
    const double tolerance = s_.options.tolerance;
    return max(tolerance, min(slack_ * tolerance, __builtin_sqrt(tolerance)));
  }

  // For a plain residual that meets the tolerance. Once that has proved misleading, the scaled one must meet it too.
  bool needs_more(double scaled) {
    is_misled_ = is_misled_ || scaled > bound();
    const bool is_unmet = is_misled_ && scaled > s_.options.tolerance;
    if (is_unmet) shortfall_ *= s_.options.tolerance / scaled;
    return is_unmet;
  }

  // The share of a true residual that a method should leave, if it cannot watch the scaled one as it goes. It must gain
  // something if its own residual has met the goal before, and below epsilon that says nothing of the true one.
  double goal_from(wide_norm start, bool was_met) const {
    const double needed = s_.options.tolerance * s_.b_norm.over(start);
    const double wanted = needed >= 1 ? shortfall_ : needed;
    return max<double>(min(wanted, was_met ? 0.5 : 1), std::numeric_limits<typename System::real>::epsilon());
  }

 private:
  System& s_;
  double slack_;
  scratch<typename System::real> inverse_sizes_;  // of the rows
  std::optional<wide_norm> b_norm_;
  bool is_misled_ = false;
  double shortfall_ = 1;  // compounded, since a cycle may spend its whole gain on the large rows
};

// Measured on stiffness, power-network and magnetohydrodynamic matrices. The scaled residual ends at up to 1,000 times
// the plain one under cg, and 4,500 times under the methods that are preconditioned on the right.
inline constexpr double cg_slack = 1024;
inline constexpr double right_preconditioned_slack = 16384;

// A method has
//
//   static vectors(n, options)     how many work vectors it needs
//   scaled                         its scaled_residual
//   take_diagonal(diagonal)        for Jacobi, before the first iteration
//   diagonal_gives_sizes           if true, it has take_sizes(diagonal, is_preconditioner) for a matrix's own
//   keeps_best                     if true, return_to_best(norm) puts back an x of smaller residual, if it had one
//   iterate_from(norm)             from a true residual, until that is worth another look or it sets the system's stop
//   explain(stop)                  a more exact reason, if there is one
template <class System, class Method>
cg_result solve_with_restarts(System& s, Method& method) {
  using T = typename System::number;
  constexpr int most_futile_restarts = 3;  // chosen: in a row, with no new least residual
  s.b_norm = s.norm_of({s.b, nullptr, s.vector(0), nullptr});
  if (is_zero(s.b_norm.fraction)) {
    detail::for_each_row(s.at, 1, s.n, 1, set_elements<T>{{s.x.data, 0, s.x.stride}, T{}});
    return {0, 0, true, cg_stop::converged};
  }
  std::optional<wide_norm> least;
  double least_scaled = std::numeric_limits<double>::max();
  for (int futile = 0;;) {
    const wide_norm norm = s.true_residual();
    double residual = norm.over(s.b_norm);
    const bool is_number = is_finite(norm.fraction) && is_finite(s.b_norm.fraction);
    const bool is_small = is_number && residual <= s.options.tolerance;
    if (is_small) method.scaled.find_sizes();
    const double scaled = is_small ? method.scaled.measure(0) : least_scaled;
    const bool is_least = !least || norm.over(*least) < 1;
    futile = is_least || scaled < least_scaled ? 0 : futile + 1;
    if (is_least) least = norm;
    least_scaled = min(least_scaled, scaled);
    if (!is_number) {
      s.stop = cg_stop::not_finite;
    } else if (!s.stop && s.iterations == s.options.max_iterations) {
      s.stop = cg_stop::iteration_limit;
    } else if (!s.stop && futile == most_futile_restarts) {
      s.stop = cg_stop::stagnation;
    }
    if (is_small && (s.stop ? scaled <= method.scaled.bound() : !method.scaled.needs_more(scaled))) {
      return {s.iterations, residual, true, cg_stop::converged};
    }
    if constexpr (Method::keeps_best) {
      if (s.stop && is_number && !is_small) residual = method.return_to_best(norm).over(s.b_norm);
    }
    if (s.stop) return {s.iterations, residual, false, method.explain(*s.stop), s.faulty_row};
    method.iterate_from(norm);
  }
}

}  // namespace league::detail
