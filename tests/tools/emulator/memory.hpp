// The emulated devices' memory. memory.cpp defines OpenMP's device routines, so the library finds the devices as it
// would real ones. Outside a kernel of its own device, a block is poisoned for AddressSanitizer.
#pragma once

#include <cstddef>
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

// During a launch: the bytes from here to the end of a block of device memory, or 0 if it is in none.
std::size_t device_bytes_from(const char* at);

// Whether the idle blocks of every scratch pool are as league/gpu/counters.hpp needs them.
bool are_pooled_words_zero();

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
