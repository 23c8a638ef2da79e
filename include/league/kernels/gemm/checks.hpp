// Checks gemm's arguments and brings them to the kernels' form.
#pragma once

#include <string>
#include <vector>

#include <league/core/check.hpp>
#include <league/core/pointer_batch.hpp>
#include <league/kernels/gemm/disjoint.hpp>
#include <league/kernels/gemm/problem.hpp>

namespace league::detail {

// A matrix, a strided batch or a pointer_batch, as (items, rows, columns).
template <class T>
struct gemm_operand {
  using value_type = std::remove_cv_t<T>;
  using number = std::conditional_t<std::is_const_v<T>, const number_t<T>, number_t<T>>;

  view<T, 3> shape;
  T* const* pointers;
  bool is_batch;
  bool conjugate;

  index_t rows() const { return shape.extent(1); }
  index_t cols() const { return shape.extent(2); }
  std::string text() const { return shape_text(shape.extents().data() + (is_batch ? 0 : 1), is_batch ? 3 : 2); }

  // The stride of a lone row or column means nothing, so it is set to whatever makes the matrix look contiguous.
  strided_rows<number> first() const {
    strided_rows<number> m{detail::as_numbers(shape.data()), shape.stride(1), shape.stride(2)};
    if (rows() == 1) m.row_stride = m.col_stride == 1 ? round_up<index_t>(cols(), 16) : 1;
    if (cols() == 1) m.col_stride = m.row_stride == 1 ? round_up<index_t>(rows(), 16) : 1;
    return m;
  }

  batch_addresses<number> addresses() const { return {shape.stride(0), reinterpret_cast<number* const*>(pointers)}; }

