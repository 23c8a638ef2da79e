// What a multimap owns: its two tables (multi_jobs.hpp), which grow and are swept together.
#pragma once

#include <league/kernels/hash/entries.hpp>
#include <league/kernels/hash/memory.hpp>
#include <league/kernels/hash/ref_link.hpp>
#include <league/kernels/hash/run.hpp>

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
  multi_store(const site<Unit>& at, index_t pairs, load_limit limit, const Hash& hasher)
      : limit_(limit),
        hasher_(hasher),
        values_(at, buckets_for(at.operation, pairs)),
        counts_(at, count_buckets(values_)),
        refs_(where(), tables()) {}

  device where() const { return values_.where(); }
  index_t bytes() const { return counts_.bytes() + values_.bytes(); }
  index_t slots() const { return values_.slots(); }
  index_t capacity() const { return limit_.capacity(slots()); }
  table_type table() const { return counts_.table(hasher_); }
  ref_link<tables_type> lend(const char* operation, bool writes) const { return refs_.lend(operation, writes); }

  index_t size(const char* operation) const {
    return counted_ + (refs_.has_writers() ? values_.inserted_by_refs(operation) : 0);
  }

  template <class Unit>
  void clear(const site<Unit>& at) {
    counts_.clear(at);
    values_.clear(at);
    counted_ = erased_ = 0;
    refs_.update(at.operation, tables());
  }

  template <class Unit>
  void reserve(const site<Unit>& at, index_t pairs) {
    if (pairs > capacity()) rebuild(at, buckets_for(at.operation, pairs));
  }

  // Returns the number of new keys.
  template <class Unit, class Keys, class Values>
  index_t insert(const site<Unit>& at, const Keys& keys, const Values& given) {
    const index_t count = keys.size();
    const index_t after = size(at.operation) + count;
    const scratch<std::uint64_t> addresses(at, count);
    const index_t most = limit_.capacity(most_value_buckets * value_table::bucket_slots());
    if (after > capacity()) reserve(at, max(after, min(2 * capacity(), most)));
    const store_job<value_table, stored_sequence<std::uint64_t>, Values, probing::claim> store{
        {values(), detail::sequence_at(where(), addresses.data(), count)}, given, false};
    erased_ += count;  // at most so many keys will be, if this throws
    const index_t repeats =
        detail::run_pair_insert(at, rank_job<table_type, Keys>{{table(), keys}, addresses.data()}, store);
    erased_ -= count;
    resize(at, count, after);
    return count - repeats;
  }

  // Returns the number of pairs.
  template <class Unit, class Keys>
  index_t erase(const site<Unit>& at, const Keys& keys) {
    const index_t before = size(at.operation);
    const scratch<std::uint32_t> run_slots(at, min(keys.size(), before));
    const scratch<index_t> starts(at, min(keys.size(), before));
    const scratch<index_t> guide(at, guide_length(before));
    const address_step step{{run_slots.data(), starts.data()}, guide.data()};
    const index_t pairs = detail::run_pair_erase(
        at, unlink_job<table_type, Keys>{{table(), keys}, step.runs, nullptr},
        erase_job<value_table, run_addresses>{{values(), {{0, 1, before, where()}, step}}}, step);
    erased_ += pairs;
    resize(at, -pairs, before - pairs);
    return pairs;
  }

  // `offsets` has one more element than there are keys. `output_for(total)` gives the values' sequence, or throws
  // before either is written.
  template <class Unit, class Keys, class Offset, class OutputFor>
  index_t retrieve(const site<Unit>& at, const Keys& keys, stored_sequence<Offset> offsets,
                   const OutputFor& output_for) const {
    const index_t count = keys.size();
    const scratch<std::uint32_t> run_slots(at, count);
    const scratch<index_t> starts(at, count + 1);
    const value_runs runs{run_slots.data(), starts.data()};
    const index_t total = detail::run_job(at, measure_job<table_type, Keys>{{table(), keys}, runs}, 0, count);
    const stored_sequence<Value> out = output_for(total);
    const scratch<index_t> guide(at, guide_length(total));
    if (count == 0) detail::run_fill<Unit>(league::view_of(where(), starts.data(), 1), 0);
    detail::prefix_sums<false>(at, starts.data(), count + 1);
    detail::run_map(at, detail::sequence_at(where(), starts.data(), count + 1), offsets);
    const address_step step{runs, guide.data()};
    detail::fill_guide(at, step, count, total);
    const find_job<value_table, run_addresses> job{{values(), {{0, 1, total, where()}, step}}, out, {}};
    return detail::run_job(at, job, 0, total);
  }

  template <class Unit>
  index_t retrieve_all(const site<Unit>& at, stored_sequence<Key> keys, stored_sequence<Value> out) const {
    return detail::select_entries(at, values(), entry_output<tables_type, Key, Value>{tables(), keys, out});
  }

 private:
  static constexpr index_t most_value_buckets = 1'000'000'007;  // a prime that leaves every slot a 32-bit number

  value_table values() const { return values_.table(hash<std::uint64_t>{}); }
  tables_type tables() const {
    return {table(), values(), values_.counters(), static_cast<std::uint64_t>(slots() - counted_)};
  }

  index_t buckets_for(const char* operation, index_t pairs) const {
    return limit_.buckets_for(operation, pairs, value_table::bucket_slots(), most_value_buckets);
  }

  static index_t count_buckets(const table_memory<value_table>& values) {
    return prime_from(ceil_div<index_t>(values.slots(), table_type::bucket_slots()));
  }

  template <class Unit>
  void rebuild(const site<Unit>& at, index_t buckets) {
    const index_t pairs = size(at.operation);
    table_memory<value_table> new_values(at, buckets);
    table_memory<table_type> new_counts(at, count_buckets(new_values));
    if (pairs > 0) {
      const scratch<std::uint32_t> new_slots(at, table().all_slots());
      detail::run_job(at,
                      rehash_job<table_type, note_moves>{new_counts.table(hasher_), table(), {{}, new_slots.data()}}, 0,
                      table().all_slots());
      detail::run_job(at,
                      rehash_job<value_table, follow_moves>{
                          new_values.table(hash<std::uint64_t>{}), values(), {{}, new_slots.data()}},
                      0, values().all_slots());
    }
    counts_ = std::move(new_counts);
    values_ = std::move(new_values);
    counted_ = pairs;
    erased_ = 0;
    refs_.update(at.operation, tables());
  }

  // Records a change that leaves so many pairs, and sweeps if that is due.
  template <class Unit>
  void resize(const site<Unit>& at, index_t change, index_t pairs) {
    counted_ += change;
    refs_.update(at.operation, tables());
    if (!needs_sweep(slots(), pairs, erased_)) return;
    try {
      pairs == 0 ? clear(at) : rebuild(at, values_.buckets());
    } catch (const memory_error&) {
      return;  // the tables are right as they are, and inserts reuse their erased slots
    }
  }

  load_limit limit_;
  Hash hasher_;
  table_memory<value_table> values_;
  table_memory<table_type> counts_;
  index_t counted_ = 0;  // the pairs, less the counter on the device
  index_t erased_ = 0;   // pairs, since the last rebuild
  ref_anchor<tables_type> refs_;
};

}  // namespace league::detail
