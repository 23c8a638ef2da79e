// A Bloom filter: a set that takes a few bits for each key, never forgets one, and sometimes reports one that it was
// not given.
//
// `keys` is a view or a lazy input on the filter's device. Bulk lookups may run beside each other and beside a ref's
// lookups; any other bulk call needs the filter to itself, and throws if it meets another thread's. The template
// parameter Unit is not for callers.
#pragma once

#include <league/copy.hpp>
#include <league/hash.hpp>
#include <league/kernels/filter/run.hpp>

namespace league {
LEAGUE_BEGIN_INLINE

// For one thread at a time, in your own regions on the filter's device. Any number of threads may insert and look up at
// once. A ref follows the keys when the filter is moved, sees the new ones when it is assigned to, and must not outlive
// it.
template <class Key, class Hash = hash<Key>, bool Writable = true>
class bloom_filter_ref {
  using lent = detail::lent_filter<detail::bloom_table, Key, Hash>;

 public:
  explicit bloom_filter_ref(detail::ref_link<lent> link) : link_(link) {}

  // `present` if the filter already reported the key. Threads that insert one key at once may each get `inserted`.
  template <class K = Key>
  insert_result insert(K key) const {
    static_assert(Writable, "league: the ref of a const filter cannot insert");
    const lent& now = *link_;
    const bool is_new = now.table.template insert<detail::own_atomics>(now.hash_of(key));
    return is_new ? insert_result::inserted : insert_result::present;
  }

  template <class K = Key>
  bool contains(K key) const {
    const lent& now = *link_;
    return detail::filter_finds<detail::own_atomics>(now.table, now.hash_of(key));
  }

 private:
  detail::ref_link<lent> link_;
};

LEAGUE_END_INLINE

// Move-only. One that was moved from has no bytes, and throws argument_error if it is given keys or asked for a ref.
template <class Key, class Hash = hash<Key>>
class bloom_filter {
 public:
  // Empty, and large enough that with `expected_keys` distinct keys in it, any other is reported with at most the
  // given chance, which is from 1e-15 up to 1. It takes more keys too, at a higher rate.
  template <class Unit = detail::this_unit>
  bloom_filter(device where, index_t expected_keys, double false_positive_rate, const Hash& hasher = Hash{})
      : expected_keys_(expected_keys),
        shape_(detail::checked_bloom_shape(false_positive_rate)),
        storage_("bloom_filter", where, detail::checked_bloom_blocks(expected_keys, shape_), hasher,
                 shape_.blocks_per_key) {
    clear<Unit>();
  }

  template <class Keys, class Unit = detail::this_unit>
  void insert(Keys&& keys) {
    storage_.template run<call::insert, Unit>("bloom_filter::insert", keys);
  }

  // Returns how many of the keys are reported. If it is given, sets found_out(i), a std::uint8_t, to 1 or 0. It shares
  // no memory with the keys.
  template <class Keys, class Found = detail::no_output, class Unit = detail::this_unit>
  index_t contains(Keys&& keys, Found&& found_out = {}) const {
    return storage_.template run<call::contains, Unit>("bloom_filter::contains", keys, "found_out", found_out);
  }

  template <class Unit = detail::this_unit>
  void clear() {
    storage_.template clear<Unit>("bloom_filter::clear");
  }

  auto ref() & { return bloom_filter_ref<Key, Hash>(storage_.lend("bloom_filter::ref")); }
  auto ref() const& { return bloom_filter_ref<Key, Hash, false>(storage_.lend("bloom_filter::ref")); }
  void ref() const&& = delete;  // it would outlive a temporary filter

  device where() const { return storage_.where(); }
  index_t bytes() const { return storage_.bytes(); }

  // The 32-byte blocks that an insert writes, and that a key which is present reads.
  int blocks_per_key() const { return shape_.blocks_per_key; }

  // The predicted rate with this many distinct keys, by default the expected number.
  double false_positive_rate(index_t keys) const {
    if (keys < 0) detail::fail("bloom_filter::false_positive_rate: keys is ", keys, ", but cannot be negative");
    return bytes() > 0 ? detail::bloom_rate(keys, storage_.block_count(), blocks_per_key()) : 0;
  }
  double false_positive_rate() const { return false_positive_rate(expected_keys_); }

 private:
  using call = detail::filter_call;

  index_t expected_keys_;
  detail::bloom_shape shape_;
  detail::filter_storage<detail::bloom_table, Key, Hash> storage_;
};

}  // namespace league
