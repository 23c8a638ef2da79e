// Conjugate gradients in the form of Chronopoulos and Gear (J. Comput. Appl. Math. 25(2), 1989), which carries a p by a
// recurrence. An iteration is then a product, an inner product and one fused update, with one global sum.
//
// The recurrence's residual drifts from the true one, so it only says when to look. Every decision follows from global
// sums alone, so all processes take the same ones.
//
// A few rows that are scaled up, as by a penalty, can be all of both norms in |r| / |b|. So the scaled residual, in
// which each row is divided by its size, must be small too.
#pragma once

#include <array>
#include <limits>
#include <optional>

#include <league/kernels/cg/options.hpp>
#include <league/kernels/cg/probes.hpp>
#include <league/kernels/cg/run.hpp>
#include <league/kernels/rows/run.hpp>

namespace league::detail {

// fraction 2^exponent. A vector's norm may be out of a double's range when its elements are not.
struct wide_norm {
  double fraction = 0;
  int exponent = 0;

  wide_norm() = default;

  explicit wide_norm(square_sum<double> squares) {
    int shift = 0;
    double root = squares.root();
    if (!is_zero(squares.big)) {
      shift = squares.shift;
      root = __builtin_sqrt(squares.big + __builtin_ldexp(squares.middle, -2 * shift));
    } else if (is_zero(squares.middle)) {
      shift = -squares.shift;
      root = __builtin_sqrt(squares.small);
    }
    fraction = is_finite(root) ? __builtin_frexp(root, &exponent) : root;
    exponent += shift;
  }

  double over(wide_norm other) const { return __builtin_ldexp(fraction / other.fraction, exponent - other.exponent); }
};

// Multiply and Precondition are called as f(from, to), on work vectors. Under Jacobi, `take_diagonal` comes first.
template <class Unit, class T, preconditioning Kind, class Multiply, class Precondition>
class cg_solver {
  using real = real_t<T>;
  using product = cg_inner_product<T>;
  using products = pass_pair<product, product>;

 public:
  cg_solver(const site<Unit>& at, index_t n, cg_vector<const T> b, cg_vector<T> x, const Multiply& multiply,
            const Precondition& precondition, const cg_options& options)
      : at_(at),
        n_(n),
        b_(b),
        x_(x),
        multiply_(multiply),
        precondition_(precondition),
        options_(options),
        memory_(at, (Kind == preconditioning::none ? 4 : 5) * pitch()),
        inverse_diagonal_(at, Kind == preconditioning::jacobi ? n : 0),
        inverse_sizes_(at, n) {
    const auto vector = [&](int number) { return memory_.data() + number * pitch(); };
    v_ = {vector(0), vector(Kind == preconditioning::none ? 0 : 4),
          vector(1), vector(2),
          vector(3), inverse_diagonal_.data()};
  }

  // Room for a diagonal, until `solve`.
  T* spare_vector() const { return v_.w; }

  // A matrix's diagonal gives its rows' sizes. A preconditioner's need not, and an operator's are probed.
  void take_sizes(cg_vector<const T> diagonal) {
    invert(diagonal, inverse_sizes_.data());
    has_sizes_ = true;
  }

  void take_diagonal(cg_vector<const T> diagonal, bool gives_sizes = false) {
    if (gives_sizes) v_.inverse_diagonal = inverse_sizes_.data();
    has_sizes_ = has_sizes_ || gives_sizes;
    const diagonal_faults mine = invert(diagonal, v_.inverse_diagonal);
    const auto [not_finite, not_positive] = global(mine.not_finite, mine.not_positive);
    if (not_positive > 0) stop_ = cg_stop::not_positive_definite;
    if (not_finite > 0) stop_ = cg_stop::not_finite;
  }

