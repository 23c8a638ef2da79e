// The devices that the tests run on.
#pragma once

#include <cstdlib>
#include <vector>

#include <league/core/device.hpp>

namespace league::test {

// Emulated and interpreted GPUs take milliseconds for a launch, so tests give them less.
#ifdef LEAGUE_GPU_EMULATOR
inline const bool is_slow = true;
#else
inline const bool is_slow = std::getenv("LEAGUE_TEST_TINY") != nullptr;
#endif

// The host, and the first two devices.
inline std::vector<device> some_devices() {
  std::vector<device> found{device::host()};
  for (int number = 0; number < detail::usable_devices() && number < 2; ++number) found.emplace_back(number);
  return found;
}

// For tests that launch kernels of their own.
template <class Unit = detail::this_unit>
detail::site<Unit> site_of(device where) {
  return {"test", where};
}

}  // namespace league::test
