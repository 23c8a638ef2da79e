// Prints the flags and activity of two primary contexts after each call, as "Primary Context Management" in the manual
// of CUDA 12's driver API describes them.
#include <cstdio>

extern "C" {
int cuDevicePrimaryCtxGetState(int, unsigned*, int*);
int cuDevicePrimaryCtxSetFlags_v2(int, unsigned);
int cuDevicePrimaryCtxRetain(void**, int);
int cuDevicePrimaryCtxRelease_v2(int);
}

int main() {
  const auto show = [](int result) {
    std::printf("%d:", result);
    for (int device = 0; device < 2; ++device) {
      unsigned flags = 9;
      int active = 9;
      cuDevicePrimaryCtxGetState(device, &flags, &active);
      std::printf("%u%s", flags, active ? "a" : "-");
    }
    std::printf(" ");
  };
  constexpr unsigned spin = 1, blockingSync = 4;
  void* context = nullptr;
  show(cuDevicePrimaryCtxSetFlags_v2(1, blockingSync));
  show(cuDevicePrimaryCtxRetain(&context, 1));
  show(cuDevicePrimaryCtxSetFlags_v2(1, spin));
  show(cuDevicePrimaryCtxSetFlags_v2(1, spin | blockingSync));
  show(cuDevicePrimaryCtxSetFlags_v2(2, spin));
  show(cuDevicePrimaryCtxRelease_v2(1));
}
