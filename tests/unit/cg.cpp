#include <thread>

#include <league/cg.hpp>
#include <league/matrix_market.hpp>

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

// Hermitian and diagonally dominant, with a diagonal from 3 to 27.
template <class T>
csr_matrix<T> definite_matrix(int n) {
  return band_matrix<T>(n, 1, [](int row, int col) {
    if (row == col) return detail::convert<T>(3 + row % 25);
    if constexpr (detail::is_complex<T>) {
      return T(-0.5, row < col ? 0.25 : -0.25);
    } else {
      return T(-0.75);
    }
  });
}

// From zero. `more` is a preconditioner, options or both.
template <class A, class T, class... More>
solution<T> solve(const A& a, const std::vector<T>& b, const More&... more) {
  line<T> given(b, 2);
  line<T> x(std::vector<T>(b.size()), 3);
  const cg_result result = cg(a, given.there(), x.there(), more...);
  given.require_untouched();
  CHECK(result.converged == (result.stop == cg_stop::converged));
  return {result, x.result()};
}

// The solver's residual and the test's differ by the rounding of one product with definite_matrix.
template <class Value, class T>
void check_solved(const csr_matrix<Value>& a, const std::vector<T>& b, const solution<T>& got, double tolerance) {
  CHECK(got.result.stop == cg_stop::converged);
  CHECK(got.result.relative_residual <= tolerance);
  CHECK(std::fabs(residual(a, b, got.x) - got.result.relative_residual) <= 16 * unit_roundoff<T>());
}

TEMPLATE_LIST_TEST_CASE("cg solves with every preconditioner", "[cg]", all_types) {
  using T = TestType;
  const double tolerance = sizeof(detail::real_t<T>) == 4 ? 1e-5 : 1e-9;
  for (const int n : {1, is_slow_device() ? 1100 : 9001}) {
    CAPTURE(n);
    const csr_matrix<T> a = definite_matrix<T>(n);
    const std::vector<T> b = random_vector<T>(n);
    const solution<T> plain = solve(a, b, cg_options{tolerance});
    check_solved(a, b, plain, tolerance);
    const solution<T> scaled = solve(a.view(), b, cg_options{tolerance, 100, true});
    check_solved(a, b, scaled, tolerance);
    CHECK(2 * scaled.result.iterations <= std::max<index_t>(plain.result.iterations, 2));

    const auto multiply = [&](view<const T, 1> from, view<T, 1> to) { spmv(1, a, from, 0, to); };
    line<T> diagonal(generate(n, [](index_t row) { return detail::convert<T>(3 + row % 25); }), 2);
    CHECK(same_bits(solve(multiply, b, jacobi(diagonal.there()), cg_options{tolerance}).x, scaled.x));

    const auto inverse = band_matrix<T>(n, 0, [](int row, int) { return detail::convert<T>(1.0 / (3 + row % 25)); });
    const solution<T> custom = solve(a, b, [&](auto r, auto z) { spmv(1, inverse, r, 0, z); }, cg_options{tolerance});
    check_solved(a, b, custom, tolerance);
    CHECK(custom.result.iterations == scaled.result.iterations);
  }
}

#ifndef LEAGUE_TEST_FEW_KERNELS
TEST_CASE("cg takes a plan, and values narrower than its vectors", "[cg]") {
  const csr_matrix<float> a = definite_matrix<float>(500);
  const std::vector<double> b = random_vector<double>(500);
  for (const spmv_kernel kernel : {spmv_kernel::automatic, spmv_kernel::blocked})
    check_solved(a, b, solve(spmv_plan(a, {kernel}), b, cg_options{1e-12, 100, true}), 1e-12);
}
#endif

TEST_CASE("cg leaves a solution as it is", "[cg]") {
  for (const int repeats : {1, 1500}) {
    const auto repeated = [&](double even, double odd) {
      return generate(2 * repeats, [&](index_t i) { return i % 2 == 0 ? even : odd; });
    };
    for (const bool scales : {false, true}) {
      line<double> x(repeated(1, 2));
      const cg_result result =
          cg(diagonal_matrix(repeated(2, 4)), on_device(repeated(2, 8)), x.there(), {0, 9, scales});
      CHECK(result.converged);
      CHECK(result.iterations == 0);
      CHECK(result.relative_residual == 0);
      x.require_untouched();
    }
  }
}

