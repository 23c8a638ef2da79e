// A batch of products as the kernels see it: c = epilogue(alpha a b + beta c), in number_t types.
#pragma once

#include <league/core/config.hpp>
#include <league/core/item_scalars.hpp>
#include <league/core/number.hpp>
#include <league/core/strided_rows.hpp>

namespace league::detail {

// A scale for each row or column of c, or with no stride one for all. Null stands for 1.
struct line_scales {
  const float* data;
  index_t stride;

  template <class Team>
  [[gnu::always_inline]] float of(Team t, index_t line) const {
    return data != nullptr ? t.global(data)[line * stride] : 1.0F;
  }
};

struct product_scales {
  line_scales rows;
  line_scales cols;

  bool are_given() const { return rows.data != nullptr || cols.data != nullptr; }
  product_scales transposed() const { return {cols, rows}; }
};

struct no_scales {
  static no_scales transposed() { return {}; }
};

template <class T, class C>
inline constexpr bool takes_scales = sizeof(T) == 1 && !std::is_integral_v<C>;

// One product: a is m by k, and b is k by n. Where alpha is zero k is zero too, and where k is zero alpha is zero and
// the pointers a and b may be null. A dimension of extent 1 has stride 1 unless the other dimension has.
template <class T, class C>
struct product {
  using accumulator = gemm_sum_t<C>;  // the type of the sum, but float where int8 goes into floats

  index_t m;
  index_t n;
  index_t k;
  strided_rows<const T> a;
  strided_rows<const T> b;
  strided_rows<C> c;
  accumulator alpha;
  accumulator beta;
  bool conjugate_a;
  bool conjugate_b;
  bool swapped;  // this is the transpose of the caller's product, so the epilogue gets (column, row)
  [[no_unique_address]] std::conditional_t<takes_scales<T, C>, product_scales, no_scales> scales = {};

  product transposed() const {
    return {n,     m,    k,           b.transposed(), a.transposed(), c.transposed(),
            alpha, beta, conjugate_b, conjugate_a,    !swapped,       scales.transposed()};
  }

  [[gnu::always_inline]] accumulator with_scales(gemm_sum_t<T> sum, [[maybe_unused]] index_t row,
                                                 [[maybe_unused]] index_t col) const {
    if constexpr (takes_scales<T, C>) {
      return static_cast<float>(sum) * scales.rows.of(host_memory{}, row) * scales.cols.of(host_memory{}, col);
    } else {
      return sum;
    }
  }
};

// Where the matrices of one operand of a batch are: a stride apart, or in an array of pointers on the device.
template <class T>
struct batch_addresses {
  index_t stride;
  T* const* pointers;

  T* of(T* first, index_t item) const { return pointers != nullptr ? pointers[item] : first + item * stride; }
};

// `count` products of one shape, none of them empty. Kernels write rows of c, so c's column stride is the smaller.
template <class T, class C>
struct uniform_batch {
  product<T, C> shape;
  index_t count;
  batch_addresses<const T> a;
  batch_addresses<const T> b;
  batch_addresses<C> c;

  product<T, C> operator[](index_t item) const {
    product<T, C> p = shape;
    p.a.data = a.of(p.a.data, item);
    p.b.data = b.of(p.b.data, item);
    p.c.data = c.of(p.c.data, item);
    return p;
  }
};

// One product of a group, in a table on the device. Products with an empty c are left out.
template <class T, class C>
struct group_entry {
  product<T, C> shape;
  index_t item;        // its place in the caller's list, for the epilogue
  index_t first_task;  // for the kernel's own use: the work that comes before it
};

struct no_epilogue {
  template <class Acc>
  Acc operator()(Acc value, index_t /*row*/, index_t /*col*/, index_t /*item*/) const {
    return value;
  }
};

template <class Epilogue>
inline constexpr bool has_epilogue = !std::is_same_v<Epilogue, no_epilogue>;

// The epilogue of a plain product a b, for a batch whose items have their own alpha and beta. So the kernels of other
// batches spend nothing on those.
template <class C, class Epilogue>
struct item_scaling {
  using accumulator = gemm_sum_t<C>;

  item_scalars<accumulator> alpha;
  item_scalars<accumulator> beta;
  strided_rows<C> c;
  batch_addresses<C> items;
  Epilogue then;

  [[gnu::always_inline]] accumulator operator()(accumulator sum, index_t row, index_t col, index_t item) const {
    const accumulator scale = alpha.of(host_memory{}, item);
    const C* const old = items.of(c.data, item) + c.offset(row, col);
    if (is_zero(scale)) sum = {};
    return then(scale_and_add(scale, sum, beta.of(host_memory{}, item), old), row, col, item);
  }
};

// The epilogue of `value`, which already holds alpha and beta's terms, at its place in the caller's product.
template <class T, class C, class Epilogue>
[[gnu::always_inline]] inline gemm_sum_t<C> finish(const product<T, C>& p, const Epilogue& epilogue,
                                                   gemm_sum_t<C> value, index_t row, index_t col, index_t item) {
  return epilogue(value, p.swapped ? col : row, p.swapped ? row : col, item);
}

// Stores one element of c from its sum of products.
template <class T, class C, class Epilogue>
void store_sum(const product<T, C>& p, const Epilogue& epilogue, gemm_sum_t<T> sum, index_t row, index_t col,
               index_t item) {
  C* const out = p.c.at(row, col);
  const gemm_sum_t<C> value = scale_and_add(p.alpha, p.with_scales(sum, row, col), p.beta, out);
  *out = detail::convert<C>(detail::finish(p, epilogue, value, row, col, item));
}

}  // namespace league::detail
