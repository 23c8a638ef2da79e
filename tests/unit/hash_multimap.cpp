#include <league/hash_multimap.hpp>

#include <unordered_map>

#include "support/keys.hpp"

namespace league::test {
namespace {

using value = std::uint64_t;
using multimap_type = hash_multimap<key, value>;
using pair_list = std::vector<std::pair<key, value>>;

// Makes each call on a multimap and on std::unordered_multimap. Values rise, so their order of insertion is known.
struct twin_multimaps {
  multimap_type map;
  std::unordered_multimap<key, value> model{};
  value next_value = 0;

  // Returns the number of new keys.
  index_t insert_in_model(const std::vector<key>& keys) {
    index_t added = 0;
    for (const key k : keys) {
      added += model.find(k) == model.end() ? 1 : 0;
      model.emplace(k, next_value++);
    }
    return added;
  }

  std::vector<value> values_for(const std::vector<key>& keys) const {
    return make_keys(pattern::sequential, static_cast<index_t>(next_value), static_cast<index_t>(keys.size()));
  }

  void insert(const std::vector<key>& keys) {
    line<key> in(keys, 1 + random_below(2));
    line<value> values(values_for(keys), 1 + random_below(3));
    REQUIRE(map.insert(in.there(), values.there()) == insert_in_model(keys));
    REQUIRE(map.size() == static_cast<index_t>(model.size()));
    REQUIRE(map.size() <= map.capacity());
  }

  void erase(const std::vector<key>& keys) {
    index_t erased = 0;
    for (const key k : keys) erased += static_cast<index_t>(model.erase(k));
    line<key> in(keys);
    REQUIRE(map.erase(in.there()) == erased);
    REQUIRE(map.size() == static_cast<index_t>(model.size()));
  }

  void compare_lookups(const std::vector<key>& keys) const {
    std::vector<index_t> offsets{0};
    std::vector<index_t> counts;
    std::vector<value> values;
    for (const key k : keys) {
      const auto [first, last] = model.equal_range(k);
      for (auto entry = first; entry != last; ++entry) values.push_back(entry->second);
      std::sort(values.begin() + offsets.back(), values.end());
      counts.push_back(static_cast<index_t>(values.size()) - offsets.back());
      offsets.push_back(static_cast<index_t>(values.size()));
    }
    const auto n = static_cast<index_t>(keys.size());
    line<key> in(keys, 2);
    line<index_t> their_counts(n);
    line<index_t> their_offsets(n + 1, 2);
    line<value> their_values(offsets.back() + 2, 1 + random_below(2));
    REQUIRE(map.count(in.there(), their_counts.there()) == offsets.back());
    REQUIRE(first_difference(their_counts.result(), counts) == -1);
    REQUIRE(map.contains(in.there()) == n - std::count(counts.begin(), counts.end(), 0));
    REQUIRE(map.retrieve(in.there(), their_offsets.there(), their_values.there()) == offsets.back());
    REQUIRE(first_difference(their_offsets.result(), offsets) == -1);
    REQUIRE(first_difference(their_values.result(offsets.back()), values) == -1);
  }

