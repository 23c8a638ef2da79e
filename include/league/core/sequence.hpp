// What the algorithms read and write: a line of elements, stored or computed. A sequence is trivially copyable, and has
//
//   value_type, size(), where()
//   loaded, load(access, i)         reads memory and computes nothing, so that a kernel can have many loads in flight
//   finish(access, i, loaded)       the element
//   for_each_view(visit)            the views under it, for the checks of aliasing and contiguity
//
// One that is_stored computes nothing, and one that is_writable also has store(access, i, value). An access finds an
// element of a view: each kind of device has its own.
#pragma once

#include <tuple>

#include <league/core/number.hpp>
#include <league/core/raw.hpp>
#include <league/core/view.hpp>

namespace league::detail {

struct strided_access {
  template <class T>
  T& element(T* data, index_t stride, index_t i) const {
    return data[i * stride];
  }
};

template <class Sequence, class Access>
typename Sequence::value_type read(const Sequence& s, Access a, index_t i) {
  return s.finish(a, i, s.load(a, i));
}

template <class T>
inline constexpr bool is_tuple = false;
template <class... T>
inline constexpr bool is_tuple<std::tuple<T...>> = true;
template <class A, class B>
inline constexpr bool is_tuple<std::pair<A, B>> = true;

// f(x), or f of the parts of x if it does not take the whole tuple.
template <class F, class X>
decltype(auto) call(const F& f, X&& x) {
  if constexpr (is_tuple<plain_t<X>> && !std::is_invocable_v<const F&, X>) {
    return std::apply(f, static_cast<X&&>(x));
  } else {
    static_assert(std::is_invocable_v<const F&, X>,
                  "league: the callable must take one element, and must not be a mutable lambda");
    return f(static_cast<X&&>(x));
  }
}

// value_cast, and a zipped element to a pair.
template <class To, class From>
To element_cast(const From& x) {
  if constexpr (is_tuple<To> && is_tuple<From> && !std::is_constructible_v<To, const From&>) {
    return std::make_from_tuple<To>(x);
  } else {
    return detail::value_cast<To>(x);
  }
}

template <class T>
struct stored_sequence {
  using is_league_sequence = void;
  using value_type = std::remove_cv_t<T>;
  using loaded = held_t<value_type>;
  static constexpr bool is_stored = true;
  static constexpr bool is_writable = !std::is_const_v<T>;
  static_assert(copies_as_bytes<value_type>, "league: elements must be trivially copyable");

  view<T, 1> elements;  // whose stride is negative if they are reversed

  void operator=(const owning<stored_sequence>&&) =
      delete;  // NOLINT(misc-unconventional-assign-operator): it would dangle

  index_t size() const { return elements.extent(0); }
  device where() const { return elements.where(); }

  template <class Access>
  T& reference(Access a, index_t i) const {
    return a.element(elements.data(), elements.stride(0), i);
  }

  template <class Access>
  loaded load(Access a, index_t i) const {
    return detail::hold(reference(a, i));
  }

  template <class Access>
  value_type finish(Access /*a*/, index_t /*i*/, const loaded& x) const {
    return detail::unhold<value_type>(x);
  }

  template <class Access, class Value>
  void store(Access a, index_t i, const Value& x) const {
    reference(a, i) = detail::element_cast<T>(x);
  }

  template <class Visit>
  void for_each_view(Visit visit) const {
    visit(elements);
  }
};

template <class T>
stored_sequence<T> sequence_at(device where, T* data, index_t count, index_t stride = 1) {
  return {{unchecked, where, data, {count}, {stride}}};
}

template <class T>
struct counting_sequence {
  using is_league_sequence = void;
  using value_type = T;
  struct loaded {};
  static constexpr bool is_stored = false;
  static constexpr bool is_writable = false;

  T first;
  T step;
  index_t count;
  device place;

  index_t size() const { return count; }
  device where() const { return place; }

  template <class Access>
  loaded load(Access /*a*/, index_t /*i*/) const {
    return {};
  }

  template <class Access>
  T finish(Access /*a*/, index_t i, loaded /*none*/) const {
    if constexpr (std::is_integral_v<T>) {
      using word = unsigned_of<max<std::size_t>(sizeof(T), 4)>;
      return static_cast<T>(static_cast<word>(first) + static_cast<word>(i) * static_cast<word>(step));
    } else {
      return first + static_cast<T>(i) * step;
    }
  }

  template <class Visit>
  void for_each_view(Visit /*visit*/) const {}
};

template <class Sequence>
inline constexpr bool is_counting = false;
template <class T>
inline constexpr bool is_counting<counting_sequence<T>> = true;

// Element i is step(access, i, element i of `in`).
template <class In, class Step>
struct derived_sequence {
  using is_league_sequence = void;
  using value_type = plain_t<std::invoke_result_t<const Step&, strided_access, index_t, typename In::value_type>>;
  using loaded = typename In::loaded;
  static constexpr bool is_stored = false;
  static constexpr bool is_writable = false;
  static_assert(copies_as_bytes<value_type>, "league: a callable must return a trivially copyable value");

  In in;
  Step step;

  void operator=(const owning<derived_sequence>&&) =
      delete;  // NOLINT(misc-unconventional-assign-operator): it would dangle

  index_t size() const { return in.size(); }
  device where() const { return in.where(); }

  template <class Access>
  loaded load(Access a, index_t i) const {
    return in.load(a, i);
  }

  template <class Access>
  value_type finish(Access a, index_t i, const loaded& x) const {
    return step(a, i, in.finish(a, i, x));
  }

