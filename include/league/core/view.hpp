// view: a pointer, extents and strides on a device.
#pragma once

#include <array>
#include <string>
#include <type_traits>
#include <utility>

#include <league/core/config.hpp>
#include <league/core/device.hpp>
#include <league/core/error.hpp>

namespace league {

template <class T, int Rank>
class view;
template <class T, int Rank>
class tensor;
template <class T, int Rank>
class conjugated_view;
template <class T>
class pointer_batch;

namespace detail {

template <class V>
class owning;

// Selects the constructor that trusts its arguments.
struct unchecked_t {};
inline constexpr unchecked_t unchecked{};

template <class... Index>
inline constexpr bool all_integers = (std::is_integral_v<Index> && ...);

template <class V>
using plain_t = std::remove_cv_t<std::remove_reference_t<V>>;

// For an optional argument that comes before the options.
template <class Argument, class Options>
using if_not = std::enable_if_t<!std::is_same_v<plain_t<Argument>, Options>, int>;

template <class V>
inline constexpr bool is_owning = false;
template <class V>
inline constexpr bool is_owning<owning<V>> = true;

template <class V>
inline constexpr bool is_view = false;
template <class V>
inline constexpr bool is_view<owning<V>> = is_view<V>;
template <class T, int Rank>
inline constexpr bool is_view<view<T, Rank>> = true;

template <class V>
inline constexpr bool is_tensor = false;
template <class T, int Rank>
inline constexpr bool is_tensor<tensor<T, Rank>> = true;

template <class V>
inline constexpr bool is_conjugated = false;
template <class V>
inline constexpr bool is_conjugated<owning<V>> = is_conjugated<V>;
template <class T, int Rank>
inline constexpr bool is_conjugated<conjugated_view<T, Rank>> = true;

template <class V>
inline constexpr bool is_pointer_batch = false;
template <class T>
inline constexpr bool is_pointer_batch<pointer_batch<T>> = true;

template <class M, class = void>
inline constexpr bool is_mdspan = false;

// league reads the memory itself, so an accessor that scales, conjugates or returns a proxy would be bypassed.
template <class M>
inline constexpr bool is_mdspan<
    M, std::void_t<typename M::mapping_type, typename M::extents_type, typename M::element_type, typename M::reference,
                   decltype(M::rank()), decltype(std::declval<const M&>().data_handle()),
                   decltype(std::declval<const M&>().stride(0))>> =
    std::is_same_v<typename M::reference, typename M::element_type&> &&
    std::is_same_v<std::decay_t<decltype(std::declval<const M&>().data_handle())>, typename M::element_type*>;

// The types of core/sequence.hpp.
template <class V, class = void>
inline constexpr bool is_sequence = false;
template <class V>
inline constexpr bool is_sequence<V, typename V::is_league_sequence> = true;

template <class V>
inline constexpr bool is_operand =
    is_view<V> || is_tensor<V> || is_conjugated<V> || is_pointer_batch<V> || is_mdspan<V> || is_sequence<V>;

// Leaves a call with no operand of league's to the user's own function of that name. One operand is enough, so that a
// mistake in the others still meets its static_assert.
template <class... Arguments>
using if_any_operand = std::enable_if_t<(is_operand<plain_t<Arguments>> || ...), int>;

// Only const may be added: a derived class's elements lie at other distances.
template <class From, class To>
inline constexpr bool element_converts = std::is_same_v<From, To> || std::is_same_v<const From, To>;

// "3x4"
inline std::string shape_text(const index_t* extents, int rank) {
  std::string text;
  for (int d = 0; d < rank; ++d) text += join(d > 0 ? "x" : "", extents[d]);
  return text;
}

// Throws unless the extents are not negative and the product of those that are not zero fits in 63 bits.
inline void check_extents(const char* operation, const index_t* extents, int rank) {
  index_t product = 1;
  for (int d = 0; d < rank; ++d) {
    if (extents[d] < 0) fail(operation, ": the extents ", shape_text(extents, rank), " include a negative one");
    if (__builtin_mul_overflow(product, max<index_t>(extents[d], 1), &product)) {
      fail(operation, ": the product of the extents ", shape_text(extents, rank), " overflows 64 bits");
    }
  }
}

inline void check_layout(const char* operation, bool has_data, std::size_t element_size, const index_t* extents,
                         const index_t* strides, int rank) {
  check_extents(operation, extents, rank);
  bool empty = false;
  bool overflows = false;
  index_t last = 0;
  for (int d = 0; d < rank; ++d) {
    if (strides[d] < 0) fail(operation, ": stride ", d, " is ", strides[d], ", but strides cannot be negative");
    index_t reach = 0;
    empty = empty || extents[d] == 0;
    overflows = overflows || __builtin_mul_overflow(extents[d] - 1, strides[d], &reach) ||
                __builtin_add_overflow(last, reach, &last);
  }
  if (empty) return;
  if (overflows || __builtin_mul_overflow(last, element_size, &last)) {
    fail(operation, ": extents ", shape_text(extents, rank), " with strides ", shape_text(strides, rank),
         " reach past 2^63 bytes");
  }
  if (!has_data) fail(operation, ": the pointer is null, but the extents are ", shape_text(extents, rank));
}

// Two checks that throw on the host and compile to nothing in a target region.
inline void check_index(device where, const index_t* extents, const index_t* at, int rank) {
#ifndef LEAGUE_GPU_EMULATOR  // its kernels are host code
  if (!where.is_host()) fail("view: host code indexes a view on ", describe(where), "; copy it to the host first");
#endif
  static_cast<void>(where);
  for (int d = 0; d < rank; ++d) {
    if (at[d] < 0 || at[d] >= extents[d]) {
      fail("view: index ", at[d], " is outside dimension ", d, " of a view of ", shape_text(extents, rank));
    }
  }
}

inline void check_slice(const index_t* extents, int rank, int d, index_t first, index_t last) {
  if (d < 0 || d >= rank) fail("slice: there is no dimension ", d, " in a view of rank ", rank);
  if (first < 0 || first > last || last > extents[d]) {
    fail("slice: [", first, ", ", last, ") is not within dimension ", d, " of a view of ", shape_text(extents, rank));
  }
}

#if LEAGUE_TARGET_REGIONS
#pragma omp begin declare variant match(device = {kind(nohost)})
inline void check_index(device /*where*/, const index_t* /*extents*/, const index_t* /*at*/, int /*rank*/) {}
inline void check_slice(const index_t* /*extents*/, int /*rank*/, int /*d*/, index_t /*first*/, index_t /*last*/) {}
#pragma omp end declare variant
#endif

}  // namespace detail

// Does not own its elements. Trivially copyable, so it can be firstprivate in a target region on where().
template <class T, int Rank>
class view {
  static_assert(Rank >= 1, "league: a view has at least one dimension");

