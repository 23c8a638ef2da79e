// Checks the operands of a product of sparse matrices, and the size of its result.
#pragma once

#include <league/kernels/spgemm/problem.hpp>
#include <league/kernels/spmv/validate.hpp>

namespace league::detail {

template <class Unit, class A, class B>
void check_spgemm_operands(const A& a, const B& b) {
  constexpr index_t most_rows = std::numeric_limits<std::uint32_t>::max();
  if (a.cols() != b.rows()) fail("spgemm: a is ", a.rows(), "x", a.cols(), " but b is ", b.rows(), "x", b.cols());
  if (a.rows() > most_rows) fail("spgemm: a has ", a.rows(), " rows, but the most is ", most_rows);
  if (b.rows() > most_rows) fail("spgemm: b has ", b.rows(), " rows, but the most is ", most_rows);
  // The kernels take a column of all ones as none.
  if (std::is_same_v<typename B::index_type, std::uint32_t> && b.cols() >= most_rows)
    fail("spgemm: b has ", b.cols(), " columns, but the most for its index type is ", most_rows - 1);
  if (a.offsets().size() > 0 && b.offsets().size() > 0) check_same_device("spgemm", "a", a.where(), "b", b.where());
  if (!csr_access::is_known_valid(a))
    detail::validate_pattern(site<Unit>("spgemm: a", a.where()), detail::csr_view_of(a));
  csr_access::mark_valid(a);
  if (!csr_access::is_known_valid(b))
    detail::validate_pattern(site<Unit>("spgemm: b", b.where()), detail::csr_view_of(b));
  csr_access::mark_valid(b);
}

// offsets[r + 1] is the length of row r.
template <class Unit, class Index, class Offset>
void check_product_size(const site<Unit>& at, const product_pattern<Index, Offset>& p, index_t entries) {
  const auto most = static_cast<std::uint64_t>(std::numeric_limits<Offset>::max());
  if (static_cast<std::uint64_t>(entries + p.b.base) <= most) return;
  const auto lengths = detail::download(at, p.offsets, p.a.rows + 1);
  std::size_t row = 0;
  for (std::uint64_t offset = lengths[0]; (offset += lengths[row + 1]) <= most;) ++row;
  fail(at.operation, ": the product has ", entries, " entries, and in row ", static_cast<index_t>(row) + p.b.base,
       " its offsets pass their type's limit of ", most, "; give a and b 64-bit offsets");
}

}  // namespace league::detail
