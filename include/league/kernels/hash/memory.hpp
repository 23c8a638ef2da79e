// A table's buckets, owned, and how many a number of keys needs.
#pragma once

#include <cmath>
#include <numeric>

#include <league/kernels/copy/run.hpp>
#include <league/kernels/hash/tuning.hpp>

namespace league::detail {

inline index_t prime_from(index_t n) {
  for (;; ++n) {
    index_t divisor = 2;
    while (divisor * divisor <= n && n % divisor != 0) ++divisor;
    if (n >= 2 && divisor * divisor > n) return n;
  }
}

// The share of a table's slots that bulk calls may fill.
class load_limit {
 public:
  load_limit(const char* operation, double load) : load_(load) {
    const auto bits = bit_cast<std::uint64_t, double>;  // which refuse NaN under -ffast-math too
    if (bits(load) < bits(0.01) || bits(load) > bits(hash_tuning::highest_load)) {
      fail(operation, ": max_load is ", load, ", but must be from 0.01 to 0.95");
    }
  }

  index_t capacity(index_t slots) const { return static_cast<index_t>(load_ * static_cast<double>(slots)); }

  // `most` is a prime.
  index_t buckets_for(const char* operation, index_t keys, int bucket_slots, index_t most) const {
    if (keys > capacity(most * bucket_slots)) {
      fail<memory_error>(operation, ": cannot make room for ", keys, " entries; the limit is ",
                         capacity(most * bucket_slots));
    }
    auto buckets = static_cast<index_t>(static_cast<double>(keys) / (load_ * bucket_slots));
    while (capacity(buckets * bucket_slots) < keys) ++buckets;
    return prime_from(min(buckets, most));
  }

 private:
  double load_;
};

// Erased slots lengthen probe sequences as taken ones do. They are swept out when they may be half of the free ones,
// which bounds a sequence by that of a table with half the room, and spreads the cost over many erases.
inline bool needs_sweep(index_t slots, index_t size, index_t erased) { return erased > 0 && 2 * erased > slots - size; }

// The counters that refs use come first, and then the table. It holds nothing after a move.
template <class Table>
class table_memory {
  static_assert(alignof(typename Table::value_type) <= memory_alignment,
                "league: values are aligned to at most 64 bytes");

 public:
  static constexpr index_t counter_words = hash_tuning::counters * hash_tuning::counter_pitch;

  // Empty.
  template <class Unit>
  table_memory(const site<Unit>& at, index_t buckets)
      : memory_(allocate(
            at.operation, at.where,
            buckets + 1 + ceil_div<index_t>(8 * counter_words + Table::overflow_bytes(buckets), Table::bucket_bytes()),
            Table::bucket_bytes())),
        buckets_(buckets) {
    clear(at);
  }

  device where() const { return memory_.where(); }
  index_t bytes() const { return static_cast<index_t>(memory_.size()); }
  index_t buckets() const { return bytes() > 0 ? buckets_ : 0; }
  index_t slots() const { return buckets() * Table::bucket_slots(); }
  std::uint64_t* counters() const { return static_cast<std::uint64_t*>(memory_.data()); }

  template <class Hash>
  Table table(const Hash& hasher) const {
    return {reinterpret_cast<unsigned char*>(counters() + counter_words), static_cast<std::uint32_t>(buckets_), hasher};
  }

  template <class Unit>
  void clear(const site<Unit>& at) {
    detail::run_fill<Unit>(league::view_of(at.where, counters(), bytes() / 8), 0);
  }

  index_t inserted_by_refs(const char* operation) const {
    index_t words[counter_words];
    transfer(operation, where(), counters(), device::host(), words, sizeof words);
    return std::accumulate(std::begin(words), std::end(words), index_t{0});
  }

 private:
  buffer memory_;
  index_t buckets_;
};

}  // namespace league::detail
