// The CUDA driver, for how the host waits. libomptarget tells the device's primary context to sleep in each wait.
#pragma once

#include "peers/library.hpp"

namespace league::bench {

class cuda_driver {
 public:
  static std::optional<cuda_driver> open() {
    const auto code = library::open("CUDA", {"libcuda.so.1"});
    return code ? std::optional(cuda_driver(*code)) : std::nullopt;
  }

  // `start`, and a wait for the default stream. It spins, as a peer would in a CUDA program.
  template <class Start>
  std::function<void()> waiting(const Start& start) const {
    return [start, query = code_.get<int(void*)>("cuStreamQuery")] {
      constexpr int not_ready = 600;
      start();
      int status = not_ready;
      while (status == not_ready) status = query(nullptr);
      if (status != 0) detail::fail<error>("cuStreamQuery returned ", status);
    };
  }

  // For league's own waits, from now on.
  void make_waits_spin(device where, bool spin) const {
    constexpr unsigned spinning = 1;
    constexpr unsigned blocking = 4;
    int handle = 0;
    code_.call("cuDeviceGet", &handle, where.number());
    code_.call("cuDevicePrimaryCtxSetFlags_v2", handle, spin ? spinning : blocking);
  }

 private:
  explicit cuda_driver(const library& code) : code_(code) {}

  library code_;
};

}  // namespace league::bench