TEST_CASE("cg gives zero for a b of zero, and takes no rows at all", "[cg]") {
  line<double> x({5, not_a_number<double>()}, 2);
  CHECK(cg(diagonal_matrix({2, 4}), on_device<double>({0, -0.0}), x.there()).converged);
  CHECK(x.result() == std::vector<double>{0, 0});
  CHECK(solve(csr_view<double>(), std::vector<double>(), cg_options{1e-8, 9, true}).result.converged);
}

TEST_CASE("cg does not depend on the size of b", "[cg]") {
  const csr_matrix<double> a = definite_matrix<double>(40);
  const std::vector<double> b = random_vector<double>(40);
  const cg_options options{1e-6, 100, true};
  const solution<double> usual = solve(a, b, options);
  for (const int exponent : {-900, 900, 1023}) {  // the last has a norm beyond a double's range
    const auto shifted = [&](const std::vector<double>& v) {
      return generate(40, [&](index_t i) { return std::ldexp(v[i], exponent); });
    };
    const solution<double> got = solve(a, shifted(b), options);
    CHECK(got.result.converged);
    CHECK(got.x == shifted(usual.x));
  }
  CHECK(solve(diagonal_matrix({2, 4}), std::vector{0x1p-1060, 0x1p-1060}, options).x ==
        std::vector{0x1p-1061, 0x1p-1062});
}

TEST_CASE("cg restarts from the true residual when its own has drifted", "[cg]") {
  const csr_matrix<double> a = definite_matrix<double>(6);
  const std::vector<double> b = random_vector<double>(6);
  line<double> x(std::vector<double>(6, 1e40));  // its rounding alone is far more than b
  const cg_result result = cg(a, on_device(b), x.there(), {1e-12});
  check_solved(a, b, {result, x.result()}, 1e-12);
}

TEST_CASE("cg goes on where its relative residual overflows, or its sums underflow", "[cg]") {
  const csr_matrix<double> a = definite_matrix<double>(3);
  const std::vector<double> tiny{1e-300, 3e-300, -2e-300};
  line<double> x({1e100, -7e99, 3e99});
  const cg_result result = cg(a, on_device(tiny), x.there(), {1e-12});
  check_solved(a, tiny, {result, x.result()}, 1e-12);

  for (const bool scales : {false, true}) {
    CAPTURE(scales);
    const double size = scales ? 0x1p1010 : 0x1p-1010;
    const auto extreme = band_matrix<double>(30, 1, [&](int row, int col) { return size * (row == col ? 8 : -1); });
    const std::vector<double> b = generate(30, [&](index_t) { return size * random_number<double>(); });
    check_solved(extreme, b, solve(extreme, b, cg_options{1e-14, 100, scales}), 1e-14);
  }
}