  gemm_operand<const T> as_input() const { return {shape, pointers, is_batch, conjugate}; }
};

template <class T>
gemm_operand<T> operand_of(const pointer_batch<T>& batch) {
  return {detail::layout_of(batch), batch.pointers(), true, batch.is_conjugated()};
}

template <class V, class = std::enable_if_t<!is_pointer_batch<plain_t<V>>>>
auto operand_of(V&& v) {
  static_assert(rank_of<V> == 2 || rank_of<V> == 3, "league: gemm takes matrices of rank 2, or batches of rank 3");
  const auto stored = detail::stored_view(v);
  return gemm_operand<typename decltype(stored)::element_type>{detail::as_batch<3>(stored), nullptr, rank_of<V> == 3,
                                                               is_conjugated<plain_t<V>>};
}

template <class T, class C>
constexpr void check_gemm_types() {
  static_assert(!std::is_const_v<C>, "league: gemm's c cannot be const or conjugated");
  using out = std::remove_const_t<C>;
  static_assert(is_blas_number<T> || is_narrow_float<T> || std::is_same_v<T, std::int8_t>,
                "league: gemm multiplies float, double, std::complex of either, half, bfloat16, float8 or std::int8_t");
  if constexpr (sizeof(T) == 1) {
    static_assert(std::is_same_v<out, gemm_sum_t<T>> || std::is_same_v<out, float> || is_16_bit_float<out>,
                  "league: with 8-bit a and b, gemm's c is float, half or bfloat16, or std::int32_t for std::int8_t");
  } else {
    static_assert(std::is_same_v<out, T> || std::is_same_v<out, accumulator_t<T>>,
                  "league: gemm's c has the element type of a and b, or float when they are half or bfloat16");
  }
}

// A product of two int8 is at most 2^14. Only an integer alpha is applied in int32.
template <class T, class C>
void check_depth([[maybe_unused]] const char* operation, [[maybe_unused]] const product<T, C>& p) {
  if constexpr (std::is_integral_v<T>) {
    const auto alpha = static_cast<index_t>(std::is_integral_v<C> && p.k > 0 ? p.alpha : 1);
    const index_t most = ((index_t{1} << 17) - 1) / max(alpha, -alpha);
    if (p.k <= most) return;
    fail(operation, ": the inner dimension is ", p.k, ", and a sum of int8 products could overflow int32 beyond ", most,
         alpha == 1 ? "" : " with this alpha");
  }
}

// checked_cast lets 2^32 - 1 stand for -1, which would pass check_depth.
template <class Alpha>
void check_integer_alpha([[maybe_unused]] const Alpha& alpha) {
  if constexpr (std::is_integral_v<Alpha> && sizeof(Alpha) >= sizeof(std::int32_t)) {
    if (alpha > Alpha{std::numeric_limits<std::int32_t>::max()})
      fail("gemm: alpha is ", alpha, ", which int32 cannot hold");
  }
}

// For the rows of c if `side` is 1, and its columns if 2.
template <class C>
line_scales scales_of(const char* name, view<const float, 1> scales, const gemm_operand<C>& c, int side) {
  if (scales.size() == 0) return {};
  if (scales.size() != 1 && scales.size() != c.shape.extent(side)) {
    fail("gemm: ", name, " has ", scales.size(), " values but ", side == 1 ? "a has " : "b has ", c.shape.extent(side),
         side == 1 ? " rows" : " columns");
  }
  check_same_device("gemm", name, scales.where(), "c", c.shape.where());
  if (c.pointers == nullptr) detail::check_no_overlap("gemm", "c", c.shape, name, scales);
  return {scales.data(), scales.size() == 1 ? 0 : scales.stride(0)};
}

template <class T, class C>
void check_gemm(const char* operation, const gemm_operand<const T>& a, const gemm_operand<const T>& b,
                const gemm_operand<C>& c) {
  const auto mismatch = [&](const char* name, const auto& x, const char* other_name, const auto& y) {
    fail(operation, ": ", name, " is ", x.text(), " but ", other_name, " is ", y.text());
  };
  if (a.cols() != b.rows()) mismatch("a", a, "b", b);
  const auto check_input = [&](const char* name, const gemm_operand<const T>& input, bool fits) {
    if (!fits || (input.is_batch && input.shape.extent(0) != c.shape.extent(0))) mismatch(name, input, "c", c);
    if (input.shape.size() == 0 || c.shape.size() == 0) return;
    check_same_device(operation, name, input.shape.where(), "c", c.shape.where());
    if (input.pointers == nullptr && c.pointers == nullptr)
      detail::check_no_overlap(operation, "c", c.shape, name, input.shape);
  };
  check_input("a", a, a.rows() == c.rows());
  check_input("b", b, b.cols() == c.cols());
  if (c.conjugate) fail(operation, ": c is an output, and cannot be conjugated");
  if (c.pointers == nullptr && c.is_batch) {
    detail::check_distinct_elements(operation, "c", c.shape);
  } else if (c.shape.size() > 0) {
    detail::check_distinct_elements(operation, "c", detail::first_item(c.shape));
  }
}

template <class T, class C, class Acc = gemm_sum_t<number_t<C>>>
uniform_batch<number_t<T>, number_t<C>> batch_of(Acc alpha, const gemm_operand<const T>& a,
                                                 const gemm_operand<const T>& b, Acc beta, const gemm_operand<C>& c) {
  uniform_batch<number_t<T>, number_t<C>> batch{
      {c.rows(), c.cols(), a.cols(), a.first(), b.first(), c.first(), alpha, beta, a.conjugate, b.conjugate, false},
      c.shape.extent(0),
      a.addresses(),
      b.addresses(),
      c.addresses()};
  if (is_zero(alpha) || a.cols() == 0) {
    batch.shape.k = 0;
    batch.shape.alpha = {};
    batch.shape.a = batch.shape.b = {};
    batch.a = batch.b = {};
  }
  if (batch.shape.c.row_stride < batch.shape.c.col_stride) {
    batch.shape = batch.shape.transposed();
    std::swap(batch.a, batch.b);
  }
  return batch;
}

// Where each item of an operand is. The host can read its pointers.
template <class T>
class item_addresses {
 public:
  // Throws at a pointer that is null or not aligned.
  item_addresses(const char* operation, char name, const gemm_operand<T>& operand)
      : operand_(operand),
        name_(name),
        bytes_(static_cast<std::size_t>(detail::span_of(detail::first_item(operand.shape))) * sizeof(T)) {
    for (index_t item = 0; item < count(); ++item) {
      const auto address = reinterpret_cast<std::uintptr_t>(at(item));
      if (address == 0 || address % alignof(T) != 0) {
        fail(operation, ": pointer ", item, " of ", name, address == 0 ? " is null" : " is not aligned for its type");
      }
      is_ascending_ = is_ascending_ && address >= end_;
      begin_ = min(begin_, address);
      end_ = max(end_, address + bytes_);
    }
  }

  // Each item starts beyond the one before.
  bool is_ascending() const { return is_ascending_; }

  template <class U>
  bool meets(const item_addresses<U>& other) const {
    return max(begin_, other.begin_) < min(end_, other.end_);
  }

  void list(std::vector<placed_matrix>& all) const {
    const view<T, 2> shape = detail::first_item(operand_.shape);
    for (index_t item = 0; item < count(); ++item) {
      if (name_ != 'c' && item > 0 && at(item) == at(item - 1)) continue;
      all.push_back(placed_matrix::of(detail::rebased(shape, shape.where(), at(item)), name_, item));
    }
  }

 private:
  template <class U>
  friend class item_addresses;

  index_t count() const { return operand_.shape.extent(0); }

