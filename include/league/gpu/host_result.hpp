// Results that a kernel writes and the host reads when the launch has returned. They are in pinned host memory, so they
// need no launch to clear them and no transfer. A kernel only stores to them: a load would cross the bus, and PCIe may
// lack atomics.
#pragma once

#include <mutex>
#include <vector>

#include <league/core/memory.hpp>

namespace league::detail::gpu {

// Blocks of 2^bits bytes. Pinning takes milliseconds, so none is ever freed.
class pinned_pool {
 public:
  static constexpr int least_bits = 6;  // a cache line

  // A CPU device shares the host's address space, and so its pool.
  static pinned_pool& of(device gpu_or_host) {
    static auto& pools = *new std::vector<pinned_pool>(static_cast<std::size_t>(omp_get_num_devices()) + 1);
    return pools[gpu_or_host.is_host() ? 0 : static_cast<std::size_t>(gpu_or_host.number()) + 1];
  }

  void* take(const char* operation, device gpu_or_host, int bits) {
    const std::lock_guard lock(mutex_);
    if (idle_[bits] == nullptr) grow(operation, gpu_or_host, bits);
    return std::exchange(idle_[bits], idle_[bits]->next);
  }

  void give_back(void* block, int bits) noexcept {
    const std::lock_guard lock(mutex_);
    idle_[bits] = new (block) link{idle_[bits]};
  }

 private:
  struct link {
    link* next;
  };

  void grow(const char* operation, device where, int bits) {
    const std::size_t bytes = std::size_t{1} << max(bits, 12);
    void* const page = where.is_host() ? ::operator new(bytes, std::align_val_t{memory_alignment}, std::nothrow)
                                       : target_alloc_host(bytes, where.number());
    if (page == nullptr) fail<memory_error>(operation, ": cannot allocate pinned memory for ", describe(where));
    for (std::size_t i = 0; i < bytes; i += std::size_t{1} << bits)
      idle_[bits] = new (static_cast<char*>(page) + i) link{idle_[bits]};
  }

  std::mutex mutex_;
  link* idle_[64] = {};
};

// `count` trivial elements, all of whose bytes start as zero. It serves CPU kernels too.
template <class T>
class host_result {
 public:
  template <class Unit>
  explicit host_result(const site<Unit>& at, index_t count = 1)
      : where_(at.is_gpu() ? at.where : device::host()),
        bits_(max(pinned_pool::least_bits, ceil_log2(count * static_cast<index_t>(sizeof(T))))),
        data_(pinned_pool::of(where_).take(at.operation, where_, bits_)) {
    std::memset(data_, 0, static_cast<std::size_t>(count) * sizeof(T));
  }

  host_result(const host_result&) = delete;
  host_result& operator=(const host_result&) = delete;
  ~host_result() { pinned_pool::of(where_).give_back(data_, bits_); }

  T* data() const { return static_cast<T*>(data_); }
  const T& value() const { return *data(); }

 private:
  device where_;
  int bits_;
  void* data_;
};

}  // namespace league::detail::gpu
