// Tuning of the sort on a GPU. All are chosen, not measured.
#pragma once

#include <league/core/tuned.hpp>

namespace league::detail::gpu {

struct sort_tuning {
  // Fixed: a warp matches bytes, and a team has a thread for each value of a digit.
  static constexpr int digit_bits = 8;
  static constexpr int threads = 1 << digit_bits;

  // Onesweep's keys for each thread. The larger the tile, the longer the runs that it writes. Keys alone fill the
  // shared memory that the counters leave; with values, registers are the limit.
  static constexpr int key_items = tuned("sort.key_items", 28);
  static constexpr int wide_key_items = tuned("sort.wide_key_items", 14);
  static constexpr int pair_items = tuned("sort.pair_items", 18);
  static constexpr int wide_pair_items = 12;

  static constexpr int sweep_items(std::size_t key_bytes, std::size_t value_bytes) {
    const bool is_wide = max(key_bytes, value_bytes) == 8;
    return value_bytes == 0 ? (is_wide ? wide_key_items : key_items) : (is_wide ? wide_pair_items : pair_items);
  }

  // Of shared memory, for counting all digits. Keys of 32 bits get 16 copies, so at most two lanes meet in a bank.
  static constexpr int histogram_words = 8192;

  // The most that the registers let run at once. More would only find the work gone.
  static constexpr int sweep_teams_per_processor = 4;

  // The earlier tiles that a look-back reads at once. Each read waits some hundreds of cycles for L2.
  static constexpr int look_back_batch = 2;

  // What one team sorts alone, for each thread.
  static constexpr int team_items(std::size_t rank_bytes) { return rank_bytes == 8 ? 9 : 14; }

  // Up to this length, comparing a key with its whole segment takes fewer instructions than the radix passes.
  static constexpr int longest_counted_segment = 48;
};

}  // namespace league::detail::gpu
