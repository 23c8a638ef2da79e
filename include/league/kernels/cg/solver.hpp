// Conjugate gradients in the form of Chronopoulos and Gear (J. Comput. Appl. Math. 25(2), 1989), which carries a p by a
// recurrence. An iteration is then a product, an inner product and one fused update, with one global sum.
#pragma once

#include <league/kernels/cg/passes.hpp>
#include <league/kernels/krylov/restarts.hpp>

namespace league::detail {

template <class System>
class cg_method {
  using T = typename System::number;
  using real = real_t<T>;
  using product = cg_inner_product<T>;
  using products = pass_pair<product, product>;
  static constexpr preconditioning kind = System::kind;

 public:
  // A matrix's diagonal gives its rows' sizes. A preconditioner's need not, and an operator's are probed.
  static constexpr bool diagonal_gives_sizes = true;
  static constexpr bool keeps_best = false;
  scaled_residual<System> scaled;

  static index_t vectors(index_t /*n*/, const cg_options& /*options*/) { return kind == preconditioning::none ? 4 : 5; }

  explicit cg_method(System& s)
      : scaled(s, cg_slack),
        s_(s),
        inverse_diagonal_(s.at, kind == preconditioning::jacobi ? s.n : 0),
        v_{s.vector(0), s.vector(kind == preconditioning::none ? 0 : 4),
           s.vector(1), s.vector(2),
           s.vector(3), inverse_diagonal_.data()} {}

  void take_diagonal(strided_vector<const T> diagonal) {
    if (s_.has_unusable_row(invert(diagonal, v_.inverse_diagonal))) s_.stop = cg_stop::not_positive_definite;
  }

  void take_sizes(strided_vector<const T> diagonal, bool is_preconditioner) {
    scaled.has_sizes = true;
    if (is_preconditioner) {
      v_.inverse_diagonal = scaled.inverse_sizes();
      take_diagonal(diagonal);
    } else {
      invert(diagonal, scaled.inverse_sizes());
    }
  }

  void iterate_from(wide_norm start) { s_.stop = run_cycle(start); }
  cg_stop explain(cg_stop stop) { return is_due_to_asymmetry(stop) ? cg_stop::not_symmetric : stop; }

 private:
  // Chosen: some hundred times the rounding of float.
  static constexpr double least_asymmetry = 1e-5;

  diagonal_faults invert(strided_vector<const T> diagonal, real* inverse) const {
    const strided_vector<const real> real_parts{reinterpret_cast<const real*>(diagonal.data),
                                                diagonal.stride * (is_complex<T> ? 2 : 1)};
    return s_.run(cg_invert_diagonal<T>{real_parts, inverse});
  }

  bool show_asymmetry(probe_sums mine) const {
    const auto [asymmetry, small, middle, big] =
        s_.global(mine.asymmetry, mine.sizes.small, mine.sizes.middle, mine.sizes.big);
    const double size = square_sum<double>{small, middle, big}.root();
    return is_finite(asymmetry) && is_finite(size) && __builtin_fabs(asymmetry) > least_asymmetry * size;
  }

  // A caller may set a low limit and go on, with a matrix that is symmetric where it matters, as when boundary rows are
  // those of the identity. So at the limit the search directions themselves must show the asymmetry.
  bool is_due_to_asymmetry(cg_stop stop) {
    if (stop == cg_stop::callback || (stop == cg_stop::iteration_limit && !met_asymmetry_)) return false;
    if (stop != cg_stop::stagnation && s_.iterations == 0) return false;
    scaled.find_sizes();
    if (show_asymmetry(s_.probe(s_.multiply, scaled.inverse_sizes(), nullptr))) return true;
    return kind == preconditioning::custom && show_asymmetry(s_.probe(s_.precondition, nullptr, nullptr));
  }

  // At the iteration limit: whether u' a p differs from p' a u, beside the geometric mean of u' a u and p' a p.
  std::optional<cg_stop> compare_directions(const cg_scalars& last) {
    const auto mine = s_.run(pass_pair<products, product>{{{v_.u, v_.s}, {v_.p, v_.w}}, {v_.u, v_.w}});
    const auto [difference, uw] = s_.global(mine.first.first - mine.first.second, mine.second);
    if (!is_finite(uw)) return cg_stop::not_finite;
    const double scale = __builtin_sqrt(__builtin_fabs(uw)) * __builtin_sqrt(last.ru / last.alpha);
    met_asymmetry_ = __builtin_fabs(difference) > least_asymmetry * scale;
    return std::nullopt;
  }

  void apply_operators() const {
    if constexpr (kind == preconditioning::custom) s_.precondition(v_.r, v_.u);
    s_.multiply(v_.u, v_.w);
  }

