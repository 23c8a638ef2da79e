// The iterative solvers: with Jacobi on 27-point stencils, beside the same methods as plain OpenMP loops on the host,
// or with ILU(0) on the Matrix Market files given.
#include <league/sparse.hpp>

#include "peers/solver_loops.hpp"
#include "support/harness.hpp"
#include "support/matrices.hpp"

namespace league::bench {
namespace {

enum class method { cg, gmres, bicgstab };

struct method_facts {
  method which;
  const char* name;
  int iterations;
  double products;  // in an iteration
  double read;      // vectors that an iteration must read beside those of its products, on average
  double written;
  void (solver_loops::*loops)(const double*, double*, int);
};

constexpr method_facts methods[] = {
    {method::cg, "cg", 50, 1, 4, 3, &solver_loops::cg},
    {method::gmres, "gmres", solver_loops::restart, 1, solver_loops::restart + 2, 1, &solver_loops::gmres},
    {method::bicgstab, "bicgstab", 10, 2, 9, 5, &solver_loops::bicgstab}};

template <class A, class T>
cg_result solve(method which, const A& a, const tensor<T, 1>& b, tensor<T, 1>& x, index_t iterations) {
  fill(x, 0);
  if (which == method::cg) return cg(a, b, x, {0, iterations, true});
  return which == method::gmres ? gmres(a, b, x, {0, iterations, true}) : bicgstab(a, b, x, {0, iterations, true});
}

template <class T>
csr_matrix<T> moved_to(device where, const csr_matrix<T>& a) {
  return {a.rows(), a.cols(), to_device(where, a.offsets()), to_device(where, a.columns()),
          to_device(where, a.values())};
}

template <class T>
workload iterations_of(const method_facts& m, const csr_matrix<T>& a, index_t iterations, tensor<T, 1>& x,
                       int readings) {
  const double rows = static_cast<double>(a.rows() * iterations) * sizeof(T);
  const double entries = static_cast<double>(a.nonzeros() * iterations) * m.products * readings;
  workload work{arithmetic::f64,
                2 * entries,
                (sizeof(T) + 4) * entries + (m.read + m.written + m.products / 2) * rows,
                m.written * rows,
                [&] { poison(x); },
                {},
                {}};
  work.steps = static_cast<int>(iterations);
  return work;
}

// The diagonal varies, so that Jacobi has something to do. A wind makes the matrix unsymmetric.
csr_matrix<double> stencil(index_t side, double wind) {
  csr_matrix<double> a = stencil_27(side);
  for (index_t row = 0; row < a.rows(); ++row) {
    for (index_t e = a.offsets()(row); e < a.offsets()(row + 1); ++e) {
      const index_t col = a.columns()(e);
      a.values()(e) = col == row ? 26 + static_cast<double>(row % 7) / 64 : (col < row ? -1 - wind : -1 + wind);
    }
  }
  return a;
}

void measure_stencil(device where, const method_facts& m, index_t side, int iterations, const measure& run) {
  const csr_matrix<double> host_a = stencil(side, m.which == method::cg ? 0 : 0.125);
  const auto host_b = random_tensor<double>(1, host_a.rows());
  solver_loops plain(host_a);
  std::vector<double> expected(host_a.rows());
  (plain.*m.loops)(host_b.data(), expected.data(), iterations);

  const csr_matrix<double> a = moved_to(where, host_a);
  const spmv_plan plan(a);
  const auto b = to_device(where, host_b);
  tensor<double, 1> x(where, a.rows());
  workload work = iterations_of(m, a, iterations, x, 1);
  work.is_right = [&] {
    const std::vector<double> got = to_vector(x);
    return std::equal(got.begin(), got.end(), expected.begin(),
                      [](double u, double v) { return std::abs(u - v) < 1e-10; });
  };
  const auto solve_with = [&](const auto& matrix) {
    if (solve(m.which, matrix, b, x, iterations).iterations != iterations) throw error("the solver stopped early");
  };
  work.contenders.push_back({"league", [&] { solve_with(plan); }});
  work.contenders.push_back({"no plan", [&] { solve_with(a); }});
  work.contenders.back().is_peer = false;
  if (where.is_host()) work.contenders.push_back({"loop", [&] { (plain.*m.loops)(b.data(), x.data(), iterations); }});
  run(work);
}

// Whether `reported` is |b - a x| / |b|, within the rounding of the product.
template <class T>
bool is_residual(const csr_matrix<T>& a, const tensor<T, 1>& b, const std::vector<T>& x, double reported) {
  double residual = 0;
  double size = 0;
  double rounding = 0;
  for (index_t row = 0; row < a.rows(); ++row) {
    T left = b(row);
    double terms = std::abs(left);
    for (index_t e = a.offsets()(row); e < a.offsets()(row + 1); ++e) {
      const T term = a.values()(e) * x[a.columns()(e)];
      left -= term;
      terms += std::abs(term);
    }
    residual = std::hypot(residual, std::abs(left));
    size = std::hypot(size, std::abs(b(row)));
    rounding = std::hypot(rounding, terms * 0x1p-50 * (a.offsets()(row + 1) - a.offsets()(row) + 2));
  }
  return std::abs(residual - reported * size) <= rounding + 1e-12 * residual;
}

// To a tolerance of 1e-8, for a random b. A matrix that has no ILU(0) goes without.
template <class T>
void measure_file(const settings& on, const method_facts& m, const csr_matrix<T>& host_a, const measure& run) {
  const csr_matrix<T> a = moved_to(on.where, host_a);
  const spmv_plan plan(a);
  std::optional<ilu0_preconditioner<T>> factors;
  std::string preconditioner = "with ILU(0)";
  try {
    factors = ilu0(a);
  } catch (const argument_error& problem) {
    preconditioner = detail::join("with no preconditioner (", problem.what(), ")");
  }
  const auto host_b = random_tensor<T>(1, a.rows());
  const auto b = to_device(on.where, host_b);
  tensor<T, 1> x(on.where, a.rows());
  cg_result result;
  const auto solve_with = [&, most = on.tiny ? 5 : 1000](const auto&... given) {
    fill(x, 0);
    result = m.which == method::gmres ? gmres(plan, b, x, given..., {1e-8, most})
                                      : bicgstab(plan, b, x, given..., {1e-8, most});
  };
  const auto whole_solve = [&] { factors ? solve_with(*factors) : solve_with(); };
  whole_solve();
  workload work = iterations_of(m, a, std::max<index_t>(result.iterations, 1), x, factors ? 2 : 1);
  work.is_right = [&] {
    return result.stop == cg_stop::not_finite || is_residual(host_a, host_b, to_vector(x), result.relative_residual);
  };
  work.contenders.push_back({"league", whole_solve});
  run(work);
  std::printf("  %s after %lld iterations, at a relative residual of %.2g, %s\n", to_string(result.stop),
              static_cast<long long>(result.iterations), result.relative_residual, preconditioner.c_str());
}

}  // namespace

void add_workloads(const settings& run) {
  const auto usual = run.where.kind() == device_kind::cpu ? std::vector{24, 100} : std::vector{22, 47, 100};
  for (const std::string& path : run.files) {
    bool is_square = false;
    with_matrix_file(path, [&](const auto& a) { is_square = a.rows() == a.cols(); });
    if (!is_square) {
      note("skipped", path + ", which is not square");
      continue;
    }
    for (const method_facts& m : {methods[1], methods[2]}) {
      add(
          detail::join(m.name, " ", path.substr(path.rfind('/') + 1)),
          [=](const measure& timed) { with_matrix_file(path, [&](const auto& a) { measure_file(run, m, a, timed); }); },
          3);
    }
  }
  if (!run.files.empty()) return;
  for (const method_facts& m : methods) {
    for (const int side : run.tiny ? std::vector{7} : usual) {
      add(
          detail::join(m.name, " 27-point stencil ", side, "^3"),
          [=](const measure& timed) { measure_stencil(run.where, m, side, run.tiny ? 5 : m.iterations, timed); }, 3);
    }
  }
}

}  // namespace league::bench
