// How refs reach a table or a filter whose memory may be replaced: through a descriptor on its device, which stays
// where it is. The first ref makes it, so an owner that lends none pays nothing.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <optional>

#include <league/core/scratch.hpp>
#include <league/kernels/hash/atomics.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

template <class State>
struct descriptor {
  const descriptor* current;  // itself; or the one that took over from it; or null if there is no state on its device
  State state;
};

// What a ref holds. The descriptor changes only between regions.
template <class State>
struct ref_link {
  const descriptor<State>* first;

  const State& operator*() const {
    const descriptor<State>* at = first;
    while (__builtin_expect(own_atomics::global(at)->current != at, 0)) {
      at = own_atomics::global(at)->current;
      if (at == nullptr) __builtin_trap();  // any answer would be wrong, and a region cannot throw
    }
    return own_atomics::global(at)->state;
  }

  const State* operator->() const { return &**this; }
};

LEAGUE_END_INLINE

// The owner's end. After an assignment it serves the refs of both sides.
template <class State>
class ref_anchor {
 public:
  // The owner calls `update` before it lends.
  explicit ref_anchor(device where) : where_(where) {}

  ref_anchor(ref_anchor&& other) noexcept
      : where_(other.where_),
        state_(other.state_),
        has_writers_(other.has_writers_.exchange(false)),
        root_(other.root_.exchange(nullptr)),
        blocks_(std::move(other.blocks_)) {
    other.state_.reset();
  }

  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it writes to the device
  ref_anchor& operator=(ref_anchor&& other) {
    if (this == &other) return *this;
    const char* const operation = "assigning to a table or a filter";
    if (root_ != nullptr && (!other.state_ || other.where_ != where_))
      redirect(operation, root_.exchange(nullptr), nullptr);
    // The side with more descriptors keeps its root, so that no ref's chain is longer than their logarithm.
    target* loser = other.root_.exchange(nullptr);
    if (root_ == nullptr || (loser != nullptr && other.blocks_.size() > blocks_.size())) loser = root_.exchange(loser);
    blocks_.splice(blocks_.end(), other.blocks_);
    where_ = other.where_;
    state_ = std::exchange(other.state_, std::nullopt);
    if (other.has_writers_.exchange(false)) has_writers_ = true;
    if (loser != nullptr) redirect(operation, loser, root_);
    if (root_ != nullptr) write(operation, root_);
    return *this;
  }

  // Whether a ref may have changed the contents.
  bool has_writers() const { return has_writers_.load(std::memory_order_relaxed); }

  void update(const char* operation, const State& state) {
    state_.emplace(state);
    if (root_ != nullptr) write(operation, root_);
  }

  // Threads may call it at once. `writes` is only for has_writers.
  ref_link<State> lend(const char* operation, bool writes = false) const {
    if (writes && !has_writers()) has_writers_ = true;
    if (root_ == nullptr) {
      const std::lock_guard lock(first_ref_);
      if (root_ == nullptr) {
        auto* const fresh =
            static_cast<target*>(blocks_.emplace_back(allocate(operation, where_, 1, sizeof(target))).data());
        write(operation, fresh);
        root_ = fresh;
      }
    }
    return {root_};
  }

 private:
  using target = descriptor<State>;
  static_assert(alignof(target) <= memory_alignment, "league: a hash is aligned to at most 64 bytes");

  void write(const char* operation, target* to) const {
    const target whole{to, *state_};
    transfer(operation, device::host(), &whole, where_, to, sizeof whole);
  }

  void redirect(const char* operation, target* from, const void* to) const {
    transfer(operation, device::host(), static_cast<const void*>(&to), where_, from, sizeof to);
  }

  device where_;
  std::optional<State> state_;  // empty after a move
  mutable std::atomic<bool> has_writers_{false};
  mutable std::atomic<target*> root_{nullptr};
  mutable std::list<buffer> blocks_;  // every descriptor that a ref may hold
  mutable std::mutex first_ref_;
};

}  // namespace league::detail
