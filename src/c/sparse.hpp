// The sparse operations, behind interfaces that hide their types. Real and complex values are compiled apart.
#pragma once

#include <memory>

#include <league/kernels/krylov/options.hpp>

#include "call.hpp"

struct league_spmv_plan {
  virtual ~league_spmv_plan() = default;
  virtual void multiply(double alpha, const void* x, double beta, void* y) const = 0;
  virtual void update_values() = 0;
  virtual league::cg_result solve(const void* b, void* x, const league_cg_options& options) const = 0;
};

namespace league::c {

// sparse_of_type.hpp defines these.
template <class T>
struct sparse_operations {
  static void multiply(double alpha, const league_csr& a, const void* x, double beta, void* y);
  static std::unique_ptr<league_spmv_plan> plan(char trans, bool copies, const league_csr& a);
  static cg_result solve(device where, index_t n, league_operator a, const void* b, void* x,
                         const league_cg_options& options);
};

}  // namespace league::c