 public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using shape_type = std::array<index_t, Rank>;

  // Empty, on the host.
  view() = default;

  view(detail::unchecked_t /*tag*/, device where, T* data, const shape_type& extents, const shape_type& strides)
      : data_(data), where_(where) {
    for (int d = 0; d < Rank; ++d) {
      extents_[d] = extents[static_cast<std::size_t>(d)];
      strides_[d] = strides[static_cast<std::size_t>(d)];
    }
  }

  // Adds const.
  template <class U, std::enable_if_t<detail::element_converts<U, T>, int> = 0>
  view(const view<U, Rank>& other)
      : view(detail::unchecked, other.where(), other.data(), other.extents(), other.strides()) {}

  // From anything shaped like std::mdspan, taken to be on the host; view_of(device, span) says otherwise.
  template <class M, std::enable_if_t<detail::is_mdspan<M>, int> = 0,
            std::enable_if_t<M::rank() == Rank && detail::element_converts<typename M::element_type, T>, int> = 0>
  view(const M& span) : data_(span.data_handle()) {
    for (int d = 0; d < Rank; ++d) {
      extents_[d] = static_cast<index_t>(span.extent(static_cast<std::size_t>(d)));
      strides_[d] = static_cast<index_t>(span.stride(static_cast<std::size_t>(d)));
    }
    detail::check_layout("view", data_ != nullptr, sizeof(T), extents_, strides_, Rank);
  }

