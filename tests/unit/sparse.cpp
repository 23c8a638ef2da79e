// csr_view, csr_matrix and spmv.
#include <league/sparse.hpp>

#include "support/line.hpp"
#include "support/operand.hpp"

namespace league::test {
namespace {

template <class T, class I = std::int32_t, class Offset = I>
struct types {
  using value = T;
  using index = I;
  using offset = Offset;
};

using all_types = std::tuple<types<float>, types<double>, types<complex_float, std::int32_t, std::int64_t>,
                             types<complex_double, std::int64_t>>;

template <class T>
tensor<T, 1> uploaded(const std::vector<T>& values) {
  return to_device(device::preferred(), view_of(values));
}

// Random columns, so unsorted and sometimes repeated.
template <class Types>
void check_rows(const std::vector<index_t>& lengths, index_base base, layout order) {
  using T = typename Types::value;
  constexpr index_t cols = 97;
  const auto rows = static_cast<index_t>(lengths.size());
  const index_t first = base == index_base::one ? 1 : 0;
  std::vector<typename Types::offset> offsets{static_cast<typename Types::offset>(first)};
  std::vector<typename Types::index> columns;
  std::vector<T> values;
  operand<T, 1> x({cols}, order);
  operand<T, 1> y({rows}, order);
  std::vector<exact> want;
  std::vector<long double> scales;
  for (index_t row = 0; row < rows; ++row) {
    want.push_back(widen(-2) * widen(y.here()(row)));
    scales.push_back(magnitude(want.back()));
    for (index_t e = 0; e < lengths[static_cast<std::size_t>(row)]; ++e) {
      const auto col = static_cast<index_t>(random_bits()() % cols);
      columns.push_back(static_cast<typename Types::index>(col + first));
      values.push_back(random_number<T>());
      want.back() = want.back() + widen(3) * widen(values.back()) * widen(x.here()(col));
      scales.back() += 3 * magnitude(widen(values.back())) * magnitude(widen(x.here()(col)));
    }
    offsets.push_back(static_cast<typename Types::offset>(static_cast<index_t>(values.size()) + first));
  }
  const csr_matrix a(rows, cols, uploaded(offsets), uploaded(columns), uploaded(values), base);
  spmv(3, a, x.there(), -2, y.there());
  const std::vector<T> got = y.result();
  for (std::size_t row = 0; row < got.size(); ++row) {
    require_close(got[row], want[row], sum_tolerance<T>(lengths[row], scales[row], want[row]), row);
  }
  copy(y.here(), y.there());
  spmv(3, a.view(), x.there(), -2, y.there());
  CHECK(same_bits(y.result(), got));
}

std::vector<index_t> random_lengths(std::size_t rows, unsigned most) {
  std::vector<index_t> lengths(rows);
  for (index_t& length : lengths) length = static_cast<index_t>(random_bits()() % (most + 1));
  return lengths;
}

TEMPLATE_LIST_TEST_CASE("spmv matches the reference for rows of any lengths", "", all_types) {
  const index_base base = GENERATE(index_base::zero, index_base::one);
  const layout order = base == index_base::zero ? rows_aligned : rows_spread;
  check_rows<TestType>({1}, base, order);
  check_rows<TestType>({0, 3, 0, 0}, base, order);
  check_rows<TestType>(random_lengths(700, 30), base, order);
  check_rows<TestType>(random_lengths(5000, 1), base, order);
  std::vector<index_t> skewed(6000, 0);
  skewed[2] = 7001;
  skewed[3] = 2304;
  skewed[4000] = 1;
  skewed.back() = 5000;
  check_rows<TestType>(skewed, base, order);
}

TEST_CASE("spmv is right when rows end on every side of a tile's edge") {
  for (const index_t length : {2302, 2303, 2304}) check_rows<types<float>>({length, length, 0, length}, {}, rows_odd);
}

TEST_CASE("spmv counts every entry of a row that spans all teams once") {
  constexpr index_t length = 260003;
  const csr_matrix a(3, 1, uploaded<int>({0, 2, length, length + 1}), uploaded(std::vector<int>(length + 1, 0)),
                     uploaded(std::vector<double>(length + 1, 1)));
  operand<double, 1> y({3}, rows_odd);
  y.poison();
  spmv(1, a, uploaded<double>({2}), 0, y.there());
  CHECK(y.result() == std::vector<double>{4, 2 * (length - 2), 2});
}

TEST_CASE("spmv of a matrix with no entries and null arrays only scales y") {
  const device where = device::preferred();
  const index_t rows = GENERATE(2, 5000);
  const index_t cols = GENERATE(2, 0);
  const auto none = view_of<const int>(where, nullptr, 0);
  const csr_view<double> a(rows, cols, none, none, view_of<const double>(where, nullptr, 0));
  const auto all = [&](double value) { return std::vector<double>(static_cast<std::size_t>(rows), value); };
  tensor<double, 1> x(where, cols);
  auto y = uploaded(all(9));
  spmv(1, a, x, 2, y);
  CHECK(to_vector(y) == all(18));
  fill(y, not_a_number<double>());
  spmv(1, a, x, 0, y);
  CHECK(to_vector(y) == all(0));
}

TEST_CASE("spmv with alpha = 0 reads neither a nor x") {
  const auto nan = not_a_number<double>();
  const csr_matrix a(1, 1, uploaded<int>({0, 1}), uploaded<int>({0}), uploaded<double>({nan}));
  auto y = uploaded<double>({4});
  spmv(0, a, uploaded<double>({nan}), 0.5, y);
  CHECK(to_vector(y) == std::vector<double>{2});
}

TEST_CASE("sparse arguments that do not fit are refused, with the reason") {
  auto offsets = uploaded<int>({1, 2, 3});
  auto columns = uploaded<int>({1, 2});
  auto values = uploaded<double>({5, 6});
  auto x = uploaded<double>({1, 1});
  auto y = uploaded<double>({7, 7});
  CHECK_THROWS_WITH(spmv(1, csr_view(2, 2, offsets, columns, values), x, 0, y),
                    "spmv: the first offset is 1, but the index base is 0");
  CHECK_THROWS_WITH(
      spmv(1, csr_view(2, 2, offsets, columns.slice(0, 0, 1), values.slice(0, 0, 1), index_base::one), x, 0, y),
      "spmv: the last offset is 3, but 1 values end at 2");
  CHECK_THROWS_WITH(csr_view(3, 2, offsets, columns, values), contains("there are 3 offsets, but 3 rows"));
  CHECK_THROWS_WITH(csr_view(2, 2, offsets, offsets, values), contains("3 column indices but 2 values"));
  CHECK_THROWS_WITH(csr_view(2, 2, offsets, strided(x.where(), offsets.data(), {2}, {2}), values),
                    contains("contiguous"));
  const csr_view a(2, 2, offsets, columns, values, index_base::one);
  CHECK_THROWS_WITH(spmv(1, a, x.slice(0, 0, 1), 0, y), "spmv: a is 2x2 but x has 1 elements");
  CHECK_THROWS_WITH(spmv(1, a, y, 0, y), "spmv: y overlaps x");
  CHECK(to_vector(y) == std::vector<double>{7, 7});
  CHECK_THROWS_AS(csr_matrix(2, 2, std::move(offsets), std::move(columns), std::move(values)), argument_error);
  spmv(1, a, x, 0, y);  // the refused arrays are still the caller's
  CHECK(to_vector(y) == std::vector<double>{5, 6});
}

TEST_CASE("spmv names a bad column or offset, and does not follow it") {
  const auto values = uploaded<double>({1, 10, 100});
  auto y = uploaded<double>({7, 7, 7});
  const auto offsets = uploaded<int>({0, 1, 2});
  const auto columns = uploaded<int>({1, 2});
  const csr_view beyond(2, 2, offsets, columns, values.slice(0, 0, 2));
  const csr_matrix owned(2, 2, uploaded<int>({0, 1, 2}), uploaded<int>({1, 2}), uploaded<double>({1, 1}));
  const char* const message = "spmv: columns[1], in row 1, is 2, but the columns are 0 to 1";
  CHECK_THROWS_WITH(spmv(1, beyond, uploaded<double>({1, 1}), 1, y.slice(0, 0, 2)), message);
  for (int turn = 0; turn < 2; ++turn)
    CHECK_THROWS_WITH(spmv(1, owned, uploaded<double>({1, 1}), 1, y.slice(0, 0, 2)), message);
  const csr_matrix falling(3, 3, uploaded<int>({0, 2, 0, 3}), uploaded<int>({0, 1, 2}), uploaded<double>({1, 10, 100}));
  CHECK_THROWS_WITH(spmv(1, falling, uploaded<double>({1, 1, 1}), 0, y), contains("spmv: offsets[2] is 0"));
  CHECK(to_vector(y) == std::vector<double>{7, 7, 7});
}

TEST_CASE("spmv finds one bad number anywhere in a matrix of many tiles") {
  constexpr int rows = 2500;
  constexpr int cols = 40;
  const std::vector<int> good_offsets = generate(rows + 1, [](index_t i) { return static_cast<int>(1 + 3 * i); });
  const std::vector<int> good_columns = generate(index_t{3} * rows, [](index_t) { return 1 + random_below(cols); });
  const auto values = uploaded(std::vector<double>(good_columns.size(), 1));
  const auto x = uploaded(std::vector<double>(cols, 1));
  auto offsets = uploaded(good_offsets);
  auto columns = uploaded(good_columns);
  const csr_view a(rows, cols, offsets, columns, values, index_base::one);
  line<double> y(rows);
  for (const int bad : {0, -1, 70'000, std::numeric_limits<int>::max(), std::numeric_limits<int>::min()}) {
    for (const int place : {1, 1 + random_below(rows - 1), rows - 1}) {
      CAPTURE(bad, place);
      fill(offsets.slice(0, place, place + 1), bad);
      CHECK_THROWS_WITH(spmv(1, a, x, 0, y.there()), contains(detail::join("offsets[", place, "] is ", bad)));
      copy(view_of(good_offsets), offsets);
      const int entry = 3 * place + 2;
      fill(columns.slice(0, entry, entry + 1), bad);
      CHECK_THROWS_WITH(spmv(1, a, x, 0, y.there()),
                        contains(detail::join("columns[", entry, "], in row ", place + 1)));
      copy(view_of(good_columns), columns);
    }
  }
  spmv(1, a, x, 0, y.there());
  CHECK(y.result() == std::vector<double>(rows, 3));
}

TEST_CASE("spmv's real alpha and beta scale each part of a complex number alone") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const index_t length = GENERATE(1, 9000);
  const csr_matrix a(1, 1, uploaded<index_t>({0, length}), uploaded(std::vector<index_t>(length, 0)),
                     uploaded(std::vector<complex_double>(length, 1)));
  auto y = uploaded<complex_double>({{infinity, 2}});
  spmv(1, a, uploaded<complex_double>({1}), 1, y);
  spmv(0, a, uploaded<complex_double>({1}), 2, y);
  CHECK(to_vector(y)[0] == complex_double(infinity, 4));
}

TEST_CASE("spmv is right when it fills a GPU", "[.large]") {
  std::vector<index_t> lengths = random_lengths(400000, 60);
  lengths[1234] = 3000000;
  check_rows<types<double>>(lengths, index_base::zero, rows_aligned);
}

}  // namespace
}  // namespace league::test
