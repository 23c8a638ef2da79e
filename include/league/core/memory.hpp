// Raw memory on any device: allocation, transfer, and the address of a mapped copy.
#pragma once

#include <omp.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include <cstring>
#include <new>
#include <utility>

#include <league/core/device.hpp>
#include <league/core/runtime.hpp>

namespace league::detail {

// A cache line, and the widest vector.
inline constexpr std::size_t memory_alignment = 64;

// Asks for huge pages behind a large host block, which Linux often gives only on request. Scattered accesses then miss
// the TLB less, and the first touch is faster. The advice covers only whole huge pages, and may be refused.
inline void advise_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = 2 << 20;
  if (block == nullptr || bytes < 2 * huge_page) return;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(block) % huge_page;
  madvise(static_cast<char*>(block) + lead, (bytes - lead) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

// Owns bytes on a device.
class buffer {
 public:
  buffer() = default;

  // Holds nothing if the device has no room.
  buffer(device where, std::size_t bytes) : where_(where) {
    if (bytes == 0) return;
    if (where.is_host()) {
      base_ = ::operator new(bytes, std::align_val_t{memory_alignment}, std::nothrow);
      advise_huge_pages(base_, bytes);
    } else {
      base_ = target_alloc(bytes, where.number());
      if (padding() != 0) {  // the x86-64 devices align to 16 bytes
        target_free(base_, where.number());
        base_ = target_alloc(bytes + memory_alignment, where.number());
      }
    }
    if (base_ != nullptr) bytes_ = bytes;
  }

  buffer(buffer&& other) noexcept
      : where_(other.where_), base_(std::exchange(other.base_, nullptr)), bytes_(std::exchange(other.bytes_, 0)) {}

  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    std::swap(where_, taken.where_);
    std::swap(base_, taken.base_);
    std::swap(bytes_, taken.bytes_);
    return *this;
  }

  ~buffer() {
    if (base_ == nullptr) return;
    if (where_.is_host()) {
      ::operator delete(base_, std::align_val_t{memory_alignment});
    } else {
      target_free(base_, where_.number());
    }
  }

  void* data() const { return static_cast<char*>(base_) + padding(); }
  std::size_t size() const { return bytes_; }
  device where() const { return where_; }

 private:
  std::size_t padding() const { return -reinterpret_cast<std::uintptr_t>(base_) % memory_alignment; }

  device where_;
  void* base_ = nullptr;
  std::size_t bytes_ = 0;
};

// The ranges must not overlap.
inline void transfer(const char* operation, device source, const void* from, device target, void* to,
                     std::size_t bytes) {
  if (bytes == 0) return;
  if (source.is_host() && target.is_host()) {
    std::memcpy(to, from, bytes);
  } else if (target_memcpy(to, from, bytes, 0, 0, target.number(), source.number()) != 0) {
    fail<device_error>(operation, ": the transfer of ", bytes, " bytes from ", describe(source), " to ",
                       describe(target), " failed");
  }
}

// One value, read from a device.
template <class T>
T fetch(const char* operation, device source, const T* from) {
  T value;
  detail::transfer(operation, source, from, device::host(), &value, sizeof value);
  return value;
}

// Null if the address is not mapped.
inline void* mapped_address(device where, const void* host_address) {
  if (&target_mapped_ptr == nullptr) fail<device_error>("mapped: this OpenMP runtime has no omp_get_mapped_ptr");
  return target_mapped_ptr(host_address, where.number());
}

}  // namespace league::detail
