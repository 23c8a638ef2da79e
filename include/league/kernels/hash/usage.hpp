// Refuses a bulk call that would race with another thread's on the same table or filter.
#pragma once

#include <league/core/error.hpp>

namespace league::detail {

// The calls in progress on one object. A move leaves them behind.
class usage {
 public:
  usage() = default;
  usage(usage&& /*other*/) noexcept {}
  usage& operator=(usage&& /*other*/) noexcept { return *this; }

  // One call, while it lives.
  class guard {
   public:
    guard(const char* operation, const usage& of, bool writes) : calls_(of.calls_), weight_(writes ? writer : 1) {
      int seen = __atomic_load_n(&calls_, __ATOMIC_RELAXED);
      do {
        if (seen + weight_ > writer) {
          fail(operation,
               ": another thread is in a bulk call on it, and only lookups may run at once; take turns, or use a ref");
        }
      } while (!__atomic_compare_exchange_n(&calls_, &seen, seen + weight_, true, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED));
    }

    guard(const guard&) = delete;
    guard& operator=(const guard&) = delete;
    ~guard() { __atomic_fetch_sub(&calls_, weight_, __ATOMIC_RELEASE); }

   private:
    int& calls_;
    int weight_;
  };

 private:
  static constexpr int writer = 1 << 29;  // more than there can be readers

  mutable int calls_ = 0;
};

}  // namespace league::detail
