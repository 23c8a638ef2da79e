// Sparse products, plans and conjugate gradients.
#include "sparse.hpp"

using namespace league;
using namespace league::c;

namespace {

template <class Visit>
void with_operations(const char* name, league_type type, const Visit& visit) {
  with_type(name, type, type_list<float, double, std::complex<float>, std::complex<double>>{},
            [&](auto tag) { visit(sparse_operations<typename decltype(tag)::type>{}); });
}

template <class Solve>
league_status solve(const char* function, const league_cg_options* options, league_cg_result* result,
                    const Solve& run) {
  static_assert(static_cast<int>(cg_stop::not_symmetric) == LEAGUE_CG_NOT_SYMMETRIC);
  return call(function, [&] {
    league_cg_result& out = required("result", result);
    const cg_result found = run(options != nullptr ? *options : league_cg_defaults());
    out = {found.iterations, found.relative_residual, found.converged ? 1 : 0, static_cast<int>(found.stop)};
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
  const cg_options usual;
  return {usual.tolerance, usual.max_iterations, 0, nullptr, nullptr, nullptr, nullptr};
}

league_status league_cg(const league_spmv_plan* a, const void* b, void* x, const league_cg_options* options,
                        league_cg_result* result) {
  return solve(__func__, options, result,
               [&](const league_cg_options& given) { return required("a", a).solve(b, x, given); });
}

league_status league_cg_operator(int device, league_type type, int64_t n, league_operator a, const void* b, void* x,
                                 const league_cg_options* options, league_cg_result* result) {
  return solve(__func__, options, result, [&](const league_cg_options& given) {
    cg_result found;
    with_operations("type", type,
                    [&](auto of) { found = of.solve(device_of(device), n, required("a", a), b, x, given); });
    return found;
  });
}
