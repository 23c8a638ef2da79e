// A sparse matrix that is analysed once, for many products.
#pragma once

#include <league/kernels/spmv/plan.hpp>

namespace league {

// It validates the matrix and borrows it. Products use the values as they are then, unless a copy was asked for; the
// offsets and columns must not change. Once a tensor or matrix that held the arrays is destroyed or assigned to,
// products throw. Any number of threads may multiply through it at once. Move-only; one that was moved from is 0 by 0.
template <class T, class Index = std::int32_t, class Offset = Index>
class spmv_plan {
  static_assert(detail::is_blas_number<T> || detail::is_16_bit_float<T>,
                "league: a sparse matrix's values are half, bfloat16, float, double, or std::complex of the last two");
  using matrix_view = csr_view<T, Index, Offset>;

 public:
  using value_type = T;
  using index_type = Index;
  using offset_type = Offset;

  spmv_plan() = default;

  // From a csr_view, or a csr_matrix that is not a temporary.
  template <class Matrix, class Unit = detail::this_unit, detail::if_csr<Matrix> = 0>
  explicit spmv_plan(const Matrix& a, const spmv_plan_options& options = {}) {
    s_.build(detail::site<Unit>("spmv_plan", a.where()),
             {a.rows(), a.cols(), a.offsets(), a.columns(), a.values(), a.base()}, options);
    update_values<Unit>();
  }

  explicit spmv_plan(const csr_matrix<T, Index, Offset>&&, const spmv_plan_options& = {}) = delete;

  spmv_plan(spmv_plan&& other) noexcept : s_(std::exchange(other.s_, {})) {}

  spmv_plan& operator=(spmv_plan&& other) noexcept {
    s_ = std::exchange(other.s_, {});
    return *this;
  }

  // Renews a copy of the values. No product may be running.
  template <class Unit = detail::this_unit>
  void update_values() {
    if (nonzeros() == 0) return;
    const detail::site<Unit> at("spmv_plan::update_values", where());
    s_.check_loans(at.operation);
    if (!s_.copies_values) return;
    s_.take_values(at, detail::as_numbers(s_.values.data()));
    s_.blocks.take_values(at, detail::as_numbers(s_.matrix.values().data()));
  }

  // Never `automatic`.
  spmv_kernel kernel() const { return s_.kernel; }

  // The matrix that the plan stands for. A transpose's or a conjugate's values are the plan's own, as of this call.
  template <class Unit = detail::this_unit>
  matrix_view view() const& {
    s_.check_loans("spmv_plan::view");
    if (s_.gathers_values())
      s_.take_values(detail::site<Unit>("spmv_plan::view", where()), detail::as_numbers(s_.values.data()));
    return s_.matrix;
  }

  template <class Unit = detail::this_unit>
  matrix_view view() const&& = delete;  // it would outlive a temporary plan: give that a name

  index_t rows() const { return s_.matrix.rows(); }
  index_t cols() const { return s_.matrix.cols(); }
  index_t nonzeros() const { return s_.matrix.nonzeros(); }
  device where() const { return s_.matrix.where(); }

  // The device memory that it holds.
  index_t bytes() const {
    return s_.blocks.bytes() +
           detail::bytes_held(s_.turned.offsets, s_.turned.columns, s_.turned.sources, s_.values, s_.repeats);
  }

 private:
  friend struct detail::plan_access;

  detail::plan_state<T, Index, Offset> s_;
};

template <class Matrix, detail::if_csr<Matrix> = 0>
spmv_plan(const Matrix&, const spmv_plan_options& = {})
    -> spmv_plan<typename Matrix::value_type, typename Matrix::index_type, typename Matrix::offset_type>;

}  // namespace league
