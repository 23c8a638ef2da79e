// The counters and flags that a kernel's teams share. They come from the scratch pool ready for use, so no launch
// clears them: only a new block is filled with zeros. A block that an exception passes is freed, because its kernel may
// have stopped early.
#pragma once

#include <exception>

#include <league/core/scratch.hpp>

namespace league::detail::gpu {

template <block_contents Contents>
class pooled_words {
 public:
  // Null for a count of 0.
  template <class Unit>
  pooled_words(const site<Unit>& at, index_t count) {
    if (count == 0) return;
    block_ = scratch_pool::of(at.where).take(static_cast<std::size_t>(count) * sizeof(std::uint64_t), Contents);
    if (block_.memory.size() == 0 || block_.uses == std::numeric_limits<std::uint32_t>::max()) {
      const std::vector<std::uint64_t> zeros(static_cast<std::size_t>(round_up<index_t>(count, 512)));
      block_ = {allocate(at.operation, at.where, static_cast<index_t>(zeros.size()), sizeof zeros[0]), Contents};
      transfer(at.operation, device::host(), zeros.data(), at.where, data(), block_.memory.size());
    }
    ++block_.uses;
  }

  pooled_words(const pooled_words&) = delete;
  pooled_words& operator=(const pooled_words&) = delete;

  ~pooled_words() {
    if (std::uncaught_exceptions() == exceptions_) scratch_pool::give_back(std::move(block_));
  }

  std::uint64_t* data() const { return static_cast<std::uint64_t*>(block_.memory.data()); }

  // Not zero, and new to this block.
  std::uint32_t tag() const { return block_.uses; }

 private:
  scratch_block block_;
  int exceptions_ = std::uncaught_exceptions();
};

// Zeros, which every launch must leave as zeros.
using zeroed_words = pooled_words<block_contents::zeros>;

// For one launch, which leaves the first word zero and writes the others with tag() as their upper half. So a word that
// it has not yet written has another tag, and nothing is cleared.
using tagged_words = pooled_words<block_contents::tagged>;

}  // namespace league::detail::gpu
