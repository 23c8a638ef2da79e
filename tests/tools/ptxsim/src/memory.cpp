#include "memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace ptxsim {
namespace {

constexpr u64 kArenaSize = u64{1} << 39, kGranule = 1 << 16, kGranules = kArenaSize / kGranule;
constexpr u64 kFirstGranule = 8 * kWindowSize / kGranule;

// Every granule of an allocation, and an unused one after it, holds this record.
struct Record {
  u64 begin, size;
  u8 device;
  Origin origin;
  bool live;
};

u8* reserve(u64 size, int protection) {
  void* p = mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (p == MAP_FAILED) die("cannot reserve address space for the device (is ulimit -v set?)");
  madvise(p, size, MADV_DONTDUMP);
  return static_cast<u8*>(p);
}

struct sigaction previousHandler;
void explainHostFault(int, siginfo_t* info, void*) {
  constexpr Text message = "ptxsim: error: host code dereferenced a device pointer\n";
  if (isDeviceAddress(u64(info->si_addr))) (void)!write(2, message.data(), message.size());
  sigaction(SIGSEGV, &previousHandler, nullptr);  // the access repeats and is fatal
}

struct Arena {
  u64 base = roundUp(u64(reserve(kArenaSize + (u64{1} << 32), PROT_NONE)), u64{1} << 32);
  u8* bytes = reserve(kArenaSize, PROT_READ | PROT_WRITE);
  Record* records = reinterpret_cast<Record*>(reserve(kGranules * sizeof(Record), PROT_READ | PROT_WRITE));
  u64 cursor = kFirstGranule;  // only moves on, so freed addresses stay invalid for long
  std::map<u64, u64> hostVisible;
  std::array<u64, 16> used{}, heapUsed{}, heapLimit;

  Arena() {
    heapLimit.fill(8 << 20);
    struct sigaction action{};
    action.sa_sigaction = explainHostFault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &previousHandler);
  }

  // The first of `count` free granules in a row, or 0.
  u64 findRoom(u64 count) {
    for (u64 run = 0, tried = 0; tried < 2 * kGranules; ++tried) {
      if (cursor == kGranules) cursor = kFirstGranule, run = 0;
      run = records[cursor++].live ? 0 : run + 1;
      if (run == count) return cursor - count;
    }
    return 0;
  }
  u64& account(int device, Origin origin) { return (origin == Origin::DeviceMalloc ? heapUsed : used)[device]; }
};

Arena& arena() {
  static Arena& a = *new Arena;
  return a;
}

u64 granulesFor(u64 lead, u64 size) { return roundUp(lead + size, kGranule) / kGranule + 1; }

}  // namespace

u64 windowBase(Window window) { return arena().base + u64(window) * kWindowSize; }
bool isDeviceAddress(u64 address) { return address - arena().base < kArenaSize; }
u64 bytesInUse(int device) { return arena().used[device]; }
u64& mallocHeapLimit(int device) { return arena().heapLimit[device]; }

u64 allocate(int device, u64 size, Origin origin, u64 align) {
  Arena& a = arena();
  const u64 limit = origin == Origin::DeviceMalloc ? a.heapLimit[device] : options().memory;
  if (size > limit || a.account(device, origin) + size > limit) return 0;
  const u64 lead = roundUp(256, align);  // aligned as CUDA promises and no better
  const u64 count = granulesFor(lead, size), first = a.findRoom(count);
  if (!first) return 0;
  const u64 offset = first * kGranule + lead;
  std::fill_n(a.records + first, count, Record{a.base + offset, size, u8(device), origin, true});
  std::memset(a.bytes + offset, 0xFF, size);
  a.account(device, origin) += size;
  return a.base + offset;
}

void* allocateHostVisible(u64 size) {
  void* p = size > options().memory ? nullptr : std::aligned_alloc(256, roundUp(size, 256));
  if (!p) return nullptr;
  arena().hostVisible[u64(p)] = size;
  return std::memset(p, 0xFF, size);
}

bool deallocate(u64 address, Origin origin) {
  Arena& a = arena();
  if (origin == Origin::Api && a.hostVisible.erase(address)) {
    std::free(reinterpret_cast<void*>(address));
    return true;
  }
  if (!isDeviceAddress(address)) return false;
  const u64 first = (address - a.base) / kGranule;
  const Record r = a.records[first];
  if (!r.live || r.begin != address || r.origin != origin) return false;
  const u64 count = granulesFor(address % kGranule, r.size);
  for (u64 i = 0; i < count; ++i) a.records[first + i].live = false;
  madvise(a.bytes + first * kGranule, count * kGranule, MADV_DONTNEED);
  a.account(r.device, origin) -= r.size;
  return true;
}

Span findAllocation(u64 address, u64 size, int device, bool writing, std::string& problem) {
  Arena& a = arena();
  if (!isDeviceAddress(address)) {
    if (auto it = a.hostVisible.upper_bound(address); it != a.hostVisible.begin()) {
      --it;
      const Span span{it->first, it->second, reinterpret_cast<u8*>(it->first)};
      if (span.holds(address, size)) return span;
    }
    problem = address < kGranule ? "null pointer" : "not device memory (a host pointer or a wild one)";
    return {};
  }
  const Record& r = a.records[(address - a.base) / kGranule];
  const Span span{r.begin, r.size, a.bytes + (r.begin - a.base)};
  if (!r.begin)
    problem = "out of bounds: no allocation is near";
  else if (!r.live)
    problem = format("freed memory (an allocation of %lu bytes)", r.size);
  else if (!span.holds(address, size))
    problem = format("out of bounds: offset %ld in an allocation of %lu bytes", i64(address - r.begin), r.size);
  else if (device != kAnyDevice && device != r.device)
    problem = format("memory of another device (%d)", r.device);
  else if (writing && r.origin == Origin::Constant)
    problem = "constant memory is read-only";
  else
    return span;
  return {};
}

}  // namespace ptxsim
