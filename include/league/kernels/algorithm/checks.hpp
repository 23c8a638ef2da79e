// Turns the algorithms' arguments into sequences, and checks them against each other.
#pragma once

#include <limits>
#include <vector>

#include <league/core/check.hpp>
#include <league/core/narrowing.hpp>
#include <league/core/sequence.hpp>

namespace league::detail {

// The elements in row-major order, if they are evenly spaced.
template <class T, int Rank>
view<T, 1> flattened(const char* operation, const char* name, const view<T, Rank>& v) {
  index_t run = 1;
  index_t step = 1;
  for (int d = Rank - 1; d >= 0 && v.size() > 0; --d) {
    if (v.extent(d) == 1) continue;
    if (run == 1) step = v.stride(d);
    if (v.stride(d) != run * step) {
      fail(operation, ": ", name, " is ", detail::shape_text(v), " with strides ", shape_text(v.strides().data(), Rank),
           ", but its elements must be evenly spaced in row-major order");
    }
    run *= v.extent(d);
  }
  return {unchecked, v.where(), v.data(), {v.size()}, {step}};
}

struct conjugate_step {
  template <class Access, class T>
  T operator()(Access /*a*/, index_t /*i*/, const T& x) const {
    return T(x.real(), -x.imag());
  }
};

template <class V>
auto as_sequence(const char* operation, const char* name, V&& v) {
  if constexpr (is_sequence<plain_t<V>>) {
    return static_cast<const borrowed_t<V>&>(v);
  } else if constexpr (is_conjugated<plain_t<V>>) {
    return detail::derive(detail::as_sequence(operation, name, detail::stored_view(v)), conjugate_step{});
  } else {
    return stored_sequence<typename stored_view_t<V>::element_type>{
        detail::flattened(operation, name, detail::stored_view(v))};
  }
}

template <class Sequence>
Sequence read_only(const Sequence& s) {
  return s;
}

template <class T>
stored_sequence<const T> read_only(const stored_sequence<T>& s) {
  return {s.elements};
}

// A sequence, and what the messages call it.
template <class Sequence>
struct argument {
  using sequence = Sequence;
  using value_type = typename Sequence::value_type;

  const char* name;
  Sequence items;

