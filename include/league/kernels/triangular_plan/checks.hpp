// Checks the arguments of a triangular solve, and a matrix's values and diagonal on its device.
#pragma once

#include <array>

#include <league/core/triangular_options.hpp>
#include <league/kernels/spmv/validate.hpp>
#include <league/kernels/triangular_plan/problem.hpp>

namespace league::detail {

enum class diagonal_need { none, present, invertible };

// What is read of a matrix.
struct used_part {
  bool lower;
  bool upper;
  diagonal_need diagonal;

  static used_part of(const triangular_options& options) {
    return {!options.upper, options.upper, options.unit_diagonal ? diagonal_need::none : diagonal_need::invertible};
  }
};

enum row_fault { no_row_fault, tiny_diagonal, zero_diagonal, missing_diagonal, value_not_finite, row_fault_kinds };

LEAGUE_BEGIN_INLINE

template <class Matrix>
struct inspect_values {
  Matrix matrix;
  used_part part;
  index_t* report;  // the row is counted from the end, so that the first one wins

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    using T = typename Matrix::value;
    const typename Matrix::pattern a = matrix.in(g);
    const bool uses_diagonal = part.diagonal != diagonal_need::none;
    T diagonal{};
    int seen = 0;  // 1 for a diagonal entry, and 2 for a value that is not finite
    for (index_t e = a.row_start(row) + g.first, end = a.row_end(row); e < end; e += g.step) {
      const index_t col = a.column(e);
      const T value = by_parts(g.global(matrix.values)[e]);
      if (col == row) diagonal = diagonal + value;
      const bool is_used = (col < row && part.lower) || (col > row && part.upper) || (col == row && uses_diagonal);
      seen |= (col == row ? 1 : 0) | (is_used && !is_finite(value) ? 2 : 0);
    }
    diagonal = g.reduce(diagonal, gpu::plus{});
    seen = g.reduce(seen, gpu::bitwise_or{});
    int fault = no_row_fault;
    if (part.diagonal == diagonal_need::invertible) {
      if (!is_finite(reciprocal_of(diagonal))) fault = tiny_diagonal;
      if (is_zero(diagonal)) fault = zero_diagonal;
      if (!is_finite(diagonal)) fault = value_not_finite;
    }
    if (uses_diagonal && (seen & 1) == 0) fault = missing_diagonal;
    if ((seen & 2) != 0) fault = value_not_finite;
    if (g.leads() && fault != no_row_fault) g.raise(report, (a.rows - row) * row_fault_kinds + fault);
  }
};

LEAGUE_END_INLINE

// Throws at the first row that cannot be used. The pattern is valid. Rows are named in the matrix's base.
template <class Unit, class Matrix>
void check_values(const site<Unit>& at, const Matrix& a, used_part part, bool are_factors = false) {
  index_t found = a.rows > 0 && part.diagonal != diagonal_need::none ? a.rows * row_fault_kinds + missing_diagonal : 0;
  if (a.entries > 0) {
    const gpu::tally<index_t> report(at);
    found = detail::run_passes(
        at, report, row_pass{1, a.rows, ceil_div(a.entries, a.rows), inspect_values<Matrix>{a, part, report.data()}});
  }
  const index_t row = a.rows - found / row_fault_kinds + a.base;
  const char* const name = are_factors ? ": the pivot of row " : ": the diagonal of row ";
  const index_t fault = found % row_fault_kinds;
  if (fault == tiny_diagonal) fail(at.operation, name, row, " is too small to invert");
  if (fault == zero_diagonal) fail(at.operation, name, row, " is zero");
  if (fault == missing_diagonal) fail(at.operation, ": row ", row, " of a has no entry on the diagonal");
  if (fault == value_not_finite && are_factors) fail(at.operation, ": the factors overflow in row ", row);
  if (fault == value_not_finite) fail(at.operation, ": row ", row, " of a holds a NaN or an infinity");
}

// A square matrix that has been validated, and whose tensors are watched.
template <class T, class Index, class Offset>
struct borrowed_square {
  static_assert(is_blas_number<T>, "league: a triangular matrix's values are float, double, or std::complex of either");

  csr_view<T, Index, Offset> matrix;
  std::array<loan, 3> loans;

  borrowed_square() = default;

  template <class Unit, class Matrix>
  borrowed_square(const site<Unit>& at, const Matrix& a)
      : matrix(a.rows(), a.cols(), a.offsets(), a.columns(), a.values(), a.base()),
        loans{loan(a.offsets()), loan(a.columns()), loan(a.values())} {
    if (a.rows() != a.cols()) fail(at.operation, ": a is ", a.rows(), "x", a.cols(), ", but must be square");
    if (a.rows() > most_triangle_rows)
      fail(at.operation, ": a has ", a.rows(), " rows, but the most is ", most_triangle_rows);
    if (!csr_access::is_known_valid(a)) detail::validate_pattern(at, matrix);
    csr_access::mark_valid(a);
  }

  void check_loans(const char* operation) const {
    if (loans[0].has_expired() || loans[1].has_expired() || loans[2].has_expired())
      fail(operation, ": the matrix that this was made from has been destroyed or assigned to; make a new one");
  }
};

struct sweep_names {
  const char* operation;
  const char* b;
  const char* x;
};

template <class T>
struct sweep_vectors {
  view<const T, 1> b;
  view<T, 1> x;
};

template <class T, class Index, class Offset, class B, class X>
sweep_vectors<T> check_sweep_vectors(sweep_names names, const csr_view<T, Index, Offset>& a, B& b_given, X& x_given,
                                     bool may_be_in_place) {
  static_assert(std::is_same_v<value_of<B>, T> && std::is_same_v<value_of<X>, T>,
                "league: the vectors of a triangular solve or a preconditioner have the type of the matrix's values");
  static_assert(rank_of<B> == 1 && rank_of<X> == 1,
                "league: the vectors of a sparse triangular solve or a preconditioner have rank 1");
  static_assert(!is_conjugated<plain_t<B>>, "league: a right-hand side cannot be conjugated");
  const view<const T, 1> b = detail::stored_view(b_given);
  const view<T, 1> x = detail::output_view(x_given);
  const char* const operation = names.operation;
  const index_t n = a.rows();
  if (b.size() != n) fail(operation, ": a is ", n, "x", n, " but ", names.b, " has ", b.size(), " elements");
  if (x.size() != n) fail(operation, ": a is ", n, "x", n, " but ", names.x, " has ", x.size(), " elements");
  if (n == 0) return {b, x};
  check_same_device(operation, "a", a.where(), names.x, x.where());
  check_same_device(operation, names.b, b.where(), names.x, x.where());
  detail::check_distinct_elements(operation, names.x, x);
  if (!may_be_in_place || b.data() != x.data() || (n > 1 && b.stride(0) != x.stride(0)))
    detail::check_no_overlap(operation, names.x, x, names.b, b);
  detail::check_no_overlap(operation, names.x, x, "the values of a", a.values());
  detail::check_no_overlap(operation, names.x, x, "the columns of a", a.columns());
  detail::check_no_overlap(operation, names.x, x, "the offsets of a", a.offsets());
  return {b, x};
}

}  // namespace league::detail
