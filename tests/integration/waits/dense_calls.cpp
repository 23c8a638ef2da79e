// Batches of pointers, and the dense solvers.
#include <league/blas.hpp>
#include <league/gemm_emulated.hpp>
#include <league/lu.hpp>

#include "support/pointers.hpp"
#include "waits/waits.hpp"

namespace league::test {
namespace {

TEST_CASE("a batch of pointers or with scalars for each item waits once", "[waits]") {
  auto a = numbers<float>(9, 40, 20, 20);
  auto c = numbers<float>(8, 40, 20, 20);
  auto x = numbers<float>(7, 40, 20);
  auto y = numbers<float>(6, 40, 20);
  const auto scalars = numbers<float>(5, 40);
  const auto matrices = by_pointers(a.view());
  const pointer_batch xs(pointers_to(x.view()), 20);
  const pointer_batch ys(pointers_to(y.view()), 20);
  check_waits("axpby", [&] { axpby(2, reshaped(x, 800), 3, reshaped(y, 800)); });
  check_waits("gemv of pointer_batches", [&] { gemv(scalars, matrices, xs, scalars, ys); });
  check_waits("ger of pointer_batches", [&] { ger(scalars, xs, ys, matrices); });
  check_waits("copy of a pointer_batch", [&] { league::copy(xs, y); });
  check_waits("gemm with scalars for each item", [&] { gemm(scalars, a, a, scalars, c); });
}

TEST_CASE("a product of bytes waits once, and an emulated one five times", "[waits]") {
  const auto bytes = numbers<std::int8_t>(100, 40, 40);
  auto sums = numbers<std::int32_t>(1, 40, 40);
  const auto a = numbers<float>(9, 20, 20);
  auto c = numbers<float>(8, 20, 20);
  check_waits("gemm of 8-bit types", [&] { gemm(bytes, bytes, sums); });
  check_waits("gemm_emulated in one panel", [&] { gemm_emulated(a, a, c); });
}

TEST_CASE("a dense solve waits once, for many small items as for one large one", "[waits]") {
  const index_t n = GENERATE(5, 70);
  const index_t count = n == 5 ? 100 : 1;
  const auto given = numbers<float>(10'007, count, n, n);
  auto a = numbers<float>(9, count, n, n);
  auto b = numbers<float>(8, count, n);
  auto pivots = numbers<std::int32_t>(1, count, n);
  auto logarithms = numbers<float>(1, count);
  const auto items = by_pointers(a.view());
  check_waits("invert", [&] { invert(given, items); });
  check_waits("lu_factor", [&] { lu_factor(items, pivots); }, [&] { league::copy(given, a); });
  check_waits("lu_solve", [&] { lu_solve(items, pivots, b); });
  check_waits("solve_triangular", [&] { solve_triangular(a, b); });
  check_waits("log_determinant", [&] { log_determinant(items, pivots, logarithms); });
}

}  // namespace
}  // namespace league::test
