// The tables' bulk calls as the kernels see them. A kernel probes for the slot of each key(i) that the job does not
// skip, calls settle(i, word, place) there, and sums what that returns. There is room for every key that a job may
// insert.
#pragma once

#include <league/gpu/access.hpp>
#include <league/kernels/algorithm/problem.hpp>
#include <league/kernels/hash/table.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

enum class probing {
  look,            // the slot may be no_slot
  erase,           // likewise, while other threads vacate slots
  claim,           // a key that is absent takes a slot
  claim_in_order,  // and on a CPU, one thread settles all copies of a key, in their order
};

template <class Memory, class Sequence>
typename Sequence::value_type read_with(const Sequence& s, index_t i) {
  return detail::read(s, gpu::basic_access<Memory>{}, i);
}

// An output that is empty was not asked for.
template <class Memory, class T, class Value>
void store_with(const stored_sequence<T>& out, index_t i, const Value& value) {
  if (out.size() > 0) out.store(gpu::basic_access<Memory>{}, i, value);
}

template <probing Mode, class Table, class Keys>
struct table_job {
  static constexpr probing mode = Mode;
  static constexpr bool claims = Mode == probing::claim || Mode == probing::claim_in_order;
  using word = typename Table::word;

  Table table;
  Keys keys;

  index_t size() const { return keys.size(); }

  template <class Memory>
  typename Table::key_type key(index_t i) const {
    return static_cast<typename Table::key_type>(detail::read_with<Memory>(keys, i));
  }

  template <class Memory>
  bool skips(index_t /*i*/) const {
    return false;
  }
};

// Sums 1 for each key that is present, or with Weighs its value.
template <class Table, class Keys, class Count, bool Weighs>
struct count_job : table_job<probing::look, Table, Keys> {
  stored_sequence<Count> counts;

  template <class Memory>
  index_t settle(index_t i, typename Table::word /*word*/, placement place) const {
    index_t count = place.slot != no_slot ? 1 : 0;
    if constexpr (Weighs) count = count != 0 ? *this->table.template value_at<Memory>(place.slot) : 0;
    detail::store_with<Memory>(counts, i, static_cast<Count>(count));
    return count;
  }
};

template <class Table, class Keys>
struct find_job : table_job<probing::look, Table, Keys> {
  using value = typename Table::value_type;

  stored_sequence<value> values;
  stored_sequence<std::uint8_t> found;

  template <class Memory>
  index_t settle(index_t i, typename Table::word /*word*/, placement place) const {
    const bool is_found = place.slot != no_slot;
    auto* const to = reinterpret_cast<held_t<value>*>(&values.reference(gpu::basic_access<Memory>{}, i));
    if (is_found) *to = *this->table.template value_at<Memory>(place.slot);
    detail::store_with<Memory>(found, i, is_found);
    return is_found ? 1 : 0;
  }
};

template <class Table, class Keys>
struct erase_job : table_job<probing::erase, Table, Keys> {
  template <class Memory>
  index_t settle(index_t /*i*/, typename Table::word word, placement place) const {
    if (!this->table.template vacate<Memory>(place.slot, word)) return 0;
    if constexpr (std::is_integral_v<typename Table::value_type>)
      *this->table.template value_at<Memory>(place.slot) = 0;
    return 1;
  }
};

// A set's insert.
template <class Table, class Keys>
struct claim_job : table_job<probing::claim, Table, Keys> {
  template <class Memory>
  index_t settle(index_t /*i*/, typename Table::word /*word*/, placement place) const {
    return place.is_new ? 1 : 0;
  }
};

// A map's insert. It relies on the order of a key's copies, unless there are none; gpu/repeats.hpp does without.
template <class Table, class Keys, class Values, probing Mode = probing::claim_in_order>
struct store_job : table_job<Mode, Table, Keys> {
  Values values;
  bool assigns;

  template <class Memory>
  void store(index_t i, index_t slot) const {
    *this->table.template value_at<Memory>(slot) =
        detail::hold(detail::element_cast<typename Table::value_type>(detail::read_with<Memory>(values, i)));
  }

  template <class Memory>
  index_t settle(index_t i, typename Table::word /*word*/, placement place) const {
    if (place.is_new || assigns) store<Memory>(i, place.slot);
    return place.is_new ? 1 : 0;
  }
};

// The order does not matter to a sum, but it spares a CPU's threads from fighting over a frequent key.
template <class Table, class Keys, class Amounts>
struct add_job : table_job<probing::claim_in_order, Table, Keys> {
  Amounts amounts;

  template <class Memory>
  index_t settle(index_t i, typename Table::word /*word*/, placement place) const {
    this->table.template add<Memory>(place.slot,
                                     static_cast<typename Table::value_type>(detail::read_with<Memory>(amounts, i)));
    return place.is_new ? 1 : 0;
  }
};

// Copies slot i of another table. A key's home keeps its place among the others', so both tables mostly stream.
template <class Table>
struct rehash_job {
  static constexpr probing mode = probing::claim;
  static constexpr bool claims = true;

  Table table;
  Table old;

  index_t size() const { return old.all_slots(); }

  template <class Memory>
  typename Table::key_type key(index_t i) const {
    return old.template key_at<Memory>(i);
  }

  template <class Memory>
  bool skips(index_t i) const {
    return Table::is_mark(*old.template word_at<Memory>(i));
  }

  template <class Memory>
  index_t settle(index_t i, typename Table::word /*word*/, placement place) const {
    if constexpr (Table::has_values()) *table.template value_at<Memory>(place.slot) = *old.template value_at<Memory>(i);
    return 1;
  }
};

// The Memory, as far as addresses go, of an algorithm's kernel.
template <class Access>
struct memory_behind {
  template <class T>
  static T* global(T* pointer) {
    return &Access{}.element(pointer, 1, 0);
  }
};

// The numbers of all slots, of which the taken ones are marked to keep.
template <class Table>
struct slot_sequence {
  using value_type = marked<index_t>;
  using loaded = typename Table::word;

  Table table;

  index_t size() const { return table.all_slots(); }

  template <class Access>
  loaded load(Access /*a*/, index_t slot) const {
    return *table.template word_at<memory_behind<Access>>(slot);
  }

  template <class Access>
  value_type finish(Access /*a*/, index_t slot, loaded word) const {
    return {slot, !Table::is_mark(word)};
  }

  template <class Visit>
  void for_each_view(Visit /*visit*/) const {}
};

// Stores the key and the value of a slot, which `tables` finds.
template <class Tables, class Key, class Value>
struct entry_output {
  Tables tables;
  stored_sequence<Key> keys;
  stored_sequence<Value> values;  // empty for a set

  template <class Access>
  void store(Access a, index_t place, index_t slot) const {
    using memory = memory_behind<Access>;
    keys.store(a, place, tables.template key_at<memory>(slot));
    if constexpr (!std::is_same_v<Value, keys_only>) {
      *reinterpret_cast<held_t<Value>*>(&values.reference(a, place)) = *tables.template value_at<memory>(slot);
    }
  }

  template <class Visit>
  void for_each_view(Visit visit) const {
    keys.for_each_view(visit);
    values.for_each_view(visit);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail
