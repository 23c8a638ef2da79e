// The sparse operations, behind interfaces that hide their types. Real and complex values are compiled apart.
#pragma once

#include <memory>

#include <league/kernels/krylov/options.hpp>

#include "call.hpp"

namespace league::c {

enum class solver { cg, gmres, bicgstab };

struct solver_call {
  solver method;
  const void* b;
  void* x;
  league_cg_options options;
};

}  // namespace league::c

struct league_preconditioner {
  league_csr of;

  explicit league_preconditioner(const league_csr& a) : of(a) {}
  virtual ~league_preconditioner() = default;
  virtual void apply(const void* r, void* z) const = 0;
  virtual void update_values() = 0;
  virtual league_csr factors() const { league::c::refuse("m is not from league_ilu0"); }
  virtual void smooth(const void* /*b*/, void* /*x*/) const {
    league::c::refuse("m is not from league_symmetric_gauss_seidel");
  }
};

struct league_spmv_plan {
  virtual ~league_spmv_plan() = default;
  virtual void multiply(double alpha, const void* x, double beta, void* y) const = 0;
  virtual void update_values() = 0;
  virtual league::cg_result solve(const league::c::solver_call& call) const = 0;
};

namespace league::c {

// sparse_of_type.hpp defines these.
template <class T>
struct sparse_operations {
  static void multiply(double alpha, const league_csr& a, const void* x, double beta, void* y);
  static std::unique_ptr<league_spmv_plan> plan(char trans, bool copies, const league_csr& a);
  static cg_result solve(const solver_call& call, device where, index_t n, league_operator a);
};

}  // namespace league::c