  cg_result solve() {
    b_norm_ = global_norm(run(cg_difference<T>{b_, nullptr, v_.r, nullptr}));
    if (is_zero(b_norm_.fraction)) {
      detail::for_each_row(at_, 1, n_, 1, set_elements<T>{{x_.data, 0, x_.stride}, T{}});
      return {0, 0, true, cg_stop::converged};
    }
    std::optional<wide_norm> least;
    double least_scaled = std::numeric_limits<double>::max();
    for (int futile = 0;;) {
      const wide_norm norm = true_residual();
      const double residual = norm.over(b_norm_);
      const bool is_number = is_finite(norm.fraction) && is_finite(b_norm_.fraction);
      const bool is_small = is_number && residual <= options_.tolerance;
      if (is_small) find_sizes();
      const double scaled = is_small ? scaled_residual(0) : least_scaled;
      const bool is_least = !least || norm.over(*least) < 1;
      futile = is_least || scaled < least_scaled ? 0 : futile + 1;
      if (is_least) least = norm;
      least_scaled = min(least_scaled, scaled);
      if (!is_number) {
        stop_ = cg_stop::not_finite;
      } else if (!stop_ && iterations_ == options_.max_iterations) {
        stop_ = cg_stop::iteration_limit;
      } else if (!stop_ && futile == most_futile_restarts) {
        stop_ = cg_stop::stagnation;
      }
      if (is_small && (stop_ ? scaled <= scaled_bound() : !needs_more(scaled))) {
        return {iterations_, residual, true, cg_stop::converged};
      }
      if (stop_) return {iterations_, residual, false, is_due_to_asymmetry(*stop_) ? cg_stop::not_symmetric : *stop_};
      stop_ = iterate_from(norm);
    }
  }

 private:
  static constexpr int most_futile_restarts = 3;  // chosen: in a row, with no new least residual

  // Measured: in stiffness and power-network matrices the scaled residual ends at 100 to 1,000 times the plain one.
  static constexpr double scaled_slack = 1024;

  // Chosen: some hundred times the rounding of float.
  static constexpr double least_asymmetry = 1e-5;

  // Keeps each vector aligned, and an odd number of cache lines from the next, so that they share no cache sets.
  index_t pitch() const {
    constexpr index_t line = memory_alignment / sizeof(T);
    return n_ == 0 ? 0 : (ceil_div(n_, line) | 1) * line;
  }

  template <class Pass>
  auto run(const Pass& pass) const {
    return detail::run_pass(at_, n_, pass);
  }

  template <class... Values>
  std::array<double, sizeof...(Values)> global(Values... mine) const {
    std::array<double, sizeof...(Values)> values{mine...};
    if (options_.global_sum) options_.global_sum(values.data(), static_cast<int>(values.size()));
    return values;
  }

  wide_norm global_norm(square_sum<double> mine) const {
    const auto [small, middle, big] = global(mine.small, mine.middle, mine.big);
    return wide_norm({small, middle, big});
  }

  // Leaves it in r. An operator sees only contiguous, aligned vectors.
  wide_norm true_residual() const {
    const bool is_usable = x_.stride == 1 && reinterpret_cast<std::uintptr_t>(x_.data) % memory_alignment == 0;
    if (!is_usable) run(cg_difference<T>{{x_.data, x_.stride}, nullptr, v_.p, nullptr});
    multiply_(is_usable ? x_.data : v_.p, v_.w);
    return global_norm(run(cg_difference<T>{b_, v_.w, v_.r, nullptr}));
  }

  wide_norm scaled_norm(cg_vector<const T> v) const {
    return global_norm(run(cg_difference<T>{v, nullptr, nullptr, inverse_sizes_.data()}));
  }

  // Of r, which stands for r 2^exponent. Zero if the rows' sizes are out of range, and so say nothing.
  double scaled_residual(int exponent) {
    if (!scaled_b_norm_) scaled_b_norm_ = scaled_norm(b_);
    if (is_zero(scaled_b_norm_->fraction) || !is_finite(scaled_b_norm_->fraction)) return 0;
    wide_norm norm = scaled_norm({v_.r, 1});
    norm.exponent += exponent;
    return is_finite(norm.fraction) ? norm.over(*scaled_b_norm_) : 0;
  }

  double scaled_bound() const {
    const double tolerance = options_.tolerance;
    return max(tolerance, min(scaled_slack * tolerance, __builtin_sqrt(tolerance)));
  }

  // For a plain residual that meets the tolerance. Once that has proved misleading, the scaled one must meet it too.
  bool needs_more(double scaled) {
    is_misled_ = is_misled_ || scaled > scaled_bound();
    return is_misled_ && scaled > options_.tolerance;
  }

