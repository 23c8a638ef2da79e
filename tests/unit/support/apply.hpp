// The least operation that takes a callable, built as the library's are. A GEMM for each lambda would take minutes.
#pragma once

#include <league/core/tensor.hpp>
#include <league/cpu/launch.hpp>
#include <league/gpu/launch.hpp>

namespace league::test {

template <class Named>
struct call_kernel {
  using shared = detail::gpu::no_shared;
  static constexpr int threads = 64;

  Named function;
  int* result;

  void operator()(detail::cpu::team /*t*/) const { *result = function.value(); }

  void operator()(detail::gpu::team t, shared& /*none*/) const {
    if (t.thread() == 0) *result = function.value();
  }
};

template <class F, class Unit = detail::this_unit>
int call_on_device(F function) {
  using name = detail::named_t<Unit, F>;
  const detail::site<Unit> at("test", device::preferred());
  tensor<int, 1> result(at.where, 1);
  const call_kernel<name> kernel{{function}, result.data()};
  if (at.is_gpu()) {
    name::check_unique(at.operation);
    detail::gpu::launch(at, 1, kernel);
  } else {
    detail::cpu::launch(at, 1, kernel);
  }
  return detail::fetch(at.operation, at.where, result.data());
}

// From core/other_unit.cpp.
int other_unit_lambda();
int other_unit_functor();
index_t other_unit_count();

}  // namespace league::test
