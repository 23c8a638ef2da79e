// Scalar instructions: the same C++ on host and device, libdevice against libm, and worked examples.
#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "common.h"

constexpr int kCases = 2048, kResults = 64;

template <class T>
u64 integers(T a, T b) {
  using U = std::make_unsigned_t<T>;
  const T divisor = b == 0 || b == T(-1) ? 3 : b;
  const int n = U(b) % (8 * sizeof(T));
  const u64 parts[] = {u64(a / divisor),
                       u64(a % divisor),
                       u64(a / 7),
                       u64(a >> n),
                       U(u64(a) << n),
                       u64(std::min(a, b)),
                       u64(std::max(a, b)),
                       std::rotl(U(a), n),
                       u64(std::popcount(U(a))),
                       u64(std::countl_zero(U(a))),
                       u64(std::countr_zero(U(b))),
                       u64(a >> 3 & 15),
                       u64(a < b),
                       u64(T(float(T(a / 2)))),
                       std::bit_cast<u64>(double(a))};
  u64 hash = 0;
  for (u64 p : parts) hash = hash * 1000003 + p;
  return hash;
}

void exact(u64 a, u64 b, u64* out) {
#pragma clang fp contract(off)
  *out++ = integers<std::int8_t>(a, b), *out++ = integers<std::uint8_t>(a, b);
  *out++ = integers<short>(a, b), *out++ = integers<u16>(a, b);
  *out++ = integers<int>(a, b), *out++ = integers<u32>(a, b);
  *out++ = integers<long>(a, b), *out++ = integers<u64>(a, b);
  *out++ = (unsigned __int128)a * b >> 64, *out++ = (__int128(long(a)) * long(b) + (__int128(b) << 40)) >> 50;
  *out++ = __builtin_bswap64(a), *out++ = __builtin_bitreverse32(a), *out++ = __builtin_bitreverse64(a);
  using Shorts = short __attribute__((ext_vector_type(4)));
  using Bytes = unsigned char __attribute__((ext_vector_type(8)));
  const auto s = std::bit_cast<Shorts>(a), t = std::bit_cast<Shorts>(b);
  *out++ = std::bit_cast<u64>(__builtin_elementwise_max(s, t) + (s >> 3));
  *out++ = std::bit_cast<u64>(std::bit_cast<Bytes>(a).s70615243 * std::bit_cast<Bytes>(b));
  const float x = int(a) * 0x1p-20f, y = int(b | 1) * 0x1p-25f;
  const double p = long(a) * 0x1p-50, q = long(b | 1) * 0x1p-60;
  for (float f : {x + y, x * y, x / y, std::fma(x, y, x), std::floor(x), std::ceil(x), std::rint(x), std::fmin(x, y),
                  std::copysign(x, y), float(p), float(a)})
    *out++ = std::bit_cast<u32>(f);
  for (double f :
       {p - q, p * q, p / q, std::fma(p, q, p), std::sqrt(std::fabs(p)), std::trunc(p), std::round(p), std::fmax(p, q)})
    *out++ = std::bit_cast<u64>(f);
  *out++ = long(p), *out++ = int(x);
}

template <class T>
void library(T x, T* out) {
  for (T f : {std::sin(x), std::cos(x * 1000000), std::tan(x), std::exp(x), std::log(x), std::pow(x, T(1.7)),
              std::erf(x), std::tanh(x), std::atan2(x, T(2)), std::cbrt(x), std::log1p(x), std::sqrt(x), std::tgamma(x),
              std::fmod(x, T(0.3))})
    *out++ = f;
}

template <class T>
void checkLibrary(T tolerance) {
  std::vector<T> got(256 * 14);
  T* out = got.data();
#pragma omp target teams distribute parallel for map(from : out[0 : got.size()])
  for (int i = 0; i < 256; ++i) library(T(i + 1) / 32, out + 14 * i);
  for (int i = 0; i < 256; ++i) {
    T want[14];
    library(T(i + 1) / 32, want);
    for (int k = 0; k < 14; ++k) CHECK(std::fabs(out[14 * i + k] - want[k]) <= tolerance * std::fabs(want[k]));
  }
}

// Each example leaves its result in %0; h and k are spare 16-bit registers.
#define EXAMPLES(X)                                                      \
  X("add.rz.f32 %0, 0f3F800000, 0f33C00000;", 0x3f800000)                \
  X("add.rp.f32 %0, 0f3F800000, 0f00000001;", 0x3f800001)                \
  X("add.rp.ftz.f32 %0, 0f3F800000, 0f00000001;", 0x3f800000)            \
  X("div.rm.f32 %0, 0f3F800000, 0f40400000;", 0x3eaaaaaa)                \
  X("min.f32 %0, 0f00000000, 0f80000000;", 0x80000000)                   \
  X("max.NaN.f32 %0, 0f7FC00000, 0f3F800000;", 0x7fffffff)               \
  X("cvt.rna.tf32.f32 %0, 0f3F801000;", 0x3f802000)                      \
  X("cvt.rn.bf16x2.f32 %0, 0f3F808000, 0f3F818000;", 0x3f803f82)         \
  X("cvt.rn.f16x2.f32 %0, 0f477FF000, 0f33000001;", 0x7c000001)          \
  X("cvt.rzi.s32.f32 %0, 0f4F800000;", 0x7fffffff)                       \
  X("mov.b32 %0, 0x3c004000; fma.rn.f16x2 %0, %0, %0, %0;", 0x40004600)  \
  X("mov.b16 h, 0x3f80; neg.bf16 k, h; mov.b32 %0, {h, k};", 0xbf803f80) \
  X("prmt.b32 %0, 0x83020100, 0x07060504, 0xb740;", 0xff070400)          \
  X("lop3.b32 %0, 0xf0f0, 0xcccc, 0xaaaa, 0xe8;", 0xe8e8)                \
  X("shf.r.clamp.b32 %0, 1, 2, 40;", 2)                                  \
  X("bfe.s32 %0, 0xf00, 8, 4;", 0xffffffff)                              \
  X("bfi.b32 %0, 0xff, 0, 28, 8;", 0xf0000000)                           \
  X("sub.cc.u32 %0, 0, 1; subc.u32 %0, 5, 1;", 3)                        \
  X("dp4a.s32.u32 %0, 0xff01, 0x0203, 10;", 11)

int main() {
  std::mt19937_64 random(1);
  std::vector<u64> inputs(2 * kCases), got(kCases * kResults);
  for (u64& x : inputs) x = long(random()) >> random() % 64;
  u64 *in = inputs.data(), *out = got.data();
#pragma omp target teams distribute parallel for map(to : in[0 : 2 * kCases]) map(out[0 : got.size()])
  for (int i = 0; i < kCases; ++i) exact(in[2 * i], in[2 * i + 1], out + i * kResults);
  for (int i = 0; i < kCases; ++i) {
    u64 want[kResults] = {};
    exact(in[2 * i], in[2 * i + 1], want);
    CHECK(std::equal(want, want + kResults, out + i * kResults));
  }
  checkLibrary<float>(2e-6);
  checkLibrary<double>(4e-15);

  u32* results = deviceArray<u32>(64);
  launch<1>(
      1,
      [](auto&, u32* next, int*) {
#define RUN(code, want) PTX("{ .reg .b16 h, k; " code " }" : "=r"(*next++));
        EXAMPLES(RUN)
      },
      results);
  const auto values = download(results, 64);
  const u32* next = values.data();
#define COMPARE(code, want) CHECK((code) && *next++ == (want));
  EXAMPLES(COMPARE)
}
