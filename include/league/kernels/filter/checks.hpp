// Checks the sizes that a filter is asked for, and the output of a bulk call.
#pragma once

#include <league/kernels/filter/bloom.hpp>
#include <league/kernels/hash/checks.hpp>

namespace league::detail {

inline bloom_shape checked_bloom_shape(double rate) {
  const auto bits = bit_cast<std::uint64_t, double>;  // which refuse NaN under -ffast-math too
  if (bits(rate) < bits(1e-15) || bits(rate) >= bits(1)) {
    fail("bloom_filter: false_positive_rate is ", rate, ", but must be at least 1e-15 and below 1");
  }
  return choose_bloom_shape(rate);
}

inline index_t checked_bloom_blocks(index_t keys, bloom_shape shape) {
  const auto most = static_cast<index_t>((most_filter_blocks - 1) * shape.keys_per_block);
  if (keys < 0 || keys > most) {
    fail("bloom_filter: expected_keys is ", keys, ", but at this rate must be from 0 to ", most);
  }
  return static_cast<index_t>(static_cast<double>(keys) / shape.keys_per_block) + 1;
}

// Two buckets are spare, because a small filter's load is uneven.
inline index_t checked_cuckoo_buckets(index_t capacity, index_t slots) {
  const index_t most = (most_filter_blocks - 2) * slots * 19 / 20;
  if (capacity < 0 || capacity > most) fail("cuckoo_filter: capacity is ", capacity, ", but must be from 0 to ", most);
  return 2 * ceil_div(20 * capacity, 19 * (2 * slots)) + 2;
}

template <class In, class Answers>
stored_sequence<std::uint8_t> checked_flags(const char* operation, const argument<In>& keys, const char* name,
                                            Answers& answers) {
  const auto out = detail::output(operation, name, answers);
  static_assert(std::is_same_v<typename decltype(out)::value_type, std::uint8_t>,
                "league: a filter's answers go to a view of std::uint8_t");
  if (!std::is_same_v<Answers, no_output>) detail::check_same_size(operation, keys, out);
  detail::check_aliasing(operation, out, keys, aliasing::none);
  return out.items;
}

}  // namespace league::detail
