// New views of the same elements: transposed, conjugated, permuted, reshaped. Nothing is copied.
#pragma once

#include <league/core/make_view.hpp>
#include <league/core/number.hpp>
#include <league/core/tensor.hpp>

namespace league {

// Reads the complex conjugates of a view's elements. It cannot be written to.
template <class T, int Rank>
class conjugated_view {
 public:
  using element_type = const T;
  using value_type = T;

  explicit conjugated_view(const view<const T, Rank>& base) : base_(base) {}

  conjugated_view(const detail::owning<conjugated_view>&&) = delete;  // it would outlive a temporary: use auto
  conjugated_view& operator=(const detail::owning<conjugated_view>&&) = delete;

  template <class... Index>
  T operator()(Index... i) const {
    const T x = base_(i...);
    return T(x.real(), -x.imag());
  }

  view<const T, Rank> base() const { return base_; }
  device where() const { return base_.where(); }
  static constexpr int rank() { return Rank; }
  index_t extent(int d) const { return base_.extent(d); }
  index_t stride(int d) const { return base_.stride(d); }
  index_t size() const { return base_.size(); }
  conjugated_view slice(int d, index_t first, index_t last) const {
    return conjugated_view(base_.slice(d, first, last));
  }

 private:
  view<const T, Rank> base_;
};

namespace detail {

// The view of an argument's stored elements. Whoever accepts a conjugated view asks is_conjugated as well.
template <class V>
auto stored_view(V&& v) {
  if constexpr (is_conjugated<plain_t<V>>) {
    return static_cast<const borrowed_t<V>&>(v).base();
  } else {
    static_assert(!is_sequence<plain_t<V>>,
                  "league: this operation takes no lazy input; store its elements first, with transform");
    static_assert(is_view<plain_t<V>> || is_tensor<plain_t<V>> || is_mdspan<plain_t<V>>,
                  "league: pass a tensor or a view; view_of(container) makes one of a container, and an mdspan must "
                  "have a plain accessor");
    return league::view_of(v);
  }
}

template <class V>
using stored_view_t = decltype(detail::stored_view(std::declval<V&>()));

template <class V>
using value_of = typename stored_view_t<V>::value_type;

template <class V>
inline constexpr int rank_of = stored_view_t<V>::rank();

// v if it has this rank, else a batch of one v, whose stride of zero repeats it for any item.
template <int Rank, class T, int Given>
view<T, Rank> as_batch(const view<T, Given>& v) {
  if constexpr (Given == Rank) {
    return v;
  } else {
    std::array<index_t, Rank> extents{1};
    std::array<index_t, Rank> strides{0};
    for (int d = 0; d < Given; ++d) {
      extents[static_cast<std::size_t>(d) + 1] = v.extent(d);
      strides[static_cast<std::size_t>(d) + 1] = v.stride(d);
    }
    return {unchecked, v.where(), v.data(), extents, strides};
  }
}

// The inverse of as_batch.
template <class T, int Rank>
view<T, Rank - 1> first_item(const view<T, Rank>& batch) {
  std::array<index_t, Rank - 1> extents{};
  std::array<index_t, Rank - 1> strides{};
  for (int d = 1; d < Rank; ++d) {
    extents[static_cast<std::size_t>(d) - 1] = batch.extent(d);
    strides[static_cast<std::size_t>(d) - 1] = batch.stride(d);
  }
  return {unchecked, batch.where(), batch.data(), extents, strides};
}

// Applies a change of shape to v, under its conjugation if it has one.
template <class V, class Change>
auto adapt(std::remove_reference_t<V>& v, Change change) {
  const auto changed = change(detail::stored_view(v));
  if constexpr (is_conjugated<plain_t<V>>) {
    return detail::keeping<V>(conjugated_view<value_of<V>, decltype(changed)::rank()>(changed), v);
  } else {
    return detail::keeping<V>(changed, v);
  }
}

template <class T, int Rank>
view<T, Rank> permute(const view<T, Rank>& v, const std::array<index_t, std::size_t{Rank}>& order) {
  std::array<index_t, Rank> extents{};
  std::array<index_t, Rank> strides{};
  std::array<bool, Rank> taken{};
  for (std::size_t d = 0; d < Rank; ++d) {
    if (order[d] < 0 || order[d] >= Rank || std::exchange(taken[static_cast<std::size_t>(order[d])], true)) {
      fail("permuted: the order must name each of the ", Rank, " dimensions once, but entry ", d, " is ", order[d]);
    }
    extents[d] = v.extent(static_cast<int>(order[d]));
    strides[d] = v.stride(static_cast<int>(order[d]));
  }
  return {unchecked, v.where(), v.data(), extents, strides};
}

// From the last dimension back, each new extent is cut from a run of old dimensions that step evenly.
template <class T, int Rank, std::size_t NewRank>
view<T, NewRank> reshape(const view<T, Rank>& v, const std::array<index_t, NewRank>& extents) {
  std::array<index_t, NewRank> strides = row_major_strides("reshaped", extents);
  const view<T, NewRank> dense(unchecked, v.where(), v.data(), extents, strides);
  const auto refuse = [&](const char* reason) {
    fail("reshaped: a view of ", shape_text(v.extents().data(), Rank), " with strides ",
         shape_text(v.strides().data(), Rank), " cannot become ", shape_text(extents.data(), NewRank), reason);
  };
  if (dense.size() != v.size()) refuse(": the sizes differ");
  if (v.size() == 0) return dense;
  int next = Rank - 1;
  index_t run = 1;
  index_t step = 1;
  for (std::size_t d = NewRank; d-- > 0;) {
    for (; run % extents[d] != 0; --next) {
      if (v.extent(next) == 1) continue;
      if (run == 1) step = v.stride(next);
      if (v.stride(next) != run * step) refuse(" without a copy");
      run *= v.extent(next);
    }
    strides[d] = step;
    step *= extents[d];
    run /= extents[d];
  }
  return {unchecked, v.where(), v.data(), extents, strides};
}

}  // namespace detail

// Swaps the last two dimensions, so that it transposes each matrix of a batch.
template <class V, detail::if_any_operand<V> = 0>
auto transposed(V&& v) {
  constexpr int rank = detail::rank_of<V>;
  static_assert(rank >= 2, "league: transposed needs at least two dimensions");
  return detail::adapt<V>(v, [](auto base) {
    auto extents = base.extents();
    auto strides = base.strides();
    std::swap(extents[rank - 2], extents[rank - 1]);
    std::swap(strides[rank - 2], strides[rank - 1]);
    return decltype(base)(detail::unchecked, base.where(), base.data(), extents, strides);
  });
}

// A conjugated_view of complex elements. Real elements, and a second conjugation, give the plain view.
template <class V, detail::if_any_operand<V> = 0>
auto conjugated(V&& v) {
  if constexpr (detail::is_complex<detail::value_of<V>> && !detail::is_conjugated<detail::plain_t<V>>) {
    return detail::keeping<V>(conjugated_view<detail::value_of<V>, detail::rank_of<V>>(detail::stored_view(v)), v);
  } else {
    return detail::keeping<V>(detail::stored_view(v), v);
  }
}

// Dimension d of the result is dimension order[d] of v.
template <class V, class... Order, detail::if_any_operand<V> = 0>
auto permuted(V&& v, Order... order) {
  static_assert(sizeof...(Order) == detail::rank_of<V>, "league: permuted needs one number for each dimension");
  return detail::adapt<V>(v, [&](auto base) { return detail::permute(base, detail::shape_of(order...)); });
}

// The same elements in the same row-major order. Throws argument_error if no strides can express that.
template <class V, class... Extents, detail::if_any_operand<V> = 0>
auto reshaped(V&& v, Extents... extents) {
  return detail::adapt<V>(v, [&](auto base) { return detail::reshape(base, detail::shape_of(extents...)); });
}

}  // namespace league