  diagonal_faults invert(cg_vector<const T> diagonal, real* inverse) const {
    const cg_vector<const real> real_parts{reinterpret_cast<const real*>(diagonal.data),
                                           diagonal.stride * (is_complex<T> ? 2 : 1)};
    return run(cg_invert_diagonal<T>{real_parts, inverse});
  }

  // It overwrites p, w and s. `balance` and `inverse_sizes` are as in cg_read_probes.
  template <class F>
  probe_sums probe(const F& f, const real* balance, real* inverse_sizes) const {
    for (const bool is_second : {false, true}) {
      detail::for_each_row(at_, 1, n_, 1, write_probe<T>{v_.p, balance, is_second});
      f(v_.p, is_second ? v_.s : v_.w);
    }
    return run(cg_read_probes<T>{v_.w, v_.s, balance, inverse_sizes});
  }

  void find_sizes() {
    if (!std::exchange(has_sizes_, true)) probe(multiply_, nullptr, inverse_sizes_.data());
  }

  bool show_asymmetry(probe_sums mine) const {
    const auto [asymmetry, small, middle, big] =
        global(mine.asymmetry, mine.sizes.small, mine.sizes.middle, mine.sizes.big);
    const double size = square_sum<double>{small, middle, big}.root();
    return is_finite(asymmetry) && is_finite(size) && __builtin_fabs(asymmetry) > least_asymmetry * size;
  }

  // A caller may set a low limit and go on, with a matrix that is symmetric where it matters, as when boundary rows are
  // those of the identity. So at the limit the search directions themselves must show the asymmetry.
  bool is_due_to_asymmetry(cg_stop stop) {
    if (stop == cg_stop::callback || (stop == cg_stop::iteration_limit && !met_asymmetry_)) return false;
    if (stop != cg_stop::stagnation && iterations_ == 0) return false;
    find_sizes();
    if (show_asymmetry(probe(multiply_, inverse_sizes_.data(), nullptr))) return true;
    return Kind == preconditioning::custom && show_asymmetry(probe(precondition_, nullptr, nullptr));
  }

  // At the iteration limit: whether u' a p differs from p' a u, beside the geometric mean of u' a u and p' a p.
  std::optional<cg_stop> compare_directions(const cg_scalars& last) {
    const auto mine = run(pass_pair<products, product>{{{v_.u, v_.s}, {v_.p, v_.w}}, {v_.u, v_.w}});
    const auto [difference, uw] = global(mine.first.first - mine.first.second, mine.second);
    if (!is_finite(uw)) return cg_stop::not_finite;
    const double scale = __builtin_sqrt(__builtin_fabs(uw)) * __builtin_sqrt(last.ru / last.alpha);
    met_asymmetry_ = __builtin_fabs(difference) > least_asymmetry * scale;
    return std::nullopt;
  }

  void apply_operators() const {
    if constexpr (Kind == preconditioning::custom) precondition_(v_.r, v_.u);
    multiply_(v_.u, v_.w);
  }

  // u' w, after r' u if the step has not summed that.
  auto forms() const {
    if constexpr (Kind == preconditioning::custom) {
      return products{{v_.r, v_.u}, {v_.u, v_.w}};
    } else {
      return product{v_.u, v_.w};
    }
  }

  // With scalars that the host has.
  residual_sums step(const cg_scalars& scalars, real unscale) const {
    const cg_step<T, Kind> update{v_, x_, static_cast<real>(scalars.alpha), static_cast<real>(scalars.beta), unscale};
    return detail::run_iteration<Unit, decltype(forms()), real>(at_, n_, nullptr, {}, update).sums;
  }

  // Among processes the scalars pass through the host. Returns nothing if one of them wants to stop.
  std::optional<cg_iteration> sum_globally(const cg_iteration& mine) const {
    apply_operators();
    sum_pair<double, double> both{mine.sums.ru, 0};
    if constexpr (Kind == preconditioning::custom) {
      both = run(forms());
    } else {
      both.second = run(forms());
    }
    const auto [rr, ru, uw, votes] = global(mine.sums.rr, both.first, both.second, wants_stop_ ? 1.0 : 0.0);
    if (votes > 0) return std::nullopt;
    return cg_iteration{cg_recurrence<real>{mine.scalars, ru}(uw), {rr, ru}};
  }

