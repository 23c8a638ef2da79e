// Views of memory that the caller already has. Each throws argument_error for a negative extent or stride, sizes
// that overflow, or a null pointer with elements.
#pragma once

#include <iterator>

#include <league/core/memory.hpp>
#include <league/core/owning.hpp>
#include <league/core/view.hpp>

namespace league {
namespace detail {

template <std::size_t Rank>
std::array<index_t, Rank> row_major_strides(const char* operation, const std::array<index_t, Rank>& extents) {
  check_extents(operation, extents.data(), Rank);
  std::array<index_t, Rank> strides{};
  index_t step = 1;
  for (std::size_t d = Rank; d-- > 0;) {
    strides[d] = step;
    step *= max<index_t>(extents[d], 1);
  }
  return strides;
}

template <class T, std::size_t Rank>
view<T, Rank> checked_view(const char* operation, device where, T* data, const std::array<index_t, Rank>& extents,
                           const std::array<index_t, Rank>& strides) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
  check_layout(operation, data != nullptr, sizeof(T), extents.data(), strides.data(), Rank);
  return {unchecked, where, data, extents, strides};
}

template <class... Extents>
std::array<index_t, sizeof...(Extents)> shape_of(Extents... extents) {
  static_assert(sizeof...(Extents) > 0 && all_integers<Extents...>, "league: give one integer for each extent");
  return {static_cast<index_t>(extents)...};
}

// The same elements under another pointer.
template <class U, class T, int Rank>
view<U, Rank> rebased(const view<T, Rank>& v, device where, U* data) {
  return {unchecked, where, data, v.extents(), v.strides()};
}

// The elements from the first to the last, gaps included.
template <class T, int Rank>
index_t span_of(const view<T, Rank>& v) {
  if (v.size() == 0) return 0;
  index_t last = 0;
  for (int d = 0; d < Rank; ++d) last += (v.extent(d) - 1) * v.stride(d);
  return last + 1;
}

// A span is trivially destructible, and a container that is keeps its elements inside itself.
template <class Container>
inline constexpr bool holds_its_elements = !std::is_trivially_destructible_v<Container>;
template <class T, std::size_t Count>
inline constexpr bool holds_its_elements<std::array<T, Count>> = true;

}  // namespace detail

// Row-major, in memory that is already on the device.
template <class T, class... Extents>
view<T, sizeof...(Extents)> view_of(device where, T* data, Extents... extents) {
  const auto shape = detail::shape_of(extents...);
  return detail::checked_view("view_of", where, data, shape, detail::row_major_strides("view_of", shape));
}

// A contiguous container or array on the host. The view of a temporary one owns it.
template <class Container, std::enable_if_t<!detail::is_operand<detail::plain_t<Container>>, int> = 0,
          class = decltype(std::data(std::declval<Container&>())),
          class = decltype(std::size(std::declval<Container&>()))>
auto view_of(Container&& container) {
  if constexpr (!std::is_lvalue_reference_v<Container> && detail::holds_its_elements<detail::plain_t<Container>>) {
    const auto kept = std::make_shared<Container>(std::forward<Container>(container));
    const auto elements = league::view_of(*kept);
    return detail::owning<detail::plain_t<decltype(elements)>>(elements, kept);
  } else {
    return league::view_of(device::host(), std::data(container), std::size(container));
  }
}

// A view or a tensor keeps its device, rank and strides.
template <class T, int Rank>
view<T, Rank> view_of(const view<T, Rank>& v) {
  return v;
}

template <class T, int Rank>
view<T, Rank> view_of(const detail::owning<view<T, Rank>>& v) {
  return v;
}

template <class T, int Rank>
detail::owning<view<T, Rank>> view_of(const detail::owning<view<T, Rank>>&& v) {
  return v;
}

template <class Tensor, std::enable_if_t<detail::is_tensor<detail::plain_t<Tensor>>, int> = 0>
auto view_of(Tensor&& owner) {
  return std::forward<Tensor>(owner).view();
}

