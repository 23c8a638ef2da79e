// What a multimap owns: its two tables (multi_jobs.hpp), which grow and are swept together. The number of pairs lives
// on the device, where refs book their places.
#pragma once

#include <league/kernels/hash/entries.hpp>
#include <league/kernels/hash/gpu/ranks.hpp>
#include <league/kernels/hash/memory.hpp>
#include <league/kernels/hash/ref_link.hpp>

namespace league::detail {

template <class Key, class Value, class Hash>
class multi_store {
  using tables_type = multi_tables<Key, Value, Hash>;
  using value_table = typename tables_type::value_table;

 public:
  using key_type = Key;
  using value_type = Value;
  using hasher_type = Hash;
  using table_type = typename tables_type::count_table;
  static constexpr bool is_multiple = true;

  template <class Unit>
  multi_store(const table_call<Unit>& call, index_t pairs, load_limit limit, const Hash& hasher)
      : limit_(limit),
        hasher_(hasher),
        values_(call, buckets_for(call.at.operation, pairs)),
        counts_(call, count_buckets(values_)),
        refs_(where(), tables()) {}

  device where() const { return values_.where(); }
  index_t bytes() const { return counts_.bytes() + values_.bytes(); }
  index_t slots() const { return values_.slots(); }
  index_t capacity() const { return limit_.capacity(slots()); }
  table_type table() const { return counts_.table(hasher_); }
  ref_link<tables_type> lend(const char* operation, bool writes) const { return refs_.lend(operation, writes); }

  index_t size(const char* operation) const {
    return static_cast<index_t>(detail::fetch(operation, where(), values_.counters()));
  }

  template <class Unit>
  void clear(const table_call<Unit>& call) {
    counts_.clear(call);
    values_.clear(call);
    erased_ = 0;
  }

  template <class Unit>
  void reserve(const table_call<Unit>& call, index_t pairs) {
    if (pairs > capacity()) rebuild(call, buckets_for(call.at.operation, pairs));
  }

  // Returns the number of new keys.
  template <class Unit, class Keys, class Values>
  index_t insert(const table_call<Unit>& call, const Keys& keys, const Values& given) {
    const index_t count = keys.size();
    const index_t after = size(call.at.operation) + count;
    const scratch<std::uint64_t> addresses(call.at, count);
    const index_t most = limit_.capacity(most_value_buckets * value_table::bucket_slots());
    if (after > capacity()) reserve(call, max(after, min(2 * capacity(), most)));
    const index_t added = call.run(rank_job<table_type, Keys>{{table(), keys}, addresses.data()}, count);
    if (call.at.is_gpu() && added < count && count > 1) {
      erased_ += added;  // as they will be, if this throws
      gpu::order_ranks(call, table(), addresses.data(), count);
      erased_ -= added;
    }
    using distinct = stored_sequence<std::uint64_t>;
    call.run(
        store_job<value_table, distinct, Values, probing::claim>{
            {values(), detail::sequence_at(where(), addresses.data(), count)}, given, false},
        count);
    resize(call, after);
    return added;
  }

  // Returns the number of pairs.
  template <class Unit, class Keys>
  index_t erase(const table_call<Unit>& call, const Keys& keys) {
    const index_t before = size(call.at.operation);
    const scratch<std::uint32_t> run_slots(call.at, min(keys.size(), before));
    const scratch<index_t> starts(call.at, min(keys.size(), before));
    const scratch<index_t> guide(call.at, guide_length(before));
    const scratch<std::uint64_t> ends(call.at, 1);
    const value_runs runs{run_slots.data(), starts.data()};
    call.put(ends.data(), std::uint64_t{0});
    const index_t count = call.run(unlink_job<table_type, Keys>{{table(), keys}, runs, ends.data()}, keys.size());
    const auto pairs = static_cast<index_t>(detail::fetch(call.at.operation, where(), ends.data()) & 0xffffffffU);
    call.run(erase_job<value_table, run_addresses>{{values(), addresses_of(call.at, runs, count, pairs, guide.data())}},
             pairs);
    erased_ += pairs;
    resize(call, before - pairs);
    return pairs;
  }