  // To anything shaped like std::mdspan. Throws if its extents or its layout cannot describe this view.
  template <class M, std::enable_if_t<detail::is_mdspan<M>, int> = 0,
            std::enable_if_t<M::rank() == Rank && detail::element_converts<T, typename M::element_type>, int> = 0>
  operator M() const {
    using mapping = typename M::mapping_type;
    using shape = std::array<typename M::index_type, Rank>;
    shape lengths{};
    shape steps{};
    for (std::size_t d = 0; d < Rank; ++d) {
      lengths[d] = static_cast<typename M::index_type>(extents_[d]);
      steps[d] = static_cast<typename M::index_type>(strides_[d]);
    }
    const typename M::extents_type bounds(lengths);
    const M span = [&] {
      if constexpr (std::is_constructible_v<mapping, decltype(bounds), shape>) {
        return M(data_, mapping(bounds, steps));
      } else {
        return M(data_, mapping(bounds));
      }
    }();
    for (std::size_t d = 0; d < Rank; ++d) {
      const bool stride_matters = extents_[d] > 1 && size() > 0;
      if (static_cast<index_t>(span.extent(d)) != extents_[d] ||
          (stride_matters && static_cast<index_t>(span.stride(d)) != strides_[d])) {
        detail::fail("view: this mdspan type cannot describe extents ", detail::shape_text(extents_, Rank),
                     " with strides ", detail::shape_text(strides_, Rank));
      }
    }
    return span;
  }

  // Without NDEBUG, host code that is out of bounds, or whose view is on a device, throws argument_error.
  template <class... Index>
  T& operator()(Index... i) const {
    static_assert(sizeof...(Index) == Rank && detail::all_integers<Index...>,
                  "league: give one integer for each dimension");
#if !defined(NDEBUG) && !LEAGUE_GPU_PASS
    const index_t at[] = {static_cast<index_t>(i)...};
    detail::check_index(where_, extents_, at, Rank);
#endif
    return data_[offset(std::make_index_sequence<Rank>{}, i...)];
  }

  T* data() const { return data_; }
  device where() const { return where_; }
  static constexpr int rank() { return Rank; }
  index_t extent(int d) const { return extents_[d]; }
  index_t stride(int d) const { return strides_[d]; }  // in elements
  shape_type extents() const { return to_shape(extents_); }
  shape_type strides() const { return to_shape(strides_); }

  index_t size() const {
    index_t product = 1;
    for (int d = 0; d < Rank; ++d) product *= extents_[d];
    return product;
  }

  // Indices first to last - 1 of dimension d.
  view slice(int d, index_t first, index_t last) const {
    detail::check_slice(extents_, Rank, d, first, last);
    view part = *this;
    part.extents_[d] = last - first;
    if (part.size() > 0) part.data_ += first * strides_[d];
    return part;
  }

 private:
  template <std::size_t... D, class... Index>
  index_t offset(std::index_sequence<D...> /*dimensions*/, Index... i) const {
    return ((static_cast<index_t>(i) * strides_[D]) + ...);
  }

  static shape_type to_shape(const index_t* values) {
    shape_type shape{};
    for (std::size_t d = 0; d < Rank; ++d) shape[d] = values[d];
    return shape;
  }

  T* data_ = nullptr;
  index_t extents_[Rank] = {};
  index_t strides_[Rank] = {};
  device where_;
};

}  // namespace league