  // u' w, after r' u if the step has not summed that.
  auto forms() const {
    if constexpr (kind == preconditioning::custom) {
      return products{{v_.r, v_.u}, {v_.u, v_.w}};
    } else {
      return product{v_.u, v_.w};
    }
  }

  // With scalars that the host has.
  residual_sums step(const cg_scalars& scalars, real unscale) const {
    const cg_step<T, kind> update{v_, s_.x, static_cast<real>(scalars.alpha), static_cast<real>(scalars.beta), unscale};
    return detail::run_iteration(s_.at, s_.n, iteration_part::step, forms(), cg_recurrence<real>{}, update).sums;
  }

  // Among processes the scalars pass through the host. Returns nothing if one of them wants to stop.
  std::optional<cg_iteration> sum_globally(const cg_iteration& mine) const {
    apply_operators();
    sum_pair<double, double> both{mine.sums.ru, 0};
    if constexpr (kind == preconditioning::custom) {
      both = s_.run(forms());
    } else {
      both.second = s_.run(forms());
    }
    const auto [rr, ru, uw, votes] = s_.global(mine.sums.rr, both.first, both.second, s_.wants_stop ? 1.0 : 0.0);
    if (votes > 0) return std::nullopt;
    return cg_iteration{cg_recurrence<real>{mine.scalars, ru}(uw), {rr, ru}};
  }

  // Until it must stop, or the true residual is worth a look.
  std::optional<cg_stop> run_cycle(wide_norm start) {
    const int exponent = System::exponent_for(start);
    const auto unscale = static_cast<real>(__builtin_ldexp(1, exponent));
    const double first = __builtin_ldexp(start.fraction, start.exponent - exponent);
    // A restart must gain something; and below epsilon the recurrence says nothing about the true residual.
    const double wanted = min(s_.options.tolerance * s_.b_norm.over(start), s_.iterations == 0 ? 1 : 0.5);
    const double lowest_goal = first * std::numeric_limits<real>::epsilon();
    double goal = max(first * wanted, lowest_goal);

    cg_iteration last{{}, s_.run(cg_restart<T>{v_, static_cast<real>(__builtin_ldexp(1, -exponent))})};
    const bool is_alone = s_.is_alone();
    for (bool is_first = true;; is_first = false, ++s_.iterations) {
      std::optional<cg_iteration> next = is_alone ? last : sum_globally(last);
      if (!next) return cg_stop::callback;
      if (!is_finite(next->sums.rr)) return cg_stop::not_finite;
      if (!is_first) {
        const double norm = __builtin_sqrt(next->sums.rr);
        s_.wants_stop =
            s_.options.progress && !s_.options.progress({s_.iterations, norm / first * start.over(s_.b_norm)});
        if (s_.wants_stop && is_alone) return cg_stop::callback;  // other processes hear in the next sum
        if (s_.iterations == s_.options.max_iterations) {
          if (is_alone) apply_operators();
          return compare_directions(last.scalars);
        }
        if (norm <= goal) {
          if (norm <= lowest_goal || !scaled.has_sizes || !scaled.needs_more(scaled.measure(exponent)))
            return std::nullopt;
          goal = max(norm / 4, lowest_goal);
        }
      }
      if (is_alone) {
        apply_operators();
        const auto done = detail::run_iteration(s_.at, s_.n, iteration_part::both, forms(),
                                                cg_recurrence<real>{last.scalars, last.sums.ru},
                                                cg_step<T, kind>{v_, s_.x, 0, 0, unscale});
        next = {done.scalars, done.sums};
      } else if (next->scalars.verdict == step_verdict::step) {
        next->sums = step(next->scalars, unscale);
      }
      if (next->scalars.verdict != step_verdict::step) return stop_for(next->scalars);
      last = *next;
    }
  }

  // Nothing means a restart. That scales the vectors up again after an underflow, which is no sign of a breakdown.
  std::optional<cg_stop> stop_for(const cg_scalars& scalars) const {
    if (scalars.verdict == step_verdict::not_finite) return cg_stop::not_finite;
    if (scalars.verdict == step_verdict::not_positive) return cg_stop::not_positive_definite;
    if (scalars.verdict == step_verdict::underflow) return std::nullopt;
    // The recurrence's p' a p is a difference, which rounding alone can make negative. So it is measured.
    step(scalars, 0);
    s_.multiply(v_.p, v_.w);
    const double curvature = s_.global(s_.run(product{v_.p, v_.w}))[0];
    if (!is_finite(curvature)) return cg_stop::not_finite;
    return curvature > 0 ? std::nullopt : std::optional(cg_stop::not_positive_definite);
  }

  System& s_;
  scratch<real> inverse_diagonal_;
  cg_work<T> v_;
  bool met_asymmetry_ = false;
};

}  // namespace league::detail
