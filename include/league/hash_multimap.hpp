// A hash map with any number of values for each key. hash_table.hpp has the rules for arguments, and the members that
// all tables share: the constructors, contains, count, erase, retrieve_all, reserve, clear and the sizes.
//
// An entry is one pair. A key's values stay in the order in which they were inserted, which within a bulk call is that
// of its arguments.
#pragma once

#include <league/hash_table.hpp>
#include <league/kernels/hash/multi_store.hpp>

namespace league {
LEAGUE_BEGIN_INLINE

// For one thread at a time, in your own regions on the multimap's device. Any number of threads may make any of these
// calls at once, and none waits for another. A ref is valid for as long as the multimap lives.
//
// A pair is counted just before its value appears. So use a key's values only when its inserts have returned.
template <class Key, class Value, class Hash = hash<Key>, bool Writable = true>
class hash_multimap_ref {
  using link = detail::ref_link<detail::multi_tables<Key, Value, Hash>>;

 public:
  explicit hash_multimap_ref(link tables) : tables_(tables) {}

  // `inserted`, or `full`.
  template <class K = Key, class V = Value>
  insert_result insert(K key, V value) const {
    static_assert(Writable, "league: the ref of a const table cannot insert");
    const bool has_room = tables_->insert(detail::as_key<Key>(key), detail::as_value<Value>(value));
    return has_room ? insert_result::inserted : insert_result::full;
  }

  // That one of the key's values, from 0 to count(key) - 1, or null. The pointer holds until the next bulk call that is
  // not const.
  template <class K = Key>
  std::conditional_t<Writable, Value, const Value>* find(K key, index_t rank = 0) const {
    return reinterpret_cast<Value*>(tables_->find(detail::as_key<Key>(key), rank));
  }

  template <class K = Key>
  index_t count(K key) const {
    return tables_->count(detail::as_key<Key>(key));
  }

  template <class K = Key>
  bool contains(K key) const {
    return count(key) > 0;
  }

 private:
  link tables_;
};

LEAGUE_END_INLINE

// The values of key i are those from offsets(i) up to offsets(i + 1).
template <class Value>
struct retrieved_values {
  tensor<index_t, 1> offsets;
  tensor<Value, 1> values;
};

// Value is any trivially copyable type.
template <class Key, class Value, class Hash = hash<Key>>
class hash_multimap
    : public detail::hash_table<hash_multimap<Key, Value, Hash>, detail::multi_store<Key, Value, Hash>> {
  using base = detail::hash_table<hash_multimap, detail::multi_store<Key, Value, Hash>>;
  friend base;
  static constexpr const char* name = "hash_multimap";

 public:
  using base::base;

  // Adds every pair, and grows if the size then exceeds the capacity. Returns the number of new keys.
  template <class Keys, class Values, class Unit = detail::this_unit>
  index_t insert(Keys&& keys, Values&& values) {
    const detail::table_call call = this->begin_call("insert");
    const auto in = detail::checked_keys<Key>(call, keys);
    const auto given = detail::checked_values<Value>(call, "values", values, in);
    return in.size() > 0 ? this->store_.insert(call.at<Unit>(), in.items, given.items) : 0;
  }

  // All values of each key, in new tensors on the multimap's device.
  template <class Keys, class Unit = detail::this_unit>
  retrieved_values<Value> retrieve(Keys&& keys) const {
    const detail::table_call call = this->begin_call("retrieve");
    const auto in = detail::checked_keys<Key>(call, keys);
    retrieved_values<Value> result{tensor<index_t, 1>(this->where(), in.size() + 1), {}};
    const detail::stored_sequence<index_t> offsets{result.offsets.view()};
    this->store_.retrieve(call.at<Unit>(), in.items, offsets, [&](index_t total) {
      result.values = tensor<Value, 1>(this->where(), total);
      return detail::stored_sequence<Value>{result.values.view()};
    });
    return result;
  }

  // The same into views: integers, one more than the keys, and room for count(keys) values. Returns that number.
  template <class Keys, class Offsets, class Values, class Unit = detail::this_unit>
  index_t retrieve(Keys&& keys, Offsets&& offsets_out, Values&& values_out) const {
    const detail::table_call call = this->begin_call("retrieve");
    const auto in = detail::checked_keys<Key>(call, keys);
    const auto offsets = detail::checked_output<detail::input_element_t<Offsets>>(call, "offsets_out", offsets_out);
    const auto values = detail::checked_output<Value>(call, "values_out", values_out);
    if (offsets.size() != in.size() + 1) {
      detail::fail(call.operation, ": keys has ", in.size(), " elements, so offsets_out needs ", in.size() + 1,
                   ", but it has ", offsets.size());
    }
    detail::check_aliasing(call.operation, offsets, in, detail::aliasing::none);
    detail::check_aliasing(call.operation, values, in, detail::aliasing::none);
    detail::check_aliasing(call.operation, values, offsets, detail::aliasing::none);
    return this->store_.retrieve(call.at<Unit>(), in.items, offsets.items, [&](index_t total) {
      detail::check_output_room(call, values, total);
      detail::check_holds(call.operation, offsets, total);
      return values.items;
    });
  }

  auto ref() & { return hash_multimap_ref<Key, Value, Hash>(this->lend(true)); }
  auto ref() const& { return hash_multimap_ref<Key, Value, Hash, false>(this->lend(false)); }
  void ref() const&& = delete;  // it would outlive a temporary multimap
};

}  // namespace league
