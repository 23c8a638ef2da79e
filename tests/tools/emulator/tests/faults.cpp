// The emulator must be able to fail: each test plants a fault in a kernel that is otherwise right.
#include <numeric>

#include <league/copy.hpp>

#include "emulator/machine.hpp"
#include "support/catch.hpp"
#include "support/devices.hpp"

namespace league::test {
namespace {

enum class planted { nothing, no_barrier, no_wait, barrier_in_branch, shuffle_in_branch };

// Reverses a team's numbers through shared memory.
template <class Arch = detail::gpu::current_arch>
struct reverse_kernel {
  static constexpr int threads = 128;

  struct shared {
    int numbers[threads];
  };

  int* data;
  planted fault;

  void operator()(detail::gpu::team t, shared& s) const {
    Arch::template copy_async<4>(&s.numbers[t.thread()], data + t.thread(), true);
    Arch::commit_copies();
    if (fault != planted::no_wait) Arch::template wait_for_copies<0>();
    if (fault == planted::shuffle_in_branch && t.lane() < 5) static_cast<void>(t.shuffle(1, 0));
    if (fault != planted::no_barrier && (fault != planted::barrier_in_branch || t.thread() > 0)) t.barrier();
    data[t.thread()] = s.numbers[threads - 1 - t.thread()];
    Arch::template wait_for_copies<0>();
  }
};

bool reverses(planted fault) {
  std::vector<int> numbers(reverse_kernel<>::threads);
  std::iota(numbers.begin(), numbers.end(), 0);
  auto data = to_device(device(0), view_of(numbers));
  detail::gpu::launch(site_of(data.where()), 1, reverse_kernel<>{data.data(), fault});
  return to_vector(data) == std::vector<int>(numbers.rbegin(), numbers.rend());
}

TEST_CASE("the emulator shows a missing barrier and a missing wait as wrong results") {
  CHECK(reverses(planted::nothing));
  CHECK_FALSE(reverses(planted::no_barrier));
  CHECK_FALSE(reverses(planted::no_wait));
}

TEST_CASE("the emulator reports a barrier or a shuffle that some threads skip, and then runs again") {
  CHECK_THROWS_WITH(reverses(planted::barrier_in_branch), contains("deadlock"));
  CHECK_THROWS_WITH(reverses(planted::shuffle_in_branch), contains("deadlock"));
  CHECK(reverses(planted::nothing));
}

}  // namespace
}  // namespace league::test
