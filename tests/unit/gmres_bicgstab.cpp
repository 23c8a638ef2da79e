#include <thread>

#include <league/bicgstab.hpp>
#include <league/gmres.hpp>
#include <league/matrix_market.hpp>
#include <league/preconditioners.hpp>

#include "support/devices.hpp"
#include "support/public_data.hpp"
#include "support/systems.hpp"

namespace league::test {
namespace {

#ifdef LEAGUE_TEST_FEW_KERNELS
using all_types = std::tuple<double, complex_double>;
#else
using all_types = std::tuple<float, double, complex_float, complex_double>;
#endif

enum class method { gmres, bicgstab };

template <class A, class B, class X, class... Preconditioner>
cg_result run(method which, const gmres_options& o, const A& a, B&& b, X&& x, const Preconditioner&... m) {
  return which == method::gmres
             ? gmres(a, b, x, m..., o)
             : bicgstab(a, b, x, m...,
                        bicgstab_options{o.tolerance, o.max_iterations, o.jacobi, o.progress, o.global_sum});
}

// From zero.
template <class A, class T, class... Preconditioner>
solution<T> solve(method which, const gmres_options& options, const A& a, const std::vector<T>& b,
                  const Preconditioner&... m) {
  line<T> given(b, 2);
  line<T> x(std::vector<T>(b.size()), 3);
  const cg_result result = run(which, options, a, given.there(), x.there(), m...);
  given.require_untouched();
  CHECK(result.converged == (result.stop == cg_stop::converged));
  return {result, x.result()};
}

template <class T>
T diagonal_of(int row) {
  if constexpr (detail::is_complex<T>) {
    return T(-3 - row % 25, row % 4);
  } else {
    return static_cast<T>(-3 - row % 25);
  }
}

// Diagonally dominant, and neither symmetric nor positive.
template <class T>
csr_matrix<T> upwind_matrix(int n) {
  return band_matrix<T>(n, 1, [](int row, int col) {
    return row == col ? diagonal_of<T>(row) : detail::convert<T>(row < col ? 0.25 : 1.75);
  });
}

csr_matrix<double> dense_matrix(const std::vector<std::vector<double>>& rows) {
  const auto n = static_cast<int>(rows.size());
  return band_matrix<double>(n, n, [&](int row, int col) { return rows[row][col]; });
}

template <class T>
void check_solved(const csr_matrix<T>& a, const std::vector<T>& b, const solution<T>& got, double tolerance) {
  CHECK(got.result.stop == cg_stop::converged);
  CHECK(got.result.relative_residual <= tolerance);
  CHECK(std::fabs(residual(a, b, got.x) - got.result.relative_residual) <= 16 * unit_roundoff<T>());
}

TEMPLATE_LIST_TEST_CASE("gmres and bicgstab solve with every preconditioner", "[krylov]", all_types) {
  using T = TestType;
  const method which = GENERATE(method::gmres, method::bicgstab);
  const double tolerance = is_slow_device() ? 1e-3 : (sizeof(detail::real_t<T>) == 4 ? 1e-5 : 1e-10);
  for (const int n : {1, is_slow_device() ? 300 : 9001}) {
    CAPTURE(which, n);
    const csr_matrix<T> a = upwind_matrix<T>(n);
    const std::vector<T> b = random_vector<T>(n);
    gmres_options options{tolerance};
    options.restart = 11;
    const solution<T> plain = solve(which, options, a, b);
    check_solved(a, b, plain, tolerance);

    const auto multiply = [&](view<const T, 1> from, view<T, 1> to) { spmv(1, a, from, 0, to); };
    line<T> diagonal(generate(n, diagonal_of<T>), 2);
    const solution<T> given = solve(which, options, multiply, b, jacobi(diagonal.there()));
    const auto inverse = band_matrix<T>(n, 0, [](int row, int) { return T(1) / diagonal_of<T>(row); });
    const solution<T> custom = solve(which, options, a, b, [&](auto r, auto z) { spmv(1, inverse, r, 0, z); });
    options.jacobi = true;
    const solution<T> scaled = solve(which, options, a, b);
    check_solved(a, b, scaled, tolerance);
    check_solved(a, b, custom, tolerance);
    CHECK(same_bits(given.x, scaled.x));
    CHECK(custom.result.iterations == scaled.result.iterations);
    CHECK(2 * scaled.result.iterations <= std::max<index_t>(plain.result.iterations, 2));
  }
}

// A cyclic shift's residual stays whole until the Krylov space is everything.
TEST_CASE("gmres finds the least residual that its space holds", "[krylov]") {
  constexpr int n = 19;
  const auto shift = band_matrix<double>(n, n, [](int row, int col) { return row == (col + 1) % n ? 1.0 : 0.0; });
  const std::vector<double> b = generate(n, [](index_t i) { return i == 0 ? 3.0 : 0.0; });
  std::vector<double> reported;
  gmres_options options;
  options.progress = [&](const cg_progress& state) { return reported.push_back(state.relative_residual), true; };
  const solution<double> whole = solve(method::gmres, options, shift, b);
  check_solved(shift, b, whole, 1e-15);
  REQUIRE(reported.size() == n);
  for (int i = 0; i < n; ++i) CHECK(std::fabs(reported[i] - (i < n - 1 ? 1 : 0)) <= 4 * n * unit_roundoff<double>());
  options.restart = 3;
  const solution<double> stuck = solve(method::gmres, options, shift, b);
  CHECK(!stuck.result.converged);
  CHECK(stuck.result.iterations == 9);
  CHECK(stuck.result.relative_residual == 1);
}

TEST_CASE("the residual that a method reports as it goes is the true one", "[krylov][ordering]") {
  const method which = GENERATE(method::gmres, method::bicgstab);
  const auto a = upwind_matrix<double>(600);
  const std::vector<double> b = random_vector<double>(600);
  cg_progress last;
  gmres_options options{0, 100, true};
  options.progress = [&](const cg_progress& state) {
    return (last = state).iteration < (which == method::gmres ? 10 : 4);
  };
  const solution<double> stopped = solve(which, options, a, b);
  CHECK(stopped.result.stop == cg_stop::callback);
  CHECK(stopped.result.iterations == last.iteration);
  CHECK(std::fabs(residual(a, b, stopped.x) - last.relative_residual) < 1e-14);
  const solution<double> limited = solve(which, {0, last.iteration, true}, a, b);
  CHECK(limited.result.stop == cg_stop::iteration_limit);
  CHECK(same_bits(limited.x, stopped.x));
}

TEST_CASE("gmres and bicgstab leave a solution as it is, and take zeros and nothing", "[krylov]") {
  const method which = GENERATE(method::gmres, method::bicgstab);
  const auto a = diagonal_matrix({2, -4});
  line<double> x{1, -2};
  const cg_result result = run(which, {}, a, line<double>{2, 8}.there(), x.there());
  CHECK((result.converged && result.iterations == 0));
  x.require_untouched();
  CHECK(run(which, {}, a, line<double>{0, 0}.there(), x.there()).converged);
  CHECK(x.result() == std::vector<double>{0, 0});
  CHECK(solve(which, {}, diagonal_matrix({}), std::vector<double>{}).result.converged);
}

TEST_CASE("gmres and bicgstab do not depend on the size of a or b", "[krylov]") {
  const method which = GENERATE(method::gmres, method::bicgstab);
  const auto solve_scaled = [&](int a_exponent, int b_exponent) {
    const auto a = band_matrix<double>(
        7, 1, [&](int row, int col) { return std::ldexp(row == col ? 4 + row : col - row, a_exponent); });
    std::vector<double> x =
        solve(which, {}, a, generate(7, [&](index_t i) { return std::ldexp(i - 2, b_exponent); })).x;
    for (double& element : x) element = std::ldexp(element, a_exponent - b_exponent);
    return x;
  };
  const std::vector<double> usual = solve_scaled(0, 0);
  CHECK(std::fabs(4 * usual[0] + usual[1] + 2) < 1e-7);
  CHECK(same_bits(solve_scaled(800, 900), usual));
  CHECK(same_bits(solve_scaled(-800, -900), usual));
}

TEST_CASE("a breakdown is survived or named, and is never convergence", "[krylov]") {
  const method which = GENERATE(method::gmres, method::bicgstab);
  CAPTURE(which);
  // The first residual is orthogonal to its product.
  const auto swap = dense_matrix({{0, 1}, {1, 0}});
  check_solved(swap, {1, 0}, solve(which, {}, swap, std::vector<double>{1, 0}), 1e-8);

  for (const auto& singular : {dense_matrix({{1, 2}, {2, 4}}), dense_matrix({{0, 0}, {0, 0}})}) {
    const solution<double> got = solve(which, {}, singular, std::vector<double>{1, 0});
    CHECK(got.result.stop == cg_stop::breakdown);
    CHECK(got.result.iterations < 30);
    CHECK(std::fabs(got.result.relative_residual - residual(singular, std::vector<double>{1, 0}, got.x)) < 1e-6);
  }

  // Every vector is orthogonal to its product, which stops BiCGStab alone.
  const auto skew = band_matrix<double>(10, 1, [](int row, int col) { return (col - row) * (1 + (row + col) / 7.0); });
  CHECK(solve(which, {}, skew, random_vector<double>(10)).result.stop ==
        (which == method::gmres ? cg_stop::converged : cg_stop::breakdown));
}

// Poisson's equation on a ring has no solution unless b's mean is zero. Later cycles work on rounding alone.
TEST_CASE("gmres does not spoil its first cycle's result on a singular matrix", "[krylov]") {
  constexpr int n = 10;
  const auto ring = band_matrix<double>(n, n, [](int row, int col) {
    return row == col ? 2.0 : ((row + 1) % n == col || (col + 1) % n == row ? -1.0 : 0.0);
  });
  for (int trial = 0; trial < 3; ++trial) {
    const std::vector<double> b = random_vector<double>(n);
    const solution<double> first = solve(method::gmres, {1e-8, n}, ring, b);
    const solution<double> got = solve(method::gmres, {}, ring, b);
    CHECK(!got.result.converged);
    CHECK(got.result.relative_residual < first.result.relative_residual + 1e-12);
    line<double> given(b);
    line<double> x(got.x);
    CHECK(gmres(ring, given.there(), x.there(), {1e-8, 0}).relative_residual == got.result.relative_residual);
  }
}

TEST_CASE("gmres and bicgstab name the row of a NaN or of a bad diagonal", "[krylov]") {
  const method which = GENERATE(method::gmres, method::bicgstab);
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const auto check = [&](const solution<double>& got, index_t row) {
    CHECK(got.result.stop == cg_stop::not_finite);
    CHECK(got.result.row == row);
    CHECK(got.x == std::vector<double>(3));
  };
  const std::vector<double> ones{1, 1, 1};
  check(solve(which, {}, diagonal_matrix({1, 2, 3}), std::vector<double>{1, nan, nan}), 1);
  check(solve(which, {}, dense_matrix({{1, 0, 0}, {0, 1, 0}, {nan, 0, 1}}), ones), 2);
  check(solve(which, {1e-8, 10, true}, diagonal_matrix({1, nan, 3}), ones), 1);
  check(solve(which, {}, diagonal_matrix({1, 2, 3}), ones, [&](auto /*r*/, auto z) { fill(z, nan); }), -1);
  CHECK_THROWS_WITH(solve(which, {1e-8, 10, true}, diagonal_matrix({1, 2, 0}), ones),
                    contains("the diagonal of row 2 is zero"));
}

TEST_CASE("gmres and bicgstab refuse bad arguments in their own names", "[krylov]") {
  const auto a = diagonal_matrix({1, 2});
  line<double> b{1, 1};
  line<double> x(2);
  gmres_options options;
  options.restart = 0;
  CHECK_THROWS_WITH(gmres(a, b.there(), x.there(), options), "gmres: restart is 0, but must be at least 1");
  options.restart = 5000;
  options.global_sum = [](double* /*values*/, int /*count*/) {};
  CHECK_THROWS_WITH(gmres(a, b.there(), x.there(), options), "gmres: restart is 5000, but can be at most 4096");
  CHECK_THROWS_WITH(bicgstab(a, b.there(), b.there()), "bicgstab: x overlaps b");
  CHECK_THROWS_WITH(bicgstab(a, b.there(), x.there(), {-1}), contains("bicgstab: tolerance is -1"));
  x.require_untouched();
}

TEST_CASE("gmres and bicgstab are not misled by rows that a penalty has scaled", "[krylov]") {
  const method which = GENERATE(method::gmres, method::bicgstab);
  const bool is_scaled = GENERATE(false, true);
  CAPTURE(which, is_scaled);
  const auto a =
      band_matrix<double>(5, 1, [](int row, int col) { return row != col ? -1 : (row % 4 == 0 ? 1e12 : 2); });
  const solution<double> got = solve(which, {1e-8, 200, is_scaled}, a, std::vector<double>{1e12, 0, 0, 0, 2e12});
  CHECK(got.result.converged);
  for (int i = 0; i < 5; ++i) CHECK(std::fabs(got.x[i] - (1 + i / 4.0)) < 1e-6);
}

TEST_CASE("the processes of gmres and bicgstab take the same decisions, though one has no rows", "[krylov]") {
  constexpr int n = 40;
  constexpr index_t cuts[] = {0, 15, 15, n};
  const method which = GENERATE(method::gmres, method::bicgstab);
  const cg_stop expected = GENERATE(cg_stop::converged, cg_stop::callback);
  const csr_matrix<double> a = upwind_matrix<double>(n);
  const std::vector<double> b = random_vector<double>(n);
  const auto all_b = on_device(b);
  const auto all_diagonal = on_device(generate(n, diagonal_of<double>));
  auto all_x = on_device(std::vector<double>(n));
  meeting everyone(3);
  cg_result results[3];
  const auto process = [&](int rank) {
    const auto mine = [&](auto&& v) { return v.slice(0, cuts[rank], cuts[rank + 1]); };
    const auto multiply = [&](view<const double, 1> from, view<double, 1> to) {
      std::vector<double> whole(n);
      copy(from, mine(view_of(whole)));
      everyone.sum(rank, whole.data(), n);
      const std::vector<exact> y = product(a, whole);
      whole = generate(n, [&](index_t i) { return static_cast<double>(y[i].re); });
      copy(mine(view_of(whole)), to);
    };
    gmres_options options;
    options.global_sum = [&](double* values, int count) { everyone.sum(rank, values, count); };
    if (rank == 1 && expected == cg_stop::callback)
      options.progress = [](const cg_progress& state) { return state.iteration < 2; };
    results[rank] = run(which, options, multiply, mine(all_b), mine(all_x), jacobi(mine(all_diagonal)));
  };
  std::thread others[] = {std::thread(process, 1), std::thread(process, 2)};
  process(0);
  for (std::thread& other : others) other.join();

  for (const cg_result& result : results) {
    CHECK(result.stop == expected);
    CHECK(result.iterations ==
          (expected == cg_stop::callback ? 3 : solve(which, {1e-8, 100, true}, a, b).result.iterations));
    CHECK(result.relative_residual == results[0].relative_residual);
  }
  CHECK(std::fabs(residual(a, b, to_vector(all_x)) - results[0].relative_residual) < 1e-15);
}

// Each has a copy of one block, so there is nothing to exchange.
TEST_CASE("processes on different kinds of device decide from the same bits", "[krylov]") {
  const method which = GENERATE(method::gmres, method::bicgstab);
  const auto a = upwind_matrix<double>(40);
  const std::vector<double> b = random_vector<double>(40);
  meeting both(2);
  std::vector<double> estimates[2];
  const auto process = [&](int rank, device where) {
    const auto multiply = [&](view<const double, 1> from, view<double, 1> to) {
      const std::vector<exact> y = product(a, to_vector(from));
      const std::vector<double> rounded = generate(40, [&](index_t i) { return static_cast<double>(y[i].re); });
      copy(view_of(rounded), to);
    };
    gmres_options options{0, 10};
    options.global_sum = [&](double* values, int count) { both.sum(rank, values, count); };
    options.progress = [&](const cg_progress& at) { return estimates[rank].push_back(at.relative_residual), true; };
    const std::vector<double> zeros(40);
    auto x = to_device(where, view_of(zeros));
    run(which, options, multiply, to_device(where, view_of(b)), x);
  };
  std::thread other(process, 1, device::host());
  process(0, device::preferred());
  other.join();
  CHECK(estimates[0].size() == 10);
  CHECK(same_bits(estimates[0], estimates[1]));
}

TEST_CASE("gmres and bicgstab give the same bits at every thread count", "[krylov]") {
  if (is_slow_device()) return;
  const method which = GENERATE(method::gmres, method::bicgstab);
  const csr_matrix<double> a = upwind_matrix<double>(100003);
  const std::vector<double> b = random_vector<double>(a.rows());
  const int usual = omp_get_max_threads();
  const auto found = generate(3, [&](index_t i) {
    omp_set_num_threads(1 + static_cast<int>(i * (i + 1) / 2));
    return solve(which, {1e-10, 100, true}, a, b);
  });
  omp_set_num_threads(usual);
  check_solved(a, b, found[0], 1e-10);
  for (const solution<double>& got : found) CHECK(same_bits(got.x, found[0].x));
}

#ifndef LEAGUE_TEST_FEW_KERNELS
// Of SciPy 1.17's gmres(a m, b, rtol=1e-8, restart=30) and bicgstab(a, b, rtol=1e-8, M=m).
struct scipy_count {
  method which;
  bool has_ilu;  // or else Jacobi
  double least;
  double most;
};

template <class T>
void check_public_matrix(const std::string& path, const std::vector<scipy_count>& counts) {
  const auto a = read_matrix_market<T>(path, device::preferred());
  const std::vector<T> b = known_right_side(a);
  for (const scipy_count& scipy : counts) {
    const solution<T> got =
        scipy.has_ilu ? solve(scipy.which, {}, a, b, ilu0(a)) : solve(scipy.which, {1e-8, 10000, true}, a, b);
    const auto iterations = static_cast<double>(got.result.iterations);
    CAPTURE(path, scipy.which, scipy.has_ilu, iterations);
    CHECK(got.result.converged);
    CHECK(residual(a, b, got.x) <= 1e-8);
    CHECK((iterations >= 0.9 * scipy.least - 1 && iterations <= 1.1 * scipy.most + 1));
  }
}

TEST_CASE("gmres and bicgstab solve the public matrices in about SciPy's iterations", "[krylov]") {
  const auto folder = public_data("mtx");
  if (!folder) return;
  constexpr method g = method::gmres;
  constexpr method s = method::bicgstab;
  check_public_matrix<double>(*folder + "/bcsstk01.mtx", {{g, true, 16, 16}, {s, true, 11, 12}});
  if (is_slow_device()) return;
  check_public_matrix<double>(*folder + "/bcsstk01.mtx", {{g, false, 103, 103}, {s, false, 47, 53}});
  check_public_matrix<double>(*folder + "/494_bus.mtx", {{s, false, 387, 447}, {s, true, 58, 61}});
  check_public_matrix<complex_double>(*folder + "/mhd1280b.mtx",
                                      {{g, false, 36, 36}, {g, true, 4, 4}, {s, false, 22, 25}, {s, true, 2, 2}});
  check_public_matrix<complex_double>(
      *folder + "/young1c.mtx",
      {{g, false, 4056, 4056}, {g, true, 992, 992}, {s, false, 597, 718}, {s, true, 144, 160}});
}
#endif

}  // namespace
}  // namespace league::test
