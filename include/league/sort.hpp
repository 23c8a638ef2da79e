// Radix sorts. All are stable and in place.
//
// A key is an integer or enumeration of up to 64 bits, half, bfloat16, float or double, or a std::pair or std::tuple of
// those, which compares part by part. The two zeros are equal, NaNs are equal and largest, and keys keep their bits.
// Arguments have rank 1 and any stride, may be zipped views (lazy.hpp), and share no element with each other.
#pragma once

#include <optional>

#include <league/kernels/sort/checks.hpp>
#include <league/kernels/sort/forms.hpp>
#include <league/lazy.hpp>

namespace league {

struct sort_options {
  bool descending = false;  // equal keys still keep their order

  // For integer keys: only these bits count. The highest bit of a signed key counts as its sign.
  int begin_bit = 0;
  std::optional<int> end_bit = std::nullopt;  // the first that does not; by default the key's width
};

namespace detail {

// Values is a sequence, or no_value.
template <class Unit, class Keys, class Values>
void sort_keys(const char* operation, const Keys& keys, const Values& values, const sort_options& options) {
  using key = typename Keys::value_type;
  const auto rank = detail::rank_step_for<key>(operation, options);
  if (keys.size() < 2) return;
  const site<Unit> at(operation, keys.where());
  if constexpr (is_key<key>) {
    if (rank.mask != 0) detail::sort_numbers<sort_reach::whole>(at, keys.elements, values, rank, {});
  } else if constexpr (std::is_same_v<Values, no_value>) {
    detail::sort_zipped(at, detail::derive(keys, rank), keys);
  } else {
    detail::sort_zipped(at, detail::derive(keys, rank), detail::zip(keys, values));
  }
}

struct sort_function {
  template <class Keys, class Unit = this_unit>
  void operator()(Keys&& keys, const sort_options& options = {}) const {
    detail::sort_keys<Unit>("sort", detail::sorted_argument("sort", "keys", keys).items, no_value{}, options);
  }

  template <class Keys, class Other, std::enable_if_t<!std::is_convertible_v<Other, sort_options>, int> = 0>
  void operator()(Keys&& /*keys*/, Other&& /*other*/) const {
    static_assert(sizeof(Other) == 0,
                  "league: sort takes a view and sort_options, not iterators or a comparison; pass {true} to descend, "
                  "or give sort_by a key");
  }
};

template <class Unit, class Keys, class Values, class Offsets>
void sort_segments(const char* operation, const argument<Keys>& keys, const Values& values,
                   const argument<Offsets>& offsets, const sort_options& options) {
  static_assert(is_key<typename Keys::value_type>, "league: a segmented sort's keys are numbers");
  const auto rank = detail::rank_step_for<typename Keys::value_type>(operation, options);
  detail::check_aliasing(operation, keys, offsets, aliasing::none);
  if (keys.size() == 0 && offsets.size() == 0) return;
  const site<Unit> at(operation, offsets.where());
  const scratch<index_t> bounds(at, offsets.size());
  detail::with_checked_offsets(at, offsets, "keys", keys.size(), [&](const auto& check) {
    return detail::run_checked_map(at, check, offsets.items,
                                   detail::sequence_at(at.where, bounds.data(), offsets.size()))
        .before;
  });
  if (keys.size() < 2 || offsets.size() < 2 || rank.mask == 0) return;
  detail::sort_numbers<sort_reach::segments>(at, keys.items.elements, values, rank,
                                             {bounds.data(), offsets.size() - 1});
}

}  // namespace detail

// sort(keys, options = {})
inline constexpr detail::sort_function sort{};

// Each value follows its key. Values are of any trivially copyable type. Unless they have 1, 2, 4 or 8 bytes, indices
// go through the passes in their place, and there are at most 2^32.
template <class Keys, class Values, class Unit = detail::this_unit, detail::if_any_operand<Keys, Values> = 0>
void sort_pairs(Keys&& keys, Values&& values, const sort_options& options = {}) {
  const auto first = detail::sorted_argument("sort_pairs", "keys", keys);
  const auto second = detail::sorted_argument("sort_pairs", "values", values);
  detail::check_same_size("sort_pairs", first, second);
  detail::check_aliasing("sort_pairs", second, first, detail::aliasing::none);
  detail::sort_keys<Unit>("sort_pairs", first.items, second.items, options);
}

// Sorts items, which are as sort_pairs' values, by key_function(item). It is called on the device, once for each item
// and each 64 bits of the key.
template <class Items, class KeyFunction, class Unit = detail::this_unit, detail::if_any_operand<Items> = 0>
void sort_by(Items&& items, KeyFunction key_function, const sort_options& options = {}) {
  const auto all = detail::sorted_argument("sort_by", "items", items).items;
  using key = typename decltype(league::transformed(all, key_function))::value_type;
  const auto rank = detail::rank_step_for<key>("sort_by", options);
  if (all.size() < 2) return;
  const detail::site<Unit> at("sort_by", all.where());
  const auto ranks_of = [&](const auto& elements) {
    return detail::derive(league::transformed(elements, key_function), rank);
  };
  if constexpr (detail::is_one_view<detail::plain_t<decltype(all)>>) {
    detail::sort_items(at, all.elements, ranks_of);
  } else {
    detail::sort_zipped(at, ranks_of(all), all);
  }
}

// order(i) becomes the index of the key that a sort would put at i. The keys, which may be lazy, do not change.
template <class Keys, class Order, class Unit = detail::this_unit, detail::if_any_operand<Keys, Order> = 0>
void argsort(Keys&& keys, Order&& order, const sort_options& options = {}) {
  const auto in = detail::input("argsort", "keys", keys);
  const auto out = detail::sorted_argument("argsort", "order", order);
  const auto rank = detail::rank_step_for<detail::input_element_t<Keys>>("argsort", options);
  detail::check_same_size("argsort", in, out);
  detail::check_aliasing("argsort", out, in, detail::aliasing::none);
  detail::check_holds("argsort", out, in.size() - 1);
  if (in.size() == 0) return;
  detail::find_order(detail::site<Unit>("argsort", in.where()), detail::derive(in.items, rank), out.items.elements);
}

// Sorts the keys from offsets(s) up to offsets(s + 1), for each s. The keys are numbers. The offsets, which may be
// lazy, do not decrease and lie from 0 to keys.size(); keys before the first or from the last stay as they are.
template <class Keys, class Offsets, class Unit = detail::this_unit, detail::if_any_operand<Keys, Offsets> = 0>
void segmented_sort(Keys&& keys, Offsets&& offsets, const sort_options& options = {}) {
  const char* const operation = "segmented_sort";
  detail::sort_segments<Unit>(operation, detail::sorted_argument(operation, "keys", keys), detail::no_value{},
                              detail::input(operation, "offsets", offsets), options);
}

// The same with values, as for sort_pairs.
template <class Keys, class Values, class Offsets, class Unit = detail::this_unit,
          detail::if_any_operand<Keys, Values, Offsets> = 0>
void segmented_sort_pairs(Keys&& keys, Values&& values, Offsets&& offsets, const sort_options& options = {}) {
  const char* const operation = "segmented_sort_pairs";
  const auto first = detail::sorted_argument(operation, "keys", keys);
  const auto second = detail::sorted_argument(operation, "values", values);
  const auto bounds = detail::input(operation, "offsets", offsets);
  detail::check_same_size(operation, first, second);
  detail::check_aliasing(operation, second, first, detail::aliasing::none);
  detail::check_aliasing(operation, second, bounds, detail::aliasing::none);
  detail::sort_segments<Unit>(operation, first, second.items, bounds, options);
}

}  // namespace league
