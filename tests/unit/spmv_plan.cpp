#include <fstream>
#include <thread>

#include <league/matrix_market.hpp>
#include <league/spmv.hpp>

#include "support/public_data.hpp"
#include "support/sparse.hpp"

namespace league::test {
namespace {

constexpr spmv_kernel kernels[] = {spmv_kernel::rows, spmv_kernel::merge_path, spmv_kernel::patterns,
                                   spmv_kernel::blocked};

template <class Value, class T = Value, class Index = std::int32_t, class Offset = Index>
struct types {
  using matrix = sparse_operand<Value, Index, Offset>;
  using element = T;
};

#ifdef LEAGUE_TEST_FEW_KERNELS
using all_types = std::tuple<types<double>, types<float, double>, types<complex_double, complex_double, std::int64_t>>;
#else
using all_types = std::tuple<types<float>, types<double>, types<float, double>, types<half, float, std::uint32_t>,
                             types<complex_float, complex_double, std::int32_t, std::int64_t>,
                             types<complex_double, complex_double, std::int64_t>>;
#endif

template <class T, class Operand, class Plan>
void check_product(const Operand& a, const Plan& plan, layout order, const spmv_plan_options& options = {}) {
  operand<T, 1> x({plan.cols()}, order);
  operand<T, 1> y({plan.rows()}, order);
  const auto column = [](auto v) { return transposed(detail::as_batch<2>(v)); };
  spmv(3, plan, x.there(), -2, y.there());
  const std::vector<T> got = y.result();
  a.require_product(column(x.here()), column(y.here()), got, options.transpose, options.conjugate);
  copy(y.here(), y.there());
  spmv(3, plan, x.there(), -2, y.there());
  CHECK(same_bits(y.result(), got));
}

TEMPLATE_LIST_TEST_CASE("every kernel of a plan multiplies every pattern", "[plan]", all_types) {
  int turn = 0;
  for (const row_lists& pattern : varied_patterns()) {
    const typename TestType::matrix a(pattern, ++turn % 2 == 0 ? index_base::zero : index_base::one);
    for (const spmv_kernel kernel : kernels) {
      CAPTURE(turn, kernel);
      const spmv_plan plan(a.matrix, {kernel});
      CHECK(plan.kernel() == kernel);
      check_product<typename TestType::element>(a, plan, turn % 3 == 0 ? rows_spread : rows_aligned);
    }
  }
}

TEST_CASE("a plan transposes and conjugates, and takes new values", "[plan]") {
  int turn = 0;
  for (const row_lists& pattern : {scattered(1, {1}), scattered(4, {0, 0}), block_banded(50, 3), skewed()}) {
    sparse_operand<complex_double, std::int64_t> a(pattern, turn % 2 == 0 ? index_base::one : index_base::zero);
    for (const auto& [transposes, conjugates] : {std::pair{false, false}, {true, false}, {false, true}, {true, true}}) {
      for (const spmv_kernel kernel : {kernels[turn++ % 3], spmv_kernel::blocked}) {
        CAPTURE(turn, kernel, transposes, conjugates);
        const spmv_plan_options options{kernel, transposes, conjugates};
        spmv_plan made(a.matrix.view(), options);
        spmv_plan plan = std::move(made);
        CHECK(plan.rows() == (transposes ? a.matrix.cols() : a.matrix.rows()));
        a.draw_values();
        if (kernel == spmv_kernel::blocked) plan.update_values();
        check_product<complex_double>(a, plan, rows_odd, options);
        a.draw_values();
        if (kernel != spmv_kernel::blocked) check_product<complex_double>(a, plan.view(), rows_odd, options);
      }
    }
  }
}

TEST_CASE("a plan picks its kernel from the matrix", "[plan]") {
  const auto choice = [](const row_lists& pattern) {
    const sparse_operand<double> a(pattern);
    const spmv_plan plan(a.matrix, {spmv_kernel::automatic, false, false, true});
    const bool holds_nothing = plan.kernel() == spmv_kernel::rows || plan.kernel() == spmv_kernel::merge_path;
    CHECK((plan.bytes() == 0) == holds_nothing);
    return plan.kernel();
  };
  CHECK(choice(scattered(5000, std::vector<index_t>(300, 9))) == spmv_kernel::rows);
  CHECK(choice(skewed()) == spmv_kernel::merge_path);
  CHECK(choice(banded(300, 2)) == spmv_kernel::patterns);
  CHECK(choice(block_banded(300, 8)) == spmv_kernel::patterns);
  CHECK(choice(where_holds(64, 64, [](index_t, index_t) { return random_below(10) != 0; })) == spmv_kernel::blocked);
}

TEST_CASE("an infinity of x reaches only the rows that have its column", "[plan]") {
  for (const index_t cols : {16, 160}) {  // one piece, and several
    const sparse_operand<double> a(
        where_holds(16, cols, [](index_t row, index_t col) { return col != 5 || row == 7; }));
    std::vector<double> x(static_cast<std::size_t>(cols), 1);
    x[5] = std::numeric_limits<double>::infinity();
    line<double> y(16);
    spmv(1, spmv_plan(a.matrix, {spmv_kernel::blocked}), line<double>(x).there(), 0, y.there());
    const std::vector<double> got = y.result();
    CHECK(std::isinf(got[7]));
    CHECK(std::count_if(got.begin(), got.end(), [](double v) { return std::isfinite(v); }) == 15);
  }
}

TEST_CASE("a plan of a matrix with no entries and null arrays only scales y", "[plan]") {
  const device where = device::preferred();
  const auto none = view_of<const int>(where, nullptr, 0);
  for (const spmv_kernel kernel : kernels) {
    for (const index_t cols : {2, 0}) {
      const csr_view<const double> a(2, cols, none, none, view_of<const double>(where, nullptr, 0));
      line<double> y{9, 9};
      tensor<double, 1> x(where, cols);
      spmv(1, spmv_plan(a, {kernel, true}), y.there(), 0, x);
      spmv(1, spmv_plan(a, {kernel}), x, 0, y.there());
      CHECK(y.result() == std::vector<double>{0, 0});
      CHECK(to_vector(x) == std::vector<double>(static_cast<std::size_t>(cols)));
    }
  }
}

TEST_CASE("a plan names the first bad offset or column", "[plan]") {
  constexpr int n = 3000;
  std::vector<int> offsets = generate(n + 1, [](index_t i) { return static_cast<int>(2 * i + 1); });
  std::vector<int> columns(2 * n, 1);
  line<double> values(2 * n);
  const auto analyse = [&](index_t cols = 7, spmv_kernel kernel = spmv_kernel::rows) {
    line<int> row_starts(offsets);
    line<int> places(columns);
    return spmv_plan(csr_view(n, cols, row_starts.there(), places.there(), values.there(), index_base::one), {kernel})
        .rows();
  };
  CHECK(analyse() == n);
  CHECK_THROWS_WITH(analyse(index_t{1} << 29, spmv_kernel::blocked), contains("takes up to 268435456 columns"));
  columns[5000] = 8;
  CHECK_THROWS_WITH(analyse(), "spmv_plan: columns[5000], in row 2501, is 8, but the columns are 1 to 7");
  columns[1023] = 0;
  CHECK_THROWS_WITH(analyse(), contains("columns[1023], in row 512, is 0"));
  offsets[2500] = -4;
  CHECK_THROWS_WITH(analyse(),
                    "spmv_plan: offsets[2500] is -4, but must be from offsets[2499], which is 4999, to 6001");
  offsets[1024] = 7000;
  CHECK_THROWS_WITH(analyse(), contains("offsets[1024] is 7000"));
}

TEST_CASE("threads multiply through one plan at once", "[plan]") {
  const sparse_operand<double> a(where_holds(20, 200, [](index_t, index_t) { return true; }));
  const spmv_plan plan(a.matrix, {spmv_kernel::blocked});
  const auto product = [&](double element) {
    const std::vector<double> x(200, element);
    tensor<double, 1> y(plan.where(), 20);
    spmv(1 / element, plan, to_device(plan.where(), view_of(x)), 0, y);
    return to_vector(y);
  };
  std::vector<std::vector<double>> found(4);
  std::vector<std::thread> threads;
  threads.reserve(found.size());
  for (int i = 0; i < 4; ++i) threads.emplace_back([&, i] { found[i] = product(2 << i); });
  for (std::thread& thread : threads) thread.join();
  CHECK(found == std::vector(4, product(1)));
}

template <class T, class Index>
void check_public_matrix(const std::string& stem) {
  INFO(stem);
  const auto on_host = read_matrix_market<T, Index>(stem + ".mtx");
  const auto a = read_matrix_market<T, Index>(stem + ".mtx", device::preferred());
  line<T> x(generate(a.cols(), [](index_t j) { return T(1 + static_cast<double>(j % 7) / 8); }));
  const auto check = [&](const auto& matrix) {
    line<T> y(a.rows());
    spmv(1, matrix, x.there(), 0, y.there());
    const std::vector<T> got = y.result();
    std::ifstream answers(stem + ".y.txt");
    for (std::size_t row = 0; row < got.size(); ++row) {
      exact want{};
      answers >> want.re >> want.im;
      const index_t first = on_host.offsets()(row);
      const index_t last = on_host.offsets()(row + 1);
      long double scale = 0;
      for (index_t e = first; e < last; ++e) scale += 2 * magnitude(widen(on_host.values()(e)));  // x is below 2
      require_close(got[row], want, sum_tolerance<T>(last - first, scale, want), row);
    }
    REQUIRE(answers.good());
  };
  check(a);
  for (const spmv_kernel kernel : kernels) check(spmv_plan(a, {kernel}));
}

TEST_CASE("every kernel matches the known products of the public matrices", "[plan]") {
  const auto folder = public_data("mtx");
  if (!folder) return;
  std::ifstream index(*folder + "/INDEX.tsv");
  std::string entry;
  REQUIRE(std::getline(index, entry).good());
  while (std::getline(index, entry)) {
    const std::string stem = *folder + "/" + entry.substr(0, entry.find('\t'));
    if (entry.find("\tcomplex\t") != std::string::npos) {
      check_public_matrix<complex_double, std::int64_t>(stem);
    } else {
      check_public_matrix<double, std::int32_t>(stem);
    }
  }
}

TEST_CASE("a plan follows its matrix's values unless it was asked for a copy", "[plan]") {
  const bool transposes = GENERATE(false, true);
  sparse_operand<double> a(where_holds(64, 64, [](index_t, index_t) { return random_below(10) != 0; }));
  const spmv_plan_options options{spmv_kernel::automatic, transposes};
  const spmv_plan following(a.matrix, options);
  spmv_plan copying(a.matrix, {spmv_kernel::automatic, transposes, false, true});
  CHECK(copying.kernel() == spmv_kernel::blocked);
  const std::vector<double> old_values = a.values;
  a.draw_values();
  check_product<double>(a, following, rows_aligned, options);
  const std::vector<double> new_values = std::exchange(a.values, old_values);
  check_product<double>(a, copying, rows_aligned, options);
  a.values = new_values;
  copying.update_values();
  check_product<double>(a, copying, rows_aligned, options);
}

TEST_CASE("a plan outlives a move of its matrix, and throws once the arrays are gone", "[plan]") {
  sparse_operand<double> a(banded(40, 2));
  spmv_plan of_matrix(a.matrix);
  const spmv_plan of_view(a.matrix.view(), {spmv_kernel::blocked, true});
  csr_matrix<double> moved = std::move(a.matrix);
  a.matrix = std::move(moved);
  check_product<double>(a, of_matrix, rows_aligned);
  a.matrix = sparse_operand<double>(banded(40, 3)).matrix;
  line<double> x(40);
  line<double> y(40);
  const char* const message = "spmv: the plan's matrix has been destroyed or assigned to; make a new plan";
  CHECK_THROWS_WITH(spmv(1, of_matrix, x.there(), 0, y.there()), message);
  CHECK_THROWS_WITH(spmv(1, of_view, x.there(), 0, y.there()), message);
  CHECK_THROWS_AS(of_matrix.update_values(), argument_error);
  CHECK_THROWS_AS(of_view.view(), argument_error);
  y.require_untouched();
}

TEST_CASE("plans are right when they fill a GPU", "[plan][.large]") {
  std::vector<index_t> lengths = generate(400000, [](index_t) { return index_t{random_below(60)}; });
  lengths[1234] = 3000000;
  for (const row_lists& pattern : {scattered(1 << 20, lengths), block_banded(9000, 100)}) {
    const sparse_operand<double> a(pattern);
    for (const spmv_kernel kernel : kernels) {
      const spmv_plan_options options{kernel, kernel == spmv_kernel::merge_path};
      check_product<double>(a, spmv_plan(a.matrix, options), rows_aligned, options);
    }
  }
}

}  // namespace
}  // namespace league::test
