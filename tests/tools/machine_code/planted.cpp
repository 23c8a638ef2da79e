// Kernels with one fault each, and three with none, to show that check.py tells them apart. They are never run.
#include <league/gpu/last_team.hpp>
#include <league/gpu/launch.hpp>
#include <league/gpu/tile/group_product.hpp>

namespace planted {

using league::detail::gpu::no_shared;

template <int Threads = 256>
struct arguments {
  static constexpr int threads = Threads;
  using shared = no_shared;

  float* data;
  int count;
};

// Its division calls a routine of NVIDIA's, which is allowed.
struct sound : arguments<> {
  template <class Team>
  void operator()(Team t, shared& /*s*/) const {
    t.global(data)[t.thread()] /= static_cast<float>(count);
  }
};

struct amd_only : sound {
  static constexpr unsigned runs_on = league::detail::isa_mfma;
};

struct empty : arguments<> {
  template <class Team>
  void operator()(Team /*t*/, shared& /*s*/) const {}
};

// A team this large leaves a thread 64 registers on NVIDIA and 128 on AMD.
struct spills : arguments<1024> {
  template <class Team>
  void operator()(Team t, shared& /*s*/) const {
    constexpr int live = 160;
    float* const mine = t.global(data) + t.thread();
    float sums[live] = {};
    for (int step = 0; step < count; ++step) {
      LEAGUE_UNROLL
      for (int i = 0; i < live; ++i) sums[i] = sums[i] * mine[step] + mine[(step + i) * threads];
    }
    LEAGUE_UNROLL
    for (int i = 0; i < live; ++i) mine[i * threads] = sums[i];
  }
};

// A local whose address escapes moves to the runtime's heap.
struct calls_runtime : arguments<> {
  [[gnu::noinline]] static void publish(float* local, float** place) { *place = local; }

  template <class Team>
  void operator()(Team t, shared& /*s*/) const {
    float local = 0;
    publish(&local, reinterpret_cast<float**>(t.global(data)));
    t.barrier();
    t.global(data)[t.thread()] = local;
  }
};

// The last team reads what the first wrote, through the constant cache or as it should.
template <bool IsCached>
struct stale : arguments<> {
  using shared = int;

  std::uint64_t* counter;

  template <class Team>
  void operator()(Team t, shared& is_last) const {
    t.global(data)[t.index()] = 1;
    if (league::detail::gpu::is_last_team(t, counter, count, is_last)) t.global(data)[count] = read(t.global(data));
  }

  static float read(const float* from) {
#if defined(__NVPTX__)
    if (IsCached) return __nvvm_ldg_f(from);
#elif defined(__AMDGCN__)
    if (IsCached) return *(__attribute__((address_space(4))) const float*)reinterpret_cast<std::uintptr_t>(from);
#endif
    return *from;
  }
};

// Named like the GEMM kernel on tensor cores, which it does not use.
struct mma_engine;

template <class Engine>
struct gemm_tiles : sound {};

// Named like the GEMM kernel for float. Its loop has a load for each product.
template <class T>
struct fma_engine;

template <class Engine, int Rows, int Cols, int Depth>
struct tiling;

template <>
struct gemm_tiles<tiling<fma_engine<float>, 128, 128, 8>> : arguments<128> {
  template <class Team, class Shared>
  void operator()(Team t, Shared& /*s*/) const {
    float sum = 0;
    for (league::index_t i = 0; i <= t.index(); ++i) sum = sum * sum + t.global(data)[i];
    t.global(data)[t.thread()] = sum;
  }
};

// Its division is a call, for which ptxas serialises the products.
struct serialised : arguments<128> {
  using shared = league::detail::gpu::swizzled_tile<64, 64>;
  static constexpr unsigned runs_on = league::detail::isa_wgmma;

  template <class Team>
  void operator()(Team t, shared& s) const {
    using arch = typename Team::arch;
    const std::uint64_t tile = s.operand(t, league::detail::gpu::contiguous::depth, 0, 0);
    league::detail::local<league::detail::gpu::group_sums<64>> sums{};
    arch::begin_products();
    LEAGUE_UNROLL
    for (int i = 0; i < 4; ++i) sums = arch::template wgmma<league::half, false, false>(tile, tile, sums, true);
    arch::commit_products();
    arch::template wait_for_products<0>();
    t.global(data)[t.thread()] /= arch::settled(sums).v[0][0];
  }
};

template <class... Kernels>
void launch_each() {
  const league::detail::site<league::detail::this_unit> at("planted", league::device::gpu());
  (league::detail::gpu::launch(at, 1, Kernels{}), ...);
}

}  // namespace planted

int main() {
  using namespace planted;
  launch_each<sound, amd_only, empty, spills, calls_runtime, stale<true>, stale<false>, gemm_tiles<mma_engine>,
              gemm_tiles<tiling<fma_engine<float>, 128, 128, 8>>, serialised>();
}
