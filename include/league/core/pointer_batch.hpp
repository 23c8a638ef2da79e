// pointer_batch: matrices or vectors of one shape, wherever an array of pointers says they are.
#pragma once

#include <league/core/check.hpp>

namespace league {

// The pointers are contiguous, and on the same device as the matrices. It owns a temporary tensor of them.
template <class T>
class pointer_batch {
 public:
  using element_type = T;

  // Contiguous vectors. They are matrices of one column, and any such matrices serve as vectors.
  pointer_batch(view<T* const, 1> pointers, index_t length) : pointer_batch(pointers, length, 1) {}

  // Row-major and dense.
  pointer_batch(view<T* const, 1> pointers, index_t rows, index_t cols)
      : pointer_batch(pointers, rows, cols, detail::max<index_t>(cols, 1), 1) {}

  pointer_batch(view<T* const, 1> pointers, index_t rows, index_t cols, index_t row_stride, index_t col_stride)
      : pointers_(pointers.data()),
        shape_(detail::unchecked, pointers.where(), nullptr, {pointers.size(), rows, cols},
               {0, row_stride, col_stride}) {
    if (pointers.size() > 1 && pointers.stride(0) != 1) {
      detail::fail("pointer_batch: the pointers must be contiguous, but their stride is ", pointers.stride(0));
    }
    detail::check_layout("pointer_batch", pointers_ != nullptr, sizeof(T), shape_.extents().data(),
                         shape_.strides().data(), 3);
  }

  template <class Pointers, class... Sizes, std::enable_if_t<detail::is_temporary_owner<Pointers>, int> = 0>
  pointer_batch(Pointers&& pointers, Sizes... sizes) : pointer_batch(detail::stored_view(pointers), sizes...) {
    owner_ = detail::owner_of<Pointers>(pointers);
  }

  T* const* pointers() const { return pointers_; }
  device where() const { return shape_.where(); }
  index_t extent(int d) const { return shape_.extent(d); }  // matrices, rows, columns
  index_t stride(int d) const { return shape_.stride(d); }
  bool is_conjugated() const { return conjugated_; }

  template <class U>
  friend pointer_batch<U> transposed(pointer_batch<U> batch);
  template <class U>
  friend pointer_batch<U> conjugated(pointer_batch<U> batch);

 private:
  T* const* pointers_;
  view<T, 3> shape_;
  bool conjugated_ = false;
  std::shared_ptr<const void> owner_;
};

template <class Pointers, class... Sizes>
pointer_batch(Pointers&&, Sizes...) -> pointer_batch<std::remove_pointer_t<detail::value_of<Pointers>>>;

template <class T>
pointer_batch<T> transposed(pointer_batch<T> batch) {
  batch.shape_ = league::transposed(batch.shape_);
  return batch;
}

template <class T>
pointer_batch<T> conjugated(pointer_batch<T> batch) {
  batch.conjugated_ = detail::is_complex<T> && !batch.conjugated_;
  return batch;
}

namespace detail {

template <class V>
struct batch_value : type_tag<value_of<V>> {};
template <class T>
struct batch_value<pointer_batch<T>> : type_tag<std::remove_cv_t<T>> {};

// value_of, for an argument that may be a pointer_batch.
template <class V>
using batch_value_t = typename batch_value<plain_t<V>>::type;

template <class... Arguments>
inline constexpr bool any_pointer_batch = (is_pointer_batch<plain_t<Arguments>> || ...);

// The extents and strides of (item, row, column), with no data.
template <class T>
view<T, 3> layout_of(const pointer_batch<T>& batch) {
  return {unchecked,
          batch.where(),
          nullptr,
          {batch.extent(0), batch.extent(1), batch.extent(2)},
          {0, batch.stride(1), batch.stride(2)}};
}

// Those of (item, element), for matrices of one column or one row.
template <class T>
view<T, 2> vector_layout_of(const char* operation, const char* name, const pointer_batch<T>& batch) {
  if (batch.extent(1) != 1 && batch.extent(2) != 1)
    fail(operation, ": ", name, " must point to vectors, but its items are ", batch.extent(1), "x", batch.extent(2));
  const int along = batch.extent(2) == 1 ? 1 : 2;
  return {unchecked, batch.where(), nullptr, {batch.extent(0), batch.extent(along)}, {0, batch.stride(along)}};
}

}  // namespace detail
}  // namespace league
