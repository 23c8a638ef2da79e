// The device's measured limits, against which every workload is reported.
#pragma once

#include <array>

#include "support/harness.hpp"

namespace league::bench {

// Each moves `bytes`. They hold their arrays, so that they can take turns with a workload.
struct stream_probes {
  double bytes;
  contender read;
  contender in_place;  // the triad, in place: one byte in three is written
};

struct limits {
  stream_probes streams;
  double bytes_per_second;      // the best seen
  std::array<double, 6> peaks;  // by arithmetic

  double flops_per_second(arithmetic precision) const { return peaks[static_cast<std::size_t>(precision)]; }
};

// Runs the probes, and notes their results in the heading.
limits measure_limits(const settings& run);

// Reads aligned 32-byte blocks of a table of its own, at random and with many on their way at once.
struct random_read_probe {
  double reads;  // in one run
  contender reader;
};

random_read_probe probe_random_reads(const settings& run, index_t table_bytes);

}  // namespace league::bench
