// Devices, their scratch, and memory that the user's own regions share with league.
#include <cstdlib>
#include <thread>

#include <league/blas.hpp>

#include "support/catch.hpp"
#include "support/devices.hpp"

namespace league::test {
namespace {

TEST_CASE("the suite runs on the device that it was meant for") {
  const char* const expected = std::getenv("LEAGUE_TEST_EXPECT");
  const device found = device::preferred();
  INFO("the device is " << found.name());
  const char* const kinds[] = {found.is_host() ? "host" : "cpu", "nvidia", "amd"};
  if (expected != nullptr) CHECK(kinds[static_cast<int>(found.kind())] == std::string(expected));
  if (found.kind() == device_kind::cpu) {
    CHECK_THROWS_WITH(device::gpu(), contains("Likely reasons"));
  } else {
    CHECK(device::gpu() == found);
    CHECK_THAT(found.name(), contains(found.kind() == device_kind::amd ? "AMD gfx" : "NVIDIA sm_"));
  }
}

TEST_CASE("device numbers are OpenMP's, and one that does not exist is a clear error") {
  CHECK(device::host().number() == omp_get_initial_device());
  CHECK(device(omp_get_initial_device()) == device::host());
  CHECK(device::host().kind() == device_kind::cpu);
  CHECK_THROWS_WITH(device(99), contains("there is no device 99"));
  CHECK_THROWS_AS(device(-3), device_error);
}

TEST_CASE("the scratch pool lends a block again, and keeps to its limit") {
  const device where = device::preferred();
  release_scratch(where);
  const auto borrow = [&](index_t bytes) { return detail::scratch<char>("test", where, bytes).data(); };
  const void* const first = borrow(1000);
  CHECK(static_cast<const void*>(borrow(600)) == first);
  CHECK(scratch_size(where) == 1000);
  borrow(5000);
  CHECK(scratch_size(where) == 5000);  // growing requests do not pile up
  set_scratch_limit(where, 4000);
  CHECK(scratch_size(where) == 0);
  CHECK(static_cast<const void*>(borrow(5000)) != nullptr);
  CHECK(scratch_size(where) == 0);
  set_scratch_limit(where, std::numeric_limits<std::size_t>::max());
  borrow(100);
  CHECK(scratch_size(where) == 100);
  CHECK_THROWS_AS(borrow(index_t{1} << 55), memory_error);
  CHECK(scratch_size(where) == 0);
}

double sum_of(double value, index_t count) {
  tensor<double, 1> x(device::preferred(), count);
  fill(x, value);
  return dot(x, x) / value;
}

TEST_CASE("operations are safe from many host threads, and from inside a parallel region") {
  constexpr int count = 8;
  constexpr index_t length = 40000;
  std::array<double, count> from_threads{};
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    threads.emplace_back([&from_threads, i] { from_threads[i] = sum_of(static_cast<double>(i + 1), length); });
  }
  for (std::thread& thread : threads) thread.join();
  std::array<double, count> from_region{};
#pragma omp parallel for num_threads(3)
  for (std::size_t i = 0; i < count; ++i) from_region[i] = sum_of(static_cast<double>(i + 1), length);
  for (std::size_t i = 0; i < count; ++i) CHECK(from_threads[i] == static_cast<double>(i + 1) * length);
  CHECK(from_region == from_threads);
}

// The emulator runs league's kernels, but not the user's regions, and has no driver.
#ifndef LEAGUE_GPU_EMULATOR

TEST_CASE("NVIDIA's driver spins in a wait exactly if OMP_WAIT_POLICY is active", "[wait_policy]") {
  const char* const policy = std::getenv("OMP_WAIT_POLICY");
  const bool is_active = policy != nullptr && policy == std::string("active");
  for (const device where : some_devices()) {
    if (where.kind() != device_kind::nvidia) continue;
    const auto get_state = detail::cuda_function<int, unsigned*, int*>("cuDevicePrimaryCtxGetState");
    unsigned flags = 0;
    int is_in_use = 0;
    REQUIRE(get_state(where.number(), &flags, &is_in_use) == 0);
    CHECK(flags % 8 == (is_active ? 1 : 4));  // CU_CTX_SCHED_SPIN, or CU_CTX_SCHED_BLOCKING_SYNC
  }
}

TEST_CASE("league works on what a map clause put on the device, and refuses what it did not") {
  const device where = device::preferred();
  std::vector<double> values(100, 1);
  double* const data = values.data();
  [[maybe_unused]] const int number = where.number();
#pragma omp target data map(tofrom : data[0 : 60]) device(number) if (!where.is_host())
  {
    const auto part = mapped(where, data + 10, 50);
    axpy(2, part, part);
    CHECK(mapped(where, data, 0).size() == 0);
    if (!where.is_host()) {
      CHECK_THROWS_WITH(mapped(where, view_of(values)), contains("not all in one mapping"));
      CHECK_THROWS_WITH(mapped(where, data + 70, 5), contains("are not mapped"));
    }
  }
  CHECK(std::vector<double>{values[9], values[10], values[59], values[60]} == std::vector<double>{1, 3, 3, 1});
}

TEST_CASE("a view is firstprivate in the user's own target region") {
  tensor<double, 2> t(device::preferred(), 2, 3);
  const auto v = transposed(t);
  [[maybe_unused]] const int number = t.where().number();
  [[maybe_unused]] const bool offloads = !t.where().is_host();
#pragma omp target teams distribute parallel for firstprivate(v) device(number) if (offloads)
  for (int i = 0; i < 6; ++i) v(i / 2, i % 2) = i;
  CHECK(to_vector(t) == std::vector<double>{0, 2, 4, 1, 3, 5});
}

#endif

}  // namespace
}  // namespace league::test
