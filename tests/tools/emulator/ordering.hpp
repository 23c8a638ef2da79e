// The memory model of device memory within one launch, after PTX's and C++'s. Two threads are ordered only by a chain
// of barriers, fences and atomics that read what a release published. A shuffle or a ballot orders nothing.
//
// - A plain access that conflicts with an unordered access of another thread is a fault. That covers a store after a
//   load too. Two races are allowed: a store that changes nothing, and a load beside a compare-and-swap or a fetch_or,
//   whose result says whether the load was out of date.
// - An atomic load may return an older value, until the thread is ordered after a newer one.
//
// Each 4 bytes remember a few accesses, and each atomic word a few values, so it may miss a race but invents none.
// It holds in tests with the tag [ordering], and with LEAGUE_EMULATOR_ORDERING=1 in all but those with [racy].
// Otherwise memory is sequentially consistent. Plain accesses arrive through AddressSanitizer's callbacks
// (tests/tools/CMakeLists.txt).
#pragma once

#include <cstddef>
#include <cstdint>

namespace league::emulator {

void check_ordering(bool is_on);

// For code inside a kernel. Other threads run before each.
enum class atomic_op { load, store, compare_and_swap, add, bitwise_or };
std::uint64_t atomic(atomic_op op, bool is_ordered, void* at, std::size_t bytes, std::uint64_t operand,
                     std::uint64_t expected);
void fence();

// The rest is for the scheduler.

struct thread_order;

void start_launch_order();

// Says which thread runs from now on, or none. The one before must have called end_turn.
void start_turn(thread_order* thread);
void end_turn();

// The threads of a team or of a warp, which have all arrived.
void order_at_barrier(thread_order* first, int count, bool is_team);

void note_load(const void* at, std::size_t bytes);

}  // namespace league::emulator
