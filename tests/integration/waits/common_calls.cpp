// The calls that programs make thousands of times, at sizes that take several teams.
#include <league/bicgstab.hpp>
#include <league/blas.hpp>
#include <league/cg.hpp>
#include <league/gmres.hpp>
#include <league/hash_map.hpp>
#include <league/kmeans.hpp>
#include <league/scan.hpp>
#include <league/sort.hpp>

#include "waits/waits.hpp"

namespace league::test {
namespace {

constexpr int n = 20'000;

TEST_CASE("a reduction, a scan, a selection, a sort, a find and a sparse product each wait once", "[waits]") {
  const auto x = numbers<double>(1000, n);
  auto y = numbers<double>(999, n);
  const auto once = [](
                        const char* name, const std::function<void()>& call,
                        const std::function<void()>& prepare = [] {}) {
    const long waits = waits_of(call, prepare);
    check_waits(name, waits);
    CHECK(waits == 1);
  };
  once("dot", [&] { dot(x, y); });
  once("reduce", [&] { reduce(x); });
  once("reduce", [&] { reduce(x, 0.0, [](double a, double b) { return a < b ? b : a; }); });
  once("inclusive_scan", [&] { inclusive_scan(x, y); });
  once("exclusive_scan", [&] { exclusive_scan(x, y); });
  once("copy_if", [&] { copy_if(x, y, [](double value) { return value < 500; }); });
  once("sort", [&] { league::sort(y); }, [&] { league::copy(x, y); });

  const csr_matrix<double> a = laplacian(n);
  once("spmv", [&] { spmv(1, a, x, 0, y); });
  once("spmv", [&] { spmv(1, a.view(), x, 0, y); });

  const auto keys = numbers<int>(5000, 5000);
  auto values = numbers<int>(9, 5000);
  hash_map<int, int> map(device::preferred(), 10'000);
  map.insert(keys, values);
  once("a table's find", [&] { map.find(keys, values); });
}

// A solve of 20 iterations may add a quarter, to start and end.
void check_solver(const std::string& name, long most, const std::function<void(int)>& solve,
                  const std::function<void()>& prepare) {
  CAPTURE(name);
  const long twenty = waits_of([&] { solve(20); }, prepare);
  const long more = twenty - waits_of([&] { solve(16); }, prepare);
  CHECK(more % 4 == 0);
  CHECK(more / 4 <= most);
  CHECK(4 * twenty <= 5 * 20 * most);
  check_waits("an iteration of " + name, more / 4);
  check_waits("the start and end of " + name, twenty - 20 * (more / 4));
}

TEST_CASE("an iteration of cg or gmres waits twice, and one of bicgstab four times", "[waits]") {
  const csr_matrix<double> a = laplacian(2500);
  const spmv_plan plan(a);
  const auto b = numbers<double>(100, a.rows());
  auto x = numbers<double>(1, a.rows());
  const auto zero = [&] { fill(x, 0); };
  check_solver("cg", 2, [&](int steps) { REQUIRE(cg(plan, b, x, {0, steps}).iterations == steps); }, zero);
  check_solver("cg", 2, [&](int steps) { REQUIRE(cg(a, b, x, {0, steps, true}).iterations == steps); }, zero);
  check_solver("gmres", 2, [&](int steps) { REQUIRE(gmres(plan, b, x, {0, steps}).iterations == steps); }, zero);
  check_solver("bicgstab", 4, [&](int steps) { REQUIRE(bicgstab(plan, b, x, {0, steps}).iterations == steps); }, zero);
}

TEST_CASE("an iteration of kmeans waits at most five times", "[waits]") {
  // The centroids start together at one end of a line of points, and spread slowly.
  tensor<float, 2> line(device::host(), 600, 12);
  for (int row = 0; row < 600; ++row) {
    for (int col = 0; col < 12; ++col) line(row, col) = static_cast<float>(row * (1 + col % 2));
  }
  const auto points = to_device(device::preferred(), line);
  tensor<float, 2> centroids(device::preferred(), 17, 12);
  tensor<std::int32_t, 1> labels(device::preferred(), 600);
  const auto solve = [&](int steps) {
    REQUIRE(kmeans(points, centroids, labels, {kmeans_init::given, steps, 0}).iterations == steps);
  };
  check_solver("kmeans", 5, solve, [&] { league::copy(points.slice(0, 0, 17), centroids); });
}

}  // namespace
}  // namespace league::test
