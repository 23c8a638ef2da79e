// Preconditioners that are two triangular solves, in the matrix's own order of rows: ILU(0) and symmetric Gauss-Seidel.
//
// The matrix is a square csr_view or csr_matrix of float, double or their std::complex. Columns may be in any order,
// and repeated ones add up. Each is called as m(r, z), on vectors of the matrix's type that have any stride and share
// no element, from any number of threads at once. Both are move-only; one that was moved from is 0 by 0.
#pragma once

#include <league/kernels/preconditioners/run.hpp>
#include <league/triangular_plan.hpp>

namespace league {

// It owns its factors, which are those of the values when it was made or last updated, and may outlive the matrix.
template <class T, class Index = std::int32_t, class Offset = Index>
class ilu0_preconditioner {
 public:
  using value_type = T;

  ilu0_preconditioner() = default;

  // Internal: use ilu0(a).
  template <class Unit, class Matrix>
  ilu0_preconditioner(const detail::site<Unit>& at, const Matrix& a) : s_(at, a) {}

  ilu0_preconditioner(ilu0_preconditioner&& other) noexcept : s_(std::exchange(other.s_, {})) {}

  ilu0_preconditioner& operator=(ilu0_preconditioner&& other) noexcept {
    s_ = std::exchange(other.s_, {});
    return *this;
  }

  // Solves L U z = r.
  template <class R, class Z, class Unit = detail::this_unit>
  void operator()(R&& r, Z&& z) const {
    s_.check_factors("ilu0");
    const detail::sweep_vectors<T> v = detail::check_sweep_vectors({"ilu0", "r", "z"}, s_.factors, r, z, false);
    if (rows() == 0) return;
    detail::run_sweeps(detail::site<Unit>("ilu0", where()), detail::sweep_kind::factors, s_.lower, s_.upper, v);
  }

  // Factorises the matrix's present values, without a new analysis. Its offsets and columns must not have changed. If a
  // pivot is bad, every use throws until an update succeeds.
  template <class Unit = detail::this_unit>
  void update_values() {
    s_.a.check_loans("ilu0::update_values");
    const detail::site<Unit> at("ilu0::update_values", where());
    s_.check_matrix(at);
    s_.factorise(at);
  }

  // L below the diagonal, without its ones, and U from the diagonal on. It has the matrix's base, and rising columns.
  csr_view<T, Index, Offset> factors() const& {
    s_.check_factors("ilu0::factors");
    return s_.factors;
  }

  csr_view<T, Index, Offset> factors() const&& = delete;  // it would outlive a temporary: give that a name

  index_t rows() const { return s_.factors.rows(); }
  device where() const { return s_.factors.where(); }

  // The device memory that it holds.
  index_t bytes() const { return s_.bytes(); }

 private:
  detail::incomplete_factors<T, Index, Offset> s_;
};

// It borrows the matrix and follows its values, as a triangular_plan does.
template <class T, class Index = std::int32_t, class Offset = Index>
class gauss_seidel_preconditioner {
 public:
  using value_type = T;

  gauss_seidel_preconditioner() = default;

  // Internal: use symmetric_gauss_seidel(a).
  template <class Unit, class Matrix>
  gauss_seidel_preconditioner(const detail::site<Unit>& at, const Matrix& a, const triangular_plan_options& options)
      : s_(at, a, {true, true, detail::diagonal_need::invertible}, options) {}

  gauss_seidel_preconditioner(gauss_seidel_preconditioner&& other) noexcept : s_(std::exchange(other.s_, {})) {}

  gauss_seidel_preconditioner& operator=(gauss_seidel_preconditioner&& other) noexcept {
    s_ = std::exchange(other.s_, {});
    return *this;
  }

  // A forward and a backward sweep on a z = r, from z = 0. It does not read z.
  template <class R, class Z, class Unit = detail::this_unit>
  void operator()(R&& r, Z&& z) const {
    s_.template sweep<Unit>({"symmetric_gauss_seidel", "r", "z"}, detail::sweep_kind::gauss_seidel, r, z);
  }

  // The same sweeps on a x = b, from the x that is given.
  template <class B, class X, class Unit = detail::this_unit>
  void smooth(B&& b, X&& x) const {
    s_.template sweep<Unit>({"symmetric_gauss_seidel::smooth", "b", "x"}, detail::sweep_kind::smooth, b, x);
  }

  // Checks the values, and renews a copy of them. No sweep may be running.
  template <class Unit = detail::this_unit>
  void update_values() {
    s_.template update_values<Unit>("symmetric_gauss_seidel::update_values");
  }

  index_t rows() const { return s_.a.matrix.rows(); }
  device where() const { return s_.a.matrix.where(); }

  // The device memory that it holds.
  index_t bytes() const { return s_.first.bytes() + s_.second.bytes(); }

 private:
  detail::borrowed_triangles<T, Index, Offset> s_;
};

// The incomplete LU factorisation with the matrix's own pattern, without pivoting. A missing diagonal entry, a zero
// pivot, a NaN or an infinity throws argument_error, which names the first such row.
template <class Matrix, class Unit = detail::this_unit, detail::if_csr<Matrix> = 0>
auto ilu0(const Matrix& a) {
  return ilu0_preconditioner<typename Matrix::value_type, typename Matrix::index_type, typename Matrix::offset_type>(
      detail::site<Unit>("ilu0", a.where()), a);
}

// A diagonal that is missing or zero, a NaN or an infinity throws argument_error, which names the first such row.
template <class Matrix, class Unit = detail::this_unit, detail::if_csr<Matrix> = 0>
auto symmetric_gauss_seidel(const Matrix& a, const triangular_plan_options& options = {}) {
  return gauss_seidel_preconditioner<typename Matrix::value_type, typename Matrix::index_type,
                                     typename Matrix::offset_type>(
      detail::site<Unit>("symmetric_gauss_seidel", a.where()), a, options);
}

template <class T, class Index, class Offset>
void symmetric_gauss_seidel(const csr_matrix<T, Index, Offset>&&, const triangular_plan_options& = {}) = delete;

}  // namespace league