// Anything shaped like std::mdspan.
template <class M, std::enable_if_t<detail::is_mdspan<M>, int> = 0>
view<typename M::element_type, M::rank()> view_of(device where, const M& span) {
  const view<typename M::element_type, M::rank()> on_host(span);
  return detail::rebased(on_host, where, on_host.data());
}

template <class M, std::enable_if_t<detail::is_mdspan<M>, int> = 0>
view<typename M::element_type, M::rank()> view_of(const M& span) {
  return league::view_of(device::host(), span);
}

// A BLAS or Fortran matrix, with `ld` elements from one column to the next.
template <class T>
view<T, 2> column_major(device where, T* data, index_t rows, index_t cols, index_t ld) {
  if (ld < rows) detail::fail("column_major: ld is ", ld, ", less than the ", rows, " rows");
  return detail::checked_view<T, 2>("column_major", where, data, {rows, cols}, {1, ld});
}

// Strides are in elements. A zero stride repeats an input.
template <class T, std::size_t Rank>
view<T, Rank> strided(device where, T* data, const std::array<index_t, Rank>& extents,
                      const std::array<index_t, Rank>& strides) {
  return detail::checked_view("strided", where, data, extents, strides);
}

// For braces: strided(dev, p, {3, 4}, {8, 2}).
template <class T, std::size_t Rank>
view<T, Rank> strided(device where, T* data, const index_t (&extents)[Rank], const index_t (&strides)[Rank]) {
  std::array<index_t, Rank> lengths{};
  std::array<index_t, Rank> steps{};
  for (std::size_t d = 0; d < Rank; ++d) {
    lengths[d] = extents[d];
    steps[d] = strides[d];
  }
  return league::strided(where, data, lengths, steps);
}

// The copy that a map clause put on the device. Throws argument_error unless both ends are in one mapping. Where a map
// clause makes no copy, as under unified shared memory, it is the host's array itself.
template <class T, int Rank, class Unit = detail::this_unit>
view<T, Rank> mapped(device where, const view<T, Rank>& on_host) {
  if (!on_host.where().is_host()) detail::fail("mapped: the view is already on ", detail::describe(on_host.where()));
  if (where.is_host()) return on_host;
  const auto bytes = static_cast<std::size_t>(detail::span_of(on_host)) * sizeof(T);
  if (bytes == 0) return detail::rebased<T>(on_host, where, nullptr);
  void* const first = detail::mapped_address(where, on_host.data());
  const void* const last = detail::mapped_address(where, reinterpret_cast<const char*>(on_host.data()) + bytes - 1);
  if (first == nullptr && last == nullptr && where.maps_in_place<Unit>()) {
    return detail::rebased(on_host, where, on_host.data());
  }
  if (first == nullptr || last != static_cast<const char*>(first) + bytes - 1) {
    detail::fail("mapped: the ", bytes, " bytes of the view are ",
                 first == nullptr && last == nullptr ? "not mapped" : "not all in one mapping", " on ",
                 detail::describe(where), "; name the whole array in a map clause first");
  }
  return detail::rebased(on_host, where, static_cast<T*>(first));
}

// For a host tensor, or anything shaped like std::mdspan.
template <class V, class Unit = detail::this_unit,
          std::enable_if_t<detail::is_tensor<detail::plain_t<V>> || detail::is_owning<detail::plain_t<V>> ||
                               detail::is_mdspan<detail::plain_t<V>>,
                           int> = 0>
auto mapped(device where, V&& on_host) {
  return detail::keeping<V>(league::mapped(where, league::view_of(on_host)), on_host);
}

template <class T, class... Extents, class Unit = detail::this_unit>
view<T, sizeof...(Extents)> mapped(device where, T* host_data, Extents... extents) {
  return league::mapped(where, league::view_of(device::host(), host_data, extents...));
}

}  // namespace league
