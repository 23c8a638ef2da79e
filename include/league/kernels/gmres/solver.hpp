// Restarted GMRES (Saad and Schultz, SIAM J. Sci. Stat. Comput. 7(3), 1986), preconditioned on the right. An iteration
// is a product and a step of Arnoldi's process (problem.hpp), with two global sums.
#pragma once

#include <league/kernels/gmres/least_squares.hpp>
#include <league/kernels/gmres/run.hpp>
#include <league/kernels/krylov/restarts.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

template <class T>
struct add_correction {
  const T* correction;  // null to put `kept` back in x
  T* kept;              // takes the old x, unless null
  strided_vector<T> x;
  real_t<T> unscale;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t i) const {
    if (!g.leads()) return;
    if (correction == nullptr) {
      x.at(g, i) = g.global(kept)[i];
      return;
    }
    const T old = x.at(g, i);
    x.at(g, i) = old + detail::times(unscale, g.global(correction)[i]);
    if (kept != nullptr) g.global(kept)[i] = old;
  }
};

LEAGUE_END_INLINE

template <class System>
class gmres_method {
  using T = typename System::number;
  using real = real_t<T>;
  using wide = wide_t<T>;
  static constexpr bool is_plain = System::kind == preconditioning::none;

 public:
  static constexpr bool diagonal_gives_sizes = false;
  static constexpr bool keeps_best = true;
  scaled_residual<System> scaled;

  static index_t vectors(index_t n, const gmres_options& options) {
    return cycle_length(n, options) + (is_plain ? 1 : 2);
  }

  explicit gmres_method(System& s)
      : scaled(s, right_preconditioned_slack),
        s_(s),
        most_(cycle_length(s.n, s.options)),
        inverse_diagonal_(s.at, System::kind == preconditioning::jacobi ? s.n : 0),
        best_x_(s.at, s.n),
        products_(s.at, 1 + 2 * padded_most()),
        host_products_(s.at.operation, device::host(), s.is_alone() ? 0 : 1 + 2 * most_),
        inverse_(s.at.operation, s.is_alone() ? s.at.where : device::host(), packed_start(most_)),
        factors_(s.at, 1 + padded_most()),
        host_factors_(s.at, 1 + padded_most()),
        norms_(s.at.operation, device::host(), most_ + 1),
        least_squares_(s.at.operation, most_) {}

  void take_diagonal(strided_vector<const T> diagonal) { s_.invert(diagonal, inverse_diagonal_.data()); }

  cg_stop explain(cg_stop stop) const {
    return stop == cg_stop::stagnation && is_singular_ ? cg_stop::breakdown : stop;
  }

  // If the matrix is singular, a cycle can make a correction out of rounding, which raises the residual without bound.
  wide_norm return_to_best(wide_norm last) const {
    if (!best_ || last.over(*best_) <= 1) return last;
    detail::for_each_row(s_.at, 1, s_.n, 1, add_correction<T>{nullptr, best_x_.data(), s_.x, 0});
    return *best_;
  }

  void iterate_from(wide_norm start) {
    const int exponent = System::exponent_for(start);
    const auto unscale = static_cast<real>(__builtin_ldexp(1, exponent));
    const double first = __builtin_ldexp(start.fraction, start.exponent - exponent);
    const double goal = first * scaled.goal_from(start, met_goal_);
    run(arnoldi_part::combination, 0, 1 / unscale);
    norms_.data()[0] = first;
    least_squares_.start(first);
    for (int count = 1; count <= most_; ++count) {
      s_.multiply(preconditioned(count - 1), s_.vector(count));
      const bool can_grow = extend_basis(count);
      if (s_.stop == cg_stop::not_finite) return;
      met_goal_ = least_squares_.residual() <= goal;
      if (!s_.report(least_squares_.residual() / first * start.over(s_.b_norm)) || met_goal_ || !can_grow) break;
    }
    if (least_squares_.columns() > 0) correct_x(start, unscale);
  }

 private:
  static constexpr index_t longest_cycle = 4096;  // chosen: the two triangles of a complex one take 256 MiB

  // Processes must agree on it, so only one that is alone can go by its rows.
  static int cycle_length(index_t n, const gmres_options& options) {
    if (options.restart < 1) fail("gmres: restart is ", options.restart, ", but must be at least 1");
    const index_t length = min(min(options.restart, options.max_iterations), options.global_sum ? options.restart : n);
    if (length > longest_cycle) fail("gmres: restart is ", options.restart, ", but can be at most ", +longest_cycle);
    return static_cast<int>(max<index_t>(length, 1));
  }

