// The time that kernels take on the device itself, league's or a peer's, from the activity records of NVIDIA's CUPTI.
#pragma once

#include <functional>
#include <optional>

#include "peers/library.hpp"

namespace league::bench {

struct kernel_times {
  double seconds;  // their sum, without the gaps between them
  int launches;
};

class kernel_clock {
 public:
  // Nothing, with a note in the heading, where it does not load.
  static std::optional<kernel_clock> open(const settings& run);

  // Of a call that has finished when it returns.
  kernel_times time(const std::function<void()>& call) const;

 private:
  explicit kernel_clock(const library& code) : code_(code) {}

  library code_;
};

}  // namespace league::bench
