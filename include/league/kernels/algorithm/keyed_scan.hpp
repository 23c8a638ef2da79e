// A scan by key as a plain scan, whose operator forgets what came before the start of a run.
#pragma once

#include <league/kernels/algorithm/problem.hpp>

namespace league::detail {

// A stretch of elements. With a total of one word it is aligned to move in one access.
template <class T>
struct alignas(sizeof(T) == alignof(T) && sizeof(T) <= 8 ? 2 * sizeof(T) : alignof(T)) run_tail {
  enum : std::uint8_t { has_start = 1, ends_with_start = 2 };

  held_t<T> total;  // since the last start
  unsigned_of<alignof(T)> marks;
};

template <class T>
struct tail_step {
  template <class Access, class Pair>
  run_tail<T> operator()(Access /*a*/, index_t /*i*/, const Pair& pair) const {
    constexpr std::uint8_t both = run_tail<T>::has_start | run_tail<T>::ends_with_start;
    return {detail::hold(detail::value_cast<T>(std::get<1>(pair))), std::get<0>(pair) ? both : std::uint8_t{0}};
  }
};

template <class T, class Op>
struct join_tails {
  Op op;

  run_tail<T> operator()(const run_tail<T>& a, const run_tail<T>& b) const {
    return {b.marks != 0 ? b.total : detail::combine_as<T>(op, a.total, b.total),
            static_cast<decltype(a.marks)>((a.marks & a.has_start) | b.marks)};
  }
};

template <class T, class Out, class Op, bool Inclusive>
struct keyed_scan_output {
  Out elements;
  Op op;
  held_t<T> init;

  template <class Access>
  void store(Access a, index_t i, const run_tail<T>& before, const run_tail<T>& through) const {
    if constexpr (Inclusive) {
      elements.store(a, i, detail::unhold<T>(through.total));
    } else {
      local<held_t<T>> result = held_t<T>(init);
      if ((through.marks & through.ends_with_start) == 0) result = detail::combine_as<T>(op, init, before.total);
      elements.store(a, i, detail::unhold<T>(result));
    }
  }

  template <class Visit>
  void for_each_view(Visit visit) const {
    elements.for_each_view(visit);
  }
};

}  // namespace league::detail
