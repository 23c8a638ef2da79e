// Decides whether strided views share memory. That is a linear Diophantine equation with bounded unknowns, which a
// search from the largest stride down settles in a few steps for the layouts that programs use.
#pragma once

#include <array>
#include <numeric>
#include <utility>

#include <league/core/make_view.hpp>

namespace league::detail {

// Whether some sum of step * x, with each x from 0 to its `most`, lies in an interval.
template <std::size_t Terms>
class bounded_sum {
 public:
  void add(index_t step, index_t most) {
    if (step == 0 || most <= 0) return;
    term next{step, most, 0, 0};
    for (term& place : terms_) {  // by rising step, and then the unused ones
      if (place.step == next.step) {
        place.most += next.most;
        return;
      }
      if (place.step == 0 || place.step > next.step) std::swap(place, next);
    }
  }

  // Also true if the search gives up, so that a caller refuses what it cannot prove to be safe.
  bool reaches(index_t low, index_t high) {
    std::size_t count = 0;
    term below{};
    for (term& t : terms_) {
      t.reach = t.step * t.most + below.reach;
      t.divisor = std::gcd(t.step, below.divisor);
      below = t;
      count += t.step != 0 ? 1 : 0;
    }
    return search(count, low, high);
  }

 private:
  struct term {
    index_t step;
    index_t most;
    index_t reach;    // the greatest sum of this term and the smaller ones
    index_t divisor;  // of all those sums
  };

  // With the `count` smallest terms.
  bool search(std::size_t count, index_t low, index_t high) {  // NOLINT(misc-no-recursion): as deep as the terms
    if (high < 0 || low <= 0) return high >= 0;
    if (count == 0) return false;
    const term& t = terms_[count - 1];
    if (low > t.reach || high / t.divisor * t.divisor < low) return false;
    const index_t rest = t.reach - t.step * t.most;
    for (index_t x = min(t.most, high / t.step); x >= 0 && x * t.step + rest >= low; --x) {
      if (--patience_ < 0 || search(count - 1, low - x * t.step, high - x * t.step)) return true;
    }
    return false;
  }

  std::array<term, Terms> terms_{};
  index_t patience_ = index_t{1} << 24;
};

// Whether the address ranges meet. Views that interleave do, though they may share no element.
template <class A, class B>
bool ranges_meet(const A& a, const B& b) {
  const auto begin = [](const auto& v) { return reinterpret_cast<std::uintptr_t>(v.data()); };
  const auto end = [&](const auto& v) {
    return begin(v) + static_cast<std::size_t>(detail::span_of(v)) * sizeof(*v.data());
  };
  return a.where() == b.where() && max(begin(a), begin(b)) < min(end(a), end(b));
}

// For views whose ranges meet. Counting b's elements back from its last makes every term positive. It takes copies, so
// that the usual call can keep its views in registers.
template <class A, int RankA, class B, int RankB>
[[gnu::cold, gnu::noinline]] bool share_a_byte(view<A, RankA> a, view<B, RankB> b) {
  constexpr index_t a_bytes = sizeof(A);
  constexpr index_t b_bytes = sizeof(B);
  bounded_sum<RankA + RankB> sum;
  for (int d = 0; d < RankA; ++d) sum.add(a.extent(d) > 1 ? a.stride(d) * a_bytes : 0, a.extent(d) - 1);
  for (int d = 0; d < RankB; ++d) sum.add(b.extent(d) > 1 ? b.stride(d) * b_bytes : 0, b.extent(d) - 1);
  const auto last_of_b = static_cast<index_t>(reinterpret_cast<std::uintptr_t>(b.data() + (detail::span_of(b) - 1)) -
                                              reinterpret_cast<std::uintptr_t>(a.data()));
  return sum.reaches(last_of_b - (a_bytes - 1), last_of_b + (b_bytes - 1));
}

// The same elements by rising address. Only a reversed sequence has a negative stride.
template <class T, int Rank>
view<T, Rank> rising(const view<T, Rank>& v) {
  if constexpr (Rank == 1) {
    if (v.stride(0) < 0)
      return {unchecked, v.where(), v.data() + (v.size() - 1) * v.stride(0), {v.size()}, {-v.stride(0)}};
  }
  return v;
}

template <class A, class B>
bool overlap(const A& a, const B& b) {
  return detail::ranges_meet(detail::rising(a), detail::rising(b)) &&
         detail::share_a_byte(detail::rising(a), detail::rising(b));
}

// Two indices of one element first differ in some dimension. There one is the greater, and later either may be.
template <class T, int Rank>
[[gnu::cold, gnu::noinline]] bool has_two_ways_to_an_element(view<T, Rank> v) {
  for (int first = 0; first < Rank; ++first) {
    if (v.extent(first) < 2) continue;
    bounded_sum<Rank> sum;
    sum.add(v.stride(first), v.extent(first) - 2);
    index_t wanted = -v.stride(first);
    for (int d = first + 1; d < Rank; ++d) {
      sum.add(v.stride(d), 2 * (v.extent(d) - 1));
      wanted += v.stride(d) * (v.extent(d) - 1);
    }
    if (sum.reaches(wanted, wanted)) return true;
  }
  return false;
}

// There is no search if each stride is beyond the reach of the smaller ones.
template <class T, int Rank>
bool repeats_an_element(const view<T, Rank>& v) {
  if (v.size() == 0) return false;
  bool is_nested = true;
  for (int i = 0; i < Rank; ++i) {
    index_t reach = 0;
    for (int j = 0; j < Rank; ++j) reach += j != i && v.stride(j) <= v.stride(i) ? v.stride(j) * (v.extent(j) - 1) : 0;
    is_nested = is_nested && (v.extent(i) == 1 || v.stride(i) > reach);
  }
  return !is_nested && detail::has_two_ways_to_an_element(v);
}

}  // namespace league::detail
