// A hash map whose keys are divided among the ranks by their hash.
#pragma once

#include <league/hash_map.hpp>
#include <league/mpi/communicator.hpp>
#include <league/mpi/detail/routed_keys.hpp>

namespace league::mpi {

// Any rank may name any key. A call does what league::hash_map's would with all ranks' keys, one rank's after
// another's. Outputs have rank 1. If an insert throws, no entry is lost, but some ranks may have taken their new ones.
template <class Key, class Value, class Hash = hash<Key>>
class hash_map {
  using call = detail::net::call;
  using table = league::hash_map<Key, Value, Hash>;

 public:
  // `expected` counts the keys of all ranks. Every rank has the same hash.
  template <class Given, class Unit = detail::this_unit, std::enable_if_t<std::is_convertible_v<Given, Hash>, int> = 0>
  hash_map(const communicator& ranks, index_t expected, const Given& hasher, const hash_table_options& options = {})
      : ranks_(ranks),
        owner_{hasher, ranks.size()},
        shard_(detail::net::collective(ranks, "mpi::hash_map", [&](const call& c) {
          detail::net::check_agreed(c, {{"the type of the keys", detail::net::type_code<Key>},
                                        {"the type of the values", detail::net::type_code<Value>},
                                        {"the hash", detail::hash_bits<Hash>(hasher, Key{})}});
          const index_t share = expected < 0 ? expected : expected / ranks.size();
          return table(ranks.where(), share + share / 16, hasher, options);  // the shares are only nearly equal
        })) {}

  template <class Unit = detail::this_unit>
  explicit hash_map(const communicator& ranks, index_t expected = 0, const hash_table_options& options = {})
      : hash_map(ranks, expected, Hash{}, options) {}

  // These three return the number of new keys, over all ranks.
  template <class Keys, class Values, class Unit = detail::this_unit>
  index_t insert(Keys&& keys, Values&& values) {
    return store<Unit>("mpi::hash_map::insert", keys, values,
                       [](table& to, auto k, auto v) { return to.insert(k, v); });
  }

  template <class Keys, class Values, class Unit = detail::this_unit>
  index_t insert_or_assign(Keys&& keys, Values&& values) {
    return store<Unit>("mpi::hash_map::insert_or_assign", keys, values,
                       [](table& to, auto k, auto v) { return to.insert_or_assign(k, v); });
  }

  template <class Keys, class Amounts, class Unit = detail::this_unit>
  index_t insert_or_add(Keys&& keys, Amounts&& amounts) {
    static_assert(std::is_integral_v<detail::input_element_t<Amounts>>, "league: the amounts must be integers");
    return store<Unit>("mpi::hash_map::insert_or_add", keys, amounts,
                       [](table& to, auto k, auto v) { return to.insert_or_add(k, v); });
  }

  template <class Keys, class Unit = detail::this_unit>
  index_t insert_or_add(Keys&& keys) {
    const auto ones = [&](index_t count) { return detail::counting_sequence<Value>{1, 0, count, ranks_.where()}; };
    return detail::net::collective(ranks_, "mpi::hash_map::insert_or_add", [&](const call& c) {
      const auto in = checked_keys(c, keys);
      return combine_and_send<Unit>(c, in.items, ones(in.size()),
                                    [](table& to, auto k, auto v) { return to.insert_or_add(k, v); });
    });
  }

  // Returns the number erased, over all ranks.
  template <class Keys, class Unit = detail::this_unit>
  index_t erase(Keys&& keys) {
    return detail::net::collective(ranks_, "mpi::hash_map::erase", [&](const call& c) {
      const detail::net::routed_keys<Unit, Key> routed(c, checked_keys(c, keys).items, owner_);
      return detail::net::total(c, shard_.erase(routed.keys()));
    });
  }

  // These return the hits among this rank's keys.
  template <class Keys, class Values, class Found, class Unit = detail::this_unit>
  index_t find(Keys&& keys, Values&& values_out, Found&& found_out) const {
    return look_up<Unit>("mpi::hash_map::find", keys, std::optional<view<Value, 1>>(detail::output_view(values_out)),
                         detail::output_view(found_out));
  }

  template <class Keys, class Values, class Unit = detail::this_unit>
  index_t find(Keys&& keys, Values&& values_out) const {
    return look_up<Unit>("mpi::hash_map::find", keys, std::optional<view<Value, 1>>(detail::output_view(values_out)),
                         std::nullopt);
  }

  template <class Keys, class Found, class Unit = detail::this_unit>
  index_t contains(Keys&& keys, Found&& found_out) const {
    return look_up<Unit>("mpi::hash_map::contains", keys, std::nullopt, detail::output_view(found_out));
  }