  T* at(index_t item) const {
    return operand_.pointers != nullptr ? operand_.pointers[item]
                                        : operand_.shape.data() + item * operand_.shape.stride(0);
  }

  const gemm_operand<T>& operand_;
  char name_;
  std::size_t bytes_;
  std::uintptr_t begin_ = ~std::uintptr_t{0};
  std::uintptr_t end_ = 0;
  bool is_ascending_ = true;
};

// Nothing is sorted if c's items are in the order of their addresses, and all lie apart from a's and b's.
template <class T, class C>
void check_pointers(const char* operation, const gemm_operand<const T>& a, const gemm_operand<const T>& b,
                    const gemm_operand<C>& c, bool reads_inputs) {
  const item_addresses<C> outputs(operation, 'c', c);
  std::vector<placed_matrix> all;
  const auto check_input = [&](char name, const gemm_operand<const T>& input) {
    if (input.pointers == nullptr && c.pointers == nullptr) return;
    if (const item_addresses<const T> inputs(operation, name, input); inputs.meets(outputs)) inputs.list(all);
  };
  if (reads_inputs) {
    check_input('a', a);
    check_input('b', b);
  }
  if (all.empty() && (outputs.is_ascending() || c.pointers == nullptr)) return;
  outputs.list(all);
  detail::check_disjoint(operation, "item", all);
}

template <class T, class C>
struct checked_group {
  std::vector<group_entry<number_t<T>, number_t<C>>> entries;
  device where;
};

// Problem is a gemm_problem<T, C>.
template <class T, class C, class Problem>
checked_group<T, C> check_group(const char* operation, view<Problem, 1> problems) {
  using sum = gemm_sum_t<number_t<C>>;
  check_gemm_types<T, C>();
  if (!problems.where().is_host())
    fail(operation, ": the list of problems is on ", describe(problems.where()), ", but must be on the host");
  checked_group<T, C> group;
  group.entries.reserve(static_cast<std::size_t>(problems.size()));
  std::vector<placed_matrix> matrices;
  matrices.reserve(3 * group.entries.capacity());
  for (index_t item = 0; item < problems.size(); ++item) {
    const Problem& p = problems(item);
    auto a = detail::operand_of(p.a);
    auto b = detail::operand_of(p.b);
    const auto c = detail::operand_of(p.c);
    a.conjugate = p.conjugate_a;
    b.conjugate = p.conjugate_b;
    const auto shape = detail::batch_of(detail::convert<sum>(p.alpha), a, b, detail::convert<sum>(p.beta), c).shape;
    try {
      detail::check_gemm(operation, a, b, c);
      if (p.c.size() == 0) continue;
      detail::check_depth(operation, shape);
      if (group.entries.empty()) group.where = p.c.where();
      check_same_device(operation, "c", p.c.where(), "an earlier c", group.where);
    } catch (const argument_error& refusal) {
      fail(refusal.what(), ", in problem ", item);
    }
    group.entries.push_back({shape, item, 0});
    matrices.push_back(placed_matrix::of(p.c, 'c', item));
    if (p.a.size() == 0) continue;
    matrices.push_back(placed_matrix::of(p.a, 'a', item));
    matrices.push_back(placed_matrix::of(p.b, 'b', item));
  }
  detail::check_disjoint(operation, "problem", matrices);
  return group;
}

// Calls the user's function in the user's number type, with the item if it takes one.
template <class Named, class Value>
struct user_epilogue {
  Named function;

  template <class Acc>
  Acc operator()(Acc value, index_t row, index_t col, [[maybe_unused]] index_t item) const {
    if constexpr (std::is_invocable_v<const decltype(function.value)&, Value, index_t, index_t>) {
      return as_sum<Acc>(function.value(detail::convert<Value>(value), row, col));
    } else {
      return as_sum<Acc>(function.value(detail::convert<Value>(value), row, col, item));
    }
  }

  template <class Acc, class Result>
  [[gnu::always_inline]] static Acc as_sum(Result result) {
    if constexpr (std::is_integral_v<Acc>) {
      return detail::value_cast<Acc>(result);
    } else {
      return detail::convert<Acc>(result);
    }
  }
};

template <class Unit, class Value, class F>
auto epilogue_of(const F& function) {
  if constexpr (!has_epilogue<F>) {
    return function;
  } else {
    check_callable<F>();
    static_assert(std::is_invocable_v<const F&, Value, index_t, index_t> ||
                      std::is_invocable_v<const F&, Value, index_t, index_t, index_t>,
                  "league: an epilogue is a const function of (value, row, column) or (value, row, column, item)");
    return user_epilogue<named_t<Unit, F>, Value>{{function}};
  }
}

}  // namespace league::detail
