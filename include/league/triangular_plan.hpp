// A triangle of a sparse matrix that is analysed once, for many solves.
#pragma once

#include <league/kernels/triangular_plan/plan.hpp>

namespace league {

// It stands for the lower or the upper triangle of a square matrix of float, double or their std::complex. Entries of
// the other triangle are ignored, and so is the diagonal under `unit_diagonal`. Columns may be in any order, and
// repeated ones add up. A diagonal that is missing or zero, a NaN or an infinity throws, and its row is named.
//
// It validates the matrix and borrows it. Solves use the values as they are then, unless a copy was asked for; the
// offsets and columns must not change. Once a tensor or matrix that held the arrays is destroyed or assigned to, solves
// throw. Any number of threads may solve through it at once. Move-only; one that was moved from is 0 by 0.
template <class T, class Index = std::int32_t, class Offset = Index>
class triangular_plan {
 public:
  using value_type = T;
  using index_type = Index;
  using offset_type = Offset;

  triangular_plan() = default;

  // From a csr_view, or a csr_matrix that is not a temporary.
  template <class Matrix, class Unit = detail::this_unit, detail::if_csr<Matrix> = 0>
  explicit triangular_plan(const Matrix& a, const triangular_options& triangle = {},
                           const triangular_plan_options& options = {})
      : s_(detail::site<Unit>("triangular_plan", a.where()), a, detail::used_part::of(triangle), options) {}

  explicit triangular_plan(const csr_matrix<T, Index, Offset>&&, const triangular_options& = {},
                           const triangular_plan_options& = {}) = delete;

  triangular_plan(triangular_plan&& other) noexcept : s_(std::exchange(other.s_, {})) {}

  triangular_plan& operator=(triangular_plan&& other) noexcept {
    s_ = std::exchange(other.s_, {});
    return *this;
  }

  // Solves triangle x = b. The vectors have any stride, and are the same or share no element. Values that have gone bad
  // since the plan was made throw, and x is then written. A NaN in b just reaches the rows that depend on it.
  template <class B, class X, class Unit = detail::this_unit>
  void solve(B&& b, X&& x) const {
    s_.template sweep<Unit>({"triangular_plan::solve", "b", "x"}, detail::sweep_kind::one, b, x);
  }

  // Checks the values, and renews a copy of them. No solve may be running.
  template <class Unit = detail::this_unit>
  void update_values() {
    s_.template update_values<Unit>("triangular_plan::update_values");
  }

  index_t rows() const { return s_.a.matrix.rows(); }
  device where() const { return s_.a.matrix.where(); }

  // The device memory that it holds.
  index_t bytes() const { return s_.first.bytes(); }

 private:
  detail::borrowed_triangles<T, Index, Offset> s_;
};

template <class Matrix, detail::if_csr<Matrix> = 0>
triangular_plan(const Matrix&, const triangular_options& = {}, const triangular_plan_options& = {})
    -> triangular_plan<typename Matrix::value_type, typename Matrix::index_type, typename Matrix::offset_type>;

}  // namespace league
