#include "emulator/fiber.hpp"

#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>

#include <new>

#ifndef __x86_64__
#error "the emulator's fibers are written for x86-64"
#endif

extern "C" void league_switch_stack(void** save, void* next);

asm(R"(
  .text
  .globl league_switch_stack
league_switch_stack:
  pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp
  ret
)");

namespace league::emulator {
namespace {

constexpr std::size_t stack_bytes = std::size_t{128} << 10;
constexpr std::size_t guard_bytes = 4096;
constexpr int saved_registers = 6;

fiber* departed = nullptr;

}  // namespace

void fiber::restart(void (*entry)()) {
  if (bottom_ == nullptr) {
    void* const pages =
        mmap(nullptr, guard_bytes + stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages, guard_bytes, PROT_NONE) != 0) throw std::bad_alloc();
    bottom_ = static_cast<char*>(pages) + guard_bytes;
    size_ = stack_bytes;
  }
  char* const top = const_cast<char*>(static_cast<const char*>(bottom_)) + size_;
  if (stack_pointer_ != nullptr) {  // the abandoned frames' red zones
    __asan_unpoison_memory_region(stack_pointer_, static_cast<std::size_t>(top - static_cast<char*>(stack_pointer_)));
  }
  void** frame = reinterpret_cast<void**>(top);
  *--frame = nullptr;  // entry's own return address, which also aligns the stack as a call would
  *--frame = reinterpret_cast<void*>(entry);
  for (int i = 0; i < saved_registers; ++i) *--frame = nullptr;
  stack_pointer_ = static_cast<void*>(frame);
}

void fiber::arrive() { __sanitizer_finish_switch_fiber(nullptr, &departed->bottom_, &departed->size_); }

void fiber::switch_to(fiber& next) {
  void* fake_stack = nullptr;
  departed = this;
  __sanitizer_start_switch_fiber(&fake_stack, next.bottom_, next.size_);
  league_switch_stack(&stack_pointer_, next.stack_pointer_);
  __sanitizer_finish_switch_fiber(fake_stack, &departed->bottom_, &departed->size_);
}

}  // namespace league::emulator

// Fake stacks would cost megabytes a fiber. The tests ask for more memory than there is, and expect null.
extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "detect_stack_use_after_return=0:allocator_may_return_null=1";
}
