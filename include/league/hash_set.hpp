// A hash set on one device, for bulk calls and for use inside your own regions. hash_table.hpp has the rules for
// arguments, and the members that all tables share: the constructors, contains, count, erase, reserve, clear and the
// sizes.
#pragma once

#include <league/hash_table.hpp>
#include <league/kernels/hash/unique_store.hpp>

namespace league {
LEAGUE_BEGIN_INLINE

// For one thread at a time, in your own regions on the set's device. Any number of threads may insert and look up at
// once, and none waits for another. A ref is valid for as long as the set lives.
template <class Key, class Hash = hash<Key>, bool Writable = true>
class hash_set_ref {
  using lent = detail::lent_table<detail::probing_table<Key, detail::keys_only, Hash>>;

 public:
  explicit hash_set_ref(detail::ref_link<lent> link) : link_(link) {}

  // Of the threads that bring one key, exactly one gets `inserted`.
  template <class K = Key>
  insert_result insert(K key) const {
    static_assert(Writable, "league: the ref of a const table cannot insert");
    return lent::result_of(link_->claim(detail::as_key<Key>(key)));
  }

  template <class K = Key>
  bool contains(K key) const {
    return link_->locate(detail::as_key<Key>(key)) != detail::no_slot;
  }

 private:
  detail::ref_link<lent> link_;
};

LEAGUE_END_INLINE

template <class Key, class Hash = hash<Key>>
class hash_set : public detail::hash_table<hash_set<Key, Hash>, detail::unique_store<Key, detail::keys_only, Hash>> {
  using store_type = detail::unique_store<Key, detail::keys_only, Hash>;
  using base = detail::hash_table<hash_set, store_type>;
  friend base;
  static constexpr const char* name = "hash_set";

 public:
  using base::base;

  // Grows the set as needed, and returns the number of new keys.
  template <class Keys, class Unit = detail::this_unit>
  index_t insert(Keys&& keys) {
    const detail::table_call call = this->begin_call("insert");
    const auto in = detail::checked_keys<Key>(call, keys);
    using job = detail::claim_job<typename store_type::table_type, decltype(in.items)>;
    return in.size() > 0 ? this->store_.template insert_by<job>(call.at<Unit>(), in.items) : 0;
  }

  // Copies the keys to the start of the output, in no particular order, and returns size(). Throws if there is no room.
  template <class Keys, class Unit = detail::this_unit>
  index_t retrieve_all(Keys&& keys_out) const {
    const detail::table_call call = this->begin_call("retrieve_all");
    const auto keys = detail::checked_output<Key>(call, "keys_out", keys_out);
    const index_t count = this->size();
    detail::check_output_room(call, keys, count);
    return count > 0 ? this->store_.retrieve_all(call.at<Unit>(), keys.items, {}) : 0;
  }

  auto ref() & { return hash_set_ref<Key, Hash>(this->lend(true)); }
  auto ref() const& { return hash_set_ref<Key, Hash, false>(this->lend(false)); }
  void ref() const&& = delete;  // it would outlive a temporary set
};

}  // namespace league
