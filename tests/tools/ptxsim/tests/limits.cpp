// Prints the device's compute capability, the shared memory of a block and of a multiprocessor, and the latter's
// threads.
#include <cstdio>

extern "C" int cuDeviceGetAttribute(int*, int, int);

int main() {
  const auto attribute = [](int key) {
    int value = 0;
    return cuDeviceGetAttribute(&value, key, 0) == 0 ? value : -1;
  };
  std::printf("%d.%d: %d of %d KiB, %d threads\n", attribute(75), attribute(76), attribute(97) / 1024,
              attribute(81) / 1024, attribute(39));
}
