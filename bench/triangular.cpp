// Sparse triangular solves, the symmetric Gauss-Seidel smoother and ILU(0), beside MKL and cuSPARSE. "league" reads the
// matrix's own values. "copied" has `copy_values`, as the peers' analyses may. No analysis is timed in a row.
#include <league/preconditioners.hpp>

#include "peers/cusparse.hpp"
#include "peers/mkl_sparse.hpp"
#include "support/grids.hpp"
#include "support/timing.hpp"

namespace league::bench {
namespace {

struct context {
  device where;
  bool is_timed;
  std::optional<mkl_sparse> mkl;
  std::optional<cusparse_peer> cusparse;
};

// The values become symmetric and diagonally dominant, so that a solve does not magnify rounding.
csr_matrix<double> dominant(csr_matrix<double> a) {
#pragma omp parallel for
  for (index_t row = 0; row < a.rows(); ++row) {
    for (index_t e = a.offsets()(row); e < a.offsets()(row + 1); ++e) {
      const index_t col = a.columns()(e);
      a.values()(e) = col == row ? a.offsets()(row + 1) - a.offsets()(row)
                                 : -random_fraction(9, std::min(row, col) * 31 + std::max(row, col));
    }
  }
  return a;
}

// Of Gauss-Seidel. From zero, it is a triangular solve.
void plain_sweep(const csr_matrix<double>& a, const tensor<double, 1>& b, std::vector<double>& x, bool backward) {
  for (index_t i = 0; i < a.rows(); ++i) {
    const index_t row = backward ? a.rows() - 1 - i : i;
    double rest = b(row);
    double diagonal = 0;
    for (index_t e = a.offsets()(row); e < a.offsets()(row + 1); ++e) {
      if (a.columns()(e) == row) diagonal = a.values()(e);
      if (a.columns()(e) != row) rest -= a.values()(e) * x[a.columns()(e)];
    }
    x[row] = rest / diagonal;
  }
}

std::vector<double> plain_factors(const csr_matrix<double>& a) {
  std::vector<double> values = to_vector(a.values());
  std::vector<index_t> diagonals(static_cast<std::size_t>(a.rows()));
  std::vector<index_t> places(diagonals.size(), -1);
  for (index_t row = 0; row < a.rows(); ++row) {
    index_t e = a.offsets()(row);
    for (index_t i = e; i < a.offsets()(row + 1); ++i) places[a.columns()(i)] = i;
    for (; a.columns()(e) < row; ++e) {
      const index_t k = a.columns()(e);
      values[e] /= values[diagonals[k]];
      for (index_t u = diagonals[k] + 1; u < a.offsets()(k + 1); ++u) {
        if (places[a.columns()(u)] > e) values[places[a.columns()(u)]] -= values[e] * values[u];
      }
    }
    diagonals[row] = e;
  }
  return values;
}

// No row has more than 81 terms, none of them far above 1 or the result.
bool is_near(const std::vector<double>& got, const std::vector<double>& want) {
  return std::equal(got.begin(), got.end(), want.begin(), want.end(),
                    [](double x, double y) { return std::fabs(x - y) <= 256 * epsilon<double> * (1 + std::fabs(y)); });
}

double bytes_of(double entries, index_t rows) { return 12 * entries + 20 * static_cast<double>(rows); }

contender beside(contender variant) {
  variant.is_peer = false;
  return variant;
}

void measure_solve(const context& on, const csr_matrix<double>& host_a, bool upper, const measure& run) {
  const index_t n = host_a.rows();
  const auto host_b = random_tensor<double>(1, n);
  std::vector<double> want(static_cast<std::size_t>(n));
  plain_sweep(host_a, host_b, want, upper);
  const csr_matrix<double> a = matrix_on(on.where, host_a);
  const auto b = to_device(on.where, host_b);
  tensor<double, 1> x(on.where, n);
  const triangular_plan plan(a, {upper});
  const triangular_plan copied(a, {upper}, {true});
  const auto entries = static_cast<double>(a.nonzeros() + n) / 2;
  workload work{arithmetic::f64,
                2 * entries,
                bytes_of(entries, n),
                8 * static_cast<double>(n),
                [&] { poison(x); },
                [&] { return is_near(to_vector(x), want); },
                {{"league", [&] { plan.solve(b, x); }}, beside({"copied", [&] { copied.solve(b, x); }})}};
  if (on.mkl) work.contenders.push_back(on.mkl->solve(a, {upper}, b.data(), x.data()));
  if (on.cusparse) work.contenders.push_back(on.cusparse->solve(a, {upper}, b.data(), x.data()));
  run(work);
  if (!on.is_timed) return;
  std::printf("  making the plan takes %.1f solves\n",
              seconds_per_call([&] { const triangular_plan made(a, {upper}); }, 0.1) /
                  seconds_per_call([&] { plan.solve(b, x); }, 0.1));
}

void measure_smoother(const context& on, const csr_matrix<double>& host_a, const measure& run) {
  const index_t n = host_a.rows();
  const auto host_b = random_tensor<double>(1, n);
  const auto start = random_tensor<double>(2, n);
  std::vector<double> want = to_vector(start);
  for (const bool backward : {false, true}) plain_sweep(host_a, host_b, want, backward);
  const csr_matrix<double> a = matrix_on(on.where, host_a);
  const auto b = to_device(on.where, host_b);
  tensor<double, 1> x(on.where, n);
  const auto smoother = symmetric_gauss_seidel(a);
  const auto copied = symmetric_gauss_seidel(a, {true});
  const auto entries = 1.5 * static_cast<double>(a.nonzeros());
  workload work{arithmetic::f64,
                2 * entries,
                bytes_of(entries, 2 * n),
                16 * static_cast<double>(n),
                [&] { copy(start, x); },
                [&] { return is_near(to_vector(x), want); },
                {{"league", [&] { smoother.smooth(b, x); }}, beside({"copied", [&] { copied.smooth(b, x); }})}};
  if (on.mkl) work.contenders.push_back(on.mkl->smooth(a, b.data(), x.data()));
  run(work);
}

void measure_factorisation(const context& on, const csr_matrix<double>& host_a, const measure& run) {
  const std::vector<double> want = plain_factors(host_a);
  const csr_matrix<double> a = matrix_on(on.where, host_a);
  auto m = ilu0(a);
  tensor<double, 1> factors(on.where, a.nonzeros());
  const auto entries = static_cast<double>(a.nonzeros());
  workload work{arithmetic::f64,
                2 * entries,
                20 * entries,
                8 * entries,
                [&] { poison(factors); },
                [&] { return is_near(to_vector(factors), want); },
                {{"league", [&] { m.update_values(); }, [] {}, [&] { copy(m.factors().values(), factors); }}}};
  if (on.mkl) work.contenders.push_back(on.mkl->ilu0(a, factors.data()));
  if (on.cusparse) work.contenders.push_back(on.cusparse->ilu0(a, factors.data()));
  run(work);
}

}  // namespace

void add_workloads(const settings& run) {
  const context on{run.where, run.timed && !run.tiny, mkl_sparse::open(run), cusparse_peer::open(run)};
  constexpr int rounds = 3;
  const auto solve = [&](const std::string& name, bool upper, const std::function<csr_matrix<double>()>& make) {
    add((upper ? "upper solve " : "lower solve ") + name,
        [=](const measure& m) { measure_solve(on, dominant(make()), upper, m); }, rounds);
  };
  const int side = run.tiny ? (run.sizes.empty() ? 6 : std::min(run.sizes.front(), 64)) : 100;
  const std::string cube = detail::join("27-point ", side, "^3");
  solve(cube, false, [=] { return stencil_27(side); });
  solve(cube, true, [=] { return stencil_27(side); });
  if (!run.tiny) {
    solve("27-point 24^3", false, [] { return stencil_27(24); });
    solve("7-point 128^3", false, [] { return star_stencil(128, 3); });
    solve("5-point 1024^2", false, [] { return star_stencil(1024, 2); });
    solve("3x3 blocks 48^3", false, [] { return stencil_27(48, 3); });
    solve("random 2^20", false, [] { return random_rows(1 << 20, 16); });
  }
  add("smoother " + cube, [=](const measure& m) { measure_smoother(on, dominant(stencil_27(side)), m); }, rounds);
  add("ilu0 " + cube, [=](const measure& m) { measure_factorisation(on, dominant(stencil_27(side)), m); }, rounds);
}

}  // namespace league::bench
