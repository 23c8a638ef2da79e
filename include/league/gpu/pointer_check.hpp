// Refuses a null or misaligned pointer of a pointer_batch, with no wait of its own. On a GPU the kernel skips such an
// item and sets a flag, and only then does the host read the pointers.
#pragma once

#include <initializer_list>
#include <vector>

#include <league/gpu/hints.hpp>
#include <league/gpu/host_result.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T>
bool is_usable(T* pointer) {
  return pointer != nullptr && reinterpret_cast<std::uintptr_t>(pointer) % alignof(T) == 0;
}

LEAGUE_END_INLINE

struct named_pointers {
  const char* name;
  const void* pointers;  // null for an operand that has none
  std::size_t alignment;

  template <class T>
  named_pointers(const char* operand, T* const* array)
      : name(operand), pointers(static_cast<const void*>(array)), alignment(alignof(T)) {}

  void check(const char* operation, const void* on_host, index_t count) const {
    for (index_t item = 0; item < count; ++item) {
      std::uintptr_t address = 0;
      std::memcpy(&address, static_cast<const std::uintptr_t*>(on_host) + item, sizeof address);
      if (address == 0 || (address & (alignment - 1)) != 0)
        fail(operation, ": pointer ", item, " of ", name, address == 0 ? " is null" : " is not aligned for its type");
    }
  }
};

// Calls run(flag). The flag is null where a kernel can meet no bad pointer.
template <class Unit, class Run>
inline void with_checked_pointers(const site<Unit>& at, index_t count, std::initializer_list<named_pointers> operands,
                                  const Run& run) {
  bool needs_flag = false;
  for (const named_pointers& operand : operands) {
    if (operand.pointers == nullptr) continue;
    needs_flag = at.is_gpu();
    if (!needs_flag) operand.check(at.operation, operand.pointers, count);  // a CPU shares the host's address space
  }
  if (!needs_flag) return run(nullptr);
  const host_result<int> flag(at);
  run(flag.data());
  if (flag.value() == 0) return;
  std::vector<std::uintptr_t> copy(static_cast<std::size_t>(count));
  for (const named_pointers& operand : operands) {
    if (operand.pointers == nullptr) continue;
    transfer(at.operation, at.where, operand.pointers, device::host(), copy.data(), copy.size() * sizeof copy[0]);
    operand.check(at.operation, copy.data(), count);
  }
}

}  // namespace league::detail::gpu
