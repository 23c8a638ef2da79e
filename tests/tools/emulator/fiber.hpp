// Stacks that take turns on one thread, with AddressSanitizer told of each switch. Some forty times faster than
// swapcontext, which saves the signal mask.
#pragma once

#include <cstddef>

namespace league::emulator {

class fiber {
 public:
  // The stack of whoever first switches away from it.
  fiber() = default;

  // `entry` must not return, and the fiber may be restarted while it is suspended.
  void restart(void (*entry)());

  // Call first in `entry`.
  static void arrive();

  void switch_to(fiber& next);

 private:
  void* stack_pointer_ = nullptr;
  const void* bottom_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace league::emulator
