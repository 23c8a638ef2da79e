// What only the emulator can count: allocations, transfers and launches.
#include <league/algorithm.hpp>
#include <league/blas.hpp>
#include <league/sort.hpp>

#include "emulator/memory.hpp"
#include "support/line.hpp"

namespace league::test {
namespace {

TEST_CASE("a strided copy between devices is one transfer") {
  tensor<float, 2> from(device(0), 40, 50);
  tensor<float, 2> to(device(1), 60, 40);
  fill(from, 3);
  const long before = emulator::calls().transfers;
  copy(from.slice(1, 5, 35), transposed(to).slice(1, 10, 40));
  CHECK(emulator::calls().transfers == before + 1);
  CHECK(to_vector(to.slice(0, 10, 40)) == std::vector<float>(1200, 3));
}

TEST_CASE("a repeated call allocates nothing") {
  tensor<float, 1> x(device(0), 5000);
  fill(x, 2);
  CHECK(dot(x, x) == 20000);
  const long before = emulator::calls().allocations;
  CHECK(dot(x, x) == 20000);
  CHECK(emulator::calls().allocations == before);
}

struct triple {
  int parts[3];
};

TEST_CASE("a small sort is one launch, whatever its values") {
  tensor<int, 1> keys(device(0), 3000);
  tensor<triple, 1> values(device(0), 3000);
  iota(keys, 0, -7919);
  const long before = emulator::calls().launches;
  sort_pairs(keys, values);
  CHECK(emulator::calls().launches == before + 1);
  CHECK(to_vector(keys) == generate(3000, [](index_t i) { return static_cast<int>(7919 * (i - 2999)); }));
}

TEST_CASE("a sort that runs out of memory at any allocation leaves its keys and values") {
  if (device::preferred().is_host()) return;
  const index_t n = 5000;
  line<int> keys(generate(n, [](index_t i) { return static_cast<int>(n - i); }));
  line<triple> values(generate(n, [](index_t i) { return triple{{static_cast<int>(i), 1, 2}}; }), 2);
  long allowed = 0;
  for (;; ++allowed) {
    release_scratch(device::preferred());
    emulator::fail_allocations_after(allowed);
    try {
      sort_pairs(keys.there(), values.there());
      break;
    } catch (const memory_error&) {
      emulator::fail_allocations_after(-1);
      keys.require_untouched();
      values.require_untouched();
    }
  }
  CHECK(allowed >= 4);
  CHECK(values.result().front().parts[0] == n - 1);
  emulator::fail_allocations_after(0);
  CHECK_NOTHROW(sort_pairs(keys.there(), values.there()));  // the pool has all that it needs now
  emulator::fail_allocations_after(-1);
}

}  // namespace
}  // namespace league::test
