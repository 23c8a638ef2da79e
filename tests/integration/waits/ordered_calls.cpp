// The sparse triangular solves, the preconditioners on them, and spgemm.
#include <league/preconditioners.hpp>
#include <league/spgemm.hpp>

#include "waits/waits.hpp"

namespace league::test {
namespace {

// The matrix has a level for each row.
TEST_CASE("triangular solves and spgemm wait as the manual says", "[waits]") {
  constexpr int n = 300;
  const auto a = laplacian(n);
  const auto b = numbers<double>(9, n);
  auto x = numbers<double>(8, n);
  triangular_plan<double> plan;
  gauss_seidel_preconditioner<double> smoother;
  ilu0_preconditioner<double> factors;
  check_waits("a triangular_plan", [&] { plan = triangular_plan(a); });
  check_waits("symmetric_gauss_seidel", [&] { smoother = symmetric_gauss_seidel(a); });
  check_waits("ilu0", [&] { factors = ilu0(a); });
  check_waits("ilu0's update_values", [&] { factors.update_values(); });
  check_waits("a triangular plan's solve", [&] { plan.solve(b, x); });
  check_waits("applying ilu0", [&] { factors(b, x); });
  check_waits("applying symmetric_gauss_seidel", [&] { smoother(b, x); });
  check_waits("smooth", [&] { smoother.smooth(b, x); });
  check_waits("spgemm", [&] { spgemm(a, a); });
}

}  // namespace
}  // namespace league::test
