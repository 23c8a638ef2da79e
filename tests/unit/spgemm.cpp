#include <league/matrix_market.hpp>
#include <league/spgemm.hpp>

#include "support/devices.hpp"
#include "support/public_data.hpp"
#include "support/square.hpp"

namespace league::test {
namespace {

template <class T, class Index = std::int32_t, class Offset = Index>
struct types {
  using matrix = sparse_operand<T, Index, Offset>;
};

#ifdef LEAGUE_TEST_FEW_KERNELS
using all_types = std::tuple<types<double>, types<complex_double, std::int64_t>>;
#else
using all_types = std::tuple<types<double>, types<complex_double, std::int64_t>, types<float, std::uint32_t>,
                             types<complex_float, std::int32_t, std::int64_t>>;
#endif

// The sizes of a matrix's entries, with repeated columns added.
template <class Matrix>
exact_rows sizes_of(const Matrix& a) {
  using T = typename Matrix::value_type;
  const auto values = to_vector(a.values());
  const auto sizes = generate(a.nonzeros(), [&](index_t e) { return detail::convert<T>(magnitude(widen(values[e]))); });
  const auto there = to_device(a.where(), view_of(sizes));
  return exact_rows_of(csr_view(a.rows(), a.cols(), a.offsets(), a.columns(), there, a.base()));
}

std::map<index_t, exact> plain_row(const std::map<index_t, exact>& a, const exact_rows& b) {
  std::map<index_t, exact> row;
  for (const auto& [k, factor] : a) {
    for (const auto& [col, value] : b[k]) row[col] = row[col] + factor * value;
  }
  return row;
}

template <class Matrix>
void check_product(const Matrix& a, const Matrix& b) {
  using T = typename Matrix::value_type;
  const auto c = spgemm(a, b.view());
  REQUIRE((c.rows() == a.rows() && c.cols() == b.cols() && c.base() == b.base() && c.where() == a.where()));
  const auto terms = to_vector(a.offsets());
  const auto offsets = to_vector(c.offsets());
  const auto columns = to_vector(c.columns());
  const auto values = to_vector(c.values());
  const exact_rows operands[] = {exact_rows_of(a), exact_rows_of(b), sizes_of(a), sizes_of(b)};
  const index_t base = c.base() == index_base::one ? 1 : 0;
  index_t e = 0;
  for (index_t row = 0; row < a.rows(); ++row) {
    const auto want = plain_row(operands[0][row], operands[1]);
    const auto sizes = plain_row(operands[2][row], operands[3]);
    REQUIRE(static_cast<index_t>(offsets[row + 1]) - base == e + static_cast<index_t>(want.size()));
    const auto steps = static_cast<index_t>(terms[row + 1] - terms[row]);
    for (const auto& [col, value] : want) {
      if (static_cast<index_t>(columns[e]) - base != col) FAIL("row " << row << " lacks column " << col);
      require_close(values[e], value, sum_tolerance<T>(steps, sizes.at(col).re, value), e);
      ++e;
    }
  }
  CHECK(same_bits(to_vector(spgemm(a, b).values()), values));
}

row_lists sorted(row_lists lists) {
  for (std::vector<index_t>& row : lists.rows) {
    std::sort(row.begin(), row.end());
    row.erase(std::unique(row.begin(), row.end()), row.end());
  }
  return lists;
}

// Row i of b has i columns of its own, and each row of a picks a few. So the results have these lengths exactly: on
// both sides of each table's room, of a warp, and of a piece.
std::pair<row_lists, row_lists> exact_lengths(index_t spacing) {
  row_lists a{0, {}};
  row_lists b{3200 * spacing, {}};
  for (const index_t length : {0, 1, 2, 32, 33, 64, 65, 96, 97, 192, 193, 384, 385, 768, 769, 1024, 1537, 3072, 3073}) {
    a.rows.push_back({a.cols++});
    b.rows.push_back(generate(length, [=](index_t i) { return (i + length % 7) * spacing; }));
  }
  a.rows.push_back({9, 3, 9, 14, 0, 17});
  return {a, b};
}

TEMPLATE_LIST_TEST_CASE("spgemm multiplies rows of every length", "[spgemm]", all_types) {
  const std::pair<row_lists, row_lists> cases[] = {
      {scattered(1, {1}), scattered(1, {1})},
      {scattered(3, {2, 0}), scattered(4, {0, 0, 0})},
      {{2, {{0}, {}}}, scattered(4, {0, 3})},
      {grid(4, 3, 3), grid(4, 3, 3)},
      {tangled(100), tangled(100)},
      {scattered(40, {300, 70}), scattered(9, std::vector<index_t>(40, 30))},  // many products in few columns
      {scattered(400, {1, 600, 90}), sorted(scattered(600000, std::vector<index_t>(400, 9)))},
      exact_lengths(1),
      exact_lengths(1000)};
  int turn = 0;
  for (const auto& [left, right] : cases) {
    // A slow device gives each type but the first only two cases, which reach every kernel.
    if (++turn; is_slow && !std::is_same_v<TestType, types<double>> && turn != 5 && turn != 8) continue;
    CAPTURE(turn);
    const typename TestType::matrix a(left, turn % 2 == 0 ? index_base::zero : index_base::one);
    const typename TestType::matrix b(right, turn % 3 == 0 ? index_base::zero : index_base::one);
    check_product(a.matrix, b.matrix);
  }
}

TEST_CASE("spgemm takes clusters of columns that are far apart", "[spgemm]") {
  using matrix = sparse_operand<complex_double, std::int64_t>;
  row_lists right = scattered(4000, {3000, 3000, 3000, 40, 40, 5});
  right.cols = index_t{1} << 50;
  for (std::vector<index_t>& row : right.rows) {
    for (index_t& col : row) col = (col % 5 << 47) + col;
  }
  check_product(matrix({6, {{0, 1, 2, 3, 0, 1}, {3, 4}, {5}, {0}}}).matrix, matrix(right).matrix);
}

TEST_CASE("spgemm's teams share their lists", "[spgemm][ordering]") {
  const auto [left, right] = exact_lengths(1);
  check_product(sparse_operand<double>(left).matrix, sparse_operand<double>(right).matrix);
}

TEST_CASE("spgemm takes many rows, with the same bits at every thread count and little scratch", "[spgemm]") {
  const device where = device::preferred();
  const index_t rows = is_slow ? 1100 : 30000;
  const sparse_operand<double> a(scattered(60, std::vector<index_t>(rows, is_slow ? 2 : 20)));
  const sparse_operand<double> b(banded(60, 10));
  check_product(a.matrix, b.matrix);
  if (where.kind() != device_kind::cpu) return;
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const auto alone = to_vector(spgemm(a.matrix, b.matrix).values());
  omp_set_num_threads(3);
  release_scratch(where);
  const auto c = spgemm(a.matrix, b.matrix);
  CHECK(scratch_size(where) < static_cast<std::size_t>(24 * rows + 100000));
  CHECK(same_bits(to_vector(c.values()), alone));
  omp_set_num_threads(threads);
}

TEST_CASE("spgemm squares the public matrices", "[spgemm]") {
  const auto folder = public_data("mtx/");
  if (!folder) return;
  for (const char* name : {"Ragusa16.mtx", "west0479.mtx", "Erdos971.mtx", "bcsstk13.mtx"}) {
    const auto a = read_matrix_market<double>(*folder + name, device::preferred());
    if (!is_slow || a.nonzeros() < 2000) check_product(a, a);
  }
}

TEST_CASE("spgemm keeps zeros and NaNs, and refuses bad operands", "[spgemm]") {
  sparse_operand<double> a({2, {{0, 1}, {1}}});
  sparse_operand<double> b({2, {{0}, {0, 1}}});
  const std::vector<double> left{1, -1, not_a_number<double>()};
  const std::vector<double> right{2, 2, 3};
  copy(view_of(left), a.matrix.values());
  copy(view_of(right), b.matrix.values());
  const std::vector<double> got = to_vector(spgemm(a.matrix, b.matrix).values());
  REQUIRE(got.size() == 4);
  CHECK((got[0] == 0 && got[1] == -3 && !detail::is_finite(got[2]) && !detail::is_finite(got[3])));

  const sparse_operand<double> tall({2, {{0}, {1}, {}}});
  const sparse_operand<double> outside({2, {{0}, {1, 2}}});
  CHECK_THROWS_WITH(spgemm(a.matrix, tall.matrix), "spgemm: a is 2x2 but b is 3x2");
  CHECK_THROWS_WITH(spgemm(outside.matrix, b.matrix), contains("spgemm: a: columns[2], in row 1, is 2"));
  CHECK_THROWS_WITH(spgemm(a.matrix, outside.matrix), contains("spgemm: b: columns[2], in row 1, is 2"));
  const std::vector<std::int32_t> falling{0, 4, 3};
  const auto offsets = to_device(a.matrix.where(), view_of(falling));
  CHECK_THROWS_WITH(spgemm(a.matrix, csr_view(2, 2, offsets, b.matrix.columns(), b.matrix.values())),
                    contains("spgemm: b: offsets[1] is 4"));
  CHECK(spgemm(csr_view<double>(), csr_view<double>()).nonzeros() == 0);
}

TEST_CASE("spgemm names the row where the offsets' type runs out", "[spgemm]") {
  const std::vector<std::uint32_t> lengths{1, 1U << 30, (1U << 30) - 2, 0, 1, 5};
  auto offsets = to_device(device::preferred(), view_of(lengths));
  const detail::product_pattern<std::int32_t, std::int32_t> p{
      {5, 0, {}, {}, 0}, {0, 0, {}, {}, 1}, 0, offsets.data(), {}};
  const auto at = site_of(offsets.where());
  CHECK_NOTHROW(detail::check_product_size(at, p, (index_t{1} << 31) - 2));
  CHECK_THROWS_WITH(detail::check_product_size(at, p, (index_t{1} << 31) + 4), contains("in row 4 its offsets pass"));
}

TEST_CASE("spgemm refuses an outer product of more than 2^31 entries before it allocates them", "[spgemm][.huge]") {
  const sparse_operand<double> a({1, std::vector<std::vector<index_t>>(50000, {0})});
  const sparse_operand<double> b(where_holds(1, 50000, [](index_t, index_t) { return true; }));
  CHECK_THROWS_WITH(spgemm(a.matrix, b.matrix), contains("2500000000 entries, and in row 42949 its offsets pass"));
}

}  // namespace
}  // namespace league::test
