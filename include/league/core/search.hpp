// Binary search, for code on any device.
#pragma once

#include <league/core/config.hpp>

namespace league::detail {

// The first number from `low` that is not before the wanted one, or `high`.
template <class Index = index_t, class IsBefore>
[[gnu::always_inline]] inline Index first_not(typename type_tag<Index>::type low, typename type_tag<Index>::type high,
                                              IsBefore is_before) {
  while (low < high) {
    const Index middle = low + ((high - low) >> 1);
    const bool goes_up = is_before(middle);
    low = goes_up ? middle + 1 : low;
    high = goes_up ? high : middle;
  }
  return low;
}

template <class T>
struct is_below {
  const T* sorted;
  index_t wanted;

  bool operator()(index_t i) const { return static_cast<index_t>(sorted[i]) < wanted; }
};

}  // namespace league::detail