  int padded_most() const { return round_up(most_, basis_chunk<T>); }

  double run(arnoldi_part part, int count, real scale = 0) const {
    const arnoldi_problem<T> p{s_.n, s_.vector(0), s_.pitch(), count, products_.data(), factors_.data()};
    const combination<T> c{p, inverse_diagonal_.data(), is_plain ? nullptr : s_.vector(most_ + 1), scale};
    return detail::run_arnoldi(s_.at, part, c, most_, inverse_.data(), host_factors_.data());
  }

  // Of the vector that was combined last. Jacobi has been applied already.
  const T* preconditioned(int which) const {
    if constexpr (System::kind == preconditioning::custom) s_.precondition(s_.vector(which), s_.vector(most_ + 1));
    return s_.vector(is_plain ? which : most_ + 1);
  }

  // Decisions follow from the factors, so the host finds them: each kind of device would round them in its own way.
  void find_factors_globally(int count) const {
    wide* const sums = host_products_.data();
    const std::size_t bytes = (1 + 2 * static_cast<std::size_t>(count)) * sizeof(wide);
    if (s_.n == 0) {
      std::memset(sums, 0, bytes);
    } else {
      run(arnoldi_part::products, count);
      detail::transfer(s_.at.operation, s_.at.where, products_.data(), device::host(), sums, bytes);
    }
    s_.options.global_sum(reinterpret_cast<double*>(sums), static_cast<int>(bytes / sizeof(double)));
    detail::find_factors_on_host(s_.at, arnoldi_problem<T>{0, nullptr, 0, count, sums, host_factors_.data()},
                                 inverse_.data());
    upload_factors();
  }

  void upload_factors() const {
    detail::transfer(s_.at.operation, device::host(), host_factors_.data(), s_.at.where, factors_.data(),
                     (1 + padded_most()) * sizeof(T));
  }

  // Makes the new vector orthogonal to the `count` before it. Returns whether anything but rounding is left of it.
  bool extend_basis(int count) {
    if (!s_.is_alone()) find_factors_globally(count);
    double* const norms = norms_.data();
    const double squares = run(s_.is_alone() ? arnoldi_part::all : arnoldi_part::combination, count);
    norms[count] = __builtin_sqrt(s_.closing_sum(squares));

    // The column is that of the normalised vectors.
    const T* const factors = host_factors_.data();
    const double unit = 1 / (detail::sum_of_magnitudes(factors[0]) * norms[count - 1]);
    wide* const column = least_squares_.next_column();
    for (int k = 0; k < count; ++k) column[k] = detail::times(-unit * norms[k], convert<wide>(factors[1 + k]));
    const double below = unit * norms[count];
    const double noise =
        4 * std::numeric_limits<real>::epsilon() * __builtin_hypot(least_squares_.next_column_norm(), below);
    if (!is_finite(noise)) {
      s_.stop = cg_stop::not_finite;
      return false;
    }
    is_singular_ = !least_squares_.take_column(below, noise);
    return !is_singular_ && below > noise;
  }

  // The correction takes the place of the vector after those that it is made of.
  void correct_x(wide_norm start, real unscale) {
    const int count = least_squares_.columns();
    T* const factors = host_factors_.data();
    std::fill_n(factors, 1 + padded_most(), T{});
    least_squares_.solve([&](int k, wide y) { factors[1 + k] = convert<T>(detail::times(1 / norms_.data()[k], y)); });
    if (!std::all_of(factors, factors + 1 + count, is_finite<T>)) {
      s_.stop = cg_stop::not_finite;
      return;
    }
    upload_factors();
    run(arnoldi_part::combination, count);
    const bool is_best = !best_ || start.over(*best_) < 1;
    if (is_best) best_ = start;
    detail::for_each_row(s_.at, 1, s_.n, 1,
                         add_correction<T>{preconditioned(count), is_best ? best_x_.data() : nullptr, s_.x, unscale});
  }

  System& s_;
  int most_;
  scratch<T> inverse_diagonal_;
  scratch<T> best_x_;  // of those that a cycle has changed
  scratch<wide> products_;
  scratch<wide> host_products_;
  scratch<wide> inverse_;
  scratch<T> factors_;
  gpu::host_result<T> host_factors_;
  scratch<double> norms_;  // of the basis
  hessenberg_least_squares<wide> least_squares_;
  std::optional<wide_norm> best_;  // the true residual of best_x_
  bool met_goal_ = false;          // in the last cycle
  bool is_singular_ = false;       // likewise
};

}  // namespace league::detail