  // Over all ranks, and collective like the rest.
  index_t size() const {
    return detail::net::collective(ranks_, "mpi::hash_map::size",
                                   [&](const call& c) { return detail::net::total(c, shard_.size()); });
  }

  // The rank that keeps a key, and this rank's entries. Neither is collective.
  template <class K = Key>
  int owner(K key) const {
    return static_cast<int>(owner_(detail::as_key<Key>(key)));
  }
  const table& local() const& { return shard_; }
  void local() const&& = delete;  // it would outlive a temporary map

  communicator ranks() const { return ranks_; }

 private:
  template <class Keys>
  static auto checked_keys(const call& c, Keys& keys) {
    detail::check_key_type<detail::input_element_t<Keys>, Key>();
    const auto in = detail::input(c.operation, "keys", keys);
    detail::net::check_here(c, "keys", in);
    return in;
  }

  template <class Unit, class Keys, class Values, class Apply>
  index_t store(const char* operation, Keys& keys, Values& values, const Apply& apply) {
    detail::check_value_type<detail::input_element_t<Values>, Value>();
    return detail::net::collective(ranks_, operation, [&](const call& c) {
      const auto in = checked_keys(c, keys);
      const auto given = detail::input(operation, "values", values);
      detail::check_same_size(operation, in, given);
      return combine_and_send<Unit>(c, in.items, given.items, apply);
    });
  }

  // A long call with many copies goes into a table of this rank's first, so that memory follows the distinct keys.
  template <class Unit, class Keys, class Values, class Apply>
  index_t combine_and_send(const call& c, const Keys& keys, const Values& values, const Apply& apply) {
    const detail::site<Unit> at(c.operation, c.on.where);
    if (keys.size() <= detail::hash_tuning::growth_piece ||
        2 * detail::estimate_distinct<Key>(at, keys) > keys.size()) {
      return send<Unit>(c, keys, values, apply);
    }
    table combined(at.where, 0, owner_.hasher);
    const index_t count = apply(combined, keys, values);
    const detail::net::work_array<Key> few_keys(c, count);
    const detail::net::work_array<Value> few_values(c, count);
    combined.retrieve_all(*few_keys, *few_values);
    return send<Unit>(c, detail::input(c.operation, "keys", *few_keys).items,
                      detail::input(c.operation, "values", *few_values).items, apply);
  }

  template <class Unit, class Keys, class Values, class Apply>
  index_t send(const call& c, const Keys& keys, const Values& values, const Apply& apply) {
    const detail::net::routed_keys<Unit, Key> routed(c, keys, owner_);
    const detail::net::work_array<Value> arrived(c, routed.count());
    routed.send(values, arrived);
    return detail::net::total(c, apply(shard_, routed.keys(), *arrived));
  }

  template <class Unit, class Keys>
  index_t look_up(const char* operation, Keys& keys, const std::optional<view<Value, 1>>& values_out,
                  const std::optional<view<std::uint8_t, 1>>& found_out) const {
    using detail::net::work_array;
    return detail::net::collective(ranks_, operation, [&](const call& c) {
      const auto in = checked_keys(c, keys);
      const auto check = [&](const char* name, const auto& out) {
        detail::check_same_size(operation, in, detail::output(operation, name, out));
        detail::check_aliasing(operation, detail::output(operation, name, out), in, detail::aliasing::none);
      };
      if (values_out) check("values_out", *values_out);
      if (found_out) check("found_out", *found_out);
      if (values_out && found_out)
        detail::check_no_overlap(operation, "found_out", *found_out, "values_out", *values_out);

      const detail::net::routed_keys<Unit, Key> routed(c, in.items, owner_);
      const work_array<std::uint8_t> flags_here(c, routed.count());
      const work_array<std::uint8_t> flags(c, in.size());
      const work_array<Value> values_here(c, values_out ? routed.count() : 0);
      const work_array<Value> values(c, values_out ? in.size() : 0);
      if (values_out) {
        shard_.find(routed.keys(), *values_here, *flags_here);
        routed.answer({{flags_here.data(), flags.data()}, {values_here.data(), values.data()}});
        league::for_each(zipped(routed.places(), *flags, *values),
                         [out = *values_out](index_t place, std::uint8_t is_found, const Value& value) {
                           if (is_found != 0) out(place) = value;
                         });
      } else {
        shard_.contains(routed.keys(), *flags_here);
        routed.answer({{flags_here.data(), flags.data()}});
      }
      if (found_out) league::scatter(*flags, routed.places(), *found_out, {false});
      return league::reduce(*flags, index_t{0});
    });
  }

  communicator ranks_;
  detail::net::owner_of<Key, Hash> owner_;
  table shard_;
};

}  // namespace league::mpi
