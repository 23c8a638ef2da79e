#include "emulator/ordering.hpp"

#include <array>
#include <cstring>
#include <random>
#include <string>
#include <unordered_map>
#include <utility>

#include "emulator/clock.hpp"
#include "emulator/memory.hpp"
#include "emulator/sites.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void __asan_loadN(const void*, std::size_t);
void __asan_storeN(const void*, std::size_t);
}
// NOLINTEND(bugprone-reserved-identifier)

namespace league::emulator {
namespace {

constexpr std::size_t page_bytes = 256;  // the alignment of a block of device memory
constexpr std::size_t most_pages = 1 << 16;
constexpr std::size_t most_values = 4;
constexpr std::size_t most_observers = 16;

// A checked update is a compare-and-swap or a fetch_or.
enum class use : std::uint8_t { load, store, atomic_load, atomic_store, checked_update };

bool writes(use how) { return how != use::load && how != use::atomic_load; }

bool conflict(use a, use b) {
  if (a == use::store || b == use::store) return true;
  return (a == use::load && b == use::atomic_store) || (b == use::load && a == use::atomic_store);
}

struct access {
  const void* code;
  agent thread;
  std::uint32_t time;
  use how;
  std::uint8_t mask;  // of the cell's bytes
};

// The last store, two loads and two atomic writes.
using cell = std::array<access, 5>;

struct page {
  std::size_t bytes;  // that belong to the block
  std::array<cell, page_bytes / 4> cells;
};

// One value that an aligned 8 bytes have held.
struct version {
  std::uint64_t value;
  vector_clock published;
  std::vector<std::pair<agent, std::uint32_t>> observers;  // who wrote or read it, and when
};

// A store that races, unless it turns out to have changed nothing.
struct suspect {
  const char* at;
  std::array<char, 4> before;
  access earlier;
  access later;
};

struct launch_order {
  bool is_on = false;
  std::uint32_t now = 0;
  std::mt19937 random{seed()};
  std::unordered_map<std::uintptr_t, page> pages;
  std::array<std::pair<std::uintptr_t, page*>, 1024> recent{};  // null for memory that is not the device's
  std::unordered_map<std::uintptr_t, std::vector<version>> versions;
  std::vector<suspect> suspects;
  std::string failure;
};

launch_order& order = *new launch_order;

// Null outside kernels, and while this file runs: it may call the instrumented copy of an inline function.
[[gnu::tls_model("local-exec")]] thread_local thread_order* running = nullptr;

struct unobserved {
  thread_order* const thread = std::exchange(running, nullptr);

