// What hash_map, hash_set and hash_multimap have in common.
//
// A key is a 32- or 64-bit integer or enum, and every value of it is legal. `keys` and `values` are views or lazy
// inputs on the table's device, and may be read more than once. An output is a view there, which shares no memory with
// another argument. The const members may run beside each other and beside a ref's lookups; any other bulk call needs
// the table to itself, and throws if it meets another thread's. A call that throws memory_error leaves the entries as
// they were.
//
// A ref stays right whatever happens to its table's size. It follows the entries when the table is moved, and sees the
// new ones when it is assigned to. It must not outlive the table.
//
// A table is move-only. One that was moved from is empty, and throws argument_error if it is used for anything but its
// sizes and clear. The template parameter Unit is not for callers.
#pragma once

#include <league/copy.hpp>
#include <league/hash.hpp>
#include <league/kernels/hash/checks.hpp>
#include <league/kernels/hash/store.hpp>

namespace league {

struct hash_table_options {
  double max_load = detail::hash_tuning::default_load;  // the share of the slots that bulk calls fill: 0.01 to 0.95
};

namespace detail {

// Derived has the type's `name`, for messages.
template <class Derived, class Store>
class hash_table {
  using Key = typename Store::key_type;
  using Value = typename Store::value_type;
  using Hash = typename Store::hasher_type;
  static_assert(is_hash_key<Key>, "league: a key is a 32- or 64-bit integer or enum");
  static_assert(copies_as_bytes<Value> && !std::is_const_v<Value>,
                "league: a table's values must be trivially copyable, and not const");

 public:
  // Empty, with a capacity of at least `expected` entries.
  template <class Unit = this_unit>
  explicit hash_table(device where, index_t expected = 0, const hash_table_options& options = {})
      : hash_table(site<Unit>(Derived::name, where), expected, Hash{}, options) {}

  // The hash's type is deduced, so that braces in its place always mean the options.
  template <class Given, class Unit = this_unit, std::enable_if_t<std::is_convertible_v<Given, Hash>, int> = 0>
  hash_table(device where, index_t expected, const Given& hasher, const hash_table_options& options = {})
      : hash_table(site<Unit>(Derived::name, where), expected, hasher, options) {}

  // Returns how many of the keys are present. If it is given, sets found_out(i), a std::uint8_t, to 1 or 0.
  template <class Keys, class Found = no_output, class Unit = this_unit>
  index_t contains(Keys&& keys, Found&& found_out = {}) const {
    const table_call call = begin_call("contains");
    const auto in = detail::checked_keys<Key>(call, keys);
    const auto out = detail::checked_answers<std::uint8_t>(call, "found_out", found_out, in);
    return sum_counts<false, Unit>(call, in.items, out.items);
  }

  // Returns the sum of the keys' numbers of entries. If it is given, sets counts_out(i), an integer, to that of key i.
  template <class Keys, class Counts = no_output, class Unit = this_unit>
  index_t count(Keys&& keys, Counts&& counts_out = {}) const {
    const table_call call = begin_call("count");
    const auto in = detail::checked_keys<Key>(call, keys);
    const auto out = detail::checked_answers<input_element_t<Counts>>(call, "counts_out", counts_out, in);
    if (!std::is_same_v<Counts, no_output>) detail::check_holds(call.operation, out, Store::is_multiple ? size() : 1);
    return sum_counts<Store::is_multiple, Unit>(call, in.items, out.items);
  }

  // Removes every entry with one of the keys, and returns their number. The slots are used again.
  template <class Keys, class Unit = this_unit>
  index_t erase(Keys&& keys) {
    const table_call call = begin_call("erase");
    const auto in = detail::checked_keys<Key>(call, keys);
    return in.size() > 0 ? store_.erase(call.at<Unit>(), in.items) : 0;
  }

  // Copies the entries to the start of the outputs, in no particular order, and returns size(). Throws if there is no
  // room. A set has no values_out.
  template <class Keys, class Values, class Unit = this_unit>
  index_t retrieve_all(Keys&& keys_out, Values&& values_out) const {
    const table_call call = begin_call("retrieve_all");
    const auto keys = detail::checked_output<Key>(call, "keys_out", keys_out);
    const auto values = detail::checked_output<Value>(call, "values_out", values_out);
    detail::check_aliasing(call.operation, values, keys, aliasing::none);
    const index_t count = size();
    detail::check_output_room(call, keys, count);
    detail::check_output_room(call, values, count);
    return count > 0 ? store_.retrieve_all(call.at<Unit>(), keys.items, values.items) : 0;
  }

  // Makes the capacity at least `entries`.
  template <class Unit = this_unit>
  void reserve(index_t entries) {
    const table_call call = begin_call("reserve");
    store_.reserve(call.at<Unit>(), checked_entries(call.operation, entries));
  }

  // Keeps the capacity.
  template <class Unit = this_unit>
  void clear() {
    if (bytes() > 0) store_.clear(begin_call("clear").template at<Unit>());
  }

  // The entries, with those that refs have inserted.
  index_t size() const { return bytes() > 0 ? store_.size(Derived::name) : 0; }

  // A bulk insert grows the table if the size and its keys that are absent, copies included, exceed this. A ref's
  // inserts can go on until every slot is taken.
  index_t capacity() const { return store_.capacity(); }
  index_t slots() const { return store_.slots(); }

  index_t bytes() const { return store_.bytes(); }
  device where() const { return store_.where(); }

 protected:
  void require_memory(const char* member) const {
    if (bytes() == 0) fail(Derived::name, "::", member, ": the table was moved from");
  }

  auto lend(bool writes) const {
    require_memory("ref");
    return store_.lend(Derived::name, writes);
  }

  // A const member's call may run beside others.
  table_call begin_call(const char* member, bool writes = false) const {
    require_memory(member);
    return {Derived::name, member, where(), usage_, writes};
  }
  table_call begin_call(const char* member) { return begin_call(member, true); }

  Store store_;

 private:
  template <class Unit>
  hash_table(const site<Unit>& at, index_t expected, const Hash& hasher, const hash_table_options& options)
      : store_(at, checked_entries(Derived::name, expected), checked_load(Derived::name, options.max_load), hasher) {
    check_callable<Hash>();
  }

  template <bool Weighs, class Unit, class Keys, class Count>
  index_t sum_counts(const table_call& call, const Keys& keys, const stored_sequence<Count>& counts) const {
    using job = count_job<typename Store::table_type, Keys, Count, Weighs>;
    return detail::run_job(call.at<Unit>(), job{{store_.table(), keys}, counts});
  }

  usage usage_;
};

}  // namespace detail
}  // namespace league
