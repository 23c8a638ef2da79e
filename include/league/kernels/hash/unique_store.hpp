// What a map or a set owns: one table, which grows and shrinks with the distinct keys of its inserts.
#pragma once

#include <algorithm>
#include <cmath>

#include <league/kernels/algorithm/indirect.hpp>
#include <league/kernels/hash/lent_table.hpp>
#include <league/kernels/hash/store.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// The step from a draw's number to a key's place. The draws are the same in every call.
struct draw_place {
  std::uint64_t keys;

  template <class Access>
  index_t operator()(Access /*a*/, index_t /*i*/, index_t number) const {
    return static_cast<index_t>(static_cast<__uint128_t>(hash<index_t>{}(number)) * keys >> 64);
  }
};

LEAGUE_END_INLINE

// Estimates how many of a long call's keys are distinct, from the equal pairs in a random sample.
//
// Two draws are equal with a chance of at least 1 / distinct, whatever the order of the keys. So the estimate is too
// low if some keys are more frequent than others, but too high only by the sample's noise, which is about a tenth.
//
// It is the number of keys itself if the sample cannot tell the two apart. There is at least one key.
template <class Key, class Unit, class Keys>
index_t estimate_distinct(const site<Unit>& at, const Keys& keys) {
  const auto all = static_cast<double>(keys.size());
  const auto count = static_cast<index_t>(std::sqrt(2 * hash_tuning::sample_pairs * all));
  const gpu::host_result<Key> drawn(at, count);
  Key* const sample = drawn.data();
  const auto places = detail::derive(counting_sequence<index_t>{0, 1, count, at.where},
                                     draw_place{static_cast<std::uint64_t>(keys.size())});
  detail::run_map(at, detail::gathered(places, keys), detail::sequence_at(at.where, sample, count));
  std::sort(sample, sample + count);
  double pairs = 0;
  for (index_t i = 1, run = 0; i < count; ++i) {
    run = sample[i] == sample[i - 1] ? run + 1 : 0;
    pairs += static_cast<double>(run);
  }
  return pairs < 1.5 * hash_tuning::sample_pairs ? keys.size()
                                                 : static_cast<index_t>(all * hash_tuning::sample_pairs / pairs);
}

template <class Key, class Value, class Hash, class Table = probing_table<Key, Value, Hash>>
class unique_store : public table_store<unique_store<Key, Value, Hash>, Table, lent_table<Table>, most_buckets> {
  using base = table_store<unique_store, Table, lent_table<Table>, most_buckets>;
  using base::buckets_for, base::counted_, base::erased_, base::memory_;
  friend base;

 public:
  using key_type = Key;
  using value_type = Value;
  using hasher_type = Hash;
  using table_type = Table;
  using base::capacity, base::size;
  static constexpr bool is_multiple = false;

  template <class Unit>
  unique_store(const site<Unit>& at, index_t keys, double max_load, const Hash& hasher)
      : base(at, keys, max_load), hasher_(hasher) {
    this->update_refs(at.operation);
  }

  index_t bytes() const { return memory_.bytes(); }
  Table table() const { return memory_.table(hasher_); }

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
    if (before + absent > old_capacity && before > 0)
      absent -= detail::run_job(at, count_job<Table, Keys, std::uint8_t, false>{{table(), keys}, {}});
    const bool grows = absent > 0 && before + absent > old_capacity;
    if (grows && absent > max(piece, before)) piece = max(piece, detail::estimate_distinct<Key>(at, keys));
    index_t added = 0;
    if (grows && absent > max(piece, before)) {
      added = insert_in_pieces(at, keys.size(), change, piece);
    } else {
      if (grows) this->grow(at, before + absent);
      added = change(0, keys.size(), before == 0);
      this->set_count(at.operation, counted_ + added);
    }
    const index_t enough = max(old_capacity, 2 * (before + added));
    if (capacity() > 2 * enough) this->try_rebuild(at, buckets_for(at.operation, enough));
    this->sweep(at, before + added);
    return added;
  }

  // By a job that needs no order among a key's copies. `more` are its other members.
  template <class Job, class Unit, class Keys, class... More>
  index_t insert_by(const site<Unit>& at, const Keys& keys, const More&... more) {
    return insert(at, keys, [&](index_t first, index_t last, bool /*is_empty*/) {
      return detail::run_job(at, Job{{table(), keys}, more...}, first, last);
    });
  }

  template <class Unit, class Keys, class Values>
  index_t store(const site<Unit>& at, const Keys& keys, const Values& values, bool assigns,
                index_t gpu_piece = hash_tuning::gpu_piece, index_t growth_piece = hash_tuning::growth_piece) {
    const auto change = [&](index_t first, index_t last, bool is_empty) {
      const store_job<Table, Keys, Values> job{{table(), keys}, values, assigns};
      return detail::run_store(at, job, first, last, is_empty, gpu_piece);
    };
    return insert(at, keys, change, growth_piece);
  }

  template <class Unit, class Keys>
  index_t erase(const site<Unit>& at, const Keys& keys) {
    const index_t erased = detail::run_job(at, erase_job<Table, Keys>{{table(), keys}});
    this->set_count(at.operation, counted_ - erased);
    erased_ += erased;
    this->sweep(at, size(at.operation));
    return erased;
  }

  template <class Unit>
  index_t retrieve_all(const site<Unit>& at, stored_sequence<Key> keys, stored_sequence<Value> values) const {
    return detail::select_entries(at, table(), entry_output<Table, Key, Value>{table(), keys, values});
  }

 private:
  lent_table<Table> for_refs() const { return {table(), memory_.counters(), counted_}; }

  // Returns the old memory, untouched.
  template <class Unit>
  table_memory<Table> rebuild(const site<Unit>& at, index_t buckets) {
    table_memory<Table> other(at, buckets);
    const index_t keys = size(at.operation);
    if (keys > 0) detail::run_job(at, rehash_job<Table>{other.table(hasher_), table()});
    return this->adopt(at.operation, std::move(other), keys);
  }

  // Each piece is as long as the room that is left. They all go to new memory, so the first can be put back if one
  // fails.
  template <class Unit, class Change>
  index_t insert_in_pieces(const site<Unit>& at, index_t count, const Change& change, index_t piece) {
    const char* const operation = at.operation;
    const index_t before = size(operation);
    const std::pair old_counts{counted_, erased_};
    const auto with_room = [&](index_t keys, index_t left) {
      return keys + min(left, max(piece, min(keys, this->most_entries() - keys)));
    };
    table_memory<Table> original = rebuild(at, buckets_for(operation, max(capacity(), with_room(before, count))));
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
      this->update_refs(operation);
      throw;
    }
    this->update_refs(operation);
    return counted_ - before;
  }

  Hash hasher_;
};

}  // namespace league::detail
