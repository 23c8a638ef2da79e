// A GPU made of fibers, one for each thread. Several teams are in flight, and a seeded scheduler picks which thread
// runs next; a thread runs until it must wait. In half of the launches one warp runs as far ahead of the others as it
// can. LEAGUE_EMULATOR_SEED sets the seed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <stdexcept>

namespace league::emulator {

inline constexpr int lanes = LEAGUE_EMULATE_AMD ? 64 : 32;
inline constexpr int devices = 2;
inline constexpr int processors = 4;

// NVIDIA's are an A100 under LLVM 22, and under 19.
constexpr int team_bytes(int device) { return (LEAGUE_EMULATE_AMD ? 64 : (device == 0 ? 163 : 48)) << 10; }

// A kernel did what would hang or fault a GPU. Thrown by `run`.
struct fault : std::logic_error {
  using std::logic_error::logic_error;
};

std::uint32_t seed();

void run(int device, int teams, int threads, int shared_bytes, const std::function<void()>& body);

// The rest is for code inside a kernel.

int thread_id();
int team_id();
void* shared_memory();  // 0xFF bytes at first
void barrier();
void sync_warp();
void yield();
[[noreturn]] void raise(const char* what);

// Waits for every lane of the warp to bring `bytes` to the same instruction, and returns all of them, lane by lane.
inline constexpr std::size_t most_exchanged_bytes = 96;
const void* exchange(const char* instruction, const void* mine, std::size_t bytes);

// Here, and not in the header, where each lane's loop would be sanitized and not optimised.
std::uint64_t ballot(bool vote);

// The target is spoiled at once and gets its data only at the wait, so that a missing wait and an early reuse both
// show.
void copy_async(void* to, const void* from, int bytes);
void commit_copies();
void wait_for_copies(int pending_groups);

}  // namespace league::emulator
