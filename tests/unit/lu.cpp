// lu_factor, lu_solve, solve_triangular, invert and log_determinant.
#include <league/lu.hpp>

#include "support/devices.hpp"
#include "support/pointers.hpp"
#include "support/residuals.hpp"

namespace league::test {
namespace {

#ifdef LEAGUE_TEST_FEW_KERNELS
using element_types = std::tuple<double, complex_float>;
#else
using element_types = std::tuple<float, double, complex_float, complex_double>;
#endif

constexpr long double lapack_threshold = 30;
constexpr double pi = 3.141592653589793;

struct batch_shape {
  index_t count;
  index_t n;
  index_t rhs;
  layout order;
};

std::vector<batch_shape> shapes() {
  std::vector<batch_shape> all{{3, 1, 2, rows_odd},     {37, 2, 1, rows_aligned}, {6, 3, 9, cols_odd},
                               {5, 13, 1, rows_spread}, {2, 32, 3, cols_aligned}, {1, 35, 2, cols_odd}};
  if (is_slow) return all;
  all.insert(all.end(), {{1, 7, 300, rows_odd},
                         {1000, 8, 1, rows_odd},
                         {19, 16, 16, rows_aligned},
                         {17, 17, 40, cols_spread},
                         {21, 31, 33, rows_odd},
                         {9, 40, 5, cols_odd},
                         {150, 41, 1, rows_odd},
                         {5, 64, 64, rows_aligned},
                         {5, 96, 97, cols_aligned},
                         {5, 97, 7, cols_spread},
                         {2, 45, 2, rows_spread},
                         {3, 77, 3, cols_odd},
                         {2, 193, 130, rows_odd},
                         {1, 385, 50, cols_odd}});
  return all;
}

template <class T, int Rank>
void assign(operand<T, Rank>& to, const std::vector<T>& values) {
  std::size_t next = 0;
  to.set([&] { return values[next++]; });
}

template <class T>
struct system_case {
  batch_shape s;
  std::vector<T> given;
  operand<T, 3> a;
  operand<std::int32_t, 2> pivots;

  explicit system_case(batch_shape shape)
      : s(shape),
        given(test_matrices<T>(s.count, s.n, static_cast<int>(s.n))),
        a({s.count, s.n, s.n}, s.order),
        pivots({s.count, s.n}, s.order) {
    assign(a, given);
  }

  exact_matrix matrix(index_t item) const { return exact_matrix::item_of(given, item, s.n, s.n); }
  T& element(index_t item, index_t row, index_t col) {
    return given[static_cast<std::size_t>((item * s.n + row) * s.n + col)];
  }

  void check_factors(index_t skipped = -1) {
    const std::vector<T> factors = a.result();
    const std::vector<std::int32_t> rows = pivots.result();
    for (index_t item = 0; item < s.count; ++item) {
      if (item == skipped) continue;
      CAPTURE(s.n, item);
      const exact_matrix lu = exact_matrix::item_of(factors, item, s.n, s.n);
      REQUIRE(factor_ratio<T>(matrix(item), lu, rows.data() + item * s.n) < lapack_threshold);
      long double greatest = 0;
      for (const exact x : lu.triangle(false, true).values) greatest = std::max(greatest, std::hypot(x.re, x.im));
      REQUIRE(greatest <= (detail::is_complex<T> ? 1.4143 : 1));
    }
  }

  // `used` gives the matrix that was solved with, from the item's.
  template <class Used>
  void check_solutions(operand<T, 3>& b, Used used) {
    const std::vector<T> x = b.result();
    const std::vector<T> sides = to_vector(b.here());
    for (index_t item = 0; item < s.count; ++item) {
      CAPTURE(s.n, s.rhs, item);
      REQUIRE(solve_ratio<T>(used(matrix(item)), exact_matrix::item_of(x, item, s.n, s.rhs),
                             exact_matrix::item_of(sides, item, s.n, s.rhs)) < lapack_threshold);
    }
  }

  void check_inverses(const std::vector<T>& x, bool conjugate) {
    for (index_t item = 0; item < s.count; ++item) {
      CAPTURE(s.n, item);
      REQUIRE(inverse_ratio<T>(conjugate ? matrix(item).conjugate() : matrix(item),
                               exact_matrix::item_of(x, item, s.n, s.n)) < lapack_threshold);
    }
  }

