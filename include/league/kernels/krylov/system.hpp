// A linear system as an iterative method sees it: its operators, its work vectors, and sums over all processes. Every
// decision follows from such sums alone, so all processes take the same ones.
#pragma once

#include <array>
#include <optional>

#include <league/kernels/krylov/options.hpp>
#include <league/kernels/krylov/probes.hpp>
#include <league/kernels/krylov/run.hpp>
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

// Multiply and Precondition are called as f(from, to), on work vectors. There are at least four of those: a true
// residual comes in the first, and it and the probes overwrite the next three.
template <class Unit, class T, preconditioning Kind, class Multiply, class Precondition, class Options>
class linear_system {
 public:
  using number = T;
  using real = real_t<T>;
  static constexpr preconditioning kind = Kind;

  const site<Unit>& at;
  const index_t n;
  const strided_vector<const T> b;
  const strided_vector<T> x;
  const Multiply& multiply;
  const Precondition& precondition;
  const Options& options;

  wide_norm b_norm;
  index_t iterations = 0;
  std::optional<cg_stop> stop;
  index_t faulty_row = -1;
  bool wants_stop = false;  // this process's callback has returned false

  linear_system(const site<Unit>& place, index_t rows, strided_vector<const T> right, strided_vector<T> unknown,
                const Multiply& matrix, const Precondition& preconditioner, const Options& settings, index_t vectors)
      : at(place),
        n(rows),
        b(right),
        x(unknown),
        multiply(matrix),
        precondition(preconditioner),
        options(settings),
        memory_(at, max<index_t>(vectors, 4) * pitch()) {}

  // Keeps each vector aligned, and an odd number of cache lines from the next, so that they share no cache sets.
  index_t pitch() const {
    constexpr index_t line = memory_alignment / sizeof(T);
    return n == 0 ? 0 : (ceil_div(n, line) | 1) * line;
  }

  T* vector(index_t which) const { return memory_.data() + which * pitch(); }
  bool is_alone() const { return !options.global_sum; }

  template <class Pass>
  auto run(const Pass& pass) const {
    return detail::run_pass(at, n, pass);
  }

  template <class... Values>
  std::array<double, sizeof...(Values)> global(Values... mine) const {
    return global_sum(std::array<double, sizeof...(Values)>{mine...});
  }

  // Of a struct of doubles.
  template <class Sum>
  Sum global_sum(const Sum& mine) const {
    auto values = detail::bit_cast<std::array<double, sizeof(Sum) / sizeof(double)>>(mine);
    if (!is_alone()) options.global_sum(values.data(), static_cast<int>(values.size()));
    return detail::bit_cast<Sum>(values);
  }

  // run_iteration, with forms that are summed over all processes. The step's sums are this one's alone.
  template <class Forms, class Next, class Step>
  iteration_of<Forms, Next, Step> iterate(const Forms& forms, const Next& next, Step step) const {
    auto result =
        detail::run_iteration(at, n, is_alone() ? iteration_part::both : iteration_part::forms, forms, next, step);
    if (is_alone()) return result;
    result.scalars = next(global_sum(result.forms));
    if (result.scalars.verdict != step_verdict::step) return result;
    step.take(result.scalars);
    result.sums = detail::run_iteration(at, n, iteration_part::step, forms, next, step).sums;
    return result;
  }

  // An iteration's last sum. It also tells every process whether some callback wanted to stop after the one before.
  double closing_sum(double mine) {
    const auto [total, votes] = global(mine, wants_stop ? 1.0 : 0.0);
    if (votes > 0) stop = cg_stop::callback;
    return total;
  }

  // Counts an iteration, and returns whether another may follow.
  bool report(double relative_residual) {
    ++iterations;
    if (!stop) wants_stop = options.progress && !options.progress({iterations, relative_residual});
    if (wants_stop && is_alone()) stop = cg_stop::callback;
    return !stop && iterations < options.max_iterations;
  }

  wide_norm norm_of(const difference_pass<T>& pass) {
    const auto mine = run(pass);
    if (faulty_row < 0 && pass.weights == nullptr) faulty_row = mine.second.number();
    return wide_norm(global_sum(mine.first));
  }

  // An operator sees only contiguous, aligned vectors.
  wide_norm true_residual() {
    const bool is_usable = x.stride == 1 && reinterpret_cast<std::uintptr_t>(x.data) % memory_alignment == 0;
    if (!is_usable) run(difference_pass<T>{{x.data, x.stride}, nullptr, vector(2), nullptr});
    multiply(is_usable ? x.data : vector(2), vector(1));
    return norm_of({b, vector(1), vector(0), nullptr});
  }

  // The power of two by which the work vectors are divided, for a residual of this norm. It and its inverse are normal.
  static int exponent_for(wide_norm residual) {
    constexpr int widest = std::numeric_limits<real>::max_exponent - 2;
    return max(-widest, min(residual.exponent, widest));
  }

  // `balance` and `inverse_sizes` are as in read_probes.
  template <class F>
  probe_sums probe(const F& f, const real* balance, real* inverse_sizes) const {
    for (const bool is_second : {false, true}) {
      detail::for_each_row(at, 1, n, 1, write_probe<T>{vector(2), balance, is_second});
      f(vector(2), vector(is_second ? 3 : 1));
    }
    return run(read_probes<T>{vector(1), vector(3), balance, inverse_sizes});
  }

  // Stops the solver if some process has a row that is not finite, and returns whether one has a row that is unusable.
  bool has_unusable_row(diagonal_faults mine) {
    const auto [not_finite, unusable] = global(mine.not_finite.count(), mine.unusable.count());
    if (not_finite > 0) stop = cg_stop::not_finite;
    faulty_row = (not_finite > 0 ? mine.not_finite : mine.unusable).number();
    return not_finite == 0 && unusable > 0;
  }

  // For Jacobi, with a diagonal of any sign or phase.
  void invert(strided_vector<const T> diagonal, T* inverse) {
    if (!has_unusable_row(run(invert_diagonal<T>{diagonal, inverse}))) return;
    if (faulty_row < 0) fail(at.operation, ": Jacobi cannot divide by the diagonal of a row that another process has");
    fail(at.operation, ": the diagonal of row ", faulty_row, " is zero, missing or too small for Jacobi to divide by");
  }

 private:
  scratch<T> memory_;
};

}  // namespace league::detail
