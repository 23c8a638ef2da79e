// Kernels that do nothing but move memory, or nothing but multiply and add, on league's own launches.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/cpu/simd_memory.hpp>
#include <league/gpu/launch.hpp>
#include <league/gpu/tile/group_product.hpp>

namespace league::detail {

// STREAM's triad, a = b + 3 c, where a may be b. Or, if it only reads, the sum of all three arrays.
struct stream_arrays {
  double* a;
  const double* b;
  const double* c;
  index_t count;  // a multiple of stream_block
  bool only_reads;
};

inline constexpr index_t stream_block = 2048;

// A probe's result is stored only if it is this, which it never is. The compiler cannot know, so it keeps the work.
inline constexpr float unreached = -1;

// Independent sums, enough to hide a multiply-add's latency on two or four pipes.
inline constexpr int probe_chains = 12;

struct cpu_stream : stream_arrays {
  void operator()(cpu::team t) const {
    const cpu::range blocks = t.share(count / stream_block);
    const stream_arrays p = *this;  // a store could alias the members
    constexpr int step = cpu::width<double>;
    if (!only_reads) {
      for (index_t i = blocks.first * stream_block; i < blocks.last * stream_block; i += step) {
        cpu::store(p.a + i, cpu::load(p.b + i) + 3 * cpu::load(p.c + i));
      }
      return;
    }
    cpu::vec<double> sum{};
    for (index_t i = blocks.first * stream_block; i < blocks.last * stream_block; i += step) {
      sum += cpu::load(p.a + i) + cpu::load(p.b + i) + cpu::load(p.c + i);
    }
    if (cpu::sum_of<double>(sum) == unreached) *a = 0;
  }
};

template <class T>
struct cpu_peak {
  T* sink;
  T factor;
  int steps;

  void operator()(cpu::team /*t*/) const {
    const cpu::vec<T> x = cpu::broadcast(factor);
    cpu::vec<T> sums[probe_chains];
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < probe_chains; ++i) sums[i] = x * static_cast<T>(i);
    for (int step = 0; step < steps; ++step) {
      LEAGUE_EACH_REGISTER
      for (int i = 0; i < probe_chains; ++i) sums[i] = sums[i] * x + x;
    }
    cpu::vec<T> total{};
    LEAGUE_EACH_REGISTER
    for (int i = 0; i < probe_chains; ++i) total += sums[i];
    if (cpu::sum_of<T>(total) == unreached) *sink = 0;
  }
};

namespace gpu {

inline constexpr int probe_threads = 256;

struct probe {
  static constexpr int threads = probe_threads;
  using shared = no_shared;
};

// A team takes one block, and a thread asks for all its elements before it uses any.
struct stream_probe : probe {
  stream_arrays arrays;

  struct alignas(16) pair {
    double x;
    double y;
  };

  template <class Team>
  void operator()(Team t, shared& /*s*/) const {
    constexpr int each = stream_block / 2 / threads;
    const index_t first = t.index() * (stream_block / 2) + t.thread();
    pair* const a = reinterpret_cast<pair*>(t.global(arrays.a)) + first;
    const pair* const b = reinterpret_cast<const pair*>(t.global(arrays.b)) + first;
    const pair* const c = reinterpret_cast<const pair*>(t.global(arrays.c)) + first;
    pair triad[each];
    LEAGUE_UNROLL
    for (int i = 0; i < each; ++i) {
      const pair u = b[i * threads];
      const pair v = c[i * threads];
      triad[i] = {u.x + 3 * v.x, u.y + 3 * v.y};
    }
    if (arrays.only_reads) {
      double sum = 0;
      LEAGUE_UNROLL
      for (int i = 0; i < each; ++i) sum += a[i * threads].x + a[i * threads].y + triad[i].x + triad[i].y;
      if (sum == unreached) a->x = 0;
    } else {
      LEAGUE_UNROLL
      for (int i = 0; i < each; ++i) a[i * threads] = triad[i];
    }
  }
};

template <class T>
struct fma_probe : probe {
  T* sink;
  T factor;
  int steps;