  // Against sums of logarithms and of angles.
  void check_logarithms(const std::vector<complex_double>& got) {
    const std::vector<T> factors = a.result();
    const std::vector<std::int32_t> rows = pivots.result();
    for (index_t item = 0; item < s.count; ++item) {
      long double size = 0;
      long double phase = 0;
      for (index_t k = 0; k < s.n; ++k) {
        const exact x = widen(factors[static_cast<std::size_t>((item * s.n + k) * s.n + k)]);
        size += std::log(std::hypot(x.re, x.im));
        phase += std::atan2(x.im, x.re) + (rows[static_cast<std::size_t>(item * s.n + k)] != k ? pi : 0);
      }
      const complex_double mine = got[static_cast<std::size_t>(item)];
      CAPTURE(s.n, item, mine);
      REQUIRE(std::fabs(mine.real() - size) <= 0x1p-50 * (s.n + std::fabs(size)));
      REQUIRE(std::fabs(std::remainder(mine.imag() - phase, 2.0L * pi)) <= 0x1p-50 * (s.n + 2));
      REQUIRE((detail::is_complex<T> ? std::fabs(mine.imag()) <= pi : mine.imag() == 0 || mine.imag() == pi));
    }
  }
};

TEMPLATE_LIST_TEST_CASE("factors, solutions and inverses have small residuals", "[lu]", element_types) {
  for (const batch_shape s : shapes()) {
    const layout other = s.n % 3 == 0 ? rows_odd : (s.n % 3 == 1 ? cols_odd : rows_spread);
    system_case<TestType> p(s);
    operand<TestType, 3> inverse({s.count, s.n, s.n}, other);
    s.n % 2 == 0 ? invert(p.a.there(), inverse.there())
                 : invert(conjugated(by_pointers(p.a.there())), by_pointers(inverse.there()));
    p.check_inverses(inverse.result(), s.n % 2 != 0);

    s.n % 2 == 0 ? lu_factor(by_pointers(p.a.there()), p.pivots.there()) : lu_factor(p.a.there(), p.pivots.there());
    p.check_factors();

    operand<TestType, 3> b({s.count, s.n, s.rhs}, other);
    lu_solve(conjugated(p.a.there()), p.pivots.there(), by_pointers(b.there()));
    p.check_solutions(b, [](const exact_matrix& a) { return a.conjugate(); });

    tensor<complex_double, 1> logarithms(device::preferred(), s.count);
    log_determinant(p.a.there(), p.pivots.there(), logarithms);
    p.check_logarithms(to_vector(logarithms));
  }
}

TEMPLATE_LIST_TEST_CASE("a triangular solve ignores all but its triangle", "[lu]", element_types) {
  const triangular_options options{GENERATE(false, true), GENERATE(false, true)};
  for (const batch_shape s : shapes()) {
    if (is_slow && (s.n == 32 || (s.n > 32 && options.upper != options.unit_diagonal))) continue;
    system_case<TestType> p(s);
    for (index_t e = 0; e < s.count * s.n * s.n; ++e) {
      const index_t row = e / s.n % s.n;
      const index_t col = e % s.n;
      const bool is_used = row == col ? !options.unit_diagonal : (row < col) == options.upper;
      const TestType x = row == col ? random_number<TestType>() + TestType(2) : random_number<TestType>() / TestType(4);
      p.given[static_cast<std::size_t>(e)] = is_used ? x : not_a_number<TestType>();
    }
    assign(p.a, p.given);
    operand<TestType, 3> b({s.count, s.n, s.rhs}, options.upper ? rows_odd : cols_odd);
    solve_triangular(p.a.there(), b.there(), options);
    p.check_solutions(b, [&](const exact_matrix& a) { return a.triangle(options.upper, options.unit_diagonal); });
  }
}

// A panel of 129 rows is too tall for a GPU's registers, and one of 530 gives each thread a second pass.
#ifdef LEAGUE_GPU_EMULATOR
constexpr index_t shared_rows = 129;
#else
const index_t shared_rows = is_slow ? 530 : 1100;
#endif

TEST_CASE("teams that share an item see each other's work", "[lu][ordering]") {
  system_case<double> p({1, shared_rows, 2, rows_odd});
  p.given = test_matrices<double>(1, p.s.n, 0);
  assign(p.a, p.given);
  lu_factor(p.a.there(), p.pivots.there());
  if (p.s.n < 200) p.check_factors();
  operand<double, 3> b({1, p.s.n, 2}, cols_odd);
  lu_solve(p.a.there(), p.pivots.there(), b.there());
  p.check_solutions(b, [](const exact_matrix& a) { return a; });
}

TEST_CASE("a team takes a whole item when there are enough", "[lu]") {
  const auto at = site_of(device::preferred());
  system_case<double> p({at.facts.processors, 35, 0, rows_odd});
  invert(p.a.there(), p.a.there());
  p.check_inverses(p.a.result(), false);
}

TEST_CASE("a matrix takes a vector, columns or a batch, and a batch takes a vector for each item", "[lu]") {
  const device where = device::preferred();
  const auto on_device = [&](std::vector<double> values) { return to_device(where, view_of(values)); };
  auto a = on_device({1, 2, 2, 2});
  tensor<std::int32_t, 1> pivots(where, 2);
  lu_factor(reshaped(a, 2, 2), pivots);
  CHECK(to_vector(a) == std::vector<double>{2, 2, 0.5, 1});
  CHECK(to_vector(pivots) == std::vector<std::int32_t>{1, 1});

  auto b = on_device({5, 6, 5, 6, 1, 2, 5, 6, 1, 2, 5, 1, 6, 2});
  lu_solve(reshaped(a, 2, 2), pivots, b.slice(0, 0, 2));
  lu_solve(reshaped(a, 1, 2, 2), reshaped(pivots, 1, 2), reshaped(b.slice(0, 2, 4), 1, 2));
  lu_solve(reshaped(a, 2, 2), pivots, pointer_batch(pointers_to(reshaped(b.slice(0, 4, 10), 3, 2)), 2));
  lu_solve(reshaped(a, 2, 2), pivots, reshaped(b.slice(0, 10, 14), 2, 2));
  CHECK(to_vector(b) == std::vector<double>{1, 2, 1, 2, 1, 0, 1, 2, 1, 0, 1, 1, 2, 0});

  tensor<complex_float, 1> with_phase(where, 1);
  tensor<double, 1> size(where, 1);
  log_determinant(reshaped(a, 2, 2), pivots, with_phase);
  log_determinant(reshaped(a, 2, 2), pivots, size);
  CHECK(to_vector(with_phase)[0] == complex_float(static_cast<float>(std::log(2.0)), static_cast<float>(pi)));
  CHECK(to_vector(size)[0] == std::log(2.0));
}

TEST_CASE("of equal pivots the first is taken", "[lu]") {
  const index_t n = GENERATE(4, 34);
  system_case<double> p({n < 10 ? 5 : 1, n, 0, rows_odd});
  for (index_t e = 0; e < p.s.count * n * n; ++e)
    p.element(e / n / n, e / n % n, e % n) = e / n % n == e % n ? 1 : (e / n % n > e % n ? -1 : 0);
  assign(p.a, p.given);
  lu_factor(p.a.there(), p.pivots.there());
  const std::vector<std::int32_t> rows = p.pivots.result();
  for (std::size_t i = 0; i < rows.size(); ++i) REQUIRE(rows[i] == static_cast<index_t>(i) % n);
}

TEST_CASE("a singular or NaN item is named, or gets a status", "[lu]") {
  const index_t n = GENERATE(3, 34, 100);
  if (is_slow && n > 34) return;
  const device where = device::preferred();
  system_case<double> p({n == 3 ? 4 : 3, n, 1, rows_odd});
  p.given = test_matrices<double>(p.s.count, n, 4);
  for (index_t row = 0; row < n; ++row) p.element(1, row, n - 2) = 0;
  p.element(2, 0, n - 1) = not_a_number<double>();
  assign(p.a, p.given);
  const std::string place = std::to_string(n - 2);
  CHECK_THROWS_WITH(lu_factor(p.a.there(), p.pivots.there()),
                    "lu_factor: item 1 of a is singular: pivot " + place + " is zero");
  p.check_factors(2);

  operand<std::int32_t, 1> status({p.s.count}, rows_spread);
  std::vector<std::int32_t> wanted{0, static_cast<int>(n - 1), static_cast<int>(-n), 0};
  wanted.resize(static_cast<std::size_t>(p.s.count));
  tensor<double, 2> b(where, p.s.count, n);
  tensor<double, 1> sizes(where, p.s.count);
  fill(b, 1);
  CHECK_THROWS_WITH(solve_triangular(p.a.there(), b, {true, false}),
                    "solve_triangular: item 1 of a is singular: diagonal element " + place + " is zero");
  log_determinant(p.a.there(), p.pivots.there(), sizes, status.there());
  CHECK(status.result() == wanted);
  CHECK(to_vector(sizes)[1] == -std::numeric_limits<double>::infinity());
  CHECK(std::isnan(to_vector(sizes)[2]));

  fill(p.pivots.there().slice(0, 2, 3).slice(1, 2, 3), n);
  CHECK_THROWS_WITH(
      lu_solve(p.a.there(), p.pivots.there(), b, status.there()),
      "lu_solve: pivot 2 of item 2 is not a row from 2 to " + std::to_string(n - 1) + "; pivots count from 0");

  assign(p.a, p.given);
  lu_factor(p.a.there(), p.pivots.there(), status.there());
  CHECK(status.result() == wanted);
  CHECK_THROWS_WITH(invert(p.a.there().slice(0, 2, 3), p.a.there().slice(0, 0, 1)),
                    contains("invert: item 0 of a is not finite: pivot "));
  CHECK_THROWS_WITH(lu_factor(by_pointers(p.a.there().slice(0, 0, 2), 1), p.pivots.there().slice(0, 0, 2)),
                    "lu_factor: pointer 1 of a is null");
}

TEST_CASE("the dense solvers take empty input, and refuse what does not fit", "[lu]") {
  const device where = device::preferred();
  tensor<double, 3> none(where, 2, 0, 0);
  tensor<std::int32_t, 2> no_pivots(where, 2, 0);
  tensor<std::int32_t, 1> two(where, 2);
  tensor<double, 1> pair(where, 2);
  fill(two, 7);
  lu_factor(none, no_pivots, two);
  invert(none, none);
  log_determinant(none, no_pivots, pair);
  CHECK(to_vector(two) == std::vector<std::int32_t>{0, 0});
  CHECK(to_vector(pair) == std::vector<double>{0, 0});

  tensor<double, 2> a(where, 3, 4);
  tensor<std::int32_t, 1> three(where, 3);
  const auto square = a.slice(1, 0, 3);
  solve_triangular(square, a.slice(1, 4, 4), {false, true});
  CHECK_THROWS_WITH(lu_factor(a, three), "lu_factor: a is 3x4, but must be square");
  CHECK_THROWS_WITH(lu_factor(square, two), "lu_factor: a is 3x3 but pivots is 2");
  CHECK_THROWS_WITH(lu_factor(square, three, two), "lu_factor: status has 2 elements but there are 1 items");
  CHECK_THROWS_WITH(lu_factor(square, three, three.slice(0, 0, 1)), "lu_factor: status overlaps pivots");
  CHECK_THROWS_WITH(lu_solve(square, three, pair), "lu_solve: lu is 3x3 but b is 2x1");
  CHECK_THROWS_WITH(solve_triangular(square, a), "solve_triangular: b overlaps a");
  CHECK_THROWS_WITH(invert(square, a), "invert: a is 3x3 but out is 3x4");
  CHECK_THROWS_WITH(invert(square, transposed(square)), "invert: out overlaps a");
  CHECK_THROWS_WITH(log_determinant(square, three, pair), "log_determinant: out has 2 elements but there are 1 items");
}

TEST_CASE("the number of threads changes no bit of a factor or an inverse", "[lu]") {
  if (!device::preferred().is_host() || is_slow) return;
  const int usual = omp_get_max_threads();
  for (const batch_shape s : {batch_shape{300, 11, 0, rows_odd}, {2, 600, 0, rows_odd}}) {
    system_case<double> p(s);
    operand<double, 3> inverse({s.count, s.n, s.n}, rows_odd);
    std::vector<std::vector<double>> results;
    for (const int threads : {1, 3}) {
      omp_set_num_threads(threads);
      assign(p.a, p.given);
      invert(p.a.there(), inverse.there());
      lu_factor(p.a.there(), p.pivots.there());
      results.insert(results.end(), {inverse.result(), p.a.result()});
    }
    omp_set_num_threads(usual);
    CHECK(same_bits(results[0], results[2]));
    CHECK(same_bits(results[1], results[3]));
  }
}

TEST_CASE("threads that get no item take no copy of one", "[lu]") {
  const device where = device::preferred();
  if (!where.is_host() || is_slow) return;
  constexpr index_t n = 600;
  tensor<double, 3> a(where, 3, n, n);
  tensor<std::int32_t, 2> pivots(where, 3, n);
  tensor<std::int32_t, 1> status(where, 3);
  fill(a, 1);
  release_scratch(where);
  const int usual = omp_get_max_threads();
  omp_set_num_threads(8);
  lu_factor(a, pivots, status);
  omp_set_num_threads(usual);
  CHECK(to_vector(status) == std::vector<std::int32_t>{2, 2, 2});
  CHECK(scratch_size(where) < 6 * n * n * sizeof(double));
}

}  // namespace
}  // namespace league::test
