// Tuning of SpMV on a GPU. All are chosen, not measured.
#pragma once

#include <league/core/tuned.hpp>

namespace league::detail::gpu {

struct spmv_tuning {
  static constexpr int threads = 256;
  static constexpr int sector_entries = 8;  // of 32-bit columns

  // Odd, so that threads walking side by side read different banks. A tile stays under 24 KiB, which lets several
  // teams share a processor and hide each other's barriers.
  static constexpr int double_steps = tuned("spmv.double_steps", 7);
  template <class T>
  static constexpr int steps_per_thread = sizeof(T) <= 4 ? 9 : (sizeof(T) <= 8 ? double_steps : 3);

  // Several times what is resident, so that the last wave is a small part. Each team searches the offsets once.
  static constexpr int teams_per_processor = 32;

  // The kernel of whole rows stages 3 KiB of double entries for each warp of 32, so registers bound how many run.
  static constexpr int row_threads = 128;
  static constexpr int row_entries = tuned("spmv.row_entries", 8);
  template <class Value>
  static constexpr int row_entries_per_lane = sizeof(Value) <= 8 ? row_entries : 4;
  static constexpr int row_loads_in_flight = 4;
};

}  // namespace league::detail::gpu
