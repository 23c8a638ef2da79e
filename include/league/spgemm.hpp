// The product of two sparse matrices.
#pragma once

#include <league/kernels/spgemm/run.hpp>

namespace league {

// a b, as a new csr_matrix on the operands' device, in b's base. Each is a csr_view or a csr_matrix, and they have the
// same types: values of float, double or their std::complex. Their columns may be in any order, and repeated ones add
// up.
//
// Each row of the result has strictly rising columns. It has an entry wherever the patterns give a product, even if the
// sum is zero. It validates both operands, and throws argument_error, naming the row, if the offsets' type cannot count
// the result.
template <class A, class B, class Unit = detail::this_unit, detail::if_csr<A> = 0, detail::if_csr<B> = 0>
auto spgemm(const A& a, const B& b) {
  using T = typename A::value_type;
  using operand = csr_view<T, typename A::index_type, typename A::offset_type>;
  static_assert(detail::is_blas_number<T>, "league: spgemm's values are float, double, or std::complex of either");
  static_assert(
      std::is_same_v<operand, csr_view<typename B::value_type, typename B::index_type, typename B::offset_type>>,
      "league: spgemm's a and b have the same types of values, columns and offsets");
  detail::check_spgemm_operands<Unit>(a, b);
  const auto plain = [](const auto& m) {
    return operand(m.rows(), m.cols(), m.offsets(), m.columns(), m.values(), m.base());
  };
  return detail::run_spgemm(detail::site<Unit>("spgemm", a.offsets().size() > 0 ? a.where() : b.where()), plain(a),
                            plain(b));
}

}  // namespace league