TEST_CASE("cg says why it stopped", "[cg]") {
  const csr_matrix<double> a = definite_matrix<double>(30);
  std::vector<double> b = random_vector<double>(30);
  SECTION("at the limit") {
    for (const index_t limit : {0, 3}) {
      const solution<double> got = solve(a, b, cg_options{1e-12, limit});
      CHECK(got.result.stop == cg_stop::iteration_limit);
      CHECK(got.result.iterations == limit);
      CHECK(std::fabs(got.result.relative_residual - residual(a, b, got.x)) < 1e-14);
    }
  }
  SECTION("for the callback") {
    std::vector<double> seen;
    cg_options options;
    options.progress = [&](const cg_progress& state) {
      seen.push_back(state.relative_residual);
      CHECK(state.iteration == static_cast<index_t>(seen.size()));
      return state.iteration < 3;
    };
    const cg_result result = solve(a, b, options).result;
    CHECK(result.stop == cg_stop::callback);
    CHECK(result.iterations == 3);
    CHECK(std::fabs(seen.back() - result.relative_residual) < 1e-14);
  }
  SECTION("below what rounding allows") {
    const cg_result result = solve(a, b, cg_options{1e-30, 10000, true}).result;
    CHECK(result.stop == cg_stop::stagnation);
    CHECK(result.iterations < 500);
    CHECK(result.relative_residual < 1e-15);
  }
  SECTION("when it is not positive definite") {
    const std::vector<double> ones{1, 1};
    for (const double second : {-2.0, -1.0, -0.5, 0.0}) {
      for (const bool scales : {false, true}) {
        CAPTURE(second, scales);
        const solution<double> got = solve(diagonal_matrix({1, second}), ones, cg_options{1e-8, 100, scales});
        CHECK(got.result.stop == cg_stop::not_positive_definite);
        CHECK(std::isfinite(got.x[0] + got.x[1]));
      }
    }
    const csr_matrix<double> empty(2, 2, {}, {}, {});
    CHECK(solve(empty, ones).result.stop == cg_stop::not_positive_definite);
    CHECK(solve(a, b, [&](auto r, auto z) { spmv(-1, a, r, 0, z); }).result.stop == cg_stop::not_positive_definite);
  }
  SECTION("when it is not finite") {
    for (const double bad : {not_a_number<double>(), std::numeric_limits<double>::infinity()}) {
      CHECK(solve(diagonal_matrix({1, bad}), std::vector{1.0, 1.0}, cg_options{1e-8, 9, true}).result.stop ==
            cg_stop::not_finite);
      b[7] = bad;
      const solution<double> got = solve(a, b);
      CHECK(got.result.stop == cg_stop::not_finite);
      CHECK(got.x == std::vector<double>(30));
    }
    int calls = 0;
    const auto fails_later = [&](auto from, auto to) {
      spmv(++calls == 4 ? not_a_number<double>() : 1, a, from, 0, to);
    };
    const cg_result result = solve(fails_later, random_vector<double>(30)).result;
    CHECK(std::string(to_string(result.stop)) == "not finite");
    CHECK(result.relative_residual < 1);
  }
}

TEST_CASE("cg refuses bad arguments before it touches x", "[cg]") {
  const csr_matrix<double> a = diagonal_matrix({2, 4});
  const auto b = on_device<double>({1, 1});
  const auto longer = on_device<double>({1, 1, 1});
  line<double> guarded({7, 7});
  const view<double, 1> x = guarded.there();
  const auto multiply = [&](auto from, auto to) { spmv(1, a, from, 0, to); };
  CHECK_THROWS_WITH(cg(a, longer, x), "cg: b has 3 elements but x has 2");
  CHECK_THROWS_WITH(cg(diagonal_matrix({1}), b, x), "cg: a is 1x1 but b and x have 2 elements");
  CHECK_THROWS_WITH(cg(csr_view(2, 3, a.offsets(), a.columns(), a.values()), b, x), contains("must be square"));
  const auto beyond = on_device<int>({0, 2});
  CHECK_THROWS_WITH(cg(csr_view(2, 2, a.offsets(), beyond, a.values()), b, x),
                    contains("cg: columns[1], in row 1, is 2"));
  CHECK_THROWS_WITH(cg(a, x, x), "cg: x overlaps b");
  CHECK_THROWS_WITH(cg(a, b, x, {-1e-9}), contains("cg: tolerance is -1e-09"));
  CHECK_THROWS_WITH(cg(a, b, x, {not_a_number<double>()}), contains("cg: tolerance is nan"));
  CHECK_THROWS_WITH(cg(a, b, x, {1e-8, -1}), contains("max_iterations is -1"));
  CHECK_THROWS_WITH(cg(multiply, b, x, {1e-8, 9, true}), contains("jacobi(diagonal)"));
  CHECK_THROWS_WITH(cg(a, b, x, multiply, {1e-8, 9, true}), contains("another preconditioner"));
  CHECK_THROWS_WITH(cg(a, b, x, jacobi(longer)), "cg: the diagonal has 3 elements but x has 2");
  if (!x.where().is_host()) CHECK_THROWS_WITH(cg(a, to_device(device::host(), b), x), contains("cg: b is on"));
  guarded.require_untouched();
}