  // `offsets` has one more element than there are keys. `output_for(total)` gives the values' sequence, or throws
  // before either is written.
  template <class Unit, class Keys, class Offset, class OutputFor>
  index_t retrieve(const table_call<Unit>& call, const Keys& keys, stored_sequence<Offset> offsets,
                   const OutputFor& output_for) const {
    const index_t count = keys.size();
    const scratch<std::uint32_t> run_slots(call.at, count);
    const scratch<index_t> starts(call.at, count + 1);
    const value_runs runs{run_slots.data(), starts.data()};
    const index_t total = call.run(measure_job<table_type, Keys>{{table(), keys}, runs}, count);
    const stored_sequence<Value> out = output_for(total);
    const scratch<index_t> guide(call.at, guide_length(total));
    call.put(starts.data() + count, index_t{0});
    detail::prefix_sums<false>(call.at, starts.data(), count + 1);
    detail::run_map(call.at, detail::sequence_at(where(), starts.data(), count + 1), offsets);
    const run_addresses addresses = addresses_of(call.at, runs, count, total, guide.data());
    return call.run(find_job<value_table, run_addresses>{{values(), addresses}, out, {}}, total);
  }

  template <class Unit>
  index_t retrieve_all(const site<Unit>& at, stored_sequence<Key> keys, stored_sequence<Value> out) const {
    return detail::select_entries(at, values(), entry_output<tables_type, Key, Value>{tables(), keys, out});
  }

 private:
  static constexpr index_t most_value_buckets = 1'000'000'007;  // a prime that leaves every slot a 32-bit number

  value_table values() const { return values_.table(hash<std::uint64_t>{}); }
  tables_type tables() const { return {table(), values(), values_.counters(), static_cast<std::uint64_t>(slots())}; }

  index_t buckets_for(const char* operation, index_t pairs) const {
    return limit_.buckets_for(operation, pairs, value_table::bucket_slots(), most_value_buckets);
  }

  static index_t count_buckets(const table_memory<value_table>& values) {
    return prime_from(ceil_div<index_t>(values.slots(), table_type::bucket_slots()));
  }

  // Of the `total` values in `count` runs. It fills the guide, and allocates nothing.
  template <class Unit>
  static run_addresses addresses_of(const site<Unit>& at, value_runs runs, index_t count, index_t total,
                                    index_t* guide) {
    const counting_sequence<index_t> entries{0, 1, total > 0 ? guide_length(total) : 0, at.where};
    detail::run_map(at, detail::derive(entries, guide_step{runs.starts, count}),
                    detail::sequence_at(at.where, guide, entries.size()));
    return {{0, 1, total, at.where}, {runs, guide}};
  }

  template <class Unit>
  void rebuild(const table_call<Unit>& call, index_t buckets) {
    const index_t pairs = size(call.at.operation);
    table_memory<value_table> new_values(call, buckets);
    table_memory<table_type> new_counts(call, count_buckets(new_values));
    if (pairs > 0) {
      const scratch<std::uint32_t> new_slots(call.at, table().all_slots());
      call.run(rehash_job<table_type, note_moves>{new_counts.table(hasher_), table(), {{}, new_slots.data()}},
               table().all_slots());
      call.run(
          rehash_job<value_table, follow_moves>{
              new_values.table(hash<std::uint64_t>{}), values(), {{}, new_slots.data()}},
          values().all_slots());
      call.put(new_values.counters(), static_cast<std::uint64_t>(pairs));
    }
    counts_ = std::move(new_counts);
    values_ = std::move(new_values);
    erased_ = 0;
    refs_.update(call.at.operation, tables());
  }

  // Records the number of pairs after a change, and sweeps if that is due.
  template <class Unit>
  void resize(const table_call<Unit>& call, index_t pairs) {
    call.put(values_.counters(), static_cast<std::uint64_t>(pairs));
    if (!needs_sweep(slots(), pairs, erased_)) return;
    try {
      pairs == 0 ? clear(call) : rebuild(call, values_.buckets());
    } catch (const memory_error&) {
      return;  // the tables are right as they are, and inserts reuse their erased slots
    }
  }

  load_limit limit_;
  Hash hasher_;
  table_memory<value_table> values_;
  table_memory<table_type> counts_;
  index_t erased_ = 0;  // pairs, since the last rebuild
  ref_anchor<tables_type> refs_;
};

}  // namespace league::detail
