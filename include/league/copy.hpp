// Copies between any layouts and any two devices, and fills.
#pragma once

#include <vector>

#include <league/kernels/copy/run.hpp>

namespace league {
namespace detail {

struct copy_function {
  template <class From, class To, class Unit = this_unit>
  void operator()(From&& from, To&& to) const {
    if constexpr (any_pointer_batch<From, To>) {
      detail::run_copy_items<Unit>(from, to);
    } else {
      detail::run_copy<Unit>(from, to);
    }
  }
};

struct fill_function {
  template <class To, class Value = value_of<To>, class Unit = this_unit>
  void operator()(To&& to, const Value& value) const {
    detail::run_fill<Unit>(to, value);
  }
};

}  // namespace detail

// copy(from, to) copies each element of `from` to the same index of `to`. They have the same element type and extents,
// and may be on different devices. `from` may be conjugated. They may overlap: the result is as if `from` were read
// first. A strided side takes scratch of the copy's size on its own device.
//
// Either side may be a pointer_batch. The other is then one too, or a view of (item, element) or (item, row, column),
// on the same device. A null pointer throws. These may not overlap, which is not checked.
inline constexpr detail::copy_function copy{};

// fill(to, value) sets every element to `value`, converted to the element type. It throws if integers cannot hold it.
inline constexpr detail::fill_function fill{};

// A new row-major tensor on `where`, with the elements of `from`.
template <class From, class Unit = detail::this_unit, detail::if_any_operand<From> = 0>
tensor<detail::value_of<From>, detail::rank_of<From>> to_device(device where, From&& from) {
  tensor<detail::value_of<From>, detail::rank_of<From>> result(where, detail::stored_view(from).extents());
  detail::run_copy<Unit>(from, result);
  return result;
}

// The elements in row-major order, on the host.
template <class From, class Unit = detail::this_unit, detail::if_any_operand<From> = 0>
std::vector<detail::value_of<From>> to_vector(From&& from) {
  using T = detail::value_of<From>;
  const auto extents = detail::stored_view(from).extents();
  if constexpr (std::is_same_v<T, bool>) {  // std::vector<bool> has no elements to copy into
    const auto on_host = league::to_device<From&, Unit>(device::host(), from);
    return std::vector<bool>(on_host.data(), on_host.data() + on_host.size());
  } else {
    std::vector<T> result(static_cast<std::size_t>(detail::stored_view(from).size()));
    auto out = league::strided(device::host(), result.data(), extents, detail::row_major_strides("to_vector", extents));
    detail::run_copy<Unit>(from, out);
    return result;
  }
}

}  // namespace league
