// The CPU's sparse products where rows cross the cuts of the merge path, at several thread counts.
#include <league/kernels/spmv/blocked_matrix.hpp>
#include <league/kernels/spmv/run.hpp>
#include <league/kernels/spmv/survey.hpp>

#include "cpu/support.hpp"

namespace league::detail::cpu_test {
namespace {

namespace tuning = cpu_spmv_tuning;

// With length(row) entries in each row. Columns are random, but some rows repeat the row before as far as they can.
template <class T, class Length>
void check_spmv(index_t rows, index_t cols, std::int32_t base, layout order, Length length) {
  CAPTURE(rows, cols, base, order);
  std::mt19937 random(8);
  std::vector<index_t> offsets{base};
  for (index_t row = 0; row < rows; ++row) offsets.push_back(offsets.back() + length(row));
  const index_t entries = offsets.back() - base;
  std::vector<std::int32_t> columns(static_cast<std::size_t>(entries));
  for (index_t row = 0; row < rows; ++row) {
    const bool repeats = row % 7 > 0 && length(row) == length(row - 1);
    for (index_t e = offsets[row] - base; e < offsets[row + 1] - base; ++e) {
      columns[e] = repeats ? columns[e - length(row)] + static_cast<std::int32_t>(row / 7 % 2)
                           : base + static_cast<std::int32_t>(random() % static_cast<unsigned>(cols - 6));
    }
  }
  matrices<T> values(random, 1, 1, entries, layout::rows);
  matrices<T> x(random, 1, 1, cols, order);
  matrices<T> y(random, 1, 1, rows, order);
  const sparse_pattern<std::int32_t, index_t> a{rows, entries, offsets.data(), columns.data(), base};
  const sparse_product<sparse_rows<T, std::int32_t, index_t>, T> p{{a, values.data()},
                                                                   x.data(),
                                                                   x.col_stride,
                                                                   y.data(),
                                                                   y.col_stride,
                                                                   random_number<T>(random),
                                                                   base == 0 ? T{} : random_number<T>(random),
                                                                   1,
                                                                   0,
                                                                   cols};
  if (is_zero(p.beta)) y.poison();
  matrices<T> old = y;
  const auto check = [&](const char* kernel, auto multiply) {
    INFO(kernel);
    std::copy(old.elements.begin(), old.elements.end(), y.elements.begin());
    run_at_every_thread_count(y.elements, multiply);
    int wrong = 0;
    for (index_t row = 0; row < rows; ++row) {
      reference sum;
      for (index_t e = p.row_start(row); e < p.row_end(row); ++e) sum.add(p.values[e], x.at(0, 0, p.column(e)));
      sum.scale(p.alpha);
      if (!is_zero(p.beta)) sum.add(p.beta, old.at(0, 0, row));
      if (!sum.admits(y.at(0, 0, row))) ++wrong;
    }
    CHECK(wrong == 0);
  };
  check("merge path", [&] { spmv_by_path(host_site(), p); });
  check("rows", [&] { spmv_by_rows(host_site(), p, nullptr); });
  std::vector<row_repeat> repeats(static_cast<std::size_t>(rows));
  find_repeats(host_site(), a, repeats.data());
  check("patterns", [&] { spmv_by_rows(host_site(), p, repeats.data()); });
  blocked_matrix<T> blocks(host_site(), a);
  blocks.take_values(host_site(), p.values);
  check("blocked", [&] { spmv_by_blocks(host_site(), p, blocks.view()); });
}

using tested_types = std::tuple<double, complex_float>;

TEMPLATE_LIST_TEST_CASE("the CPU's spmv joins rows that cross parts, with the same bits at every thread count", "[cpu]",
                        tested_types) {
  constexpr index_t part = tuning::least_steps;
  const std::int32_t base = GENERATE(0, 1);
  const layout order = GENERATE(layout::rows, layout::spread);
  check_spmv<TestType>(1, 50, base, order, [](index_t) { return 9 * part; });
  check_spmv<TestType>(900, 50, base, order, [](index_t row) { return row % 299 == 0 ? 3 * part + row : row % 11; });
  // Cuts at a row's very end, between its last entry and its end, and among empty rows.
  check_spmv<TestType>(8, 50, base, order, [](index_t) { return part - 1; });
  check_spmv<TestType>(8, 50, base, order, [](index_t row) { return row == 7 ? part - 8 : part; });
  check_spmv<TestType>(2000, 500, base, order, [](index_t) { return 9; });
  check_spmv<TestType>(5 * part, 50, base, order, [](index_t row) { return row == part ? 3 : 0; });
}

TEST_CASE("the CPU's spmv looks ahead for scattered columns, but not past the last", "[cpu]") {
  constexpr index_t rows = tuning::enough_parts * tuning::sampled_steps / 16;
  check_spmv<double>(rows, tuning::scattered_bytes / 4, 1, layout::rows, [](index_t row) { return row % 33; });
}

}  // namespace
}  // namespace league::detail::cpu_test
