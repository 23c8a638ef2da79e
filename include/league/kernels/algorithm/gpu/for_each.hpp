// for_each on a GPU. What a call writes might change the next call's element, which would leave one load in flight.
// So a thread reads first all that the callable takes by value. A reference must be to the element itself; there the
// compiler is shown that a view is contiguous, from which it can tell the elements apart and load them together.
#pragma once

#include <league/gpu/access.hpp>
#include <league/kernels/algorithm/gpu/tuning.hpp>
#include <league/kernels/algorithm/problem.hpp>

namespace league::detail::gpu {

template <class Result, class F, class... Parameters>
std::tuple<type_tag<Parameters>...> parameters_of(Result (F::*)(Parameters...) const);

// The type of parameter `Number`, if the callable has `Count` of them and is not generic. Otherwise void.
template <class F, std::size_t Number, std::size_t Count, class = void>
struct parameter : type_tag<void> {};

template <class F, std::size_t Number, std::size_t Count>
struct parameter<F, Number, Count,
                 std::enable_if_t<std::tuple_size_v<decltype(gpu::parameters_of(&F::operator()))> == Count>>
    : std::tuple_element_t<Number, decltype(gpu::parameters_of(&F::operator()))> {};

// Whether the callable cannot tell a copy of the element from the element.
template <class Sequence, class Parameter>
inline constexpr bool passes_copy =
    !is_tuple<typename Sequence::value_type> && (!Sequence::is_stored || std::is_arithmetic_v<Parameter> ||
                                                 std::is_same_v<Parameter, typename Sequence::value_type>);

LEAGUE_BEGIN_INLINE

struct contiguous_device_access {
  template <class T, class Arch = current_arch>
  T& element(T* data, index_t /*stride*/, index_t i) const {
    return Arch::global(data)[i];
  }
};

// Argument `Number` of `Count`.
template <class Sequence, class F, std::size_t Number = 0, std::size_t Count = 1, class = void>
struct argument_reader {
  struct loaded {};

  static loaded load(const Sequence& /*s*/, index_t /*i*/) { return {}; }

  static decltype(auto) element(const Sequence& s, index_t i, loaded /*none*/) {
    return detail::reference(s, contiguous_device_access{}, i);
  }
};

template <class Sequence, class F, std::size_t Number, std::size_t Count>
struct argument_reader<Sequence, F, Number, Count,
                       std::enable_if_t<passes_copy<Sequence, typename parameter<F, Number, Count>::type>>> {
  using loaded = typename Sequence::loaded;

  static loaded load(const Sequence& s, index_t i) { return s.load(contiguous_device_access{}, i); }
  static auto element(const Sequence& s, index_t i, const loaded& x) {
    return s.finish(contiguous_device_access{}, i, x);
  }
};

template <class Sequence, class F>
struct call_reader : argument_reader<Sequence, F> {};

template <std::size_t... N, class... In, class F>
struct call_reader<zipped_sequence<std::index_sequence<N...>, In...>, F> {
  using sequence = zipped_sequence<std::index_sequence<N...>, In...>;
  using loaded = parts<part<N, typename argument_reader<In, F, N, sizeof...(N)>::loaded>...>;

  static loaded load(const sequence& s, index_t i) {
    return {{argument_reader<In, F, N, sizeof...(N)>::load(detail::part_of<N>(s.all), i)}...};
  }

  static auto element(const sequence& s, index_t i, const loaded& x) {
    return std::tuple<decltype(argument<N, In>(s, i, x))...>(argument<N, In>(s, i, x)...);
  }

  template <std::size_t Number, class Part>
  static decltype(auto) argument(const sequence& s, index_t i, const loaded& x) {
    return argument_reader<Part, F, Number, sizeof...(N)>::element(detail::part_of<Number>(s.all), i,
                                                                   detail::part_of<Number>(x));
  }
};

template <class Named>
struct for_each_kernel {
  using calls = problem_of<Named>;  // a call_output
  using reader = call_reader<decltype(calls::in), decltype(calls::function)>;
  using shared = no_shared;
  static constexpr int threads = algorithm_tuning::threads;
  static constexpr int items = loads_in_flight<typename reader::loaded>;
  static constexpr int tile = threads * items;

  Named named;
  bool is_contiguous;

  void operator()(team t, shared& /*none*/) const {
    const calls& p = named.value;
    const index_t first = t.index() * tile + t.thread();
    const index_t end = min(p.in.size(), (t.index() + 1) * tile);
    if (items > 1 && is_contiguous && first + (tile - threads) < end) return call_together(first);
    LEAGUE_NO_UNROLL
    for (index_t i = first; i < end; i += threads) p.store(device_access{}, i, i);
  }

  void call_together(index_t first) const {
    local<vec<typename reader::loaded, items>> batch{};
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) batch.v[k] = reader::load(named.value.in, first + k * threads);
    LEAGUE_UNROLL
    for (int k = 0; k < items; ++k) {
      auto&& element = reader::element(named.value.in, first + k * threads, batch.v[k]);
      detail::call(named.value.function, element);
    }
  }
};

LEAGUE_END_INLINE

template <class Unit, class Calls>
void for_each(const site<Unit>& at, const Calls& calls) {
  using kernel = for_each_kernel<named_t<Unit, Calls>>;
  gpu::launch(at, ceil_div<index_t>(calls.in.size(), kernel::tile),
              kernel{gpu::name_problem(at, calls), detail::all_contiguous(calls.in)});
}

}  // namespace league::detail::gpu
