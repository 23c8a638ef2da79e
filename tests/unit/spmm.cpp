#include <league/spmm.hpp>

#include "support/sparse.hpp"

namespace league::test {
namespace {

template <class Value, class In = Value, class Out = In, class Index = std::int32_t>
struct types {
  using matrix = sparse_operand<Value, Index>;
  using in = In;
  using out = Out;
};

#ifdef LEAGUE_TEST_FEW_KERNELS
using all_types = std::tuple<types<float, double>, types<complex_double, complex_double, complex_double, std::int64_t>>;
using narrow_types = std::tuple<types<half>>;
#else
using all_types = std::tuple<types<float>, types<float, double>, types<bfloat16>, types<complex_float>,
                             types<complex_double, complex_double, complex_double, std::int64_t>>;
using narrow_types = std::tuple<types<half>, types<bfloat16, bfloat16, float>>;
#endif

constexpr layout orders[] = {rows_aligned, cols_odd, rows_odd, rows_aligned, cols_aligned, rows_spread};

template <class Types, class Matrix>
void check_spmm(const typename Types::matrix& a, const Matrix& matrix, index_t width, int turn) {
  CAPTURE(width, turn);
  operand<typename Types::in, 2> b({matrix.cols(), width}, orders[turn % 6]);
  operand<typename Types::out, 2> c({matrix.rows(), width}, orders[turn % 5]);
  spmm(3, matrix, b.there(), -2, c.there());
  a.require_product(b.here(), c.here(), c.result());
}

// The widest go with the fewest entries.
template <class Check>
void for_each_case(Check check) {
  const std::vector<index_t> widths[] = {{1, 135}, {64}, {129, 3}, {8}, {2, 9}, {16}, {71}, {24, 1}, {33}, {65}, {8}};
  int turn = 0;
  const std::vector<index_t>* next = widths;
  for (const row_lists& pattern : varied_patterns()) {
    for (const index_t width : *next++) check(pattern, width, turn++);
  }
}

TEMPLATE_LIST_TEST_CASE("spmm multiplies every pattern, in every layout", "[spmm]", all_types) {
  for_each_case([](const row_lists& pattern, index_t width, int turn) {
    const typename TestType::matrix a(pattern, turn % 2 == 0 ? index_base::zero : index_base::one);
    check_spmm<TestType>(a, a.matrix.view(), width, turn);
  });
}

TEMPLATE_LIST_TEST_CASE("spmm multiplies 16-bit blocks of every kind", "[spmm]", narrow_types) {
  for_each_case([](const row_lists& pattern, index_t width, int turn) {
    const typename TestType::matrix a(pattern, turn % 2 == 0 ? index_base::zero : index_base::one);
    check_spmm<TestType>(a, spmv_plan(a.matrix, {spmv_kernel::blocked}), width, turn);
  });
}

TEST_CASE("an infinity of b reaches only the rows that have its column, and beta = 0 reads no c", "[spmm]") {
  const sparse_operand<half> a(where_holds(16, 16, [](index_t row, index_t col) { return col != 5 || row == 7; }));
  line<half> b(generate(16 * 8, [](index_t i) { return half(i == 5 * 8 + 2 ? 1e9F : 1); }));
  operand<half, 2> c({16, 8}, rows_odd);
  for (const spmv_kernel kernel : {spmv_kernel::rows, spmv_kernel::blocked}) {
    c.poison();
    spmm(1, spmv_plan(a.matrix, {kernel}), reshaped(b.there(), 16, 8), 0, c.there());
    const std::vector<half> got = c.result();
    CHECK(std::isinf(static_cast<float>(got[7 * 8 + 2])));
    CHECK(std::count_if(got.begin(), got.end(), [](half v) { return std::isfinite(static_cast<float>(v)); }) == 127);
  }
}

TEST_CASE("spmm only scales c where there is nothing to multiply, and refuses what does not fit", "[spmm]") {
  const sparse_operand<float> a(scattered(3, {2, 1}));
  const sparse_operand<float> empty(scattered(3, {0, 0}));
  operand<double, 2> b({3, 2}, rows_odd);
  b.poison();
  line<double> c{1, 2, 3, 4};
  const auto square = reshaped(c.there(), 2, 2);
  spmm(0, a.matrix, b.there(), 2, square);
  spmm(1, empty.matrix, b.there(), 3, square);
  spmm(1, a.matrix, b.there().slice(1, 0, 0), 0, square.slice(1, 0, 0));
  CHECK_THROWS_WITH(spmm(1, a.matrix, transposed(b.there()), 0, square), "spmm: a is 2x3 but b is 2x3 and c is 2x2");
  CHECK_THROWS_WITH(spmm(1, a.matrix, b.there(), 0, b.there().slice(0, 0, 2)), "spmm: c overlaps b");
  CHECK(c.result() == std::vector<double>{6, 12, 18, 24});
}

TEST_CASE("spmm names a bad column or offset before it touches c", "[spmm]") {
  const index_t rows = GENERATE(2, 3000);
  std::vector<int> starts = generate(rows + 1, [](index_t i) { return static_cast<int>(i); });
  std::vector<int> places(static_cast<std::size_t>(rows));
  line<float> values(rows);
  line<double> b(10);
  line<double> c(5 * rows);
  const auto multiply = [&] {
    line<int> offsets(starts);
    line<int> columns(places);
    spmm(1, csr_view(rows, 2, offsets.there(), columns.there(), values.there()), reshaped(b.there(), 2, 5), 0,
         reshaped(c.there(), rows, 5));
  };
  places.back() = 2;
  CHECK_THROWS_WITH(multiply(), contains(detail::join("spmm: columns[", rows - 1, "]")));
  places.back() = 1;
  starts[1] = -1;
  CHECK_THROWS_WITH(multiply(), contains("spmm: offsets[1] is -1"));
  starts[1] = 1;
  starts[0] = 1;
  CHECK_THROWS_WITH(multiply(), contains("spmm: the first offset is 1"));
  c.require_untouched();
}

TEST_CASE("spmm is right when it fills a GPU", "[spmm][.large]") {
  const sparse_operand<float> a(scattered(100000, std::vector<index_t>(200000, 11)));
  check_spmm<types<float, double>>(a, a.matrix, 40, 0);
  const sparse_operand<half> blocks(block_banded(8000, 50));
  check_spmm<types<half>>(blocks, spmv_plan(blocks.matrix), 136, 0);
}

}  // namespace
}  // namespace league::test
