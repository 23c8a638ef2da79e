// The probe kernel: asks a device which of this file's images it has loaded.
#pragma once

#include <omp.h>

#include <mutex>
#include <optional>
#include <vector>

#include <league/core/config.hpp>
#include <league/core/error.hpp>
#include <league/core/runtime.hpp>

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

// Which 8-bit floats a GPU's matrix instructions take: core/float8.hpp's, or gfx942's own.
enum class float8_unit { none, standard, fnuz };

struct device_facts {
  device_kind kind;
  isa instructions;
  int lanes;
  int processors;  // SMs, compute units or CPU threads
  char architecture[16];
  bool optimised = true;
  bool has_wgmma = false;
  bool is_spmd = true;         // every thread of a team evaluates the clauses of the `parallel` directly in `teams`
  bool maps_in_place = false;  // a map clause makes no copy, for the device can reach all host memory

  int team_bytes = 48 * 1024;  // the team memory that a launch may ask for
};

// Whether libomptarget lifts NVIDIA's default limit of 48 KiB on a launch's team memory.
#if defined(__clang__) && __clang_major__ >= 22 && !defined(__cray__)
inline constexpr bool runtime_lifts_limit = true;
#else
inline constexpr bool runtime_lifts_limit = false;
#endif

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
#if defined(__gfx950__)
  facts->team_bytes = 160 * 1024;
#elif defined(__AMDGCN__)
  facts->team_bytes = 64 * 1024;
#endif
  facts->processors = max(1, omp_get_num_procs() / facts->processors);
}

template <class Unit>
bool count_thread([[maybe_unused]] int* threads) {
#if LEAGUE_GPU_PASS
  __atomic_fetch_add(threads, 1, __ATOMIC_RELAXED);
#endif
  return true;
}

// A variable in each image of one source file. Protected, so that each shared library has its own.
template <std::uint64_t Hash>
struct [[gnu::visibility("protected")]] image_marker {
  static char byte;
#pragma omp declare target to(byte)
};

#pragma omp begin declare target
template <std::uint64_t Hash>
char image_marker<Hash>::byte = 0;
#pragma omp end declare target

// Whether the runtime has loaded an image of this file. If it has not, a region of the file aborts the program.
template <class Unit>
bool has_image(int number) {
  const char* const marker = &image_marker<Unit::hash>::byte;
  if (target_is_present(marker, number) == 0) return false;  // this call also loads the images
  const void* const copy = target_mapped_ptr(marker, number);
  return copy != nullptr && copy != marker;
}

enum class mapping {
  copies,
  unified,   // requires unified_shared_memory
  zero_copy  // the runtime's choice on an APU; or this file is not offloaded
};

// Only `requires unified_shared_memory` heeds the modifier `close`.
template <class Unit>
mapping find_mapping(int number) {
  char byte = 0;
  const auto on_host = reinterpret_cast<std::uintptr_t>(&byte);
  std::uintptr_t plain = 0;
  std::uintptr_t nearby = 0;
#pragma omp target data map(alloc : byte) use_device_addr(byte) device(number)
  plain = reinterpret_cast<std::uintptr_t>(&byte);
  if (plain != on_host) return mapping::copies;
#pragma omp target data map(close, alloc : byte) use_device_addr(byte) device(number)
  nearby = reinterpret_cast<std::uintptr_t>(&byte);
  return nearby != on_host ? mapping::unified : mapping::zero_copy;
}

struct probe_findings {
  device_facts facts;
  int in_clause;
  int in_body;
};

// The second region has the form of gpu/launch.hpp's. OpenMP asks only a team's first thread to evaluate the clause.
//
// Neither has a map clause. If the first library to register has no code for any device, libomptarget turns zero-copy
// on for the whole process, and a GPU would be given host addresses.
template <class Unit>
probe_findings ask_device(int number) {
  probe_findings found{};
  auto* const there = static_cast<probe_findings*>(target_alloc(sizeof found, number));
  if (there == nullptr) fail<memory_error>("device: cannot allocate ", sizeof found, " bytes on device ", number);
  const int host = omp_get_initial_device();
  bool has_failed = target_memcpy(there, &found, sizeof found, 0, 0, number, host) != 0;
#pragma omp target parallel num_threads(1) device(number) is_device_ptr(there)
  if (omp_is_initial_device() == 0) describe_image<Unit>(&there->facts);
#pragma omp target teams num_teams(1) thread_limit(64) device(number) is_device_ptr(there)
#pragma omp parallel if (count_thread<Unit>(&there->in_clause))
  count_thread<Unit>(&there->in_body);
  has_failed = has_failed || target_memcpy(&found, there, sizeof found, 0, 0, host, number) != 0;
  target_free(there, number);
  if (has_failed) fail<device_error>("device: a transfer to or from device ", number, " failed");
  return found;
}

// Nothing if this file holds no image for the device. Under unified shared memory no variable is mapped, so the marker
// says nothing.
template <class Unit>
std::optional<device_facts> run_probe(int number) {
  const mapping how = find_mapping<Unit>(number);
  if (how != mapping::unified && !has_image<Unit>(number)) return std::nullopt;
  probe_findings found = ask_device<Unit>(number);
  if (found.facts.processors == 0) return std::nullopt;  // the region ran on the host
  if (found.facts.kind == device_kind::nvidia) {
    follow_wait_policy();
    // The image does not say, since a GPU also runs those of earlier minor versions.
    if (runtime_lifts_limit) found.facts.team_bytes = max(found.facts.team_bytes, cuda_block_bytes());
  }
  found.facts.is_spmd = found.in_clause == found.in_body;
  found.facts.maps_in_place =
      how == mapping::unified || (how == mapping::zero_copy && found.facts.kind != device_kind::nvidia);
  return found.facts;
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
