// Prints the device's compute capability, the shared memory of a block and of a multiprocessor, and the latter's
// threads.
#include <dlfcn.h>

#include <cstdio>

int main() {
  const auto ask =
      reinterpret_cast<int (*)(int*, int, int)>(dlsym(dlopen("libcuda.so", RTLD_NOW), "cuDeviceGetAttribute"));
  const auto attribute = [ask](int key) {
    int value = 0;
    return ask(&value, key, 0) == 0 ? value : -1;
  };
  std::printf("%d.%d: %d of %d KiB, %d threads\n", attribute(75), attribute(76), attribute(97) / 1024,
              attribute(81) / 1024, attribute(39));
}