TEST_CASE("cg's processes take the same decisions, though one has no rows", "[cg]") {
  constexpr int n = 40;
  constexpr index_t cuts[] = {0, 15, 15, n};
  const csr_matrix<double> a = definite_matrix<double>(n);
  std::vector<double> b = random_vector<double>(n);
  std::fill_n(b.begin(), 15, 0);
  std::vector<double> diagonal = generate(n, [](index_t row) { return 3.0 + row % 25; });
  const cg_stop expected = GENERATE(cg_stop::converged, cg_stop::callback, cg_stop::not_positive_definite);
  if (expected == cg_stop::not_positive_definite) diagonal[20] = 0;

  const auto all_b = on_device(b);
  const auto all_diagonal = on_device(diagonal);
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
    cg_options options;
    options.global_sum = [&](double* values, int count) { everyone.sum(rank, values, count); };
    if (rank == 1 && expected == cg_stop::callback)
      options.progress = [](const cg_progress& state) { return state.iteration < 2; };
    results[rank] = cg(multiply, mine(all_b), mine(all_x), jacobi(mine(all_diagonal)), options);
  };
  std::thread others[] = {std::thread(process, 1), std::thread(process, 2)};
  process(0);
  for (std::thread& other : others) other.join();

  for (const cg_result& result : results) {
    CHECK(result.stop == expected);
    CHECK(result.iterations == results[0].iterations);
    CHECK(result.relative_residual == results[0].relative_residual);
  }
  if (expected == cg_stop::callback) CHECK(results[0].iterations == 3);
  if (expected != cg_stop::converged) return;
  check_solved(a, b, {results[0], to_vector(all_x)}, 1e-8);
  CHECK(results[0].iterations == solve(a, b, cg_options{1e-8, 100, true}).result.iterations);
}

TEST_CASE("cg gives the same bits at every thread count", "[cg]") {
  if (is_slow_device()) return;
  const csr_matrix<double> a = definite_matrix<double>(100003);
  const std::vector<double> b = random_vector<double>(a.rows());
  const int usual = omp_get_max_threads();
  const auto found = generate(4, [&](index_t i) {
    omp_set_num_threads(1 + static_cast<int>(i * (i + 1) / 2));
    return solve(a, b, cg_options{1e-10, 100, true}).x;
  });
  omp_set_num_threads(usual);
  for (const std::vector<double>& x : found) CHECK(same_bits(x, found[0]));
}

// The counts are of SciPy 1.18's cg(a, b, rtol=1e-8, M=diags(1 / a.diagonal())), for the same b.
template <class T>
void check_public_matrix(const std::string& path, index_t scipy_iterations) {
  const auto a = read_matrix_market<T>(path, device::preferred());
  const std::vector<T> b = known_right_side(a);
  const solution<T> got = solve(a, b, cg_options{1e-8, 10000, true});
  CAPTURE(path, got.result.iterations);
  CHECK(got.result.converged);
  CHECK(residual(a, b, got.x) <= 1e-8);
  CHECK(std::abs(got.result.iterations - scipy_iterations) <= 2 + scipy_iterations / 50);
}

TEST_CASE("cg solves the public matrices in about SciPy's iterations", "[cg]") {
  const auto folder = public_data("mtx");
  if (!folder) return;
  check_public_matrix<double>(*folder + "/bcsstk01.mtx", 47);
  check_public_matrix<double>(*folder + "/494_bus.mtx", 399);
  if (is_slow_device()) return;
  check_public_matrix<double>(*folder + "/bcsstk13.mtx", 1361);
  check_public_matrix<complex_double>(*folder + "/mhd1280b.mtx", 47);
}

