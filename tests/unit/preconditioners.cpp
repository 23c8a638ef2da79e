// The triangular plan, and the preconditioners on it. They share their kernels, and so this file.
#include <thread>

#include <league/matrix_market.hpp>
#include <league/preconditioners.hpp>

#include "support/devices.hpp"
#include "support/public_data.hpp"
#include "support/square.hpp"

namespace league::test {
namespace {

template <class T, class Index = std::int32_t, class Offset = Index>
struct types {
  using element = T;

  static auto matrix(const row_lists& pattern, int turn) {
    return dominant<T, Index, Offset>(pattern, turn % 2 == 0 ? index_base::zero : index_base::one);
  }
};

#ifdef LEAGUE_TEST_FEW_KERNELS
using all_types = std::tuple<types<double>, types<complex_double>>;
#else
using all_types = std::tuple<types<double>, types<complex_double>, types<float, std::uint32_t, std::int64_t>,
                             types<complex_float, std::int64_t>>;
#endif

// A slow device gives each type but the first a few of the patterns.
template <class T>
bool skips(int turn) {
  return is_slow && !std::is_same_v<T, double> && turn != 4 && turn != 5;
}

template <class Operand, class Plan>
void check_solve(const Operand& a, const Plan& plan, triangular_options options, layout order = rows_aligned) {
  using T = typename Plan::value_type;
  operand<T, 1> b({plan.rows()}, order);
  operand<T, 1> x({plan.rows()}, order);
  x.poison();
  plan.solve(b.there(), x.there());
  const std::vector<T> got = x.result();
  require_solution(got, plain_solve(exact_rows_of(a.matrix), widened(b.here()), options.upper, options.unit_diagonal),
                   a.pattern);
  plan.solve(b.there(), b.there());
  CHECK(same_bits(b.result(), got));
}

template <class Operand, class Preconditioner>
void check_gauss_seidel(const Operand& a, const Preconditioner& m, layout order = rows_aligned) {
  using T = typename Preconditioner::value_type;
  const exact_rows rows = exact_rows_of(a.matrix);
  operand<T, 1> b({m.rows()}, order);
  for (const bool is_from_zero : {true, false}) {
    operand<T, 1> x({m.rows()}, order);
    std::vector<exact> want = is_from_zero ? std::vector<exact>(rows.size()) : widened(x.here());
    for (const bool backward : {false, true})
      plain_sweep(rows, widened(b.here()), want, backward, false, [](index_t, index_t) { return true; });
    if (is_from_zero) x.poison();
    is_from_zero ? m(b.there(), x.there()) : m.smooth(b.there(), x.there());
    require_solution(x.result(), want, a.pattern);
  }
}

// L U equals a on a's pattern, within the rounding of each sum. That defines ILU(0), whatever the matrix's condition.
template <class T>
void require_factors_of(const exact_rows& a, const exact_rows& factors) {
  for (index_t row = 0; row < static_cast<index_t>(a.size()); ++row) {
    REQUIRE(factors[row].size() == a[row].size());
    for (const auto& [col, value] : a[row]) {
      exact sum{};
      long double size = 0;
      for (auto l = factors[row].begin(); l != factors[row].end() && l->first <= std::min(row, col); ++l) {
        const auto u = factors[l->first].find(col);
        if (u == factors[l->first].end()) continue;
        const exact term = l->first == row ? u->second : l->second * u->second;
        sum = sum + term;
        size += magnitude(term);
      }
      const long double repeats = unit_roundoff<T>() / static_cast<long double>(a[row].size());  // are added first
      if (distance(sum, value) > sum_tolerance<T>(static_cast<index_t>(a[row].size()), size, value) + 4 * repeats)
        FAIL("L U differs from a at " << row << ", " << col << " by " << distance(sum, value));
    }
  }
}

template <class Operand, class Preconditioner>
void check_ilu(const Operand& a, const Preconditioner& m, layout order = rows_aligned) {
  using T = typename Preconditioner::value_type;
  const exact_rows factors = exact_rows_of(m.factors());
  require_factors_of<T>(exact_rows_of(a.matrix), factors);
  operand<T, 1> r({m.rows()}, order);
  operand<T, 1> z({m.rows()}, order);
  z.poison();
  m(r.there(), z.there());
  require_solution(z.result(), plain_solve(factors, plain_solve(factors, widened(r.here()), false, true), true, false),
                   a.pattern);
}

TEMPLATE_LIST_TEST_CASE("a plan solves either triangle of every pattern", "[triangular]", all_types) {
  int turn = 0;
  for (const row_lists& pattern : square_patterns()) {
    if (skips<typename TestType::element>(++turn)) continue;
    const auto a = TestType::matrix(pattern, turn);
    for (int form = 0; form < 4; ++form) {
      if (is_slow && (form + form / 2 + turn) % 2 == 0) continue;
      CAPTURE(turn, form);
      const triangular_options options{form % 2 == 1, form / 2 == 1};
      check_solve(a, triangular_plan(a.matrix, options, {(turn + form) % 3 == 0}), options,
                  turn % 3 == 1 ? rows_spread : rows_aligned);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("both preconditioners are the serial operations", "[triangular]", all_types) {
  int turn = 0;
  for (const row_lists& pattern : square_patterns()) {
    if (skips<typename TestType::element>(++turn)) continue;
    CAPTURE(turn);
    const auto a = TestType::matrix(pattern, turn);
    const layout order = turn % 3 == 2 ? rows_spread : rows_aligned;
    check_gauss_seidel(a, symmetric_gauss_seidel(a.matrix, {turn % 2 == 0}), order);
    check_ilu(a, ilu0(a.matrix), order);
  }
}

TEST_CASE("teams pass rows to each other in order", "[triangular][ordering]") {
  const auto a = dominant<double>(grid(4, 5, 4));
  check_gauss_seidel(a, symmetric_gauss_seidel(a.matrix));
  check_ilu(a, ilu0(a.matrix));
}

TEST_CASE("large solves have the same bits at every thread count, and from threads at once", "[triangular]") {
  if (is_slow && device::preferred().kind() != device_kind::cpu) return;
  const int threads = omp_get_max_threads();
  row_lists random = scattered(30000, std::vector<index_t>(30000, 6));
  for (index_t row = 0; row < random.cols; ++row) random.rows[row].push_back(row);
  for (const row_lists& pattern : {grid(40, 40, 14), random}) {
    const auto a = dominant<double>(pattern);
    operand<double, 1> b({pattern.cols}, rows_aligned);
    std::vector<double> first;
    for (const int count : {3, 1, 2}) {
      omp_set_num_threads(count);
      const auto factors = ilu0(a.matrix);
      const auto smoother = symmetric_gauss_seidel(a.matrix);
      const auto apply = [&] {
        tensor<double, 1> x(a.matrix.where(), pattern.cols);
        factors(b.there(), x);
        smoother.smooth(b.there(), x);
        return to_vector(x);
      };
      if (first.empty()) {
        check_ilu(a, factors);
        check_gauss_seidel(a, smoother);
        first = apply();
      }
      std::vector<double> beside;
      std::thread other([&] { beside = apply(); });
      const std::vector<double> mine = apply();
      other.join();
      CHECK(same_bits(mine, first));
      CHECK(same_bits(beside, first));
    }
  }
  omp_set_num_threads(threads);
}

// The textbook's loop, with each result rounded to T.
template <class T>
exact_rows plain_factors(exact_rows a) {
  const auto rounded = [](exact x) {
    return exact{static_cast<detail::real_t<T>>(x.re), static_cast<detail::real_t<T>>(x.im)};
  };
  for (index_t i = 0; i < static_cast<index_t>(a.size()); ++i) {
    for (auto l = a[i].begin(); l->first < i; ++l) {
      const auto& pivot_row = a[l->first];
      l->second = rounded(divided(l->second, pivot_row.at(l->first)));
      for (auto u = pivot_row.upper_bound(l->first); u != pivot_row.end(); ++u) {
        if (const auto to = a[i].find(u->first); to != a[i].end())
          to->second = rounded(to->second - rounded(l->second * u->second));
      }
    }
  }
  return a;
}

// The greatest error, as a share of the largest entry in its row of L or of U.
long double factors_error(const exact_rows& got, const exact_rows& want) {
  long double worst = 0;
  for (index_t i = 0; i < static_cast<index_t>(want.size()); ++i) {
    long double sizes[2] = {1, 0};
    for (const auto& [k, value] : want[i]) sizes[k < i ? 0 : 1] = std::max(sizes[k < i ? 0 : 1], magnitude(value));
    for (const auto& [k, value] : want[i])
      worst = std::max(worst, distance(got[i].at(k), value) / sizes[k < i ? 0 : 1]);
  }
  return worst;
}

// How much a matrix magnifies rounding shows in the serial loop's own error.
template <class T>
void check_public_factors(const std::string& path) {
  const auto a = read_matrix_market<T>(path, device::preferred());
  const auto m = ilu0(a);
  const exact_rows given = exact_rows_of(a);
  const exact_rows got = exact_rows_of(m.factors());
  require_factors_of<T>(given, got);
  const exact_rows want = plain_factors<long double>(given);
  CAPTURE(path);
  CHECK(factors_error(got, want) <= 8 * factors_error(plain_factors<T>(given), want));
}

TEST_CASE("the public matrices have a serial factorisation's factors", "[triangular]") {
  const auto folder = public_data("mtx/");
  if (!folder) return;
  for (const char* name : {"bcsstk01.mtx", "494_bus.mtx"}) check_public_factors<double>(*folder + name);
  check_public_factors<complex_double>(*folder + "young1c.mtx");
  CHECK_THROWS_WITH(ilu0(read_matrix_market<double>(*folder + "west0479.mtx", device::preferred())),
                    "ilu0: row 0 of a has no entry on the diagonal");
  if (is_slow) return;
  check_public_factors<double>(*folder + "bcsstk13.mtx");
  check_public_factors<complex_double>(*folder + "mhd1280b.mtx");
}

void set_value(sparse_operand<double>& a, index_t entry, double value) {
  a.values[entry] = value;
  copy(view_of(a.values), a.matrix.values());
}

TEST_CASE("a plan follows its matrix's values, and factors and copies wait for an update", "[triangular]") {
  auto a = dominant<double>(grid(3, 3, 2));
  const auto old = [&] {
    sparse_operand<double> same(a.pattern);
    copy(a.matrix.values(), same.matrix.values());
    return same;
  }();
  triangular_plan follows(a.matrix);
  triangular_plan copies(a.matrix.view(), {}, {true});
  const auto smoother = symmetric_gauss_seidel(a.matrix);
  auto factors = ilu0(a.matrix);
  CHECK(copies.bytes() > follows.bytes());
  make_dominant(a);
  check_solve(a, follows, {});
  check_gauss_seidel(a, smoother);
  check_solve(old, copies, {});
  check_ilu(old, factors);
  copies.update_values();
  factors.update_values();
  check_solve(a, copies, {});
  check_ilu(a, factors);

  const triangular_plan moved = std::move(follows);
  CHECK(follows.rows() == 0);  // NOLINT(bugprone-use-after-move, clang-analyzer-cplusplus.Move): that is the contract
  check_solve(a, moved, {});
  tensor<double, 1> b(a.matrix.where(), 18);
  tensor<double, 1> x(a.matrix.where(), 18);
  const auto kept = [&] {
    sparse_operand<double> same(a.pattern);
    copy(a.matrix.values(), same.matrix.values());
    return same;
  }();
  a.matrix = {};
  CHECK_THROWS_WITH(moved.solve(b, x), contains("destroyed or assigned to"));
  CHECK_THROWS_WITH(smoother(b, x), contains("destroyed or assigned to"));
  CHECK_THROWS_WITH(factors.update_values(), contains("destroyed or assigned to"));
  check_ilu(kept, factors);
}

TEST_CASE("a solve is finite where an entry over its diagonal is not", "[triangular]") {
  const auto placed = [](const auto& elements) { return to_device(device::preferred(), view_of(elements)); };
  const csr_matrix<double> a(2, 2, placed(std::vector{0, 1, 3}), placed(std::vector{0, 0, 1}),
                             placed(std::vector{1.0, 0x1p600, 0x1p-600}));
  auto x = placed(std::vector{0x1p-700, 0x1p-99});
  triangular_plan(a).solve(x, x);
  CHECK(to_vector(x) == std::vector{0x1p-700, 0x1p500});
}

TEST_CASE("a bad diagonal, pivot or value names its row", "[triangular]") {
  auto a = dominant<double>(banded(70, 1), index_base::one);  // row r, from 0, has its diagonal at entry 3 r
  const triangular_plan plan(a.matrix);
  auto factors = ilu0(a.matrix);
  operand<double, 1> b({70}, rows_aligned);
  operand<double, 1> x({70}, rows_aligned);
  const std::pair<double, const char*> cases[] = {{0.0, "the diagonal of row 41 is zero"},
                                                  {1e-320, "the diagonal of row 41 is too small to invert"},
                                                  {HUGE_VAL, "row 41 of a holds a NaN or an infinity"},
                                                  {not_a_number<double>(), "row 41 of a holds a NaN or an infinity"}};
  for (const auto& [value, message] : cases) {
    set_value(a, 120, value);
    CHECK_THROWS_WITH(plan.solve(b.there(), x.there()), std::string("triangular_plan::solve: ") + message);
    CHECK_THROWS_WITH(triangular_plan(a.matrix, {true}), std::string("triangular_plan: ") + message);
    CHECK_THROWS_WITH(symmetric_gauss_seidel(a.matrix), std::string("symmetric_gauss_seidel: ") + message);
  }
  CHECK_THROWS_WITH(ilu0(a.matrix), "ilu0: row 41 of a holds a NaN or an infinity");
  set_value(a, 121, not_a_number<double>());  // neither is read
  check_solve(a, triangular_plan(a.matrix, {false, true}), {false, true});

  make_dominant(a);
  for (index_t entry = 0; entry < 4; ++entry) set_value(a, entry, 2);
  CHECK_THROWS_WITH(factors.update_values(), "ilu0::update_values: the pivot of row 2 is zero");
  CHECK_THROWS_WITH(factors(b.there(), x.there()), contains("the last update_values failed"));
  set_value(a, 0, 1e-200);
  set_value(a, 2, 1e200);
  CHECK_THROWS_WITH(factors.update_values(), "ilu0::update_values: the factors overflow in row 2");
  make_dominant(a);
  set_value(a, 3, 0);  // the pivot is not zero
  factors.update_values();
  require_factors_of<double>(exact_rows_of(a.matrix), exact_rows_of(factors.factors()));

  make_dominant(a);
  b.poison();
  plan.solve(b.there(), x.there());
  CHECK_FALSE(detail::is_finite(x.result().back()));

  const sparse_operand<double> gap({3, {{0}, {1, 0}, {1}}});
  CHECK_THROWS_WITH(triangular_plan(gap.matrix), "triangular_plan: row 2 of a has no entry on the diagonal");
  CHECK_THROWS_WITH(ilu0(gap.matrix), "ilu0: row 2 of a has no entry on the diagonal");
}

TEST_CASE("a plan refuses bad shapes and indices, and takes empty matrices", "[triangular]") {
  const sparse_operand<double> wide({3, {{0}, {1}}});
  const sparse_operand<double> outside({2, {{0}, {1, 2}}});
  CHECK_THROWS_WITH(triangular_plan(wide.matrix), "triangular_plan: a is 2x3, but must be square");
  CHECK_THROWS_WITH(ilu0(outside.matrix), "ilu0: columns[2], in row 1, is 2, but the columns are 0 to 1");

  const device where = device::preferred();
  auto a = dominant<double>(banded(4, 1));
  const triangular_plan plan(a.matrix);
  const std::vector<double> numbers{1, 2, 3, 4, 5};
  auto v = to_device(where, view_of(numbers));
  tensor<double, 1> x(where, 4);
  CHECK_THROWS_WITH(plan.solve(v, x), "triangular_plan::solve: a is 4x4 but b has 5 elements");
  CHECK_THROWS_WITH(plan.solve(v.slice(0, 0, 4), v.slice(0, 1, 5)), "triangular_plan::solve: x overlaps b");
  CHECK_THROWS_WITH(plan.solve(x, a.matrix.values().slice(0, 0, 4)), contains("x overlaps the values of a"));
  CHECK_THROWS_WITH(symmetric_gauss_seidel(a.matrix)(x, x), "symmetric_gauss_seidel: z overlaps r");

  const tensor<std::int32_t, 1> no_indices(where, 0);
  tensor<double, 1> none(where, 0);
  const csr_view<double> zero(4, 4, no_indices, no_indices, none);
  triangular_plan(zero, {false, true}).solve(v.slice(0, 0, 4), x);
  CHECK(to_vector(x) == std::vector<double>{1, 2, 3, 4});
  CHECK_THROWS_WITH(ilu0(zero), "ilu0: row 0 of a has no entry on the diagonal");
  const csr_view<double> empty(0, 0, no_indices, no_indices, none);
  CHECK_NOTHROW(triangular_plan(empty).solve(none, none));
  CHECK_NOTHROW(ilu0(empty)(none, none));
}

}  // namespace
}  // namespace league::test
