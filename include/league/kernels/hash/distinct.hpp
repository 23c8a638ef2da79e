// Estimates how many of a long call's keys are distinct, from the equal pairs in a random sample.
//
// Two draws are equal with a chance of at least 1 / distinct, whatever the order of the keys. So the estimate is too
// low if some keys are more frequent than others, but too high only by the sample's noise, which is about a tenth.
#pragma once

#include <algorithm>
#include <cmath>

#include <league/kernels/algorithm/indirect.hpp>
#include <league/kernels/algorithm/run.hpp>
#include <league/kernels/hash/function.hpp>
#include <league/kernels/hash/tuning.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// The step from a draw's number to a key's place. The draws are the same in every call.
struct draw_place {
  std::uint64_t keys;

  template <class Access>
  index_t operator()(Access /*a*/, index_t /*i*/, index_t number) const {
    return static_cast<index_t>(static_cast<__uint128_t>(hash<index_t>{}(number)) * keys >> 64);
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
  const auto places = detail::derive(counting_sequence<index_t>{0, 1, count, at.where},
                                     draw_place{static_cast<std::uint64_t>(keys.size())});
  detail::run_map(at, detail::gathered(places, keys), detail::sequence_at(at.where, sample, count));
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
