// device: where memory lives and operations run.
#pragma once

#include <omp.h>

#include <string>

#include <league/core/error.hpp>
#include <league/core/probe.hpp>
#include <league/core/unit.hpp>

namespace league {
namespace detail {

// LLVM 19 counts its devices even when offloading is disabled, and then runs their regions on the host.
inline int usable_devices() {
  static const bool disabled = environment_says("OMP_TARGET_OFFLOAD", "disabled");
  return disabled ? 0 : omp_get_num_devices();
}

// Not a member of device: g++ 12 refuses a class with a static data member in a target region.
inline constexpr int host_number = -1;

}  // namespace detail

// The template parameters of the members are not for callers (core/unit.hpp).
class device {
 public:
  // The host.
  constexpr device() = default;

  // An OpenMP device number; omp_get_initial_device() is the host. Throws device_error if there is no such device.
  explicit device(int number) : number_(number == omp_get_initial_device() ? detail::host_number : number) {
    const int count = detail::usable_devices();
    if (number < 0 || (!is_host() && number >= count)) {
      detail::fail<device_error>("device: there is no device ", number, "; OpenMP sees ", count,
                                 count == 1 ? " device" : " devices", ", and the host is number ",
                                 omp_get_initial_device());
    }
  }

  static constexpr device host() { return {}; }

  // OpenMP's default device if there is any device, else the host.
  static device preferred() { return detail::usable_devices() > 0 ? device(omp_get_default_device()) : host(); }

  // The preferred device if it is a GPU. Throws device_error otherwise.
  template <class Unit = detail::this_unit>
  static device gpu() {
    const device found = preferred();
    if (found.kind<Unit>() == device_kind::cpu) {
      detail::fail<device_error>(
          "device::gpu: the default OpenMP device is ", found.name<Unit>(),
          ". Likely reasons: the program was not built by clang 19 or later with --offload-arch for this GPU (CMake: "
          "LEAGUE_GPU_ARCHS); it was built with CUDA 13's ptxas, which LLVM before 21.1.2 cannot load; no driver is "
          "found (libcuda.so or libhsa-runtime64.so); or OMP_TARGET_OFFLOAD, OMP_DEFAULT_DEVICE, "
          "CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES hides the GPU");
    }
    return found;
  }

  // For a device clause.
  int number() const { return is_host() ? omp_get_initial_device() : number_; }

  constexpr bool is_host() const { return number_ == detail::host_number; }

  template <class Unit = detail::this_unit>
  device_kind kind() const {
    return is_host() ? device_kind::cpu : facts<Unit>().kind;
  }

  // Such as "NVIDIA sm_90 (device 0, 132 SMs)". The architecture is the one that the loaded code was built for.
  template <class Unit = detail::this_unit>
  std::string name() const {
    if (is_host()) return "the host CPU";
    const detail::device_facts known = facts<Unit>();
    std::string architecture = known.architecture;
    if (known.kind == device_kind::cpu) return detail::join("a CPU (device ", number_, ")");
    if (known.kind == device_kind::amd) {
      return detail::join("AMD ", architecture, " (device ", number_, ", ", known.processors, " CUs)");
    }
    architecture.pop_back();  // __CUDA_ARCH__ is 900 for sm_90
    return detail::join("NVIDIA sm_", architecture, known.has_wgmma ? "a" : "", " (device ", number_, ", ",
                        known.processors, " SMs)");
  }

  // Whether a map clause leaves an array where it is, as under unified shared memory.
  template <class Unit = detail::this_unit>
  bool maps_in_place() const {
    return is_host() || facts<Unit>().maps_in_place;
  }

  friend constexpr bool operator==(device a, device b) { return a.number_ == b.number_; }
  friend constexpr bool operator!=(device a, device b) { return !(a == b); }

 private:
  template <class Unit>
  detail::device_facts facts() const {
    if (const auto own = detail::prober<Unit>::facts(number_)) return *own;
    for (const detail::probe_function probe : detail::all_probes()) {
      if (const auto other = probe != nullptr ? probe(number_) : std::nullopt) return *other;
    }
    detail::fail<device_error>("device: no source file that uses league was built for device ", number_,
                               "; compile with clang and --offload-arch, or link league::league");
  }

  int number_ = detail::host_number;
};

namespace detail {

// For messages. It runs no probe.
inline std::string describe(device where) { return where.is_host() ? "the host" : join("device ", where.number()); }

// A device that this source file has code for, and the operation that is about to run on it. Passing it down makes
// each function on the way to a launch a template over the file (core/unit.hpp).
template <class Unit>
struct site {
  const char* operation;
  device where;
  device_facts facts{device_kind::cpu, isa_plain, 1, 1, ""};

  site(const char* operation_name, device target) : operation(operation_name), where(target) {
    if (where.is_host()) return;
    const std::optional<device_facts> found = prober<Unit>::facts(where.number());
    if (!found) fail_not_offloaded();
    facts = *found;
  }

  bool is_gpu() const { return facts.kind != device_kind::cpu; }

  [[noreturn]] void fail_not_offloaded() const {
    fail<device_error>(operation, ": the data is on ", describe(where), ", but ", Unit::file,
                       " was not built for it; compile it with clang and --offload-arch for this device (CMake: link "
                       "league::league, and see LEAGUE_GPU_ARCHS)");
  }
};

}  // namespace detail
}  // namespace league
