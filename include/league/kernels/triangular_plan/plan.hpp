// What a triangular_plan or a symmetric Gauss-Seidel preconditioner holds: one or both triangles of a borrowed matrix.
#pragma once

#include <league/kernels/triangular_plan/run.hpp>

namespace league::detail {

template <class T, class Index, class Offset>
struct borrowed_triangles {
  borrowed_square<T, Index, Offset> a;
  used_part part{};
  bool copies_values = false;
  ordered_triangle<number_t<T>, Offset> first;
  ordered_triangle<number_t<T>, Offset> second;  // the upper one, if there are two

  borrowed_triangles() = default;

  template <class Unit, class Matrix>
  borrowed_triangles(const site<Unit>& at, const Matrix& matrix, used_part used, const triangular_plan_options& options)
      : a(at, matrix), part(used), copies_values(options.copy_values) {
    const auto rows = detail::sparse_rows_of(a.matrix);
    detail::check_values(at, rows, part);
    first = {at, rows, {!part.lower, part.diagonal == diagonal_need::none}, copies_values};
    if (part.lower && part.upper) second = {at, rows, {true, false}, copies_values};
    first.take_values(at);
    second.take_values(at);
  }

  template <class Unit>
  void update_values(const char* operation) {
    a.check_loans(operation);
    const site<Unit> at(operation, a.matrix.where());
    detail::check_values(at, detail::sparse_rows_of(a.matrix), part);
    first.take_values(at);
    second.take_values(at);
  }

  // Values that have gone bad since they were checked show in the result, and are then looked for.
  template <class Unit, class B, class X>
  void sweep(sweep_names names, sweep_kind kind, B& b, X& x) const {
    a.check_loans(names.operation);
    const sweep_vectors<T> v = detail::check_sweep_vectors(names, a.matrix, b, x, kind == sweep_kind::one);
    if (v.x.size() == 0) return;
    const site<Unit> at(names.operation, a.matrix.where());
    if (!detail::run_sweeps(at, kind, first, second, v) && !copies_values)
      detail::check_values(at, detail::sparse_rows_of(a.matrix), part);
  }
};

}  // namespace league::detail
