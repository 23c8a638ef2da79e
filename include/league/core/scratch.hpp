// The scratch pool: working memory kept for each device, so that a repeated call allocates nothing.
#pragma once

#include <algorithm>
#include <limits>
#include <mutex>
#include <vector>

#include <league/core/memory.hpp>

namespace league {
namespace detail {

// What a block holds between calls. gpu/counters.hpp explains the last two.
enum class block_contents { anything, zeros, tagged };

struct scratch_block {
  buffer memory;
  block_contents contents = block_contents::anything;
  std::uint32_t uses = 0;
};

class scratch_pool {
 public:
  // Never destroyed: the OpenMP runtime may be gone by the time a static destructor runs.
  static scratch_pool& of(device where) {
    if (where.is_host()) {
      static auto& host_pool = *new scratch_pool;
      return host_pool;
    }
    static auto& pools = *new std::vector<scratch_pool>(static_cast<std::size_t>(omp_get_num_devices()));
    return pools[static_cast<std::size_t>(where.number())];
  }

  // The smallest idle block that is large enough, or nothing.
  scratch_block take(std::size_t bytes, block_contents contents) {
    const std::lock_guard lock(mutex_);
    auto largest = idle_.end();
    for (auto block = idle_.begin(); block != idle_.end(); ++block) {
      if (block->contents != contents) continue;
      if (block->memory.size() >= bytes) return remove(block);
      largest = block;
    }
    // The caller's new block will serve whatever the largest served, so growing requests do not pile up.
    if (largest != idle_.end()) remove(largest);
    return {};
  }

  static void give_back(scratch_block block) noexcept {
    const std::size_t bytes = block.memory.size();
    if (bytes == 0) return;
    scratch_pool& pool = of(block.memory.where());
    const std::lock_guard lock(pool.mutex_);
    const auto is_smaller = [&](const scratch_block& idle) { return idle.memory.size() < bytes; };
    try {
      pool.idle_.insert(std::partition_point(pool.idle_.begin(), pool.idle_.end(), is_smaller), std::move(block));
    } catch (const std::bad_alloc&) {
      return;  // the block is freed instead
    }
    pool.kept_ += bytes;
    pool.trim(pool.limit_);
  }

  void release() {
    const std::lock_guard lock(mutex_);
    trim(0);
  }

  void set_limit(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    limit_ = bytes;
    trim(limit_);
  }

  std::size_t kept() {
    const std::lock_guard lock(mutex_);
    return kept_;
  }

 private:
  scratch_block remove(std::vector<scratch_block>::iterator at) {
    scratch_block block = std::move(*at);
    idle_.erase(at);
    kept_ -= block.memory.size();
    return block;
  }

  void trim(std::size_t bytes) {
    while (kept_ > bytes) remove(idle_.end() - 1);
  }

  std::mutex mutex_;
  std::vector<scratch_block> idle_;  // by size
  std::size_t kept_ = 0;
  std::size_t limit_ = std::numeric_limits<std::size_t>::max();
};

// Room for `count` elements. Idle scratch is given up before this reports that memory has run out.
inline buffer allocate(const char* operation, device where, index_t count, std::size_t element_size) {
  index_t total = 0;
  if (__builtin_mul_overflow(count, element_size, &total)) {
    fail<memory_error>(operation, ": cannot allocate ", count, " elements of ", element_size, " bytes");
  }
  const auto bytes = static_cast<std::size_t>(total);
  buffer block(where, bytes);
  if (block.size() == bytes) return block;
  scratch_pool::of(where).release();
  block = buffer(where, bytes);
  if (block.size() != bytes) fail<memory_error>(operation, ": cannot allocate ", bytes, " bytes on ", describe(where));
  return block;
}

// `count` uninitialised elements, on loan from the pool.
template <class T>
class scratch {
 public:
  scratch(const char* operation, device where, index_t count) {
    if (count == 0) return;
    constexpr index_t most = std::numeric_limits<index_t>::max() / sizeof(T);
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
    if (count <= most) block_ = scratch_pool::of(where).take(bytes, block_contents::anything).memory;
    if (block_.size() == 0) block_ = allocate(operation, where, count, sizeof(T));
  }

  template <class Unit>
  scratch(const site<Unit>& at, index_t count) : scratch(at.operation, at.where, count) {}

  scratch(const scratch&) = delete;
  scratch& operator=(const scratch&) = delete;

  ~scratch() { scratch_pool::give_back({std::move(block_)}); }

  T* data() const { return static_cast<T*>(block_.data()); }

 private:
  buffer block_;
};

}  // namespace detail

// Frees the working memory that league keeps on a device. Calls in progress keep theirs.
inline void release_scratch(device where) { detail::scratch_pool::of(where).release(); }

// Bounds what is kept between calls; there is no bound at first. A call still takes what it needs.
inline void set_scratch_limit(device where, std::size_t bytes) { detail::scratch_pool::of(where).set_limit(bytes); }

// The bytes kept now.
inline std::size_t scratch_size(device where) { return detail::scratch_pool::of(where).kept(); }

}  // namespace league
