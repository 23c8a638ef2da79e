// How much memory a team can have, and where a kernel's `shared` struct is.
//
// It is the launch's dynamic array, up to the GPU's own limit. Before LLVM 22, libomptarget holds that array to 48 KiB
// on NVIDIA. There sm_90a alone can have more, as a static array, which LLVM's later versions refuse.
#pragma once

#include <league/core/device.hpp>
#include <league/gpu/team.hpp>

namespace league::detail::gpu {

inline constexpr int default_shared_bytes = 48 * 1024;

// The OpenMP runtime takes some in a debug build, or when any region of the program nests a `parallel`.
inline constexpr int most_runtime_bytes = 8 * 1024;
inline constexpr int sure_shared_bytes = default_shared_bytes - most_runtime_bytes;

// The largest `shared` struct: Hopper's 227 KiB less the runtime's share, or the largest static array that nvlink
// takes.
inline constexpr int most_shared_bytes = (runtime_lifts_limit ? 222 : 164) * 1024;

template <class Kernel>
inline constexpr int whole_shared_bytes =
    std::is_empty_v<typename Kernel::shared> ? 0 : bytes_of<typename Kernel::shared>;

// A Hopper processor has 228 KiB, and keeps 1 KiB for each team.
template <class Kernel>
inline constexpr int large_teams_per_processor = 228 * 1024 / (whole_shared_bytes<Kernel> + 2 * 1024);

// As many of the stages that are wanted as any GPU could hold beside `other_bytes`.
constexpr int stages_within_limit(int wanted, int stage_bytes, int other_bytes = 0) {
  return min(wanted, (most_shared_bytes - other_bytes) / stage_bytes);
}

template <class Kernel>
constexpr bool has_static_array(bool is_sm_90a) {
  return is_sm_90a && !runtime_lifts_limit && whole_shared_bytes<Kernel> > sure_shared_bytes;
}

// What a team of this device can have, whatever the runtime takes.
inline int sure_shared_bytes_of(const device_facts& facts) {
  return facts.has_wgmma ? most_shared_bytes : facts.team_bytes - most_runtime_bytes;
}

// The dynamic array is aligned to 128 bytes, so a struct that needs more starts further in.
template <class Kernel>
inline constexpr int shared_slack = max(static_cast<int>(alignof(typename Kernel::shared)) - 128, 0);

// The size of the dynamic array, for a kernel that uses `bytes` of its struct.
template <class Kernel, class Unit>
int bytes_to_ask(const site<Unit>& at, int bytes) {
  if (has_static_array<Kernel>(at.facts.has_wgmma)) return 0;
  if (bytes + shared_slack<Kernel> > at.facts.team_bytes) {
    fail<device_error>(at.operation, ": a team needs ", bytes, " bytes of shared memory, and ", describe(at.where),
                       " gives one ", at.facts.team_bytes);
  }
  return bytes + shared_slack<Kernel>;
}

LEAGUE_BEGIN_INLINE

template <class Kernel, class Arch>
typename Kernel::shared* shared_of() {
  using shared = typename Kernel::shared;
  if constexpr (has_static_array<Kernel>(LEAGUE_HOPPER_PASS != 0)) {
    return static_cast<shared*>(Arch::large_memory());
  } else if constexpr (shared_slack<Kernel> > 0) {
    return static_cast<shared*>(Arch::template aligned_shared_memory<alignof(shared)>());
  } else {
    return static_cast<shared*>(Arch::shared_memory());
  }
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
