// Checks the vector operations' arguments and brings them to the kernels' form.
#pragma once

#include <string>

#include <league/core/pointer_batch.hpp>
#include <league/kernels/blas/problem.hpp>

namespace league::detail {

template <class First, class... Others>
struct blas_element {
  using value = batch_value_t<First>;
  static_assert(is_blas_number<value> || is_16_bit_float<value>,
                "league: the elements must be float, double, std::complex of either, half or bfloat16");
  static_assert((std::is_same_v<value, batch_value_t<Others>> && ...),
                "league: the operands must have one element type");
  using type = number_t<value>;
};

template <class... Arguments>
using blas_element_t = typename blas_element<Arguments...>::type;

// A vector (Rank 1) or matrix (Rank 2), or a batch of them.
template <class T, int Rank>
struct blas_operand {
  using number = std::conditional_t<std::is_const_v<T>, const number_t<T>, number_t<T>>;

  const char* name;
  view<T, Rank + 1> batch;
  bool is_batch;
  bool conjugate;
  T* const* pointers = nullptr;  // of a pointer_batch, whose `batch` has no data

  std::string text() const {
    return shape_text(batch.extents().data() + (is_batch ? 0 : 1), Rank + (is_batch ? 1 : 0));
  }

  vector_batch<number> vectors() const {
    return {detail::as_numbers(batch.data()), batch.extent(1) == 1 ? 1 : batch.stride(1), batch.stride(0), conjugate,
            reinterpret_cast<number* const*>(pointers)};
  }

  matrix_batch<number> matrices() const {
    matrix_batch<number> m{
        detail::as_numbers(batch.data()),          batch.stride(1), batch.stride(2), batch.stride(0), conjugate,
        reinterpret_cast<number* const*>(pointers)};
    if (batch.extent(1) == 1) {
      if (batch.extent(2) == 1) m.col_stride = 1;
      m.row_stride = m.col_stride + 1;
    } else if (batch.extent(2) == 1) {
      m.col_stride = m.row_stride + 1;
    }
    return m;
  }
};

template <int Rank, class T, int Given>
blas_operand<T, Rank> blas_operand_of(const char* name, const view<T, Given>& v, bool conjugate) {
  static_assert(Given == Rank || Given == Rank + 1,
                "league: a vector has rank 1 and a matrix rank 2, or one more for a batch");
  return {name, detail::as_batch<Rank + 1>(v), Given != Rank, conjugate};
}

template <int Rank, class T>
blas_operand<T, Rank> blas_operand_of([[maybe_unused]] const char* operation, const char* name,
                                      const pointer_batch<T>& batch) {
  if constexpr (Rank == 1) {
    return {name, detail::vector_layout_of(operation, name, batch), true, batch.is_conjugated(), batch.pointers()};
  } else {
    return {name, detail::layout_of(batch), true, batch.is_conjugated(), batch.pointers()};
  }
}

template <int Rank, class V>
blas_operand<const batch_value_t<V>, Rank> blas_input([[maybe_unused]] const char* operation, const char* name, V& v) {
  if constexpr (is_pointer_batch<plain_t<V>>) {
    const auto in = detail::blas_operand_of<Rank>(operation, name, v);
    return {name, in.batch, true, in.conjugate, in.pointers};
  } else {
    return detail::blas_operand_of<Rank>(name, view<const value_of<V>, rank_of<V>>(detail::stored_view(v)),
                                         is_conjugated<plain_t<V>>);
  }
}

template <int Rank, class V>
auto blas_output([[maybe_unused]] const char* operation, const char* name, V& v) {
  if constexpr (is_pointer_batch<plain_t<V>>) {
    static_assert(!std::is_const_v<typename V::element_type>, "league: an output cannot be const or conjugated");
    if (v.is_conjugated()) fail(operation, ": ", name, " is an output, and cannot be conjugated");
    return detail::blas_operand_of<Rank>(operation, name, v);
  } else {
    return detail::blas_operand_of<Rank>(name, detail::output_view(v), false);
  }
}

// It takes copies, so that the usual call can keep its operands in registers.
template <class A, class B>
[[noreturn, gnu::cold, gnu::noinline]] void fail_extents(const char* operation, A a, B b) {
  fail(operation, ": ", a.name, " is ", a.text(), " but ", b.name, " is ", b.text());
}

template <class A, class B>
inline void check_extents_match(const char* operation, const A& a, int a_dimension, const B& b, int b_dimension) {
  if (a.batch.extent(a_dimension) != b.batch.extent(b_dimension)) detail::fail_extents(operation, a, b);
}

template <class Out, class... In>
[[gnu::always_inline]] inline void check_output(const char* operation, const Out& out, const In&... inputs) {
  [[maybe_unused]] const auto check_input = [&](const auto& in) __attribute__((always_inline)) {
    if (in.is_batch) detail::check_extents_match(operation, in, 0, out, 0);
    if (in.batch.size() == 0 || out.batch.size() == 0) return;
    check_same_device(operation, in.name, in.batch.where(), out.name, out.batch.where());
    if (in.pointers == nullptr && out.pointers == nullptr)
      detail::check_no_overlap(operation, out.name, out.batch, in.name, in.batch);
  };
  (check_input(inputs), ...);
  if (out.is_batch && out.pointers == nullptr) {
    detail::check_distinct_elements(operation, out.name, out.batch);
  } else {
    detail::check_distinct_elements(operation, out.name, detail::first_item(out.batch));
  }
}

}  // namespace league::detail
