// Estimates how many of a long call's keys are distinct, from the equal pairs in a random sample.
//
// Two draws are equal with a chance of at least 1 / distinct, whatever the order of the keys. So the estimate is too
// low if some keys are more frequent than others, but too high only by the sample's noise, which is about a tenth.
#pragma once

#include <algorithm>
#include <cmath>

#include <league/kernels/algorithm/run.hpp>
#include <league/kernels/hash/function.hpp>
#include <league/kernels/hash/tuning.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// The same draws in every call.
template <class Key, class Keys>
struct key_sample {
  using value_type = Key;
  using loaded = typename Keys::loaded;
  static constexpr bool is_stored = false;

  Keys keys;
  index_t count;

  index_t size() const { return count; }
  device where() const { return keys.where(); }

  index_t place(index_t i) const {
    return static_cast<index_t>(
        static_cast<__uint128_t>(hash<index_t>{}(i)) * static_cast<std::uint64_t>(keys.size()) >> 64);
  }

  template <class Access>
  loaded load(Access a, index_t i) const {
    return keys.load(a, place(i));
  }

  template <class Access>
  Key finish(Access a, index_t i, const loaded& x) const {
    return static_cast<Key>(keys.finish(a, place(i), x));
  }

  template <class Visit>
  void for_each_view(Visit visit) const {
    keys.for_each_view(visit);
  }
};

LEAGUE_END_INLINE

// The number of keys itself if the sample cannot tell the two apart. There is at least one key.
template <class Key, class Unit, class Keys>
index_t estimate_distinct(const site<Unit>& at, const Keys& keys) {
  const auto all = static_cast<double>(keys.size());
  const auto count = static_cast<index_t>(std::sqrt(2 * hash_tuning::sample_pairs * all));
  const gpu::host_result<Key> drawn(at, count);
  Key* const sample = drawn.data();
  detail::run_map(at, key_sample<Key, Keys>{keys, count}, detail::sequence_at(at.where, sample, count));
  std::sort(sample, sample + count);
  double pairs = 0;
  for (index_t i = 1, run = 0; i < count; ++i) {
    run = sample[i] == sample[i - 1] ? run + 1 : 0;
    pairs += static_cast<double>(run);
  }
  return pairs < 1.5 * hash_tuning::sample_pairs ? keys.size()
                                                 : static_cast<index_t>(all * hash_tuning::sample_pairs / pairs);
}

}  // namespace league::detail
