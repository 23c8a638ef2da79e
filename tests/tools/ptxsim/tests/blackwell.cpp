// min and max of three floats, which CUDA 12.6 cannot assemble, and so are loaded as text. By the PTX manual they are
// the two-source forms applied twice: a NaN is passed over, unless .NaN is given. Likewise add.f32x2, which adds
// each half by itself.
#include <cstdint>
#include <cstdio>

extern "C" {
int cuMemAllocHost(float**, std::size_t);
int cuModuleLoadData(void**, const char*);
int cuModuleGetFunction(void**, void*, const char*);
int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**);
}

constexpr const char* kSource = R"(
.version 8.8
.target sm_100
.address_size 64
.entry three(.param .u64 to) {
  .reg .u64 p;
  .reg .b64 a, b;
  .reg .f32 r<5>;
  ld.param.u64 p, [to];
  max.f32 r0, 0f3F800000, 0f40000000, 0f40400000;
  min.f32 r1, 0f40000000, 0f40400000, 0fBF800000;
  max.f32 r2, 0f7FC00000, 0f40000000, 0f3F800000;
  max.NaN.f32 r3, 0f3F800000, 0f40000000, 0f7FC00000;
  st.v4.f32 [p], {r0, r1, r2, r3};
  mov.b64 a, {r0, r1};
  mov.b64 b, {r2, r0};
  add.rn.f32x2 a, a, b;
  st.b64 [p+16], a;
  ret;
}
)";

int main() {
  float* out = nullptr;
  void *module = nullptr, *kernel = nullptr, *arguments[] = {static_cast<void*>(&out)};
  if (cuMemAllocHost(&out, 24) || cuModuleLoadData(&module, kSource) || cuModuleGetFunction(&kernel, module, "three") ||
      cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr))
    return 1;
  std::printf("%g %g %g %g %g %g\n", out[0], out[1], out[2], out[3], out[4], out[5]);
}