  void compare_entries() const {
    const auto size = static_cast<index_t>(model.size());
    line<key> keys(size + 1);
    line<value> values(size);
    REQUIRE(map.retrieve_all(keys.there(), values.there()) == size);
    const std::vector<key> their_keys = keys.result(size);
    const std::vector<value> their_values = values.result();
    pair_list theirs = generate(size, [&](index_t i) { return std::pair(their_keys[i], their_values[i]); });
    pair_list ours(model.begin(), model.end());
    std::sort(theirs.begin(), theirs.end());
    std::sort(ours.begin(), ours.end());
    REQUIRE(first_difference(theirs, ours) == -1);
  }
};

// From all ones, or its like in the pattern, through 0.
std::vector<key> draw_keys(pattern kind, index_t count, int range) {
  return generate(count, [=](index_t /*i*/) { return make_key(kind, random_below(range) - 1); });
}

TEST_CASE("random calls on a multimap agree with std::unordered_multimap, in the order of insertion", "[hash]") {
  const pattern kind = GENERATE(pattern::random, pattern::sequential, pattern::high_words);
  const thread_count setting(thread_counts()[static_cast<std::size_t>(kind) % thread_counts().size()]);
  const int most = test_size(500, 50'000);
  twin_multimaps twins{multimap_type(device::preferred(), 0, {0.95})};
  for (int step = 0; step < 10; ++step) {
    CAPTURE(kind, step);
    twins.insert(draw_keys(kind, random_below(most), step % 4 == 1 ? 1 + random_below(9) : most));
    if (step % 2 == 1) twins.erase(draw_keys(kind, random_below(most / 3), step == 7 ? 4 : most));
    if (step % 3 == 0) twins.compare_lookups(make_keys(kind, -2, most + 20));
  }
  twins.compare_entries();
  twins.map.clear();
  twins.model.clear();
  twins.insert(draw_keys(kind, 100, 30));
  twins.compare_lookups(draw_keys(kind, 60, 40));
}

TEST_CASE("churn at 95% load never grows a multimap", "[hash]") {
  const index_t copies = GENERATE(1, 3);
  twin_multimaps twins{multimap_type(device::preferred(), test_size(600, 60'000), {0.95})};
  const index_t slots = twins.map.slots();
  const index_t held = twins.map.capacity() / copies;
  const auto pairs = [=](index_t first, index_t count) {
    return generate(count * copies, [=](index_t i) { return make_key(pattern::high_words, first + i % count); });
  };
  twins.insert(pairs(0, held));
  index_t first = 0;
  for (int step = 0; step < 8; ++step) {
    const index_t count = step % 4 == 3 ? held / 2 : held / 60;
    twins.erase(pairs(first, count));
    twins.insert(pairs(first + held, count));
    first += count;
  }
  REQUIRE(twins.map.slots() == slots);
  twins.compare_lookups(make_keys(pattern::high_words, 0, first + held + 10));
  twins.erase(pairs(first, held));
  twins.compare_entries();
}

TEST_CASE("a multimap retrieves into new tensors, for any number of keys and values", "[hash]") {
  twin_multimaps twins{multimap_type(device::preferred())};
  twins.insert({});
  twins.erase({5});
  twins.compare_lookups({});
  twins.compare_lookups({5});
  twins.insert({7, 0, 7, ~key{0}, 7});
  line<key> keys{7, 1, 0, 7, ~key{0}, 2};
  const auto found = twins.map.retrieve(keys.there());
  REQUIRE(to_vector(found.offsets) == std::vector<index_t>{0, 3, 3, 4, 7, 8, 8});
  REQUIRE(to_vector(found.values) == std::vector<value>{0, 2, 4, 1, 0, 2, 4, 3});

  const index_t many = test_size(1500, 400'000);  // with a probe sequence for each key, this would take minutes
  twins.insert(std::vector<key>(many, 7));
  twins.compare_lookups({1, 7, 0});
  twins.erase({7, 7});
  twins.compare_entries();
}

TEST_CASE("a multimap refuses outputs that cannot hold the result, and leaves them", "[hash]") {
  twin_multimaps twins{multimap_type(device::preferred())};
  twins.insert(std::vector<key>(200, 7));
  line<key> keys{7, 8};
  line<index_t> offsets(3);
  line<value> values(199);
  REQUIRE_THROWS_WITH(twins.map.retrieve(keys.there(), offsets.there(), values.there()),
                      "hash_multimap::retrieve: the result has 200 elements, but values_out has room for 199");
  REQUIRE_THROWS_WITH(twins.map.retrieve(keys.there(), offsets.there().slice(0, 0, 2), values.there()),
                      "hash_multimap::retrieve: keys has 2 elements, so offsets_out needs 3, but it has 2");
  REQUIRE_THROWS_WITH(twins.map.retrieve(keys.there(), offsets.there(), keys.there()),
                      contains("values_out overlaps keys"));
#ifndef LEAGUE_TEST_FEW_KERNELS
  line<std::int8_t> narrow(2);
  REQUIRE_THROWS_WITH(twins.map.count(keys.there(), narrow.there()), contains("counts_out may have to hold 200"));
#endif
  offsets.require_untouched();
  values.require_untouched();
}

#ifdef LEAGUE_GPU_EMULATOR
TEST_CASE("a multimap that runs out of memory at any allocation is whole", "[hash]") {
  if (device::preferred().is_host()) return;
  const auto is_whole = [](const twin_multimaps& twins) {
    twins.compare_entries();
    twins.compare_lookups(make_keys(pattern::random, -1, 100));
  };
  twin_multimaps twins{multimap_type(device::preferred())};
  twins.insert(draw_keys(pattern::random, 60, 40));
  const std::vector<key> keys = draw_keys(pattern::random, 300, 100);
  line<key> in(keys);
  line<value> values(twins.values_for(keys));
  REQUIRE(fail_each_allocation([&] { twins.map.insert(in.there(), values.there()); }, [&] { is_whole(twins); }) >= 5);
  twins.insert_in_model(keys);
  is_whole(twins);
  REQUIRE(fail_each_allocation([&] { twins.map.erase(in.there().slice(0, 0, 90)); }, [&] { is_whole(twins); }) >= 3);
  for (index_t i = 0; i < 90; ++i) twins.model.erase(keys[i]);
  is_whole(twins);
}
#endif

}  // namespace
}  // namespace league::test
