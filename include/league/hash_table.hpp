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
#include <league/kernels/algorithm/checks.hpp>
#include <league/kernels/hash/lossless.hpp>
#include <league/kernels/hash/memory.hpp>
#include <league/kernels/hash/usage.hpp>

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
      : hash_table(table_call<Unit>(Derived::name, where), expected, Hash{}, options) {}

  // The hash's type is deduced, so that braces in its place always mean the options.
  template <class Given, class Unit = this_unit, std::enable_if_t<std::is_convertible_v<Given, Hash>, int> = 0>
  hash_table(device where, index_t expected, const Given& hasher, const hash_table_options& options = {})
      : hash_table(table_call<Unit>(Derived::name, where), expected, hasher, options) {}

  // Returns how many of the keys are present, and sets found_out(i), a std::uint8_t, to 1 or 0.
  template <class Keys, class Found, class Unit = this_unit>
  index_t contains(Keys&& keys, Found&& found_out) const {
    const auto operation = begin_call("contains");
    const auto in = checked_keys(operation, keys);
    return tally<false, Unit>(operation, in.items, answers<std::uint8_t>(operation, "found_out", found_out, in).items);
  }

  template <class Keys, class Unit = this_unit>
  index_t contains(Keys&& keys) const {
    const auto operation = begin_call("contains");
    return tally<false, Unit>(operation, checked_keys(operation, keys).items, stored_sequence<std::uint8_t>{});
  }

  // Sets counts_out(i), an integer, to the number of entries with key i, and returns their sum.
  template <class Keys, class Counts, class Unit = this_unit>
  index_t count(Keys&& keys, Counts&& counts_out) const {
    const auto operation = begin_call("count");
    const auto in = checked_keys(operation, keys);
    const auto out = answers<input_element_t<Counts>>(operation, "counts_out", counts_out, in);
    detail::check_holds(operation.c_str(), out, Store::is_multiple ? size() : 1);
    return tally<Store::is_multiple, Unit>(operation, in.items, out.items);
  }

  template <class Keys, class Unit = this_unit>
  index_t count(Keys&& keys) const {
    const auto operation = begin_call("count");
    return tally<Store::is_multiple, Unit>(operation, checked_keys(operation, keys).items,
                                           stored_sequence<std::uint8_t>{});
  }

  // Removes every entry with one of the keys, and returns their number. The slots are used again.
  template <class Keys, class Unit = this_unit>
  index_t erase(Keys&& keys) {
    const auto operation = begin_call("erase");
    const auto in = checked_keys(operation, keys);
    return in.size() > 0 ? store_.erase(call<Unit>(operation), in.items) : 0;
  }

  // Makes the capacity at least `entries`.
  template <class Unit = this_unit>
  void reserve(index_t entries) {
    const auto operation = begin_call("reserve");
    store_.reserve(call<Unit>(operation), checked_count(operation.c_str(), entries));
  }

  // Keeps the capacity.
  template <class Unit = this_unit>
  void clear() {
    if (bytes() > 0) store_.clear(call<Unit>(begin_call("clear")));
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

  // The operation's whole name. While it lives, calls that would race with this one are refused.
  struct running_call : std::string {
    running_call(const hash_table& table, const char* member, bool writes)
        : std::string(join(Derived::name, "::", member)), guard(c_str(), table.usage_, writes) {
      table.require_memory(member);
    }

    usage::guard guard;
  };

  running_call begin_call(const char* member) { return {*this, member, true}; }
  running_call begin_call(const char* member) const { return {*this, member, false}; }

  template <class Unit>
  table_call<Unit> call(const std::string& operation) const {
    return {operation.c_str(), where()};
  }

  template <class Keys>
  auto checked_keys(const std::string& operation, Keys& keys) const {
    check_key_type<input_element_t<Keys>, Key>();
    return here(operation, detail::input(operation.c_str(), "keys", keys));
  }

  template <class Values, class Keys>
  static auto checked_values(const std::string& operation, const char* name, Values& values,
                             const argument<Keys>& keys) {
    check_value_type<input_element_t<Values>, Value>();
    const auto in = detail::input(operation.c_str(), name, values);
    detail::check_same_size(operation.c_str(), keys, in);
    return in;
  }

  template <class T, class Out>
  argument<stored_sequence<T>> checked_output(const std::string& operation, const char* name, Out& out) const {
    const auto result = detail::output(operation.c_str(), name, out);
    static_assert(std::is_same_v<decltype(result.items), stored_sequence<T>>,
                  "league: an output is one view: of the table's own keys or values, or of std::uint8_t for flags");
    return here(operation, result);
  }

  // An output with an element for each key.
  template <class T, class Out, class Keys>
  auto answers(const std::string& operation, const char* name, Out& out, const argument<Keys>& keys) const {
    const auto result = checked_output<T>(operation, name, out);
    detail::check_same_size(operation.c_str(), keys, result);
    detail::check_aliasing(operation.c_str(), result, keys, aliasing::none);
    return result;
  }

  template <class Out>
  static void require_room(const std::string& operation, const argument<Out>& out, index_t count) {
    if (count > out.size())
      fail(operation, ": the result has ", count, " elements, but ", out.name, " has room for ", out.size());
  }

  template <class Unit, class KeysOut, class ValuesOut>
  index_t retrieve_pairs(KeysOut& keys_out, ValuesOut& values_out) const {
    const auto operation = begin_call("retrieve_all");
    const auto keys = checked_output<Key>(operation, "keys_out", keys_out);
    const auto values = checked_output<Value>(operation, "values_out", values_out);
    detail::check_aliasing(operation.c_str(), values, keys, aliasing::none);
    const index_t count = size();
    require_room(operation, keys, count);
    require_room(operation, values, count);
    return count > 0 ? store_.retrieve_all(site<Unit>(operation.c_str(), where()), keys.items, values.items) : 0;
  }

  Store store_;

 private:
  template <class Unit>
  hash_table(const table_call<Unit>& first, index_t expected, const Hash& hasher, const hash_table_options& options)
      : store_(first, checked_count(Derived::name, expected), load_limit(Derived::name, options.max_load), hasher) {
    check_callable<Hash>();
  }

  static index_t checked_count(const char* operation, index_t count) {
    if (count < 0) fail(operation, ": the number of entries is ", count, ", but cannot be negative");
    return count;
  }

  template <class Argument>
  Argument here(const std::string& operation, const Argument& a) const {
    if (a.size() > 0) check_same_device(operation.c_str(), a.name, a.where(), "the table", where());
    return a;
  }

  template <bool Weighs, class Unit, class Keys, class Count>
  index_t tally(const std::string& operation, const Keys& keys, const stored_sequence<Count>& counts) const {
    using job = count_job<typename Store::table_type, Keys, Count, Weighs>;
    return call<Unit>(operation).run(job{{store_.table(), keys}, counts}, keys.size());
  }

  usage usage_;
};

}  // namespace detail
}  // namespace league
