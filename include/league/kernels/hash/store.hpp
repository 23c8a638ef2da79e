// What every hash table owns: its buckets, its count of entries and its refs' descriptor, and the rules for growing
// and sweeping. A rebuild fills new memory while the old is only read, so one that fails changes nothing.
#pragma once

#include <numeric>

#include <league/kernels/copy/run.hpp>
#include <league/kernels/hash/ref_link.hpp>
#include <league/kernels/hash/run.hpp>

namespace league::detail {

inline index_t prime_from(index_t n) {
  for (;; ++n) {
    index_t divisor = 2;
    while (divisor * divisor <= n && n % divisor != 0) ++divisor;
    if (n >= 2 && divisor * divisor > n) return n;
  }
}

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

// Table has a slot for each entry, in at most MostBuckets buckets, which is a prime. Derived has rebuild(at, buckets),
// and for_refs(), which gives a Lent.
template <class Derived, class Table, class Lent, index_t MostBuckets>
class table_store {
 public:
  device where() const { return memory_.where(); }
  index_t slots() const { return memory_.slots(); }
  index_t capacity() const { return capacity_of(memory_.buckets()); }
  ref_link<Lent> lend(const char* operation, bool writes) const { return refs_.lend(operation, writes); }

  index_t size(const char* operation) const {
    return counted_ + (refs_.has_writers() ? memory_.inserted_by_refs(operation) : 0);
  }

  template <class Unit>
  void clear(const site<Unit>& at) {
    memory_.clear(at);
    erased_ = 0;
    set_count(at.operation, 0);
  }

  template <class Unit>
  void reserve(const site<Unit>& at, index_t entries) {
    if (entries > capacity()) self().rebuild(at, buckets_for(at.operation, entries));
  }

 protected:
  template <class Unit>
  table_store(const site<Unit>& at, index_t entries, double max_load)
      : max_load_(max_load), memory_(at, buckets_for(at.operation, entries)), refs_(at.where) {}

  index_t most_entries() const { return capacity_of(MostBuckets); }

  index_t buckets_for(const char* operation, index_t entries) const {
    if (entries > most_entries())
      fail<memory_error>(operation, ": cannot make room for ", entries, " entries; the limit is ", most_entries());
    auto buckets = static_cast<index_t>(static_cast<double>(entries) / (max_load_ * Table::bucket_slots()));
    while (capacity_of(buckets) < entries) ++buckets;
    return prime_from(min(buckets, MostBuckets));
  }

  // To at least twice the capacity, if it is too small.
  template <class Unit>
  void grow(const site<Unit>& at, index_t entries) {
    if (entries > capacity()) reserve(at, max(entries, min(2 * capacity(), most_entries())));
  }

  void update_refs(const char* operation) { refs_.update(operation, self().for_refs()); }

  void set_count(const char* operation, index_t counted) {
    if (std::exchange(counted_, counted) != counted) update_refs(operation);
  }

  // Puts a rebuilt table in the place of the old one, which it returns untouched.
  table_memory<Table> adopt(const char* operation, table_memory<Table> rebuilt, index_t entries) {
    std::swap(memory_, rebuilt);
    counted_ = entries;
    erased_ = 0;
    update_refs(operation);
    return rebuilt;
  }

  // For a rebuild that only saves time or memory.
  template <class Unit>
  void try_rebuild(const site<Unit>& at, index_t buckets) {
    try {
      self().rebuild(at, buckets);
    } catch (const memory_error&) {
      return;  // the table is right as it is, and inserts reuse its erased slots
    }
  }

  // Erased slots lengthen probe sequences as taken ones do. They are swept out when they may be half of the free ones,
  // which bounds a sequence by that of a table with half the room, and spreads the cost over many erases.
  template <class Unit>
  void sweep(const site<Unit>& at, index_t entries) {
    if (erased_ > 0 && 2 * erased_ > slots() - entries)
      entries == 0 ? self().clear(at) : try_rebuild(at, memory_.buckets());
  }

  double max_load_;  // the share of the slots that bulk calls may fill
  table_memory<Table> memory_;
  index_t counted_ = 0;  // the entries, less the counters on the device
  index_t erased_ = 0;   // since the last rebuild

 private:
  Derived& self() { return static_cast<Derived&>(*this); }
  index_t capacity_of(index_t buckets) const {
    return static_cast<index_t>(max_load_ * static_cast<double>(buckets * Table::bucket_slots()));
  }

  ref_anchor<Lent> refs_;
};

}  // namespace league::detail
