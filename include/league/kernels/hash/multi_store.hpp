// What a multimap owns: its two tables (multi_jobs.hpp), which grow and are swept together.
#pragma once

#include <league/kernels/hash/store.hpp>

namespace league::detail {

inline constexpr index_t most_value_buckets = 1'000'000'007;  // a prime that leaves every slot a 32-bit number

// Its base has the table of values.
template <class Key, class Value, class Hash, class Tables = multi_tables<Key, Value, Hash>>
class multi_store
    : public table_store<multi_store<Key, Value, Hash>, typename Tables::value_table, Tables, most_value_buckets> {
  using value_table = typename Tables::value_table;
  using base = table_store<multi_store, value_table, Tables, most_value_buckets>;
  using base::counted_, base::erased_, base::memory_;
  friend base;

 public:
  using key_type = Key;
  using value_type = Value;
  using hasher_type = Hash;
  using table_type = typename Tables::count_table;
  using base::size, base::where;
  static constexpr bool is_multiple = true;

  template <class Unit>
  multi_store(const site<Unit>& at, index_t pairs, double max_load, const Hash& hasher)
      : base(at, pairs, max_load), hasher_(hasher), counts_(at, count_buckets(memory_)) {
    this->update_refs(at.operation);
  }

  index_t bytes() const { return counts_.bytes() + memory_.bytes(); }
  table_type table() const { return counts_.table(hasher_); }

  template <class Unit>
  void clear(const site<Unit>& at) {
    counts_.clear(at);
    base::clear(at);
  }

  // Returns the number of new keys.
  template <class Unit, class Keys, class Values>
  index_t insert(const site<Unit>& at, const Keys& keys, const Values& given) {
    const index_t count = keys.size();
    const index_t after = size(at.operation) + count;
    const scratch<std::uint64_t> addresses(at, count);
    this->grow(at, after);
    const store_job<value_table, stored_sequence<std::uint64_t>, Values, probing::claim> store{
        {values(), detail::sequence_at(where(), addresses.data(), count)}, given, false};
    erased_ += count;  // at most so many keys will be, if this throws
    const index_t repeats =
        detail::run_pair_insert(at, rank_job<table_type, Keys>{{table(), keys}, addresses.data()}, store);
    erased_ -= count;
    this->set_count(at.operation, counted_ + count);
    this->sweep(at, after);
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
    this->set_count(at.operation, counted_ - pairs);
    this->sweep(at, before - pairs);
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
    const index_t total = detail::run_job(at, measure_job<table_type, Keys>{{table(), keys}, runs});
    const stored_sequence<Value> out = output_for(total);
    const scratch<index_t> guide(at, guide_length(total));
    if (count == 0) detail::run_fill<Unit>(league::view_of(where(), starts.data(), 1), 0);
    detail::prefix_sums<false>(at, starts.data(), count + 1);
    detail::run_map(at, detail::sequence_at(where(), starts.data(), count + 1), offsets);
    const address_step step{runs, guide.data()};
    detail::fill_guide(at, step, count, total);
    return detail::run_job(at,
                           find_job<value_table, run_addresses>{{values(), {{0, 1, total, where()}, step}}, out, {}});
  }

  template <class Unit>
  index_t retrieve_all(const site<Unit>& at, stored_sequence<Key> keys, stored_sequence<Value> out) const {
    return detail::select_entries(at, values(), entry_output<Tables, Key, Value>{for_refs(), keys, out});
  }

 private:
  value_table values() const { return memory_.table(hash<std::uint64_t>{}); }
  Tables for_refs() const {
    return {table(), values(), memory_.counters(), static_cast<std::uint64_t>(this->slots() - counted_)};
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
      const scratch<std::uint32_t> moves(at, table().all_slots());
      const value_table to = new_values.table(hash<std::uint64_t>{});
      detail::run_job(at, move_keys_job<table_type>{{new_counts.table(hasher_), table()}, moves.data()});
      detail::run_job(at, move_values_job<value_table>{{to, values()}, moves.data()});
    }
    counts_ = std::move(new_counts);
    this->adopt(at.operation, std::move(new_values), pairs);
  }

  Hash hasher_;
  table_memory<table_type> counts_;
};

}  // namespace league::detail