TEST_CASE("cg is not misled by rows that a penalty has scaled", "[cg]") {
  const int n = GENERATE(5, 41);
  const double penalty = GENERATE(1e12, 1e30);
  CAPTURE(n, penalty);
  const csr_matrix<double> a = band_matrix<double>(
      n, 1, [&](int row, int col) { return row != col ? -1 : (row == 0 || row == n - 1 ? penalty : 2); });
  std::vector<double> b(static_cast<std::size_t>(n));
  b.front() = penalty;
  b.back() = 2 * penalty;
  const auto error_of = [&](const solution<double>& got) {
    double error = 0;
    for (int i = 0; i < n; ++i) error = std::max(error, std::fabs(got.x[i] - (1 + i / (n - 1.0))));
    return error;
  };
  const auto multiply = [&](auto from, auto to) { spmv(1, a, from, 0, to); };
  const auto divisors = on_device(generate(n, [&](index_t i) { return i == 0 || i == n - 1 ? penalty : 2; }));
  const auto divide = [&](auto r, auto z) {
    const std::vector<double> given = to_vector(r);
    const std::vector<double> d = to_vector(divisors);
    copy(view_of(generate(n, [&](index_t i) { return given[i] / d[i]; })), z);
  };
  for (const auto& got :
       {solve(a, b, cg_options{1e-8, 300, true}), solve(multiply, b, jacobi(divisors)), solve(multiply, b, divide)}) {
    CHECK(got.result.converged);
    CHECK(error_of(got) < 1e-6);
  }
  // Without a preconditioner rounding may win, but then it must say so.
  const cg_options brief{1e-8, n == 5 ? 60 : 5};
  const auto twos = jacobi(on_device(std::vector<double>(b.size(), 2)));
  for (const auto& got :
       {solve(a, b, brief), solve(multiply, b, brief), solve(a, b, twos, brief), solve(multiply, b, twos, brief)}) {
    CHECK(got.result.converged == (error_of(got) < 1e-4));
  }
}

TEST_CASE("cg names a matrix that is not symmetric", "[cg]") {
  const int n = GENERATE(5, 60);
  const auto tridiagonal = [&](double below, double above) {
    return band_matrix<double>(n, 1, [&](int row, int col) { return row == col ? 2 : (col < row ? below : above); });
  };
  const std::vector<double> b(static_cast<std::size_t>(n), 1);
  const csr_matrix<double> skewed = tridiagonal(-1.9, -0.1);
  const csr_matrix<double> symmetric = tridiagonal(-1, -1);
  const auto multiply = [&](auto from, auto to) { spmv(1, skewed, from, 0, to); };
  const cg_options options{1e-8, is_slow_device() ? 20 : 10000};
  CHECK(solve(skewed, b, options).result.stop == cg_stop::not_symmetric);
  CHECK(solve(multiply, b, options).result.stop == cg_stop::not_symmetric);
  CHECK(solve(skewed, b, cg_options{1e-8, 3, true}).result.stop == cg_stop::not_symmetric);
  const csr_matrix<double> held = band_matrix<double>(
      5, 1, [](int row, int col) { return row == col ? (row % 4 == 0 ? 1e12 : 2) : (col < row ? -1.9 : -0.1); });
  CHECK(solve(held, std::vector{1e12, 0.0, 0.0, 0.0, 2e12}, cg_options{1e-8, 30, true}).result.stop ==
        cg_stop::not_symmetric);
  CHECK(solve(symmetric, b, cg_options{1e-8, 2}).result.stop == cg_stop::iteration_limit);
  CHECK(std::string(to_string(cg_stop::not_symmetric)) == "not symmetric");

  const csr_matrix<complex_double> not_hermitian = band_matrix<complex_double>(
      n, 1, [](int row, int col) { return row == col ? complex_double(2) : complex_double(-0.5, 0.9); });
  CHECK(solve(not_hermitian, random_vector<complex_double>(n), options).result.stop == cg_stop::not_symmetric);
}

TEST_CASE("cg at its limit does not blame boundary rows that its directions never meet", "[cg]") {
  constexpr int n = 30;
  const csr_matrix<double> a =
      band_matrix<double>(n, 1, [](int row, int col) { return row == 0 ? (col == 0 ? 1 : 0) : (row == col ? 2 : -1); });
  std::vector<double> b(n, 1);
  b[0] = 0;
  CHECK(solve(a, b, cg_options{1e-8, 4}).result.stop == cg_stop::iteration_limit);
}

TEST_CASE("jacobi owns a temporary diagonal, and refuses one that is gone", "[cg]") {
  const csr_matrix<double> a = diagonal_matrix({2, 4});
  auto named = on_device<double>({2, 4});
  const auto owning = jacobi(on_device<double>({2, 4}));
  const auto borrowing = jacobi(named);
  named = on_device<double>({-1, -1});
  CHECK(solve(a, std::vector<double>{2, 8}, owning).x == std::vector<double>{1, 2});
  CHECK_THROWS_WITH(solve(a, std::vector<double>{2, 8}, borrowing), contains("destroyed or assigned to"));
}

}  // namespace
}  // namespace league::test