  index_t size() const { return items.size(); }
  device where() const { return items.where(); }
};

template <class V>
auto input(const char* operation, const char* name, V&& v) {
  const auto items = detail::read_only(detail::as_sequence(operation, name, v));
  return argument<plain_t<decltype(items)>>{name, items};
}

template <class V>
auto output(const char* operation, const char* name, V&& v) {
  const auto items = detail::as_sequence(operation, name, v);
  static_assert(decltype(items)::is_writable,
                "league: an output is a view of elements that are not const, or such views zipped");
  int number = 0;
  items.for_each_view([&](const auto& one) {
    detail::check_distinct_elements(operation, name, one);
    int earlier = number++;
    items.for_each_view([&](const auto& other) {
      if (earlier-- > 0) detail::check_no_overlap(operation, name, one, "itself", other);
    });
  });
  return argument<plain_t<decltype(items)>>{name, items};
}

template <class V>
using input_element_t = typename decltype(detail::input("", "", std::declval<V&>()))::value_type;

template <class A, class B>
void check_together(const char* operation, const argument<A>& a, const argument<B>& b) {
  if (a.size() > 0 && b.size() > 0) detail::check_same_device(operation, a.name, a.where(), b.name, b.where());
}

template <class A, class B>
void check_same_size(const char* operation, const argument<A>& a, const argument<B>& b) {
  if (a.size() != b.size())
    fail(operation, ": ", a.name, " has ", a.size(), " elements but ", b.name, " has ", b.size());
  detail::check_together(operation, a, b);
}

enum class aliasing { none, in_place };

// Returns whether some view of `out` is one of `in`, element for element.
template <class Out, class In>
bool check_aliasing(const char* operation, const argument<Out>& out, const argument<In>& in, aliasing allowed) {
  detail::check_together(operation, in, out);
  bool shared = false;
  out.items.for_each_view([&](const auto& to) {
    in.items.for_each_view([&](const auto& from) {
      const bool is_same = static_cast<const void*>(to.data()) == static_cast<const void*>(from.data()) &&
                           sizeof(*to.data()) == sizeof(*from.data()) &&
                           (to.stride(0) == from.stride(0) || min(to.size(), from.size()) <= 1);
      shared = shared || is_same;
      if (!is_same || allowed == aliasing::none) detail::check_no_overlap(operation, out.name, to, in.name, from);
    });
  });
  return shared;
}

// Whether `in` reads exactly what `out` stores, view for view.
template <class Out, class In>
bool is_same_memory(const Out& out, const In& in) {
  std::vector<const void*> starts[2];
  out.for_each_view([&](const auto& v) { starts[0].push_back(v.data()); });
  in.for_each_view([&](const auto& v) { starts[1].push_back(v.data()); });
  return In::is_stored && std::is_same_v<typename Out::value_type, typename In::value_type> && starts[0] == starts[1];
}

// For an output of counts or places.
template <class Out>
void check_holds(const char* operation, const argument<Out>& out, index_t most) {
  using T = typename Out::value_type;
  static_assert(std::is_integral_v<T>, "league: counts and places are stored in integers");
  if (most > 0 && static_cast<std::uint64_t>(most) > static_cast<std::uint64_t>(std::numeric_limits<T>::max())) {
    fail(operation, ": ", out.name, " may have to hold ", most, ", but its type ends at ",
         +std::numeric_limits<T>::max());
  }
}

// For an operation that only moves elements. A callable's result converts as in an assignment, which is how a caller
// asks for less.
template <class In, class Out>
void check_moves(const char* /*operation*/, const argument<In>& /*in*/, const argument<Out>& /*out*/) {
  static_assert(!In::is_stored || !truncates<typename In::value_type, typename Out::value_type>,
                "league: the output's integers cannot hold the input's elements; widen the output, or convert with "
                "transformed()");
}

template <class T, class Out>
void check_moves(const char* operation, const argument<counting_sequence<T>>& in, const argument<Out>& out) {
  using element = typename Out::value_type;
  if constexpr (std::is_integral_v<element> && !std::is_same_v<element, bool>) {
    if (in.size() == 0) return;
    for (const T end : {in.items.first, detail::read(in.items, strided_access{}, in.size() - 1)}) {
      const auto stored = static_cast<element>(end);
      if (static_cast<T>(stored) != end || (stored > 0) != (end > 0)) {
        fail(operation, ": ", out.name, " may have to hold ", +end, ", but its type cannot");
      }
    }
  }
}

template <std::size_t... N, class... In, class... Out>
void check_moves(const char* operation, const argument<zipped_sequence<std::index_sequence<N...>, In...>>& in,
                 const argument<zipped_sequence<std::index_sequence<N...>, Out...>>& out) {
  (check_moves(operation, argument<In>{in.name, detail::part_of<N>(in.items.all)},
               argument<Out>{out.name, detail::part_of<N>(out.items.all)}),
   ...);
}

// Whether a callable takes its argument number `Part` by a reference that is not const. One that is generic cannot be
// asked without instantiating it, and is taken to read.
template <class F, std::size_t Part, class Numbers, class Elements, class = void>
inline constexpr bool writes_argument = false;

template <class F, std::size_t Part, std::size_t... N, class... T>
inline constexpr bool
    writes_argument<F, Part, std::index_sequence<N...>, std::tuple<T...>, std::void_t<decltype(&F::operator())>> =
        std::is_invocable_v<const F&, T&...> &&
        !std::is_invocable_v<const F&, std::conditional_t<N == Part, const T&, T&>...>;

// for_each's check: a view that the callable writes is an output, which may be an input too, element for element.
template <class F, std::size_t... N, class... In>
void check_written(const char* operation, const zipped_sequence<std::index_sequence<N...>, In...>& all) {
  const auto check = [&](bool is_written, const auto& part) {
    if (!is_written) return;
    part.for_each_view([&](const auto& v) { detail::check_distinct_elements(operation, "in", v); });
    detail::check_aliasing(operation, argument<plain_t<decltype(part)>>{"a view that is written", part},
                           argument<plain_t<decltype(all)>>{"another", all}, aliasing::in_place);
  };
  (check(In::is_writable && writes_argument<F, N, std::index_sequence<N...>, std::tuple<typename In::value_type...>>,
         detail::part_of<N>(all.all)),
   ...);
}

template <class F, class Sequence>
void check_written(const char* operation, const Sequence& one) {
  detail::check_written<F>(operation, detail::zip(one));
}

// A kernel's shared memory holds one for each thread.
inline constexpr std::size_t largest_accumulator = 256;

template <class T, class Op>
constexpr void check_operator() {
  check_callable<Op>();
  static_assert(copies_as_bytes<T> && sizeof(T) <= largest_accumulator,
                "league: an accumulator must be trivially copyable, and of at most 256 bytes");
  static_assert(std::is_invocable_v<const Op&, T, T>,
                "league: the operator must take two accumulators, and must not be a mutable lambda");
}

}  // namespace league::detail
