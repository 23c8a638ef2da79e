// What the tests of the hash tables and the filters share: keys, and a loop as a user would write it.
#pragma once

#include <omp.h>

#include <numeric>

#include <league/kernels/hash/table.hpp>

#include "support/devices.hpp"
#include "support/line.hpp"

#ifdef LEAGUE_GPU_EMULATOR
#include "emulator/memory.hpp"
#endif

namespace league::test {

using key = std::uint64_t;
using bytes = std::vector<std::uint8_t>;

// The emulator runs league's kernels alone, so there a user's region needs its data on the host.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is OpenMP's clauses
#ifdef LEAGUE_GPU_EMULATOR
#define USERS_LOOP(clauses) LEAGUE_PRAGMA(omp parallel for num_threads(4) clauses)
inline device users_device() { return device::host(); }
#else
#define USERS_LOOP(clauses) \
  LEAGUE_PRAGMA(omp target teams distribute parallel for device(device::preferred().number()) clauses)
inline device users_device() { return device::preferred(); }
#endif
// NOLINTEND(bugprone-macro-parentheses)

// Distinct for distinct numbers, and all of one type, so that they share their kernels.
enum class pattern { random, sequential, high_words };

inline key make_key(pattern kind, index_t number) {
  const auto x = static_cast<key>(number);
  if (kind == pattern::sequential) return x;
  return kind == pattern::high_words ? x << 32 : (x * 0xd1342543de82ef95U ^ x >> 7 << 50) * 0x2545f4914f6cdd1dU;
}

inline std::vector<key> make_keys(pattern kind, index_t first, index_t count) {
  return generate(count, [=](index_t i) { return make_key(kind, first + i); });
}

inline index_t ones(const bytes& flags) { return std::accumulate(flags.begin(), flags.end(), index_t{0}); }

// The first is for interpreted GPU kernels. The host takes a fifth of the second under the sanitizers.
inline int test_size(int simulated, int real) {
  if (!is_slow) return real;
  return device::preferred().kind() == device_kind::cpu ? real / 5 : simulated;
}

// Sets the number of threads while it lives.
class thread_count {
 public:
  explicit thread_count(int threads) { omp_set_num_threads(threads); }
  thread_count(const thread_count&) = delete;
  thread_count& operator=(const thread_count&) = delete;
  ~thread_count() { omp_set_num_threads(usual_); }

 private:
  int usual_ = omp_get_max_threads();
};

// A hash table's CPU kernel has one way for a few threads, and another for more. A GPU has no use for either.
inline std::vector<int> thread_counts() {
  return device::preferred().kind() == device_kind::cpu ? std::vector{1, 3, 7} : std::vector{2};
}

// One that keeps as many of a key's bits as the mask has. With none, all keys take the same probe sequence.
struct masked_hash {
  key mask = ~key{0};

  key operator()(key k) const { return k & mask; }
};

// Counts the buckets that probes meet.
struct counting_memory : detail::atomic_memory<detail::cpu_atomics> {
  static inline index_t looks = 0;

  static detail::bucket_match look(const key* keys, key word) {
    ++looks;
    return atomic_memory::look(keys, word);
  }
};

template <class Owner, class = void>
inline constexpr bool lends_refs = false;
template <class Owner>
inline constexpr bool lends_refs<Owner, std::void_t<decltype(std::declval<Owner>().ref())>> = true;

#ifdef LEAGUE_GPU_EMULATOR
// While it lives the pool keeps nothing, so each piece of scratch is an allocation that can fail.
struct no_kept_scratch {
  no_kept_scratch() { set_scratch_limit(device::preferred(), 0); }
  no_kept_scratch(const no_kept_scratch&) = delete;
  no_kept_scratch& operator=(const no_kept_scratch&) = delete;
  ~no_kept_scratch() { set_scratch_limit(device::preferred(), std::numeric_limits<std::size_t>::max()); }
};

// Repeats a call with one more allocation allowed each time, until it succeeds. Returns the number of failures.
template <class Call, class AfterFailure>
int fail_each_allocation(const Call& call, const AfterFailure& after_failure) {
  for (int allowed = 0;; ++allowed) {
    release_scratch(device::preferred());
    emulator::fail_allocations_after(allowed);
    try {
      call();
      emulator::fail_allocations_after(-1);
      return allowed;
    } catch (const memory_error&) {
      emulator::fail_allocations_after(-1);
      after_failure();
    }
  }
}
#endif

}  // namespace league::test
