// Sparse products, plans and the iterative solvers.
#include "sparse.hpp"

using namespace league;
using namespace league::c;

namespace {

template <class Visit>
void with_operations(const char* name, league_type type, const Visit& visit) {
  with_type(name, type, blas_types{}, [&](auto tag) { visit(sparse_operations<typename decltype(tag)::type>{}); });
}

league_cg_result result_of(const cg_result& found) {
  static_assert(static_cast<int>(cg_stop::breakdown) == LEAGUE_CG_BREAKDOWN);
  return {found.iterations, found.relative_residual, found.converged ? 1 : 0, static_cast<int>(found.stop), found.row};
}

solver_call call_of(solver method, const void* b, void* x, const league_cg_options* options) {
  return {method, b, x, options != nullptr ? *options : league_cg_defaults()};
}

league_status solve(const char* function, const solver_call& request, const league_spmv_plan* a,
                    league_cg_result* result) {
  return call(function, [&] {
    league_cg_result& out = required("result", result);
    out = result_of(required("a", a).solve(request));
  });
}

league_status solve(const char* function, const solver_call& request, int device, league_type type, index_t n,
                    league_operator a, league_cg_result* result) {
  return call(function, [&] {
    league_cg_result& out = required("result", result);
    with_operations("type", type,
                    [&](auto of) { out = result_of(of.solve(request, device_of(device), n, required("a", a))); });
  });
}

league_status create_plan(const char* function, char trans, bool copies, const league_csr* a, league_spmv_plan** plan) {
  return call(function, [&] {
    required("plan", plan) = nullptr;
    with_operations("value_type", required("a", a).value_type,
                    [&](auto of) { *plan = of.plan(trans_of("trans", trans), copies, *a).release(); });
  });
}

}  // namespace

league_status league_spmv(double alpha, const league_csr* a, const void* x, double beta, void* y) {
  return call(__func__, [&] {
    with_operations("value_type", required("a", a).value_type, [&](auto of) { of.multiply(alpha, *a, x, beta, y); });
  });
}

league_status league_spmv_plan_create(char trans, const league_csr* a, league_spmv_plan** plan) {
  return create_plan(__func__, trans, false, a, plan);
}

league_status league_spmv_plan_create_copy(char trans, const league_csr* a, league_spmv_plan** plan) {
  return create_plan(__func__, trans, true, a, plan);
}

league_status league_spmv_plan_multiply(double alpha, const league_spmv_plan* plan, const void* x, double beta,
                                        void* y) {
  return call(__func__, [&] { required("plan", plan).multiply(alpha, x, beta, y); });
}

league_status league_spmv_plan_update_values(league_spmv_plan* plan) {
  return call(__func__, [&] { required("plan", plan).update_values(); });
}

void league_spmv_plan_destroy(league_spmv_plan* plan) { delete plan; }

league_cg_options league_cg_defaults() {
  const gmres_options usual;
  return {usual.tolerance, usual.max_iterations, 0, nullptr, nullptr, nullptr, nullptr, nullptr, usual.restart};
}

league_status league_cg(const league_spmv_plan* a, const void* b, void* x, const league_cg_options* options,
                        league_cg_result* result) {
  return solve(__func__, call_of(solver::cg, b, x, options), a, result);
}

league_status league_cg_operator(int device, league_type type, int64_t n, league_operator a, const void* b, void* x,
                                 const league_cg_options* options, league_cg_result* result) {
  return solve(__func__, call_of(solver::cg, b, x, options), device, type, n, a, result);
}

league_status league_gmres(const league_spmv_plan* a, const void* b, void* x, const league_cg_options* options,
                           league_cg_result* result) {
  return solve(__func__, call_of(solver::gmres, b, x, options), a, result);
}

league_status league_gmres_operator(int device, league_type type, int64_t n, league_operator a, const void* b, void* x,
                                    const league_cg_options* options, league_cg_result* result) {
  return solve(__func__, call_of(solver::gmres, b, x, options), device, type, n, a, result);
}

league_status league_bicgstab(const league_spmv_plan* a, const void* b, void* x, const league_cg_options* options,
                              league_cg_result* result) {
  return solve(__func__, call_of(solver::bicgstab, b, x, options), a, result);
}

league_status league_bicgstab_operator(int device, league_type type, int64_t n, league_operator a, const void* b,
                                       void* x, const league_cg_options* options, league_cg_result* result) {
  return solve(__func__, call_of(solver::bicgstab, b, x, options), device, type, n, a, result);
}
