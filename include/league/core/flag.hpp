// A flag that a kernel raises and the host reads when the launch has returned. It is in pinned host memory, so it needs
// no launch to clear it and no transfer.
#pragma once

#include <mutex>
#include <vector>

#include <league/core/device.hpp>
#include <league/core/runtime.hpp>

namespace league::detail {

class host_flag {
 public:
  // Lowered. A CPU device shares the host's address space, and needs no pinned memory.
  template <class Unit>
  explicit host_flag(const site<Unit>& at) : pool_(at.is_gpu() ? &pool_of(at.where) : nullptr) {
    if (pool_ != nullptr) word_ = pool_->take(at.operation, at.where);
    *word_ = 0;
  }

  host_flag(const host_flag&) = delete;
  host_flag& operator=(const host_flag&) = delete;

  ~host_flag() {
    if (pool_ != nullptr) pool_->give_back(word_);
  }

  // A kernel stores anything but zero here, from any number of threads.
  int* word() const { return word_; }
  bool is_raised() const { return *word_ != 0; }

 private:
  class pool {
   public:
    int* take(const char* operation, device where) {
      const std::lock_guard lock(mutex_);
      if (idle_.empty()) grow(operation, where);
      int* const word = idle_.back();
      idle_.pop_back();
      return word;
    }

    void give_back(int* word) noexcept {
      const std::lock_guard lock(mutex_);
      idle_.push_back(word);  // grow has reserved its place
    }

   private:
    static constexpr std::size_t page_words = 1024;
    static constexpr std::size_t line_words = 16;

    void grow(const char* operation, device where) {
      idle_.reserve(idle_.capacity() + page_words / line_words);
      auto* const page = static_cast<int*>(target_alloc_host(page_words * sizeof(int), where.number()));
      if (page == nullptr) fail<memory_error>(operation, ": cannot allocate pinned memory for ", describe(where));
      for (std::size_t i = 0; i < page_words; i += line_words) idle_.push_back(page + i);
    }

    std::mutex mutex_;
    std::vector<int*> idle_;
  };

  // Never destroyed, like the scratch pool.
  static pool& pool_of(device where) {
    static auto& pools = *new std::vector<pool>(static_cast<std::size_t>(omp_get_num_devices()));
    return pools[static_cast<std::size_t>(where.number())];
  }

  pool* pool_;
  int own_ = 0;
  int* word_ = &own_;
};

}  // namespace league::detail
