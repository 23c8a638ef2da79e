// Sends a dense solve to its device's kernel, and names the first item that failed. lu.hpp has the contracts.
#pragma once

#include <league/kernels/lu/checks.hpp>
#include <league/kernels/lu/cpu/lu.hpp>
#include <league/kernels/lu/gpu/blocked.hpp>
#include <league/kernels/lu/gpu/determinant.hpp>
#include <league/kernels/lu/gpu/small.hpp>

namespace league::detail {

// `codes` is on the host.
template <class T>
void throw_first_fault(const char* operation, const checked_lu<T>& call, const std::int32_t* codes, index_t stride) {
  const lu_problem<T>& p = call.problem;
  for (index_t item = 0; item < p.count; ++item) {
    const std::int32_t code = codes[item * stride];
    if (is_bad_pivot(code)) {
      fail(operation, ": pivot ", code - bad_pivot, " of item ", item, " is not a row from ", code - bad_pivot, " to ",
           p.n - 1, "; pivots count from 0");
    }
    if (code == 0 || p.status != nullptr) continue;
    fail(operation, ": item ", item, " of ", call.a_name,
         code > 0 ? " is singular: " : " is not finite: ", p.factors() ? "pivot " : "diagonal element ",
         max(code, -code) - 1, code > 0 ? " is zero" : " is infinite or NaN");
  }
}

// Calls run(problem, flags, bad_pointer), with a place for each item's status.
template <class Unit, class T, class Run>
void run_reporting(const site<Unit>& at, const checked_lu<T>& call, const Run& run) {
  lu_problem<T> p = call.problem;
  if (p.n == 0) p = {p.job, false, 0, p.count, 0, {}, {}, {}, p.status, p.status_stride};
  if (p.rhs == 0) p.b = {};
  const scratch<std::int32_t> own_status(at, p.status == nullptr ? p.count : 0);
  if (p.status == nullptr) {
    p.status = own_status.data();
    p.status_stride = 1;
  }
  const auto run_with = [&](lu_flags* flags) {
    gpu::with_checked_pointers(at, p.count, {{call.a_name, p.a.pointers}, {call.b_name, p.b.pointers}},
                               [&](int* bad_pointer) { run(p, flags, bad_pointer); });
  };
  if (!at.is_gpu()) {
    run_with(nullptr);
    return detail::throw_first_fault(at.operation, call, p.status, p.status_stride);
  }
  const gpu::host_result<lu_flags> flags(at);
  run_with(flags.data());
  if (flags.value().bad_pivot == 0 && (flags.value().singular == 0 || call.problem.status != nullptr)) return;
  std::vector<std::int32_t> codes(static_cast<std::size_t>((p.count - 1) * p.status_stride + 1));
  transfer(at.operation, at.where, p.status, device::host(), codes.data(), codes.size() * sizeof codes[0]);
  detail::throw_first_fault(at.operation, call, codes.data(), p.status_stride);
}

template <class Unit, class T>
void run_lu(const char* operation, const checked_lu<T>& call) {
  if (call.problem.count == 0) return;
  const site<Unit> at(operation, call.where);
  detail::run_reporting(at, call, [&](const lu_problem<T>& p, lu_flags* flags, int* bad_pointer) {
    if (!at.is_gpu()) return detail::cpu_lu(at, p);
    if (gpu::suits_small_lu(p)) return gpu::small_lu(at, p, {flags, bad_pointer});
    gpu::with_isa(at, [&](auto set) { gpu::blocked_lu<set()>(at, p, {flags, bad_pointer}); });
  });
}

template <class Unit, class T, class Out>
void run_log_determinant(const checked_lu<T>& call, const view<Out, 1>& out) {
  if (call.problem.count == 0) return;
  const site<Unit> at("log_determinant", call.where);
  const logarithm_output to{reinterpret_cast<char*>(out.data()), out.stride(0) * index_t{sizeof(Out)},
                            sizeof(real_t<Out>) == 8, is_complex<Out>};
  detail::run_reporting(at, call, [&](const lu_problem<T>& p, lu_flags* flags, int* bad_pointer) {
    at.is_gpu() ? gpu::log_determinant(at, p, to, {flags, bad_pointer}) : detail::cpu_log_determinant(at, p, to);
  });
}

}  // namespace league::detail