  unobserved() = default;
  unobserved(const unobserved&) = delete;
  unobserved& operator=(const unobserved&) = delete;
  ~unobserved() { running = thread; }
};

std::string describe(const access& a) {
  constexpr const char* names[] = {"a load", "a store", "an atomic load", "an atomic write", "an atomic write"};
  return std::string(names[static_cast<int>(a.how)]) + " by thread " + std::to_string(a.thread % 1024) + " of team " +
         std::to_string(a.thread >> 11) + " at " + source_of(a.code);
}

[[noreturn]] void report(const access& earlier, const access& later) {
  order.failure = "data race: nothing orders " + describe(earlier) + " before " + describe(later);
  raise(order.failure.c_str());
}

void judge_suspects() {
  for (const suspect& s : order.suspects) {
    for (int i = 0; i < 4; ++i) {
      if (((s.earlier.mask & s.later.mask) >> i & 1) != 0 && s.at[i] != s.before[i]) report(s.earlier, s.later);
    }
  }
  order.suspects.clear();
}

page* page_of(std::uintptr_t address) {
  const std::uintptr_t number = address / page_bytes;
  auto& [cached, found] = order.recent[number % order.recent.size()];
  if (cached != number) {
    cached = number;
    const std::size_t bytes = device_bytes_from(reinterpret_cast<const char*>(number * page_bytes));
    const bool is_watched = bytes > 0 && (order.pages.size() < most_pages || order.pages.count(number) > 0);
    found = is_watched ? &order.pages[number] : nullptr;
    if (is_watched) found->bytes = bytes;
  }
  return found != nullptr && address % page_bytes < found->bytes ? found : nullptr;
}

void visit(const thread_order& me, cell& earlier, const char* at, const access& mine) {
  for (const access& other : earlier) {
    if ((other.mask & mine.mask) == 0 || !conflict(other.how, mine.how) || me.is_after(other.thread, other.time))
      continue;
    if (!writes(mine.how)) report(other, mine);
    order.suspects.push_back({at, {at[0], at[1], at[2], at[3]}, other, mine});
  }
  std::size_t slot = mine.how == use::store ? 0 : (writes(mine.how) ? 3 : 1);
  if (slot > 0 && earlier[slot].mask != 0 && !me.is_after(earlier[slot].thread, earlier[slot].time)) ++slot;
  earlier[slot] = mine;
}

// False if the memory is not the device's.
bool record(const thread_order& me, const void* first, std::size_t bytes, use how, const void* code) {
  const auto begin = reinterpret_cast<std::uintptr_t>(first);
  if (page_of(begin) == nullptr) return false;
  judge_suspects();
  for (std::uintptr_t at = begin / 4 * 4; at < begin + bytes; at += 4) {
    page* const shadow = page_of(at);
    if (shadow == nullptr) break;
    const unsigned from_begin = at < begin ? 15U << (begin - at) : 15U;
    const unsigned to_end = at + 4 > begin + bytes ? 15U >> (at + 4 - begin - bytes) : 15U;
    visit(me, shadow->cells[at % page_bytes / 4], reinterpret_cast<const char*>(at),
          {code, me.id, order.now, how, static_cast<std::uint8_t>(from_begin & to_end)});
  }
  return true;
}

[[gnu::noinline]] void record_plain(const void* at, std::size_t bytes, use how, const void* code) {
  const unobserved inside;
  record(*inside.thread, at, bytes, how, code);
}

// Most accesses are to the stack, just above this frame.
[[gnu::always_inline]] inline void note(const void* at, std::size_t bytes, use how) {
  if (running == nullptr) return;
  const auto above =
      reinterpret_cast<std::uintptr_t>(at) - reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  if (above > 16384) record_plain(at, bytes, how, __builtin_return_address(0));
}

// The usual case, which saves a second call. AddressSanitizer's shadow on x86-64 Linux has a zero for 8 valid bytes.
template <int Bytes>
[[gnu::always_inline]] inline bool needs_no_check(const void* at) {
  const auto* const shadow = reinterpret_cast<const char*>((reinterpret_cast<std::uintptr_t>(at) >> 3) + 0x7fff8000);
  const bool is_valid = shadow[0] == 0
                            ? Bytes < 16 || shadow[1] == 0
                            : static_cast<int>(reinterpret_cast<std::uintptr_t>(at) % 8) + Bytes <= shadow[0];
  return __builtin_expect(is_valid && running == nullptr, true);
}

// The values of the word around `at`, the newest last. A plain store has ended the life of those before it.
std::vector<version>& versions_of(const void* at, std::size_t bytes) {
  const auto address = reinterpret_cast<std::uintptr_t>(at);
  std::vector<version>& all = order.versions[address / 8];
  if (all.empty()) all.emplace_back();
  char* const newest = reinterpret_cast<char*>(&all.back().value) + address % 8;
  if (std::memcmp(newest, at, bytes) != 0) {
    std::memcpy(newest, at, bytes);
    all.erase(all.begin(), all.end() - 1);
  }
  return all;
}

// Any value but those that the thread knows to be overwritten.
std::size_t pick_version(const thread_order& me, const std::vector<version>& all) {
  const auto is_known = [&](const auto& observer) { return me.is_after(observer.first, observer.second); };
  std::size_t oldest = all.size() - 1;
  while (oldest > 0 && std::none_of(all[oldest].observers.begin(), all[oldest].observers.end(), is_known)) --oldest;
  return oldest + order.random() % (all.size() - oldest);
}

void observe(const thread_order& me, std::vector<version>& all, std::size_t number) {
  auto& observers = all[number].observers;
  if (number == 0 || std::any_of(observers.begin(), observers.end(), [&](auto o) { return o.first == me.id; })) return;
  observers.emplace_back(me.id, order.now);
  if (observers.size() == most_observers) all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(number));
}

void acquire(thread_order& me, const vector_clock& published, bool is_ordered) {
  if (is_ordered) return me.acquired.join(published);
  if (!published.is_empty() && (me.read.empty() || !me.read.back().is_copy_of(published))) me.read.push_back(published);
}

}  // namespace

void check_ordering(bool is_on) { order.is_on = is_on; }

