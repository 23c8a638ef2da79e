// Tuning of the product of sparse matrices on a GPU. All are chosen, not measured.
#pragma once

#include <league/core/config.hpp>

namespace league::detail::gpu {

struct spgemm_tuning {
  // Each warp has a row and a table. Small teams let the tables' memory divide a processor finely.
  static constexpr int table_threads = 64;

  // A warp's table in each of the two bins. The small one lets about 50 warps share a processor.
  static constexpr int small_table_bytes = 4096;
  static constexpr int large_table_bytes = 16384;

  static constexpr int slots_in(int table_bytes, int slot_bytes) {
    return 1 << (ceil_log2(table_bytes / slot_bytes + 1) - 1);
  }

  // A table is at most three quarters full.
  static constexpr int room_in(int table_bytes, int slot_bytes) { return slots_in(table_bytes, slot_bytes) / 4 * 3; }

  // Longer rows go through a bitmap, 253,952 columns at a time. The count is odd, for the banks.
  static constexpr int bitmap_threads = 256;
  static constexpr int bitmap_words_per_thread = 31;

  // Their values are summed in pieces of this many entries, a warp for each.
  static constexpr int piece_entries = 256;
};

}  // namespace league::detail::gpu
