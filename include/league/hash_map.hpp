// A hash map on one device, for bulk calls and for use inside your own regions. hash_table.hpp has the rules for
// arguments, and the members that all tables share: the constructors, contains, count, erase, retrieve_all, reserve,
// clear and the sizes.
#pragma once

#include <league/hash_table.hpp>
#include <league/kernels/hash/unique_store.hpp>

namespace league {
LEAGUE_BEGIN_INLINE

// For one thread at a time, in your own regions on the map's device. Any number of threads may make any of these calls
// at once, and none waits for another. A ref is valid for as long as the map lives.
//
// A key appears just before its value does. So use a value only after the insert that answered `inserted` has
// returned: in the same thread, or in a later region.
template <class Key, class Value, class Hash = hash<Key>, bool Writable = true>
class hash_map_ref {
  using lent = detail::lent_table<detail::probing_table<Key, Value, Hash>>;

 public:
  explicit hash_map_ref(detail::ref_link<lent> link) : link_(link) {}

  // A key that is present keeps its value. Of the threads that bring one key, exactly one gets `inserted`.
  template <class K = Key, class V = Value>
  insert_result insert(K key, V value) const {
    static_assert(Writable, "league: the ref of a const table cannot insert");
    const lent& now = *link_;
    const detail::placement place = now.claim(detail::as_key<Key>(key));
    if (place.is_new)
      *now.table.template value_at<detail::own_atomics>(place.slot) = detail::hold(detail::as_value<Value>(value));
    return lent::result_of(place);
  }

  // Atomic. It must not meet an `insert` of the same key.
  template <class K = Key, class V = Value>
  insert_result insert_or_add(K key, V amount = 1) const {
    static_assert(Writable, "league: the ref of a const table cannot insert");
    detail::check_addable<Value>();
    const lent& now = *link_;
    const detail::placement place = now.claim(detail::as_key<Key>(key));
    if (place.slot != detail::no_slot)
      now.table.template add<detail::own_atomics>(place.slot, detail::as_value<Value>(amount));
    return lent::result_of(place);
  }

  // The key's value, or null. The pointer holds until the next bulk call that is not const.
  template <class K = Key>
  std::conditional_t<Writable, Value, const Value>* find(K key) const {
    const lent& now = *link_;
    const index_t slot = now.locate(detail::as_key<Key>(key));
    if (slot == detail::no_slot) return nullptr;
    return reinterpret_cast<Value*>(now.table.template value_at<detail::own_atomics>(slot));
  }

  template <class K = Key>
  bool contains(K key) const {
    return link_->locate(detail::as_key<Key>(key)) != detail::no_slot;
  }

 private:
  detail::ref_link<lent> link_;
};

LEAGUE_END_INLINE

// Value is any trivially copyable type. The inserts grow the map as needed, and return the number of new keys.
template <class Key, class Value, class Hash = hash<Key>>
class hash_map : public detail::hash_table<hash_map<Key, Value, Hash>, detail::unique_store<Key, Value, Hash>> {
  using base = detail::hash_table<hash_map, detail::unique_store<Key, Value, Hash>>;
  using table_type = detail::probing_table<Key, Value, Hash>;
  friend base;
  static constexpr const char* name = "hash_map";

 public:
  using base::base;

  // A key that is present keeps its value. Of a key's copies in one call, the first wins.
  template <class Keys, class Values, class Unit = detail::this_unit>
  index_t insert(Keys&& keys, Values&& values) {
    return store<Unit>(this->begin_call("insert"), keys, values, false);
  }

  // The last wins.
  template <class Keys, class Values, class Unit = detail::this_unit>
  index_t insert_or_assign(Keys&& keys, Values&& values) {
    return store<Unit>(this->begin_call("insert_or_assign"), keys, values, true);
  }

  // Adds amounts(i), by default 1, to the value of key i, which starts at zero. For 32- and 64-bit integers, which
  // wrap.
  template <class Keys, class Amounts, class Unit = detail::this_unit>
  index_t insert_or_add(Keys&& keys, Amounts&& amounts) {
    detail::check_addable<Value>();
    static_assert(std::is_integral_v<detail::input_element_t<Amounts>>, "league: the amounts must be integers");
    const detail::table_call call = this->begin_call("insert_or_add");
    const auto in = detail::checked_keys<Key>(call, keys);
    const auto steps = detail::checked_values<Value>(call, "amounts", amounts, in);
    using job = detail::add_job<table_type, decltype(in.items), decltype(steps.items)>;
    return in.size() > 0 ? this->store_.template insert_by<job>(call.at<Unit>(), in.items, steps.items) : 0;
  }

  template <class Keys, class Unit = detail::this_unit>
  index_t insert_or_add(Keys&& keys) {
    const index_t count = detail::checked_keys<Key>(this->begin_call("insert_or_add"), keys).size();
    const detail::counting_sequence<Value> ones{1, 0, count, this->where()};
    return insert_or_add<Keys&, decltype(ones)&, Unit>(keys, ones);
  }

  // Sets values_out(i) if key i is present, and else leaves it. If it is given, sets found_out(i), a std::uint8_t, to 1
  // or 0. Returns the number of hits.
  template <class Keys, class Values, class Found = detail::no_output, class Unit = detail::this_unit>
  index_t find(Keys&& keys, Values&& values_out, Found&& found_out = {}) const {
    const detail::table_call call = this->begin_call("find");
    const auto in = detail::checked_keys<Key>(call, keys);
    const auto values = detail::checked_answers<Value>(call, "values_out", values_out, in);
    const auto found = detail::checked_answers<std::uint8_t>(call, "found_out", found_out, in);
    detail::check_aliasing(call.operation, found, values, detail::aliasing::none);
    using job = detail::find_job<table_type, decltype(in.items)>;
    return detail::run_job(call.at<Unit>(), job{{this->store_.table(), in.items}, values.items, found.items});
  }

  auto ref() & { return hash_map_ref<Key, Value, Hash>(this->lend(true)); }
  auto ref() const& { return hash_map_ref<Key, Value, Hash, false>(this->lend(false)); }
  void ref() const&& = delete;  // it would outlive a temporary map

 private:
  template <class Unit, class Keys, class Values>
  index_t store(const detail::table_call& call, Keys& keys, Values& values, bool assigns) {
    const auto in = detail::checked_keys<Key>(call, keys);
    const auto given = detail::checked_values<Value>(call, "values", values, in);
    return in.size() > 0 ? this->store_.store(call.at<Unit>(), in.items, given.items, assigns) : 0;
  }
};

}  // namespace league
