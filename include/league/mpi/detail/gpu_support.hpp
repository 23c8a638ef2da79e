// Whether this MPI can be given a GPU's addresses. One that cannot would read them on the host, and crash.
#pragma once

#include <mpi.h>
#if defined(OPEN_MPI) && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include <cstdlib>
#include <string_view>

#include <league/core/device.hpp>

namespace league::detail::net {

inline bool is_switched_on(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

// The standard has no such question, so each MPI is asked in its own way.
inline bool reports_gpu_support([[maybe_unused]] device_kind kind) {
#ifdef OMPI_HAVE_MPI_EXT_CUDA
  if (kind == device_kind::nvidia) return MPIX_Query_cuda_support() != 0;
#endif
#ifdef OMPI_HAVE_MPI_EXT_ROCM
  if (kind == device_kind::amd) return MPIX_Query_rocm_support() != 0;
#endif
#if defined(CRAY_MPICH_VERSION)
  return is_switched_on("MPICH_GPU_SUPPORT_ENABLED");
#elif defined(MPIX_GPU_SUPPORT_CUDA) && defined(MPIX_GPU_SUPPORT_HIP)
  int is_supported = 0;
  MPIX_GPU_query_support(kind == device_kind::amd ? MPIX_GPU_SUPPORT_HIP : MPIX_GPU_SUPPORT_CUDA, &is_supported);
  return is_supported != 0;
#else
  return false;
#endif
}

// A CPU device's memory is the host's, which any MPI can read.
template <class Unit>
void check_gpu_support(const char* operation, device where) {
  const device_kind kind = where.kind<Unit>();
  if (kind == device_kind::cpu || reports_gpu_support(kind) || is_switched_on("LEAGUE_MPI_GPU_AWARE")) return;
  fail(operation, ": gpu_aware is set, but this MPI reports no support for ", where.name<Unit>(),
       "; leave it unset, or set LEAGUE_MPI_GPU_AWARE=1 if the MPI has support that it does not report");
}

}  // namespace league::detail::net
