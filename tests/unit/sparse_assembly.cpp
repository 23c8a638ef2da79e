#include <map>
#include <numeric>

#include <league/sparse_assembly.hpp>

#include "support/sparse.hpp"

namespace league::test {
namespace {

template <class T, class Index = std::int32_t, class Offset = Index>
struct types {
  using value = T;
  using index = Index;
  using offset = Offset;
};

#ifdef LEAGUE_TEST_FEW_KERNELS
using all_types = std::tuple<types<double>, types<complex_double, std::int64_t, std::int32_t>>;
#else
using all_types =
    std::tuple<types<double>, types<complex_double, std::int64_t, std::int32_t>, types<half, std::uint32_t, index_t>>;
#endif

template <class T>
tensor<T, 1> on_device(const std::vector<T>& elements) {
  return to_device(device::preferred(), view_of(elements));
}

template <class T>
struct triplet {
  index_t row;
  index_t col;
  T value;
};

// That a stores exactly these, which count from zero, in this order.
template <class T, class Index, class Offset>
void check_holds(const csr_matrix<T, Index, Offset>& a, const std::vector<triplet<T>>& entries) {
  const index_t base = a.base() == index_base::one ? 1 : 0;
  const auto count = static_cast<index_t>(entries.size());
  std::vector<Offset> offsets(a.rows() + 1);
  offsets[0] = static_cast<Offset>(base);
  for (const triplet<T>& e : entries) ++offsets[e.row + 1];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  CHECK(a.where() == device::preferred());
  CHECK(first_difference(to_vector(a.offsets()), offsets) == -1);
  CHECK(first_difference(to_vector(a.columns()),
                         generate(count, [&](index_t e) { return static_cast<Index>(entries[e].col + base); })) == -1);
  CHECK(first_difference(to_vector(a.values()), generate(count, [&](index_t e) { return entries[e].value; })) == -1);
}

template <class Index, class Offset, class T>
void check_assembles(index_t rows, index_t cols, const std::vector<triplet<T>>& given, index_base base) {
  CAPTURE(rows, cols, given.size());
  using sum = detail::accumulator_t<T>;
  std::map<std::pair<index_t, index_t>, sum> sums;
  for (const triplet<T>& t : given) {
    const auto [place, is_new] = sums.try_emplace({t.row, t.col}, detail::convert<sum>(t.value));
    if (!is_new) place->second += detail::convert<sum>(t.value);
  }
  std::vector<triplet<T>> expected;
  expected.reserve(sums.size());
  for (const auto& [place, total] : sums) expected.push_back({place.first, place.second, detail::convert<T>(total)});

  const auto count = static_cast<index_t>(given.size());
  const index_t first = base == index_base::one ? 1 : 0;
  line<Index> i(generate(count, [&](index_t t) { return static_cast<Index>(given[t].row + first); }), 2);
  line<Index> j(generate(count, [&](index_t t) { return static_cast<Index>(given[t].col + first); }));
  line<T> values(generate(count, [&](index_t t) { return given[t].value; }), 3);
  const csr_matrix<T, Index, Offset> a =
      csr_from_triplets<Offset>(rows, cols, i.there(), j.there(), values.there(), base);
  CHECK((a.rows() == rows && a.cols() == cols && a.base() == base));
  check_holds(a, expected);
  i.require_untouched();
  j.require_untouched();
  values.require_untouched();
}

TEMPLATE_LIST_TEST_CASE("triplets are sorted, and duplicates are added in input order", "[assembly]", all_types) {
  using T = typename TestType::value;
  int turn = 0;
  for (const auto& [rows, cols, count] :
       {std::array{0, 0, 0}, {3, 0, 0}, {1, 1, 1}, {1, 1, 300}, {700, 1, 257}, {32, 64, 1000}, {301, 70001, 9001}}) {
    std::vector<triplet<T>> given;
    given.reserve(count);
    for (int t = 0; t < count; ++t) given.push_back({random_below(rows), random_below(cols), random_number<T>()});
    check_assembles<typename TestType::index, typename TestType::offset>(
        rows, cols, given, ++turn % 2 == 0 ? index_base::one : index_base::zero);
  }
}

TEST_CASE("triplets keep their zeros, and may need more than 64 bits for a place", "[assembly]") {
  check_assembles<int, int, double>(2, 2, {{1, 1, 2}, {0, 1, -0.0}, {1, 1, -2}}, index_base::zero);
  constexpr index_t cols = std::numeric_limits<index_t>::max();
  for (const int rows : {2, 3, 40}) {
    const auto given = generate(500, [&](index_t) {
      return triplet<complex_double>{random_below(rows), (cols - 1) / 6 * random_below(7),
                                     random_number<complex_double>()};
    });
    check_assembles<index_t, int>(rows, cols, given, index_base::one);
  }
}

TEST_CASE("the first bad triplet is named", "[assembly]") {
  std::vector<int> i(3000, 1);
  std::vector<int> j(3000, 2);
  const auto values = on_device(std::vector<double>(3000, 1));
  const auto assemble = [&](index_t rows, index_t cols, index_base base = index_base::zero) {
    return csr_from_triplets(rows, cols, on_device(i), on_device(j), values, base);
  };
  CHECK_THROWS_WITH(assemble(1, 3), "csr_from_triplets: row_indices[0] is 1, but the rows are 0 to 0");
  CHECK_THROWS_WITH(assemble(-1, 3), contains("negative"));
  CHECK_THROWS_WITH(assemble(2, 0), contains("2x0 cannot hold 3000 values"));
  j[2999] = 0;
  CHECK_THROWS_WITH(assemble(1, 2, index_base::one), contains("column_indices[2999] is 0, but the columns are 1 to 2"));
  i[2000] = 2;
  j[1500] = -1;
  CHECK_THROWS_WITH(assemble(2, 3), contains("column_indices[1500] is -1"));
  j.pop_back();
  CHECK_THROWS_WITH(assemble(2, 3), contains("3000 row indices, 2999 column indices and 3000 values"));
  const auto endless = [](auto one) { return strided(one.where(), one.data(), {index_t{1} << 31}, {0}); };
  const auto zero = on_device<int>({0});
  CHECK_THROWS_WITH(csr_from_triplets(1, 1, endless(zero.view()), endless(zero.view()), endless(values.view())),
                    contains("use csr_from_triplets<std::int64_t>"));
  if (!values.where().is_host())
    CHECK_THROWS_WITH(csr_from_triplets(3, 3, view_of(i), on_device(i), values), contains("row_indices is on"));
}

TEMPLATE_LIST_TEST_CASE("a matrix gives its transpose and its diagonal", "[assembly]", all_types) {
  using T = typename TestType::value;
  int turn = 0;
  for (const row_lists& pattern : {scattered(0, {}), scattered(4, {0, 0}), scattered(1, {1}), skewed(), banded(301, 2),
                                   scattered(2, std::vector<index_t>(19, 40))}) {
    CAPTURE(++turn);
    const sparse_operand<T, typename TestType::index, typename TestType::offset> a(
        pattern, turn % 2 == 0 ? index_base::one : index_base::zero);
    validate(a.matrix);
    const bool conjugates = turn % 3 == 1;
    const std::vector<T> found = to_vector(diagonal(a.matrix));
    REQUIRE(static_cast<index_t>(found.size()) == std::min(a.matrix.rows(), pattern.cols));
    std::multimap<index_t, triplet<T>> by_column;
    for (index_t row = 0; row < a.matrix.rows(); ++row) {
      exact sum{};
      long double scale = 0;
      index_t terms = 0;
      for (const index_t col : pattern.rows[row]) {
        const T value = a.values[by_column.size()];
        const auto number = detail::convert<detail::number_t<T>>(value);
        by_column.insert({col, {col, row, detail::convert<T>(detail::conjugate_if(conjugates, number))}});
        if (col != row) continue;
        sum = sum + widen(value);
        scale += magnitude(widen(value));
        ++terms;
      }
      if (row < pattern.cols) require_close(found[row], sum, sum_tolerance<T>(terms, scale, sum), row);
    }
    std::vector<triplet<T>> turned;
    turned.reserve(by_column.size());
    for (const auto& item : by_column) turned.push_back(item.second);
    const auto b = conjugates ? conjugate_transpose(a.matrix) : transpose(a.matrix.view());
    REQUIRE((b.rows() == pattern.cols && b.cols() == a.matrix.rows() && b.base() == a.matrix.base()));
    check_holds(b, turned);
  }
}

TEST_CASE("a matrix with no arrays has a transpose and a diagonal", "[assembly]") {
  const device where = device::preferred();
  const csr_matrix<double> a(3, 2, {where, 0}, {where, 0}, {where, 0});
  validate(a);
  check_holds(transpose(a), {});
  CHECK(to_vector(diagonal(a)) == std::vector<double>{0, 0});
  const csr_matrix<double> widest(0, std::numeric_limits<index_t>::max(), {where, 0}, {where, 0}, {where, 0});
  CHECK_THROWS_WITH(transpose(widest), "transpose: 9223372036854775807 columns are too many");
}

TEST_CASE("a bad offset or column is named", "[assembly]") {
  const auto values = on_device<double>({1, 2, 3});
  const auto offsets = on_device<int>({0, 2, 2, 3});
  const auto falling = on_device<int>({0, 2, 1, 3});
  const auto columns = on_device<int>({0, 3, -1});
  CHECK_THROWS_WITH(validate(csr_view(3, 3, falling, columns, values)), contains("validate: offsets[2] is 1"));
  CHECK_THROWS_WITH(validate(csr_view(3, 3, offsets, columns, values, index_base::one)), contains("first offset is 0"));
  CHECK_THROWS_WITH(validate(csr_view(3, 3, offsets, columns, values)), contains("columns[1], in row 0, is 3"));
  CHECK_THROWS_WITH(transpose(csr_view(3, 4, offsets, columns, values)), contains("transpose: columns[2], in row 2"));
  CHECK_THROWS_WITH(diagonal(csr_view(3, 4, falling, columns, values)), contains("diagonal: offsets[2] is 1"));
}

}  // namespace
}  // namespace league::test
