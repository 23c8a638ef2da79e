// Brings each form of sort to the kernels' one problem: keys that are numbers, with values of a word at most. Anything
// larger is sorted through its indices.
#pragma once

#include <league/kernels/sort/staging.hpp>

namespace league::detail {

template <class T>
inline constexpr bool rides_with_key = sizeof(T) == sizeof(unsigned_of<sizeof(T)>);

template <class Sequence>
inline constexpr bool is_one_view = std::is_same_v<Sequence, stored_sequence<typename Sequence::value_type>>;

// One view's elements, reordered by one team.
template <class Word, class Unit, class T>
gpu::reorder_elements<raw_t<T>> reordered(const staged<Word, Unit, T>& items) {
  return {reinterpret_cast<raw_t<T>*>(items.elements().data())};
}

// Values is a sequence, or no_value.
template <sort_reach Reach, class Unit, class Key, class Values>
void sort_numbers(const site<Unit>& at, const view<Key, 1>& home, const Values& values,
                  const number_rank<key_order_t<Key>>& rank, segment_list segments) {
  using bits = unsigned_of<sizeof(Key)>;
  const index_t n = home.size();
  const staged<bits, Unit, Key> keys(at, home);
  const auto with = [&](auto* words) {
    return sort_problem<key_order_t<Key>, plain_t<decltype(*words)>>{keys.words(), words,     n,
                                                                     rank.order,   rank.mask, segments};
  };
  keys.take();
  if constexpr (std::is_same_v<Values, no_value>) {
    detail::run_sort<Reach>(at, with(static_cast<no_value*>(nullptr)));
  } else if constexpr (is_one_view<Values> && rides_with_key<typename Values::value_type>) {
    using T = typename Values::value_type;
    const staged<unsigned_of<sizeof(T)>, Unit, T> riders(at, values.elements);
    riders.take();
    detail::run_sort<Reach>(at, with(riders.words()));
    riders.put_back();
  } else {
    constexpr bool has_team_form = is_one_view<Values> && Reach == sort_reach::whole;
    if constexpr (has_team_form) {
      if (fits_one_team<bits>(at, n)) {
        using T = typename Values::value_type;
        const staged<T, Unit, T> items(at, values.elements);
        items.take();
        gpu::team_sort(at, detail::ranks_of(at.where, keys.words(), n, rank.order, rank.mask),
                       gpu::reorder_elements<bits>{keys.words()}, detail::reordered(items), {});
        items.put_back();
        return keys.put_back();
      }
    }
    const permuter<Unit, Values> moves(at, values);
    detail::run_map(at, counting_sequence<std::uint32_t>{0, 1, n, at.where},
                    detail::sequence_at(at.where, moves.order(), n));
    detail::run_sort<has_team_form ? sort_reach::whole_unless_small : Reach>(at, with(moves.order()));
    moves.apply();
  }
  keys.put_back();
}

// One word of each rank, in the order that the earlier words gave.
template <class Ranks, class Index>
struct word_extraction {
  using bits = typename Ranks::value_type::bits;
  using value_type = bits;
  using loaded = index_t;

  Ranks ranks;
  int number;
  const Index* order;

  index_t size() const { return ranks.size(); }

  template <class Access>
  index_t load(Access a, index_t i) const {
    return Ranks::value_type::words > 1 && number > 0 ? static_cast<index_t>(a.element(order, 1, i)) : i;
  }

  template <class Access>
  bits finish(Access a, index_t /*i*/, index_t element) const {
    return detail::read(ranks, a, element).word(number);
  }

  template <class Visit>
  void for_each_view(Visit visit) const {
    ranks.for_each_view(visit);
  }
};

template <class Bits, class Index>
struct word_output {
  Bits* words;
  Index* order;  // null to leave it

  template <class Access>
  void store(Access a, index_t i, Bits word) const {
    a.element(words, 1, i) = word;
    if (order != nullptr) a.element(order, 1, i) = static_cast<Index>(i);
  }

  template <class Visit>
  void for_each_view(Visit /*visit*/) const {}
};

// Sorts `values` by the ranks, least significant word first. If `are_indices`, they start as 0 to n - 1; if not, the
// ranks have one word.
template <sort_reach Reach, class Unit, class Ranks, class Value>
void sort_by_ranks(const site<Unit>& at, const Ranks& ranks, Value* values, bool are_indices) {
  using bits = typename Ranks::value_type::bits;
  using order = key_order<bits, false>;
  const scratch<bits> words(at, ranks.size());
  for (int number = 0; number < Ranks::value_type::words; ++number) {
    detail::run_map(at, word_extraction<Ranks, Value>{ranks, number, values},
                    word_output<bits, Value>{words.data(), are_indices && number == 0 ? values : nullptr});
    if (ranks.size() > 1)
      detail::run_sort<Reach>(at, sort_problem<order, Value>{words.data(), values, ranks.size(), {}, order::ones, {}});
  }
}

// `ranks_of` makes the ranks of a sequence of the items.
template <class Unit, class T, class RanksOf>
void sort_items(const site<Unit>& at, const view<T, 1>& home, const RanksOf& ranks_of) {
  using rank = typename decltype(ranks_of(stored_sequence<const T>{}))::value_type;
  constexpr bool rides = rides_with_key<T> && rank::words == 1;
  if (rides || fits_one_team<typename rank::bits>(at, home.size())) {
    const staged<std::conditional_t<rides, unsigned_of<sizeof(T)>, T>, Unit, T> items(at, home);
    items.take();
    const auto ranks = ranks_of(stored_sequence<const T>{items.elements()});
    if (fits_one_team<typename rank::bits>(at, home.size())) {
      gpu::team_sort(at, ranks, detail::reordered(items), gpu::reorder_elements<no_value>{}, {});
    } else if constexpr (rides) {
      detail::sort_by_ranks<sort_reach::whole_unless_small>(at, ranks, items.words(), false);
    }
    items.put_back();
  } else if constexpr (!rides) {
    const permuter<Unit, stored_sequence<T>> moves(at, {home});
    detail::sort_by_ranks<sort_reach::whole_unless_small>(at, ranks_of(stored_sequence<const T>{home}), moves.order(),
                                                          true);
    moves.apply();
  }
}

// For items that are several views.
template <class Unit, class Ranks, class Items>
void sort_zipped(const site<Unit>& at, const Ranks& ranks, const Items& items) {
  const permuter<Unit, Items> moves(at, items);
  detail::sort_by_ranks<sort_reach::whole>(at, ranks, moves.order(), true);
  moves.apply();
}

template <class Unit, class Ranks, class Index>
void find_order(const site<Unit>& at, const Ranks& ranks, const view<Index, 1>& home) {
  using word = unsigned_of<sizeof(Index)>;
  const staged<word, Unit, Index> order(at, home);
  if (fits_one_team<typename Ranks::value_type::bits>(at, home.size())) {
    gpu::team_sort(at, ranks, gpu::write_order<word>{order.words()}, gpu::reorder_elements<no_value>{}, {});
  } else {
    detail::sort_by_ranks<sort_reach::whole_unless_small>(at, ranks, order.words(), true);
  }
  order.put_back();
}

}  // namespace league::detail
