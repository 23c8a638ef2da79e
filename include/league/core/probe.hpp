// The probe kernel: asks a device which of this file's images it has loaded.
#pragma once

#include <omp.h>

#include <mutex>

#include <optional>
#include <vector>

#include <league/core/config.hpp>

namespace league {

enum class device_kind { cpu, nvidia, amd };

namespace detail {

// The sets of GPU instructions that kernels are written for. Bits, so that a kernel can name several.
enum isa : unsigned {
  isa_mma = 1,    // NVIDIA from sm_80: cp.async, ldmatrix, mma
  isa_mfma = 2,   // AMD gfx90a, gfx94x and gfx950
  isa_plain = 4,  // any other GPU
  isa_any = 7,
  isa_wgmma = 8  // sm_90a, in addition to isa_mma: wgmma and TMA
};

struct device_facts {
  device_kind kind;
  isa instructions;
  int lanes;
  int processors;  // SMs, compute units or CPU threads
  char architecture[16];
  bool optimised = true;
  bool has_wgmma = false;
  bool is_spmd = true;  // every thread of a team evaluates the clauses of the `parallel` directly in `teams`
};

// wgmma's sums must stay in registers while it runs, which takes optimisation.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) && defined(__OPTIMIZE__)
#define LEAGUE_HOPPER_PASS 1
#else
#define LEAGUE_HOPPER_PASS 0
#endif

#if defined(__gfx90a__) || defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__)
#define LEAGUE_MFMA_PASS 1
#else
#define LEAGUE_MFMA_PASS 0
#endif

#define LEAGUE_TEXT(x) #x
#define LEAGUE_TEXT_OF(x) LEAGUE_TEXT(x)

// The facts about the pass being compiled. In a GPU pass `processors` is the number of warps that one of them holds.
constexpr device_facts image_facts() {
#if defined(__NVPTX__)
  constexpr int sm = __CUDA_ARCH__ / 10;
  constexpr int warps = sm == 75 ? 32 : ((sm > 80 && sm < 90) || sm >= 110 ? 48 : 64);
  return {device_kind::nvidia,    sm >= 80 ? isa_mma : isa_plain, 32, warps, LEAGUE_TEXT_OF(__CUDA_ARCH__), true,
          LEAGUE_HOPPER_PASS != 0};
#elif LEAGUE_MFMA_PASS
  return {device_kind::amd, isa_mfma, 64, 32, __amdgcn_processor__};
#elif defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
  return {device_kind::amd, isa_plain, 32, 32, __amdgcn_processor__};
#elif defined(__AMDGCN__)
  return {device_kind::amd, isa_plain, 64, 40, __amdgcn_processor__};
#else
  return {device_kind::cpu, isa_plain, 1, 1, ""};
#endif
}

#undef LEAGUE_TEXT
#undef LEAGUE_TEXT_OF

#if defined(LEAGUE_GPU_EMULATOR)

std::optional<device_facts> emulated_facts(int number);

template <class Unit>
std::optional<device_facts> run_probe(int number) {
  return emulated_facts(number);
}

#elif LEAGUE_TARGET_REGIONS

// On a GPU, LLVM's omp_get_num_procs counts the warps that can be resident.
template <class Unit>
void describe_image(device_facts* facts) {
  *facts = image_facts();
#ifndef __OPTIMIZE__
  facts->optimised = false;
#endif
  facts->processors = omp_is_initial_device() != 0 ? 0 : max(1, omp_get_num_procs() / facts->processors);
}

template <class Unit>
bool count_thread([[maybe_unused]] int* threads) {
#if LEAGUE_GPU_PASS
  __atomic_fetch_add(threads, 1, __ATOMIC_RELAXED);
#endif
  return true;
}

// In the form of gpu/launch.hpp's region. OpenMP asks only a team's first thread to evaluate the clause.
template <class Unit>
bool runs_spmd(int number) {
  int in_clause = 0;
  int in_body = 0;
#pragma omp target teams num_teams(1) thread_limit(64) device(number) map(tofrom : in_clause, in_body)
#pragma omp parallel if (count_thread<Unit>(&in_clause))
  count_thread<Unit>(&in_body);
  return in_clause == in_body;
}

// Nothing if the region ran on the host, as it does when this file holds no image for the device.
template <class Unit>
std::optional<device_facts> run_probe(int number) {
  device_facts facts{};
#pragma omp target parallel num_threads(1) device(number) map(from : facts)
  describe_image<Unit>(&facts);
  if (facts.processors == 0) return std::nullopt;
  if (facts.kind != device_kind::cpu) facts.is_spmd = runs_spmd<Unit>(number);
  return facts;
}

#else

template <class Unit>
std::optional<device_facts> run_probe(int /*number*/) {
  return std::nullopt;
}

#endif

using probe_function = std::optional<device_facts> (*)(int);

// Every file's probe, so that a file built without offload can still say what a device is. Filled before main.
inline std::vector<probe_function>& all_probes() {
  static auto& probes = *new std::vector<probe_function>;
  return probes;
}

// Probes each device once for each file.
template <class Unit>
class prober {
 public:
  static std::optional<device_facts> facts(int number) {
    static auto& known = *new std::vector<entry>(static_cast<std::size_t>(omp_get_num_devices()));
    entry& mine = known[static_cast<std::size_t>(number)];
    std::call_once(mine.once, [&] { mine.facts = run_probe<Unit>(number); });
    static_cast<void>(listing);
    return mine.facts;
  }

 private:
  struct entry {
    std::once_flag once;
    std::optional<device_facts> facts;
  };

  // Leaves the list when a shared library is closed.
  struct listed {
    std::size_t place = all_probes().size();
    listed() { all_probes().push_back(&facts); }
    ~listed() { all_probes()[place] = nullptr; }
  };

  static inline const listed listing;
};

}  // namespace detail
}  // namespace league
