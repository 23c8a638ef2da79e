#include "emulator/memory.hpp"

#include <omp.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include <league/core/scratch.hpp>

#include "emulator/machine.hpp"

namespace league::emulator {
namespace {

constexpr std::size_t capacity = std::size_t{8} << 30;

// A larger block is there for its addresses, and its pages stay untouched.
constexpr std::size_t most_watched_bytes = std::size_t{64} << 20;

struct block {
  std::size_t bytes;
  int device;
};

struct memory {
  std::mutex mutex;
  std::map<char*, block> blocks;
  call_counts counts{};
  long allocations_left = -1;
};

memory& the_memory() {
  static memory& instance = *new memory;
  return instance;
}

void set_reachable(const std::pair<char* const, block>& entry, bool reachable) {
  if (entry.second.bytes > most_watched_bytes) return;
  (reachable ? __asan_unpoison_memory_region : __asan_poison_memory_region)(entry.first, entry.second.bytes);
}

// Whether the range is on that device, or for the host whether it starts on none.
bool expose(const char* first, std::size_t bytes, int device, bool reachable) {
  auto after = the_memory().blocks.upper_bound(const_cast<char*>(first));
  if (after == the_memory().blocks.begin()) return device == devices;
  const auto& entry = *--after;
  if (first >= entry.first + entry.second.bytes) return device == devices;
  set_reachable(entry, reachable);
  return entry.second.device == device && first + bytes <= entry.first + entry.second.bytes;
}

void expose_device(int device, bool reachable) {
  for (const auto& entry : the_memory().blocks) {
    if (entry.second.device == device) set_reachable(entry, reachable);
  }
}

}  // namespace

device_access::device_access(int device) : lock_(the_memory().mutex), device_(device) {
  expose_device(device_, true);
  ++the_memory().counts.launches;
}

device_access::~device_access() { expose_device(device_, false); }

std::size_t device_bytes_from(const char* at) {
  auto after = the_memory().blocks.upper_bound(const_cast<char*>(at));
  if (after == the_memory().blocks.begin()) return 0;
  --after;
  const char* const end = after->first + after->second.bytes;
  return at < end ? static_cast<std::size_t>(end - at) : 0;
}

bool are_pooled_words_zero() {
  using detail::block_contents;
  bool are_zero = true;
  for (int number = 0; number <= devices; ++number) {
    const device where(number);
    std::vector<detail::scratch_block> idle;
    for (const block_contents contents : {block_contents::zeros, block_contents::tagged}) {
      for (detail::scratch_block b; (b = detail::scratch_pool::of(where).take(1, contents)).memory.size() > 0;) {
        std::vector<char> bytes(contents == block_contents::zeros ? b.memory.size() : sizeof(std::uint64_t));
        detail::transfer("test", where, b.memory.data(), device::host(), bytes.data(), bytes.size());
        are_zero = are_zero && std::all_of(bytes.begin(), bytes.end(), [](char byte) { return byte == 0; });
        idle.push_back(std::move(b));
      }
    }
    for (detail::scratch_block& b : idle) detail::scratch_pool::give_back(std::move(b));
  }
  return are_zero;
}

call_counts calls() {
  const std::lock_guard lock(the_memory().mutex);
  return the_memory().counts;
}

long live_blocks() {
  const std::lock_guard lock(the_memory().mutex);
  return static_cast<long>(the_memory().blocks.size());
}

void fail_allocations_after(long count) {
  const std::lock_guard lock(the_memory().mutex);
  the_memory().allocations_left = count;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int omp_get_num_devices() { return devices; }
int omp_get_initial_device() { return devices; }

void* omp_target_alloc(std::size_t bytes, int device) {
  const std::lock_guard lock(the_memory().mutex);
  if (the_memory().allocations_left == 0) return nullptr;
  if (the_memory().allocations_left > 0) --the_memory().allocations_left;
  void* first = nullptr;
  if (bytes == 0 || bytes > capacity || posix_memalign(&first, 256, bytes) != 0) return nullptr;
  if (bytes <= most_watched_bytes) std::memset(first, 0xFF, bytes);
  ++the_memory().counts.allocations;
  set_reachable(*the_memory().blocks.emplace(static_cast<char*>(first), block{bytes, device}).first, false);
  return first;
}

void omp_target_free(void* first, int device) {
  const std::lock_guard lock(the_memory().mutex);
  if (!expose(static_cast<char*>(first), 0, device, true)) std::abort();
  the_memory().blocks.erase(static_cast<char*>(first));
  std::free(first);
}

int omp_target_memcpy(void* to, const void* from, std::size_t bytes, std::size_t to_offset, std::size_t from_offset,
                      int target, int source) {
  const std::lock_guard lock(the_memory().mutex);
  char* const out = static_cast<char*>(to) + to_offset;
  const char* const in = static_cast<const char*>(from) + from_offset;
  const bool valid = expose(out, bytes, target, true) && expose(in, bytes, source, true);
  if (valid) std::memcpy(out, in, bytes);
  expose(out, bytes, target, false);
  expose(in, bytes, source, false);
  ++the_memory().counts.transfers;
  return valid ? 0 : 1;
}

void* llvm_omp_target_alloc_host(std::size_t bytes, int /*device*/) { return std::malloc(bytes); }

// No map clause reaches these devices.
void* omp_get_mapped_ptr(const void* /*host*/, int /*device*/) { return nullptr; }
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace league::emulator

std::optional<league::detail::device_facts> league::detail::emulated_facts(int number) {
#if LEAGUE_EMULATE_AMD
  device_facts facts{device_kind::amd, isa_mfma, emulator::lanes, emulator::processors, "gfx90a"};
#else
  device_facts facts{device_kind::nvidia, isa_mma, emulator::lanes, emulator::processors, "900"};
#endif
  facts.team_bytes = emulator::team_bytes(number);
  return facts;
}

// libomp leaks a buffer for each thread that a smaller team leaves out.
extern "C" const char* __lsan_default_suppressions() { return "leak:libomp.so\n"; }
