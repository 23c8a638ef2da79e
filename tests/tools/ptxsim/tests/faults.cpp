// One planted fault per argument, each of which the simulator must report. "stats" is a clean kernel.
#include <string_view>

#include "common.h"

#define KERNEL(...)                                             \
  []([[maybe_unused]] auto& s, [[maybe_unused]] u32* p, int*) { \
    [[maybe_unused]] const u32 t = thread();                    \
    __VA_ARGS__;                                                \
  }

int main(int, char** argv) {
  const std::string_view name = argv[1];
  std::vector<u32> host(64);
  u32* p = upload(host);
  if (name == "global") launch<65>(1, KERNEL(p[t] = t), p);
  if (name == "shared") launch<64>(1, KERNEL(s[t + 1] = t; barrier(); p[t] = s[t]), p);
  if (name == "local") launch<1>(1, KERNEL(volatile u32 a[4] = {}; p[0] = a[p[1] + 1000]), p);
  if (name == "misaligned") launch<1>(1, KERNEL(PTX("st.v2.u32 [%0], {1, 2};" ::"l"(p + 1))), p);
  if (name == "freed") omp_target_free(p, 0), launch<1>(1, KERNEL(p[0] = 1), p);
  if (name == "host-pointer") launch<1>(1, KERNEL(p[0] = 2), host.data());
  if (name == "device-pointer") return *static_cast<volatile u32*>(p);
  if (name == "other-device") launch<1>(1, KERNEL(p[0] = 3), upload(host, 1));
  if (name == "copy") download(p, 65);
  if (name == "trap") launch<2>(1, KERNEL(if (t) __builtin_trap()), p);
  if (name == "no-body") launch<1>(1, [](auto&, u32*, int*) { __builtin_trap(); }, p);
  if (name == "unknown") launch<1>(1, KERNEL(PTX("vabsdiff.u32.u32.u32 %0, %1, %1;" : "=r"(p[0]) : "r"(t))), p);
  if (name == "modifier") launch<1>(1, KERNEL(PTX("ld.mmio.relaxed.sys.u32 %0, [%1];" : "=r"(p[0]) : "l"(p))), p);
  if (name == "barrier") launch<64>(1, KERNEL(PTX("bar.sync %0;" ::"r"(t / 32))), p);
  if (name == "divergent") launch<32>(1, KERNEL(if (t & 1) PTX("bar.sync 0;"); else PTX("bar.sync 0, 32;")), p);
  if (name == "collective") launch<32>(1, KERNEL(if (t < 16) PTX("bar.warp.sync -1;"); barrier()), p);
  if (name == "member") launch<32>(1, KERNEL(PTX("bar.warp.sync 0xffff;")), p);
  if (name == "residency")  // a grid-wide barrier over more blocks than fit
    launch<32>(10000, KERNEL(if (!t) for (__atomic_add_fetch(p, 1, 0); __atomic_load_n(p, 0) < 10000;){}), p);
  if (name == "race") launch<64>(1, KERNEL(s[t] = t; PTX("" :: : "memory"); p[t] = s[t ^ 32]), p);
  if (name == "warp-race") launch<32>(1, KERNEL(s[t] = t; PTX("" :: : "memory"); p[t] = s[t ^ 1]), p);
  if (name == "stats") launch<32, u32[64]>(1, KERNEL(s[2 * t] = p[2 * t]; barrier(); p[t] = s[62 - 2 * t]), p);
  if (name == "dynamic-shared") {
#pragma omp target teams num_teams(1) ompx_dyn_cgroup_mem(49 * 1024) is_device_ptr(p)
    p[0] = 4;
  }
  if (name == "threads") {
#pragma omp target teams ompx_bare num_teams(1) thread_limit(1056) is_device_ptr(p)
    p[0] = 5;
  }
}
