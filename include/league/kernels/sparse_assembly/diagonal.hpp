// Finds a matrix's diagonal. It reads every column index, and only the diagonal's values.
#pragma once

#include <league/kernels/rows/run.hpp>
#include <league/kernels/spmv/problem.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

template <class Matrix, class Out>
struct sum_diagonal {
  Matrix matrix;
  Out* out;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    using sum = accumulator_t<Out>;
    const typename Matrix::pattern a = matrix.in(g);
    sum total{};
    for (index_t e = a.row_start(row) + g.first, end = a.row_end(row); e < end; e += g.step) {
      if (a.column(e) == row) total = total + convert<sum>(g.global(matrix.values)[e]);
    }
    total = g.reduce(total, gpu::plus{});
    if (g.leads()) g.global(out)[row] = convert<Out>(total);
  }
};

LEAGUE_END_INLINE

// Of a matrix that is valid. `out` has room for the lesser of its rows and columns.
template <class Unit, class T, class Index, class Offset, class Out>
void find_diagonal(const site<Unit>& at, const csr_view<T, Index, Offset>& a, Out* out) {
  const index_t count = min(a.rows(), a.cols());
  if (a.nonzeros() == 0) return detail::set_all(at, out, count, Out{});
  const auto rows = detail::sparse_rows_of(a);
  detail::for_each_row(at, 1, count, ceil_div(a.nonzeros(), a.rows()),
                       sum_diagonal<plain_t<decltype(rows)>, Out>{rows, out});
}

}  // namespace league::detail