  // Until it must stop, or the true residual is worth a look.
  std::optional<cg_stop> iterate_from(wide_norm start) {
    constexpr int widest = std::numeric_limits<real>::max_exponent - 2;  // both 2^widest and its inverse are normal
    const int exponent = max(-widest, min(start.exponent, widest));
    const auto unscale = static_cast<real>(__builtin_ldexp(1, exponent));
    const double first = __builtin_ldexp(start.fraction, start.exponent - exponent);
    // A restart must gain something; and below epsilon the recurrence says nothing about the true residual.
    const double wanted = min(options_.tolerance * b_norm_.over(start), iterations_ == 0 ? 1 : 0.5);
    const double lowest_goal = first * std::numeric_limits<real>::epsilon();
    double goal = max(first * wanted, lowest_goal);

    cg_iteration last{{}, run(cg_restart<T>{v_, static_cast<real>(__builtin_ldexp(1, -exponent))})};
    const bool is_alone = !options_.global_sum;
    for (bool is_first = true;; is_first = false, ++iterations_) {
      std::optional<cg_iteration> next = is_alone ? last : sum_globally(last);
      if (!next) return cg_stop::callback;
      if (!is_finite(next->sums.rr)) return cg_stop::not_finite;
      if (!is_first) {
        const double norm = __builtin_sqrt(next->sums.rr);
        wants_stop_ = options_.progress && !options_.progress({iterations_, norm / first * start.over(b_norm_)});
        if (wants_stop_ && is_alone) return cg_stop::callback;  // other processes hear in the next sum
        if (iterations_ == options_.max_iterations) {
          if (is_alone) apply_operators();
          return compare_directions(last.scalars);
        }
        if (norm <= goal) {
          if (norm <= lowest_goal || !has_sizes_ || !needs_more(scaled_residual(exponent))) return std::nullopt;
          goal = max(norm / 4, lowest_goal);
        }
      }
      if (is_alone) {
        apply_operators();
        const auto sums = forms();
        next = detail::run_iteration(at_, n_, &sums, cg_recurrence<real>{last.scalars, last.sums.ru},
                                     cg_step<T, Kind>{v_, x_, 0, 0, unscale});
      } else if (next->scalars.verdict == cg_verdict::step) {
        next->sums = step(next->scalars, unscale);
      }
      if (next->scalars.verdict != cg_verdict::step) return stop_for(next->scalars);
      last = *next;
    }
  }

  // Nothing means a restart. That scales the vectors up again after an underflow, which is no sign of a breakdown.
  std::optional<cg_stop> stop_for(const cg_scalars& scalars) const {
    if (scalars.verdict == cg_verdict::not_finite) return cg_stop::not_finite;
    if (scalars.verdict == cg_verdict::not_positive) return cg_stop::not_positive_definite;
    if (scalars.verdict == cg_verdict::underflow) return std::nullopt;
    // The recurrence's p' a p is a difference, which rounding alone can make negative. So it is measured.
    step(scalars, 0);
    multiply_(v_.p, v_.w);
    const double curvature = global(run(product{v_.p, v_.w}))[0];
    if (!is_finite(curvature)) return cg_stop::not_finite;
    return curvature > 0 ? std::nullopt : std::optional(cg_stop::not_positive_definite);
  }

  const site<Unit>& at_;
  index_t n_;
  cg_vector<const T> b_;
  cg_vector<T> x_;
  const Multiply& multiply_;
  const Precondition& precondition_;
  const cg_options& options_;
  scratch<T> memory_;
  scratch<real> inverse_diagonal_;
  scratch<real> inverse_sizes_;  // of the rows
  cg_work<T> v_{};
  wide_norm b_norm_;
  std::optional<wide_norm> scaled_b_norm_;
  bool has_sizes_ = false;
  bool is_misled_ = false;
  bool met_asymmetry_ = false;
  index_t iterations_ = 0;
  bool wants_stop_ = false;
  std::optional<cg_stop> stop_;
};

}  // namespace league::detail
