// Lazy inputs. Each stands wherever an algorithm reads a view, and its elements are computed inside that algorithm's
// kernel, so a chain of them costs no pass over memory. They have size() and where(), and own nothing but the
// temporaries that they are made from.
#pragma once

#include <league/copy.hpp>
#include <league/kernels/algorithm/checks.hpp>

namespace league {

// Element i is f(in(i)). f may be called more than once for an element.
template <class In, class F, detail::if_any_operand<In> = 0>
auto transformed(In&& in, F f) {
  detail::check_callable<F>();
  return detail::keeping<In>(detail::derive(detail::input("transformed", "in", in).items, detail::apply_step<F>{f}),
                             in);
}

// Element i is a std::tuple of each input's element i. A callable may take the tuple, or its parts as separate
// arguments. Zipped views may be an output too.
template <class... In, detail::if_any_operand<In...> = 0>
auto zipped(In&&... in) {
  const auto checked = [](const auto& first, const auto&... others) {
    const auto check = [&](const auto& other) {
      detail::check_same_size("zipped", detail::argument<detail::plain_t<decltype(first)>>{"the first input", first},
                              detail::argument<detail::plain_t<decltype(other)>>{"another", other});
    };
    (check(first), ..., check(others));
    return detail::zip(first, others...);
  };
  return detail::keeping<In...>(checked(detail::as_sequence("zipped", "an input", in)...), in...);
}

// Element i is in(in.size() - 1 - i). Reversed views may be an output too, so a scan can run from the end.
template <class In, detail::if_any_operand<In> = 0>
auto reversed(In&& in) {
  return detail::keeping<In>(detail::reverse(detail::as_sequence("reversed", "in", in)), in);
}

// The integers from `first` up to `last`, which is left out, in the common type of the two.
template <class First, class Last, std::enable_if_t<detail::all_integers<First, Last>, int> = 0>
auto counting(device where, First first, Last last) {
  using T = std::common_type_t<First, Last>;
  index_t count = 0;
  if (__builtin_sub_overflow(last, first, &count) || count < 0 || (std::is_unsigned_v<T> && first < First{})) {
    detail::fail("counting: cannot count from ", +first, " up to ", +last);
  }
  return detail::counting_sequence<T>{static_cast<T>(first), 1, count, where};
}

// From 0.
template <class Count, std::enable_if_t<std::is_integral_v<Count>, int> = 0>
auto counting(device where, Count count) {
  return league::counting(where, Count{}, count);
}

}  // namespace league