  template <class Team>
  void operator()(Team t, shared& /*s*/) const {
    T sums[probe_chains];
    LEAGUE_UNROLL
    for (int i = 0; i < probe_chains; ++i) sums[i] = static_cast<T>(t.thread() + i);
    LEAGUE_UNROLL_BY(16)
    for (int step = 0; step < steps; ++step) {
      LEAGUE_UNROLL
      for (int i = 0; i < probe_chains; ++i) sums[i] = multiply_add(sums[i], factor, factor);
    }
    T total = 0;
    LEAGUE_UNROLL
    for (int i = 0; i < probe_chains; ++i) total += sums[i];
    if (total == unreached) *t.global(sink) = 0;
  }
};

// The matrix instruction that league's GEMM uses for T. For float that is TF32 on NVIDIA.
template <class T>
struct matrix_probe : probe {
  static constexpr unsigned runs_on = isa_mma | isa_mfma;
  using sum = vec<accumulator_t<T>, 4>;

  accumulator_t<T>* sink;
  T factor;
  int steps;

  static constexpr double flops_per_lane(isa instructions) {
    constexpr bool narrow = is_16_bit_float<T>;
    return instructions == isa_mma ? 2.0 * 16 * 8 * (narrow ? 16 : 8) / 32 : 2.0 * 16 * 16 * (narrow ? 16 : 4) / 64;
  }

  template <class Arch>
  sum multiply(const sum& d) const {
    const vec<T, 4> four{{factor, factor, factor, factor}};
    if constexpr (Arch::instructions == isa_mfma && is_16_bit_float<T>) {
      return Arch::mfma_16x16(four, four, sum(d));
    } else if constexpr (Arch::instructions == isa_mfma) {
      return Arch::mfma_16x16(vec<T, 1>{{factor}}, vec<T, 1>{{factor}}, sum(d));
    } else if constexpr (is_16_bit_float<T>) {
      const std::uint32_t two = factor.bits * 0x10001U;
      return Arch::template mma_16x8x16<T>({{two, two, two, two}}, {{two, two}}, sum(d));
    } else {
      return Arch::mma_16x8x8(four, vec<T, 2>{{factor, factor}}, sum(d));
    }
  }

  template <class Team>
  void operator()(Team t, shared& /*s*/) const {
    sum sums[probe_chains];
    LEAGUE_UNROLL
    for (int i = 0; i < probe_chains; ++i) sums[i] = {{static_cast<accumulator_t<T>>(t.thread() + i), 1, 2, 3}};
    for (int step = 0; step < steps; ++step) {
      LEAGUE_UNROLL
      for (int i = 0; i < probe_chains; ++i) sums[i] = multiply<typename Team::arch>(sums[i]);
    }
    accumulator_t<T> total = 0;
    LEAGUE_UNROLL
    for (int i = 0; i < probe_chains; ++i) total += sums[i].v[0] + sums[i].v[1] + sums[i].v[2] + sums[i].v[3];
    if (total == unreached) *t.global(sink) = 0;
  }
};

// wgmma at its widest, on one stage that never changes. Its values vary, because a tensor core's power and so its clock
// depend on them.
template <class T>
struct wgmma_probe {
  using tiling = group_tiling<T, 128, 256, 2, 3>;
  using shared = typename group_product<tiling>::stage;
  static constexpr unsigned runs_on = isa_wgmma;
  static constexpr int threads = tiling::threads;

  float* sink;
  int steps;

  struct still_ring {
    const shared* only;

    const shared& acquire() const { return *only; }
    template <class Team>
    void release(Team /*t*/) const {}
  };

  double flops_per_team() const { return 2.0 * tiling::rows * tiling::cols * tiling::depth * steps; }

  template <class Team>
  void operator()(Team t, shared& s) const {
    LEAGUE_NO_UNROLL
    for (int i = t.thread(); i < bytes_of<shared> / 4; i += threads) {
      const float x = static_cast<float>(static_cast<std::int32_t>(static_cast<unsigned>(i) * 0x9e3779b1U)) * 0x1p-31F;
      reinterpret_cast<std::uint32_t*>(&s)[i] = Team::arch::template narrow_pair<T>(x, x * x - 0.5F);
    }
    Team::arch::fence_for_async();
    t.barrier();
    local<still_ring> ring{&s};
    const auto& sums = group_product<tiling>::template multiply<contiguous::depth, contiguous::depth>(t, ring, steps);
    if (sums.v[0].v[0][0] == unreached) *t.global(sink) = 0;
  }
};

}  // namespace gpu
}  // namespace league::detail
