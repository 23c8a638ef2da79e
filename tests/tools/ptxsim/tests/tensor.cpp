// Small bf16 products by cp.async + ldmatrix + mma, and by TMA + wgmma. An argument plants a mistake.
#include <dlfcn.h>

#include <bit>
#include <cstring>
#include <string>

#include "common.h"

enum Mistake : int { None, NoCopyWait, NoWgmmaWait, EarlyReuse, WrongByteCount };
constexpr int M = 64, N = 8, K = 64;

struct alignas(64) Problem {
  u64 mapA[16], mapC[16];
  u16 a[M][K], b[N][K];
  Mistake mistake;
};
struct Tiles {
  u16 a[M][K], b[N][K];
  float c[M][N];
  u64 barrier;
};

void put(float* c, const float (&d)[4]) {
  const u32 t = thread();
  for (int i = 0; i < 4; ++i) c[(t / 32 * 16 + t % 32 / 4 + i / 2 * 8) * N + t % 4 * 2 + i % 2] = d[i];
}

const auto withMma = [](Tiles& s, Problem* p, float* c) {
  const u32 t = thread(), l = t % 32;
  for (u32 i = t * 16; i < sizeof s.a + sizeof s.b; i += 128 * 16)
    PTX("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(sharedAddress(&s) + i), "l"((char*)p->a + i) : "memory");
  PTX("cp.async.commit_group;");
  if (p->mistake != NoCopyWait) PTX("cp.async.wait_group 0;" :: : "memory");
  barrier();
  float d[4] = {};
  for (int k = 0; k < K; k += 16)
    PTX("{ .reg .b32 a<4>, b<2>;\n"
        "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a0, a1, a2, a3}, [%4];\n"
        "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {b0, b1}, [%5];\n"
        "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {a0,a1,a2,a3}, {b0,b1}, {%0,%1,%2,%3}; }"
        : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
        : "r"(sharedAddress(&s.a[t / 32 * 16 + l % 16][k + l / 16 * 8])), "r"(sharedAddress(&s.b[l % 8][k + l / 8 % 2 * 8])));
  put(c, d);
};

#ifdef HOPPER
const auto withWgmma = [](Tiles& s, Problem* p, float*) {
  const u32 t = thread(), a = sharedAddress(s.a), b = sharedAddress(s.b), full = sharedAddress(&s.barrier);
  const Mistake mistake = p->mistake;
  if (t == 0) PTX("mbarrier.init.shared.b64 [%0], 1;" ::"r"(full));
  for (u32 i = t; i < N * K; i += 128) s.b[i / K][i % K ^ i / K * 8] = p->b[i / K][i % K];  // 128-byte swizzle
  PTX("fence.proxy.async;" :: : "memory");
  barrier();
  if (t == 0) {
    PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(full),
        "r"(u32(sizeof s.a + 16 * (mistake == WrongByteCount))));
    PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%3, %3}], [%2];" ::"r"(
            a),
        "l"(p->mapA), "r"(full), "r"(0) : "memory");
  }
  PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(full) : "memory");
  auto descriptor = [](u32 address) { return u64{1} << 62 | u64{1024 / 16} << 32 | address / 16; };
  float d[4] = {};
  PTX("wgmma.fence.sync.aligned;" :: : "memory");
  for (int k = 0; k < K; k += 16)
    PTX("wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {%0,%1,%2,%3}, %4, %5, 1, 1, 1, 0, 0;" : "+f"(d[0]),
        "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(descriptor(a + 2 * k)), "l"(descriptor(b + 2 * k)));
  PTX("wgmma.commit_group.sync.aligned;" :: : "memory");
  if (mistake == EarlyReuse) s.a[0][t % K] = 1;
  if (mistake != NoWgmmaWait)
    PTX("wgmma.wait_group.sync.aligned 0;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])::"memory");
  put(s.c[0], d);
  PTX("fence.proxy.async;" :: : "memory");
  barrier();
  if (t == 0)
    PTX("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%2, %2}], [%1];\n"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(p->mapC),
        "r"(sharedAddress(s.c)), "r"(0) : "memory");
};

int encode(void* map, u32 type, void* data, u64 columns, u64 rows, u64 pitch, u32 boxColumns, u32 swizzle) {
  using Encode = int(void*, u32, u32, void*, const u64*, const u64*, const u32*, const u32*, u32, u32, u32, u32);
  const auto driver = reinterpret_cast<Encode*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuTensorMapEncodeTiled"));
  const u64 sizes[] = {columns, rows};
  const u32 box[] = {boxColumns, M}, steps[] = {1, 1};
  return driver(map, type, 2, data, sizes, &pitch, box, steps, 0, swizzle, 0, 0);
}
#endif

int main(int argc, char** argv) {
  constexpr int rows = 60, depth = 53;  // the rest is zero, or outside the tensor
  Problem p{};
  p.mistake = argc > 1 ? Mistake(std::stoi(argv[1])) : None;
  auto number = [](u16 x) { return std::bit_cast<float>(u32(x) << 16); };
  auto random = [] { return u16(std::bit_cast<u32>(float(std::rand() % 9 - 4)) >> 16); };
  std::vector<float> want(M * N);
  for (auto& row : p.b)
    for (u16& x : row) x = random();
  for (int i = 0; i < rows; ++i)
    for (int k = 0; k < depth; ++k) {
      p.a[i][k] = random();
      for (int j = 0; j < N; ++j) want[i * N + j] += number(p.a[i][k]) * number(p.b[j][k]);
    }
  float* c = deviceArray<float>(M * N);
  launch<128, Tiles>(1, withMma, upload<Problem>({p}), c);
  CHECK(download(c, M * N) == want);

#ifdef HOPPER
  constexpr u32 f32 = 7, bf16 = 9, swizzle128 = 3;
  std::vector<u16> padded(rows * K, 0x7fc0);
  for (int i = 0; i < rows; ++i) std::memcpy(&padded[i * K], p.a[i], 2 * depth);
  u16* a = upload(padded);
  c = deviceArray<float>(M * N);
  CHECK(encode(p.mapA, bf16, a, depth, rows, 2 * K + 8, K, swizzle128) != 0);
  CHECK(encode(p.mapA, bf16, a, depth, rows, 2 * K, 2 * K, swizzle128) != 0);
  CHECK(encode(p.mapA, bf16, a, depth, rows, 2 * K, K, swizzle128) == 0);
  CHECK(encode(p.mapC, f32, c, N, M - 1, 4 * N, N, 0) == 0);
  launch<128, Tiles>(1, withWgmma, upload<Problem>({p}), c);
  auto got = download(c, M * N);
  CHECK(std::bit_cast<u32>(got.back()) == ~0u);  // the last row is outside the tensor
  got.resize((M - 1) * N), want.resize((M - 1) * N);
  CHECK(got == want);
#endif
}
