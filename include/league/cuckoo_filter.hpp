// A cuckoo filter: a multiset of short fingerprints, from which keys can be erased. It reports every key that went in
// and was not erased, and sometimes another.
//
// Each insert counts one more fingerprint, even of a key that is present, and each erase removes one. Erase only keys
// that went in: any other may take the fingerprint of a key that looks the same.
//
// `keys` is a view or a lazy input on the filter's device. An output may be left out. It holds a std::uint8_t for each
// key, 1 or 0, and shares no memory with the keys. The const members may run beside each other and beside a ref's
// lookups; any other bulk call needs the filter to itself, and throws if it meets another thread's. The template
// parameter Unit is not for callers.
#pragma once

#include <cmath>

#include <league/copy.hpp>
#include <league/hash.hpp>
#include <league/kernels/filter/run.hpp>
#include <league/reduce.hpp>

namespace league {
LEAGUE_BEGIN_INLINE

// For one thread at a time, in your own regions on the filter's device. Any number of threads may insert, look up and
// erase at once, and none waits for another. A ref follows the keys when the filter is moved, sees the new ones when it
// is assigned to, and must not outlive it.
template <class Key, class Hash = hash<Key>, class Fingerprint = std::uint16_t, bool Writable = true>
class cuckoo_filter_ref {
  using lent = detail::lent_filter<detail::cuckoo_table<Fingerprint>, Key, Hash>;
  using worker = detail::cuckoo_worker<Fingerprint, detail::own_atomics, detail::concurrency::mixed>;

 public:
  explicit cuckoo_filter_ref(detail::ref_link<lent> link) : link_(link) {}

  // `inserted`, or `full`, which changes no answer of the filter's.
  template <class K = Key>
  insert_result insert(K key) const {
    static_assert(Writable, "league: the ref of a const filter cannot insert");
    const lent& now = *link_;
    return worker{now.table}.insert(now.hash_of(key)) ? insert_result::inserted : insert_result::full;
  }

  template <class K = Key>
  bool contains(K key) const {
    const lent& now = *link_;
    return worker{now.table}.contains(now.hash_of(key));
  }

  // Whether there was a fingerprint to remove.
  template <class K = Key>
  bool erase(K key) const {
    static_assert(Writable, "league: the ref of a const filter cannot erase");
    const lent& now = *link_;
    return worker{now.table}.erase(now.hash_of(key));
  }

 private:
  detail::ref_link<lent> link_;
};

LEAGUE_END_INLINE

// Move-only. One that was moved from has no slots, and throws argument_error if it is given keys or asked for a ref.
template <class Key, class Hash = hash<Key>, class Fingerprint = std::uint16_t>
class cuckoo_filter {
  static_assert(std::is_same_v<Fingerprint, std::uint16_t> || std::is_same_v<Fingerprint, std::uint32_t>,
                "league: a fingerprint is a std::uint16_t or a std::uint32_t");

 public:
  // Empty, with slots of which `capacity` keys fill 95%. So many go in, however they repeat. It does not grow.
  template <class Unit = detail::this_unit>
  cuckoo_filter(device where, index_t capacity, const Hash& hasher = Hash{})
      : capacity_(capacity),
        storage_("cuckoo_filter", where, detail::checked_cuckoo_buckets(capacity, table_type::slots()), hasher) {
    clear<Unit>();
  }

  // Returns how many of the keys went in. If that is not all, which ones did may differ from run to run.
  template <class Keys, class Inserted = detail::no_output, class Unit = detail::this_unit>
  index_t insert(Keys&& keys, Inserted&& inserted_out = {}) {
    return storage_.template run<call::insert, Unit>("cuckoo_filter::insert", keys, "inserted_out", inserted_out);
  }

  // Returns how many of the keys are reported.
  template <class Keys, class Found = detail::no_output, class Unit = detail::this_unit>
  index_t contains(Keys&& keys, Found&& found_out = {}) const {
    return storage_.template run<call::contains, Unit>("cuckoo_filter::contains", keys, "found_out", found_out);
  }

  // Returns how many fingerprints were removed.
  template <class Keys, class Erased = detail::no_output, class Unit = detail::this_unit>
  index_t erase(Keys&& keys, Erased&& erased_out = {}) {
    return storage_.template run<call::erase, Unit>("cuckoo_filter::erase", keys, "erased_out", erased_out);
  }

  template <class Unit = detail::this_unit>
  void clear() {
    storage_.template clear<Unit>("cuckoo_filter::clear");
  }

  // The fingerprints held, with all copies. This reads the whole filter, so that refs need not contend for a counter.
  template <class Unit = detail::this_unit>
  index_t size() const {
    if (bytes() == 0) return 0;
    const detail::site<Unit> at("cuckoo_filter::size", where());
    const index_t in_blocks = storage_.block_count() * detail::filter_block_words;
    const auto words = detail::sequence_at<const std::uint64_t>(where(), storage_.table().blocks.words,
                                                                in_blocks + storage_.table().stash().size);
    return detail::run_reduce(at, detail::derive(words, detail::occupancy_step<Fingerprint>{in_blocks}), index_t{0},
                              plus);
  }

  auto ref() & { return cuckoo_filter_ref<Key, Hash, Fingerprint>(storage_.lend("cuckoo_filter::ref")); }
  auto ref() const& { return cuckoo_filter_ref<Key, Hash, Fingerprint, false>(storage_.lend("cuckoo_filter::ref")); }
  void ref() const&& = delete;  // it would outlive a temporary filter

  device where() const { return storage_.where(); }
  index_t bytes() const { return storage_.bytes(); }
  index_t capacity() const { return bytes() > 0 ? capacity_ : 0; }
  index_t slots() const { return storage_.block_count() * table_type::slots(); }

  // The predicted rate with this many distinct keys, by default the capacity.
  double false_positive_rate(index_t keys) const {
    if (keys < 0) detail::fail("cuckoo_filter::false_positive_rate: keys is ", keys, ", but cannot be negative");
    if (bytes() == 0) return 0;
    const double in_two_buckets = 2 * static_cast<double>(keys) / static_cast<double>(storage_.block_count());
    return -std::expm1(-std::ldexp(in_two_buckets, -table_type::bits()));
  }
  double false_positive_rate() const { return false_positive_rate(capacity()); }

 private:
  using call = detail::filter_call;
  using table_type = detail::cuckoo_table<Fingerprint>;

  index_t capacity_;
  detail::filter_storage<table_type, Key, Hash> storage_;
};

}  // namespace league
