// The emulated devices' memory. memory.cpp defines OpenMP's device routines, so the library finds the devices as it
// would real ones. Outside a kernel of its own device, a block is poisoned for AddressSanitizer.
#pragma once

#include <mutex>

namespace league::emulator {

// While it lives, one device's memory can be touched, and other host threads wait.
class device_access {
 public:
  explicit device_access(int device);
  device_access(const device_access&) = delete;
  device_access& operator=(const device_access&) = delete;
  ~device_access();

 private:
  std::unique_lock<std::mutex> lock_;
  int device_;
};

// The calls so far, on all devices.
struct call_counts {
  long allocations;
  long transfers;
  long launches;
};

call_counts calls();

// The blocks that have not been freed.
long live_blocks();

// So many more allocations succeed. A negative number is no limit.
void fail_allocations_after(long count);

}  // namespace league::emulator