std::uint64_t atomic(atomic_op op, bool is_ordered, void* at, std::size_t bytes, std::uint64_t operand,
                     std::uint64_t expected) {
  yield();
  __asan_loadN(at, bytes);
  const unobserved inside;
  std::uint64_t old = 0;
  std::memcpy(&old, at, bytes);
  const bool is_write = op != atomic_op::load && (op != atomic_op::compare_and_swap || old == expected);
  const std::uint64_t next =
      op == atomic_op::add ? old + operand : (op == atomic_op::bitwise_or ? old | operand : operand);
  const use how = op == atomic_op::add || op == atomic_op::store ? use::atomic_store : use::checked_update;
  if (inside.thread == nullptr ||
      !record(*inside.thread, at, bytes, is_write ? how : use::atomic_load, __builtin_return_address(0))) {
    if (is_write) std::memcpy(at, &next, bytes);
    return old;
  }

  thread_order& me = *inside.thread;
  is_ordered = is_ordered && !is_caller_removed();
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(at) % 8;
  std::vector<version>& all = versions_of(at, bytes);
  const std::size_t seen = op == atomic_op::load ? pick_version(me, all) : all.size() - 1;
  std::memcpy(&old, reinterpret_cast<const char*>(&all[seen].value) + offset, bytes);
  if (op != atomic_op::store) acquire(me, all[seen].published, is_ordered);
  if (!is_write) return observe(me, all, seen), old;

  // An update passes on what the value before it published. So does a store to half of the word, for the other half.
  version written{all.back().value, op == atomic_op::store && bytes == 8 ? vector_clock() : all.back().published, {}};
  written.observers.emplace_back(me.id, order.now);
  written.published.join(is_ordered ? me.snapshot(++order.now) : me.released);
  std::memcpy(reinterpret_cast<char*>(&written.value) + offset, &next, bytes);
  std::memcpy(at, &next, bytes);
  if (all.size() == most_values) all.erase(all.begin());
  all.push_back(std::move(written));
  return old;
}

void fence() {
  yield();
  const unobserved inside;
  if (inside.thread == nullptr || is_caller_removed()) return;
  thread_order& me = *inside.thread;
  for (const vector_clock& published : me.read) me.acquired.join(published);
  me.read.clear();
  me.released = me.snapshot(++order.now);
}

void start_launch_order() {
  if (!order.is_on) return;
  order.now = 0;
  order.pages.clear();
  order.recent.fill({});
  order.versions.clear();
  order.suspects.clear();
}

void start_turn(thread_order* thread) { running = order.is_on ? thread : nullptr; }

void end_turn() {
  running = nullptr;
  judge_suspects();
}

void order_at_barrier(thread_order* first, int count, bool is_team) {
  const unobserved inside;
  if (inside.thread == nullptr || is_caller_removed()) return;
  vector_clock all;
  for (int i = 0; i < count; ++i) {
    if (i == 0 || !first[i].acquired.is_copy_of(first[i - 1].acquired)) all.join(first[i].acquired);
  }
  ++order.now;
  for (int i = 0; i < count; ++i) {
    first[i].acquired = all;
    (is_team ? first[i].team_time : first[i].warp_time) = order.now;
  }
}

void note_load(const void* at, std::size_t bytes) { note(at, bytes, use::load); }

// What instrumented code calls in place of AddressSanitizer's own checks.
// NOLINTBEGIN(bugprone-reserved-identifier)
#define LEAGUE_CALLBACK(how, bytes)                     \
  extern "C" void __asan_##how##bytes(const void*);     \
  extern "C" void league_##how##bytes(const void* at) { \
    if (needs_no_check<bytes>(at)) return;              \
    note(at, bytes, use::how);                          \
    __asan_##how##bytes(at);                            \
  }
#define LEAGUE_CALLBACKS(how)                                                                                        \
  LEAGUE_CALLBACK(how, 1)                                                                                            \
  LEAGUE_CALLBACK(how, 2)                                                                                            \
  LEAGUE_CALLBACK(how, 4)                                                                                            \
  LEAGUE_CALLBACK(how, 8)                                                                                            \
  LEAGUE_CALLBACK(how, 16)                                                                                           \
  extern "C" void league_##how##N(const void* at, std::size_t bytes) {                                               \
    if (bytes <= 64 && needs_no_check<1>(at) && needs_no_check<1>(static_cast<const char*>(at) + bytes - 1)) return; \
    note(at, bytes, use::how);                                                                                       \
    __asan_##how##N(at, bytes);                                                                                      \
  }
LEAGUE_CALLBACKS(load)
LEAGUE_CALLBACKS(store)

extern "C" {

void* __asan_memcpy(void*, const void*, std::size_t);
void* __asan_memmove(void*, const void*, std::size_t);
void* __asan_memset(void*, int, std::size_t);

void* league_memcpy(void* to, const void* from, std::size_t bytes) {
  note(from, bytes, use::load);
  note(to, bytes, use::store);
  return __asan_memcpy(to, from, bytes);
}

void* league_memmove(void* to, const void* from, std::size_t bytes) {
  note(from, bytes, use::load);
  note(to, bytes, use::store);
  return __asan_memmove(to, from, bytes);
}

void* league_memset(void* to, int value, std::size_t bytes) {
  note(to, bytes, use::store);
  return __asan_memset(to, value, bytes);
}
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace league::emulator
