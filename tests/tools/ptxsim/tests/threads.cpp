// Bare kernels whose lanes, warps and blocks depend on each other.
#include "common.h"

u32 acquire(const u32* p) {
  u32 value = 0;
  PTX("ld.acquire.gpu.u32 %0, [%1];" : "=r"(value) : "l"(p) : "memory");
  return value;
}
void release(u32* p, u32 value) { PTX("st.release.gpu.u32 [%0], %1;" ::"l"(p), "r"(value) : "memory"); }

void collectives() {
  u32* out = deviceArray<u32>(32 * 8);
  launch<32>(
      1,
      [](auto&, u32* out, int*) {
        const u32 l = thread(), half = l < 16 ? 0xffff : 0xffff0000;
        out += 8 * l;
        PTX("shfl.sync.up.b32 %0, %1, 3, 0x1800, -1;" : "=r"(out[0]) : "r"(l));  // segments of 8
        PTX("{ .reg .pred p; setp.gt.u32 p, %1, 9; vote.sync.ballot.b32 %0, !p, %2; }" : "=r"(out[1]) : "r"(l),
            "r"(half));
        PTX("match.any.sync.b32 %0, %1, -1;" : "=r"(out[2]) : "r"(l % 4));
        PTX("redux.sync.add.u32 %0, %1, %2;" : "=r"(out[3]) : "r"(l), "r"(half));
        if (l & 1)
          PTX("shfl.sync.bfly.b32 %0, %1, 1, 31, -1;" : "=r"(out[4]) : "r"(l + 100));  // meets the other branch
        else
          PTX("shfl.sync.bfly.b32 %0, %1, 1, 0x1f, -1;" : "=r"(out[4]) : "r"(l + 200));
        for (u32 i = 0; i < l; ++i) PTX("activemask.b32 %0;" : "=r"(out[5]));
        PTX("activemask.b32 %0;" : "=r"(out[6]));
        PTX("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(out[7]) : "r"(2 * l | (2 * l + 1) << 16));
      },
      out);
  const auto got = download(out, 32 * 8);
  for (u32 l = 0; l < 32; ++l) {
    const u32 *r = &got[8 * l], transposed = l % 4 * 16 + l / 4;
    CHECK(r[0] == (l % 8 < 3 ? l : l - 3) && r[1] == (l < 16 ? 0x3ff : 0) && r[2] == 0x11111111u << l % 4);
    CHECK(r[3] == (l < 16 ? 120 : 376) && r[4] == (l ^ 1) + (l & 1 ? 200 : 100));
    CHECK(r[5] == ~0u << l && r[6] == ~0u && r[7] == (transposed | (transposed + 8) << 16));
  }
}

void namedBarriers() {
  u32* out = deviceArray<u32>(96);
  launch<96>(
      1,
      [](auto& s, u32* out, int*) {
        const u32 t = thread();
        u32 value = 0, odd = 0;
        if (t < 32) {
          s[t] = 3 * t;
          PTX("bar.arrive 1, 64;" :: : "memory");
        } else if (t < 64) {
          PTX("bar.sync 1, 64;" :: : "memory");
          value = s[63 - t];
        }
        PTX("{ .reg .pred p; setp.ne.u32 p, %1, 0; barrier.red.popc.u32 %0, 0, p; }" : "=r"(odd) : "r"(t & 1));
        out[t] = value + odd;
      },
      out);
  const auto got = download(out, 96);
  for (u32 t = 0; t < 96; ++t) CHECK(got[t] == 48 + (t / 32 == 1 ? 3 * (63 - t) : 0));
}

// Every lane takes the same lock, so a spinning lane must not starve the holder.
void spinLock() {
  u32* state = upload<u32>({0, 0});
  launch<64>(
      5,
      [](auto&, u32* state, int*) {
        while (__atomic_exchange_n(state, 1, __ATOMIC_RELAXED)) {
        }
        release(state + 1, acquire(state + 1) + 1);
        release(state, 0u);
      },
      state);
  CHECK(download(state, 2)[1] == 5 * 64);
}

// Each block waits for the one with the previous ticket.
void chainedScan() {
  constexpr int blocks = 300;
  u32* state = upload(std::vector<u32>(blocks + 1));
  launch<64>(
      blocks,
      [](auto& s, u32* state, int*) {
        if (thread() == 0) s[0] = __atomic_add_fetch(state, 1, __ATOMIC_RELAXED);
        barrier();
        u32 before = 0;
        while (s[0] > 1 && !(before = acquire(state + s[0] - 1))) PTX("nanosleep.u32 20;");
        if (thread() == 63) release(state + s[0], before + s[0]);
      },
      state);
  CHECK(download(state, blocks + 1)[blocks] == blocks * (blocks + 1) / 2);
}

// One block per SM: all must be resident together.
void gridBarrier() {
  u32* count = upload<u32>({0});
  launch<128>(
      100,
      [](auto&, u32* count, int*) {
        if (thread() == 0)
          for (__atomic_add_fetch(count, 1, __ATOMIC_RELAXED); acquire(count) < 100;) {
          }
        barrier();
      },
      count);
  CHECK(download(count, 1)[0] == 100);
}

int main() {
  collectives();
  namedBarriers();
  spinLock();
  chainedScan();
  gridBarrier();
}