  template <class Visit>
  void for_each_view(Visit visit) const {
    in.for_each_view(visit);
  }
};

template <class In, class Step>
derived_sequence<In, Step> derive(const In& in, const Step& step) {
  return {in, step};
}

template <class T>
struct by_value : type_tag<T> {};
template <class... T>
struct by_value<std::tuple<T...>> : type_tag<std::tuple<typename by_value<plain_t<T>>::type...>> {};
template <class A, class B>
struct by_value<std::pair<A, B>>
    : type_tag<std::pair<typename by_value<plain_t<A>>::type, typename by_value<plain_t<B>>::type>> {};

// The step that applies a user's function. What std::tie or std::minmax refer to is copied while it still exists.
template <class F>
struct apply_step {
  F function;

  template <class Access, class X>
  auto operator()(Access /*a*/, index_t /*i*/, const X& x) const {
    return typename by_value<plain_t<decltype(detail::call(function, x))>>::type(detail::call(function, x));
  }
};

// A tuple that is trivial if its parts are.
template <std::size_t Number, class T>
struct part {
  T value;
};

template <class... Parts>
struct parts : Parts... {};

template <std::size_t Number, class T>
const T& part_of(const part<Number, T>& whole) {
  return whole.value;
}

template <class Numbers, class... In>
struct zipped_sequence;

template <std::size_t... N, class... In>
struct zipped_sequence<std::index_sequence<N...>, In...> {
  using is_league_sequence = void;
  using value_type = std::tuple<typename In::value_type...>;
  using loaded = parts<part<N, typename In::loaded>...>;
  static constexpr bool is_stored = (In::is_stored && ...);
  static constexpr bool is_writable = (In::is_writable && ...);

  parts<part<N, In>...> all;

  void operator=(const owning<zipped_sequence>&&) =
      delete;  // NOLINT(misc-unconventional-assign-operator): it would dangle

  index_t size() const { return detail::part_of<0>(all).size(); }
  device where() const { return detail::part_of<0>(all).where(); }

  template <class Access>
  loaded load(Access a, index_t i) const {
    return {{detail::part_of<N>(all).load(a, i)}...};
  }

  template <class Access>
  value_type finish(Access a, index_t i, const loaded& x) const {
    return value_type(detail::part_of<N>(all).finish(a, i, detail::part_of<N>(x))...);
  }

  template <class Access, class Value>
  void store(Access a, index_t i, const Value& x) const {
    static_assert(is_tuple<Value>, "league: a zipped output takes a std::tuple or std::pair");
    static_assert(std::tuple_size_v<Value> == sizeof...(N), "league: a zipped output takes one value for each view");
    (detail::part_of<N>(all).store(a, i, std::get<N>(x)), ...);
  }

  template <class Visit>
  void for_each_view(Visit visit) const {
    (detail::part_of<N>(all).for_each_view(visit), ...);
  }
};

template <class... In>
zipped_sequence<std::index_sequence_for<In...>, In...> zip(const In&... in) {
  return {{{in}...}};
}

// The same elements from the last to the first. The type does not change, so no new kernel is compiled.
template <class T>
stored_sequence<T> reverse(const stored_sequence<T>& s) {
  const index_t stride = s.elements.stride(0);
  return s.size() < 2 ? s
                      : detail::sequence_at(s.where(), s.elements.data() + (s.size() - 1) * stride, s.size(), -stride);
}

template <class T>
counting_sequence<T> reverse(const counting_sequence<T>& s) {
  return {detail::read(s, strided_access{}, s.count - 1), static_cast<T>(0 - s.step), s.count, s.place};
}

// For a step that does not look at the element's number.
template <class In, class Step>
derived_sequence<In, Step> reverse(const derived_sequence<In, Step>& s) {
  return {reverse(s.in), s.step};
}

template <std::size_t... N, class... In>
auto reverse(const zipped_sequence<std::index_sequence<N...>, In...>& s) {
  return detail::zip(reverse(detail::part_of<N>(s.all))...);
}

// Element i as for_each passes it: what is stored, by reference.
template <class Sequence, class Access>
auto reference(const Sequence& s, Access a, index_t i) {
  return detail::read(s, a, i);
}

template <class T, class Access>
T& reference(const stored_sequence<T>& s, Access a, index_t i) {
  return s.reference(a, i);
}

template <std::size_t... N, class... In, class Access>
auto reference(const zipped_sequence<std::index_sequence<N...>, In...>& s, Access a, index_t i) {
  return std::tuple<decltype(reference(detail::part_of<N>(s.all), a, i))...>(
      reference(detail::part_of<N>(s.all), a, i)...);
}

// Pairs of the element before and the element itself. The first is paired with itself.
template <class In>
struct neighbour_sequence : In {
  using value_type = std::tuple<typename In::value_type, typename In::value_type>;
  struct loaded {
    typename In::loaded before;
    typename In::loaded here;
  };

  template <class Access>
  loaded load(Access a, index_t i) const {
    return {In::load(a, i - (i > 0 ? 1 : 0)), In::load(a, i)};
  }

  template <class Access>
  value_type finish(Access a, index_t i, const loaded& x) const {
    return {In::finish(a, i - (i > 0 ? 1 : 0), x.before), In::finish(a, i, x.here)};
  }
};

template <class In>
neighbour_sequence<In> with_previous(const In& in) {
  return {in};
}

// Whether a kernel may ignore the strides.
template <class... Sequences>
bool all_contiguous(const Sequences&... s) {
  bool result = true;
  (s.for_each_view([&](const auto& v) { result = result && (v.stride(0) == 1 || v.extent(0) <= 1); }), ...);
  return result;
}

}  // namespace league::detail
