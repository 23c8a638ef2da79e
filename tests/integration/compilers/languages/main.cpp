// Says where the regions of region.c and region.F90 run.
#include <cstdio>

#include <league/core/device.hpp>

extern "C" int c_region();
extern "C" int fortran_region();

namespace {

// A region gives 0 on a device, and else its threads.
void report(const char* language, int threads) {
  threads == 0 ? std::printf("%s: the device\n", language) : std::printf("%s: %d threads\n", language, threads);
}

}  // namespace

int main() {
  std::printf("C++: %s\n", league::device::gpu().name().c_str());
  report("C", c_region());
  report("Fortran", fortran_region());
}
