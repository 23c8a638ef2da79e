// Checks a sort's arguments and options.
#pragma once

#include <league/kernels/algorithm/validate.hpp>
#include <league/kernels/sort/ranks.hpp>

namespace league::detail {

// The step from a key to its rank.
template <class Key, class Options>
auto rank_step_for(const char* operation, const Options& options) {
  static_assert(
      is_key<Key> || is_tuple_key<Key>,
      "league: a key is a number of up to 64 bits, or a pair or tuple of them; sort other items with sort_by");
  if constexpr (is_key<Key>) {
    using order = key_order_t<Key>;
    const int begin = options.begin_bit;
    const int end = options.end_bit.value_or(order::width);
    if (begin < 0 || begin > end || end > order::width) {
      fail(operation, ": the bit range [", begin, ", ", end, ") is not within the ", order::width, " bits of a key");
    }
    if (order::is_float && end - begin < order::width) {
      fail(operation, ": the bit range [", begin, ", ", end, ") is for integer keys, but these are floats");
    }
    const auto mask =
        static_cast<typename order::bits>(begin == end ? 0 : ~std::uint64_t{0} >> (64 - (end - begin)) << begin);
    return number_rank<order>{detail::order_of<Key>(options.descending), mask};
  } else {
    if (options.begin_bit != 0 || options.end_bit)
      fail(operation, ": a bit range is for integer keys, but these are tuples");
    return tuple_rank<Key>{options.descending};
  }
}

template <class V>
auto sorted_argument(const char* operation, const char* name, V&& v) {
  if constexpr (!is_sequence<plain_t<V>>)
    static_assert(rank_of<V> == 1, "league: a sort takes views of rank 1; segmented_sort sorts rows");
  return detail::output(operation, name, v);
}

}  // namespace league::detail
