// What a map or a set owns: one table, its count of keys, and the decisions to grow, shrink and sweep it.
//
// A rebuild fills new memory while the old is only read, so one that fails changes nothing.
#pragma once

#include <league/kernels/hash/distinct.hpp>
#include <league/kernels/hash/entries.hpp>
#include <league/kernels/hash/lent_table.hpp>
#include <league/kernels/hash/memory.hpp>
#include <league/kernels/hash/ref_link.hpp>
#include <league/kernels/hash/run.hpp>

namespace league::detail {

template <class Key, class Value, class Hash>
class unique_store {
 public:
  using key_type = Key;
  using value_type = Value;
  using hasher_type = Hash;
  using table_type = probing_table<Key, Value, Hash>;
  static constexpr bool is_multiple = false;

  template <class Unit>
  unique_store(const site<Unit>& at, index_t keys, load_limit limit, const Hash& hasher)
      : limit_(limit), hasher_(hasher), memory_(at, buckets_for(at.operation, keys)), refs_(where(), for_refs()) {}

  device where() const { return memory_.where(); }
  index_t bytes() const { return memory_.bytes(); }
  index_t slots() const { return memory_.slots(); }
  index_t capacity() const { return limit_.capacity(slots()); }
  table_type table() const { return memory_.table(hasher_); }

  index_t size(const char* operation) const {
    return counted_ + (refs_.has_writers() ? memory_.inserted_by_refs(operation) : 0);
  }

  lent_table<table_type> for_refs() const { return {table(), memory_.counters(), counted_}; }
  ref_link<lent_table<table_type>> lend(const char* operation, bool writes) const {
    return refs_.lend(operation, writes);
  }

  template <class Unit>
  void clear(const site<Unit>& at) {
    memory_.clear(at);
    erased_ = 0;
    set_count(at.operation, 0);
  }

  template <class Unit>
  void reserve(const site<Unit>& at, index_t keys) {
    if (keys > capacity()) rebuild(at, buckets_for(at.operation, keys));
  }

  // `change(first, last, is_empty)` inserts those of the keys into table(), and returns how many were new.
  //
  // Only the insert itself shows how many of the absent keys are copies of each other. So the table grows for them all
  // if they are few, or if a sample shows few copies, and else piece by piece. It gives back what proves far too much.
  template <class Unit, class Keys, class Change>
  index_t insert(const site<Unit>& at, const Keys& keys, const Change& change,
                 index_t piece = hash_tuning::growth_piece) {
    const index_t before = size(at.operation);
    const index_t old_capacity = capacity();
    index_t absent = keys.size();
    if (before + absent > old_capacity && before > 0) {
      absent -=
          detail::run_job(at, count_job<table_type, Keys, std::uint8_t, false>{{table(), keys}, {}}, 0, keys.size());
    }
    const bool grows = absent > 0 && before + absent > old_capacity;
    if (grows && absent > max(piece, before)) piece = max(piece, detail::estimate_distinct<Key>(at, keys));
    index_t added = 0;
    if (grows && absent > max(piece, before)) {
      added = insert_in_pieces(at, keys.size(), change, piece);
    } else {
      if (grows) reserve(at, max(before + absent, min(2 * old_capacity, most_keys())));
      added = change(0, keys.size(), before == 0);
      set_count(at.operation, counted_ + added);
    }
    const index_t enough = max(old_capacity, 2 * (before + added));
    if (capacity() > 2 * enough) try_rebuild(at, buckets_for(at.operation, enough));
    sweep(at, before + added);
    return added;
  }

  template <class Unit, class Keys, class Values>
  index_t store(const site<Unit>& at, const Keys& keys, const Values& values, bool assigns,
                index_t gpu_piece = hash_tuning::gpu_piece, index_t growth_piece = hash_tuning::growth_piece) {
    const auto change = [&](index_t first, index_t last, bool is_empty) {
      const store_job<table_type, Keys, Values> job{{table(), keys}, values, assigns};
      return detail::run_store(at, job, first, last, is_empty, gpu_piece);
    };
    return insert(at, keys, change, growth_piece);
  }

  template <class Unit, class Keys>
  index_t erase(const site<Unit>& at, const Keys& keys) {
    const index_t erased = detail::run_job(at, erase_job<table_type, Keys>{{table(), keys}}, 0, keys.size());
    set_count(at.operation, counted_ - erased);
    erased_ += erased;
    sweep(at, size(at.operation));
    return erased;
  }

  template <class Unit>
  index_t retrieve_all(const site<Unit>& at, stored_sequence<Key> keys, stored_sequence<Value> values) const {
    return detail::select_entries(at, table(), entry_output<table_type, Key, Value>{table(), keys, values});
  }

 private:
  index_t most_keys() const { return limit_.capacity(most_buckets * table_type::bucket_slots()); }

  index_t buckets_for(const char* operation, index_t keys) const {
    return limit_.buckets_for(operation, keys, table_type::bucket_slots(), most_buckets);
  }

  void set_count(const char* operation, index_t counted) {
    if (std::exchange(counted_, counted) != counted) refs_.update(operation, for_refs());
  }

  // Returns the old memory, untouched.
  template <class Unit>
  table_memory<table_type> rebuild(const site<Unit>& at, index_t buckets) {
    table_memory<table_type> other(at, buckets);
    const index_t keys = size(at.operation);
    if (keys > 0)
      detail::run_job(at, rehash_job<table_type>{other.table(hasher_), table(), {}}, 0, table().all_slots());
    std::swap(memory_, other);
    counted_ = keys;
    erased_ = 0;
    refs_.update(at.operation, for_refs());
    return other;
  }

  // Each piece is as long as the room that is left. They all go to new memory, so the first can be put back if one
  // fails.
  template <class Unit, class Change>
  index_t insert_in_pieces(const site<Unit>& at, index_t count, const Change& change, index_t piece) {
    const char* const operation = at.operation;
    const index_t before = size(operation);
    const std::pair old_counts{counted_, erased_};
    const auto with_room = [&](index_t keys, index_t left) {
      return keys + min(left, max(piece, min(keys, most_keys() - keys)));
    };
    table_memory<table_type> original = rebuild(at, buckets_for(operation, max(capacity(), with_room(before, count))));
    try {
      for (index_t first = 0; first < count;) {
        const index_t wanted = with_room(counted_, count - first);
        if (4 * (capacity() - counted_) < wanted - counted_) rebuild(at, buckets_for(operation, wanted));
        const index_t last = min(count, first + capacity() - counted_);
        counted_ += change(first, last, counted_ == 0);
        first = last;
      }
    } catch (...) {
      std::swap(memory_, original);
      std::tie(counted_, erased_) = old_counts;
      refs_.update(operation, for_refs());
      throw;
    }
    refs_.update(operation, for_refs());
    return counted_ - before;
  }

  // For a rebuild that only saves time or memory.
  template <class Unit>
  void try_rebuild(const site<Unit>& at, index_t buckets) {
    try {
      rebuild(at, buckets);
    } catch (const memory_error&) {
      return;  // the table is right as it is, and inserts reuse its erased slots
    }
  }

  template <class Unit>
  void sweep(const site<Unit>& at, index_t keys) {
    if (needs_sweep(slots(), keys, erased_)) keys == 0 ? clear(at) : try_rebuild(at, memory_.buckets());
  }

  load_limit limit_;
  Hash hasher_;
  table_memory<table_type> memory_;
  index_t counted_ = 0;  // the size, less the counters on the device
  index_t erased_ = 0;   // since the last rebuild
  ref_anchor<lent_table<table_type>> refs_;
};

}  // namespace league::detail
