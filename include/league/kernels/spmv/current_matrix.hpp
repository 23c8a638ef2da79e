// The matrix that a product reads, whichever form it was given in.
#pragma once

#include <league/kernels/spmv/validate.hpp>

namespace league {

template <class T, class Index, class Offset>
class spmv_plan;

namespace detail {

template <class Matrix>
inline constexpr bool is_plan = false;
template <class T, class Index, class Offset>
inline constexpr bool is_plan<spmv_plan<T, Index, Offset>> = true;

template <class Matrix>
using if_sparse = std::enable_if_t<is_csr<Matrix> || is_plan<Matrix>, int>;

struct plan_access {
  template <class Plan>
  static const auto& state(const Plan& plan) {
    return plan.s_;
  }
};

// The arrays that the caller owns. Throws if a plan's are gone.
template <class Matrix>
auto source_of([[maybe_unused]] const char* operation, const Matrix& a) {
  if constexpr (is_plan<Matrix>) {
    plan_access::state(a).check_loans(operation);
    return plan_access::state(a).source;
  } else {
    return detail::csr_view_of(a);
  }
}

// A plan that transposes or conjugates, and keeps no copy, gathers the matrix's values into scratch.
template <class Matrix>
class current_matrix {
  using value = number_t<typename Matrix::value_type>;

 public:
  template <class Unit>
  current_matrix(const site<Unit>& at, const Matrix& a) : gathered_(at, gathers(a) ? a.nonzeros() : 0), a_(a) {
    if constexpr (is_plan<Matrix>) {
      if (gathers(a)) plan_access::state(a).take_values(at, gathered_.data());
    }
  }

  auto view() const {
    if constexpr (is_plan<Matrix>) {
      const auto m = plan_access::state(a_).matrix;
      if (!gathers(a_)) return m;
      const auto* const values = reinterpret_cast<const typename Matrix::value_type*>(gathered_.data());
      return decltype(m)(m.rows(), m.cols(), m.offsets(), m.columns(), view_of(m.where(), values, m.nonzeros()),
                         m.base());
    } else {
      return detail::csr_view_of(a_);
    }
  }

 private:
  static bool gathers([[maybe_unused]] const Matrix& a) {
    if constexpr (is_plan<Matrix>) {
      return plan_access::state(a).gathers_values();
    } else {
      return false;
    }
  }

  scratch<value> gathered_;
  const Matrix& a_;
};

// Whether all of its offsets and columns have been checked.
template <class Matrix>
bool is_known_valid(const Matrix& a) {
  return is_plan<Matrix> || csr_access::is_known_valid(a);
}

template <class Unit, class Matrix>
void validate_once([[maybe_unused]] const site<Unit>& at, [[maybe_unused]] const Matrix& a) {
  if constexpr (!is_plan<Matrix>) {
    if (detail::is_known_valid(a)) return;
    detail::validate_pattern(at, detail::csr_view_of(a));
    csr_access::mark_valid(a);
  }
}

}  // namespace detail
}  // namespace league
