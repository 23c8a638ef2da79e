// Fails each allocation in turn: the emulator's on a device, and operator new on the host. LeakSanitizer finds what the
// host leaks.
#include <atomic>
#include <limits>

#include <league/core/scratch.hpp>

#include "emulator/memory.hpp"
#include "stress/operations.hpp"
#include "support/catch.hpp"

namespace {

constexpr long unlimited = std::numeric_limits<long>::max();
std::atomic<long> host_allocations_left{unlimited};

}  // namespace

// The linker sends this program's calls of two forms of operator new here.
extern "C" {
void* __real__Znwm(std::size_t bytes);
void* __real__ZnwmSt11align_val_tRKSt9nothrow_t(std::size_t bytes, std::align_val_t to, const std::nothrow_t& tag);

void* __wrap__Znwm(std::size_t bytes) {
  if (host_allocations_left-- <= 0) throw std::bad_alloc();
  return __real__Znwm(bytes);
}

void* __wrap__ZnwmSt11align_val_tRKSt9nothrow_t(std::size_t bytes, std::align_val_t to, const std::nothrow_t& tag) {
  return host_allocations_left-- <= 0 ? nullptr : __real__ZnwmSt11align_val_tRKSt9nothrow_t(bytes, to, tag);
}
}

namespace league::test {
namespace {

bool succeeds_within(long allocations, device where, const std::function<void()>& call) {
  release_scratch(where);
  if (where.is_host()) {
    host_allocations_left = allocations;
  } else {
    emulator::fail_allocations_after(allocations);
  }
  bool succeeded = false;
  std::exception_ptr other;
  try {
    call();
    succeeded = true;
  } catch (const memory_error&) {
    succeeded = false;
  } catch (const std::bad_alloc&) {
    if (!where.is_host()) other = std::current_exception();
  } catch (...) {
    other = std::current_exception();
  }
  host_allocations_left = unlimited;
  emulator::fail_allocations_after(-1);
  if (other) std::rethrow_exception(other);
  return succeeded;
}

TEST_CASE("out of memory at any allocation, an operation throws, leaks nothing and leaves its inputs", "[stress]") {
  const device where = device::preferred();
  for (const operation& what : all_operations()) {
    CAPTURE(what.name);
    release_scratch(where);
    const long blocks = emulator::live_blocks();
    int call_number = 0;
    long failures = 0;
    const std::string result = what.run(where, [&](const std::function<void()>& call, const snapshot& inputs) {
      const std::string before = inputs();
      ++call_number;
      for (long allowed = 0; !succeeds_within(allowed, where, call); ++allowed, ++failures) {
        CAPTURE(call_number, allowed);
        const bool inputs_are_whole = inputs() == before;
        REQUIRE(inputs_are_whole);
      }
    });
    const bool has_usual_bits = result == run_plainly(what, where);
    CHECK(has_usual_bits);
    CHECK(failures > 0);
    release_scratch(where);
    CHECK(emulator::live_blocks() == blocks);
  }
}

}  // namespace
}  // namespace league::test
