#include <map>

#include <league/mpi/hash_map.hpp>

#include "support.hpp"
#include "support/devices.hpp"

using namespace league;
using namespace league::test;

TEST_CASE("a sharded map agrees with std::map given all ranks' keys in order") {
  constexpr index_t n = 900;
  for_each_layout(n, [&](const mpi::communicator& ranks, mpi::range mine) {
    mpi::hash_map<std::uint64_t, int> map(ranks);
    std::map<std::uint64_t, int> model;
    for (int round = 0; round < 10; ++round) {
      const auto keys =
          generate(n, [](index_t) { return (std::uint64_t{1} << 32) * random_below(1200) - random_below(2); });
      const auto values = generate(n, [](index_t) { return random_below(1000); });
      const auto my_keys = placed(ranks, part_of(keys, mine));
      const auto my_values = placed(ranks, part_of(values, mine));

      auto got = placed(ranks, std::vector<int>(mine.size(), -1));
      auto found = placed(ranks, std::vector<std::uint8_t>(mine.size(), 9));
      const auto flags = generate(
          mine.size(), [&](index_t i) { return static_cast<std::uint8_t>(model.count(keys[mine.first + i])); });
      const index_t hits = std::count(flags.begin(), flags.end(), 1);
      if (round % 2 == 0) {
        CHECK(map.find(my_keys, got, found) == hits);
      } else {
        CHECK(map.find(my_keys, got) == hits);
        CHECK(map.contains(my_keys, found) == hits);
      }
      CHECK(to_vector(found) == flags);
      CHECK(to_vector(got) ==
            generate(mine.size(), [&](index_t i) { return flags[i] != 0 ? model[keys[mine.first + i]] : -1; }));

      const auto before = static_cast<index_t>(model.size());
      index_t change = 0;
      for (index_t i = 0; i < n; ++i) {
        if (round % 5 == 0) model.emplace(keys[i], values[i]);
        if (round % 5 == 1) model[keys[i]] = values[i];
        if (round % 5 == 2) model[keys[i]] += values[i];
        if (round % 5 == 3) ++model[keys[i]];
        if (round % 5 == 4) model.erase(keys[i]);
      }
      if (round % 5 == 0) change = map.insert(my_keys, my_values);
      if (round % 5 == 1) change = map.insert_or_assign(my_keys, my_values);
      if (round % 5 == 2) change = map.insert_or_add(my_keys, my_values);
      if (round % 5 == 3) change = map.insert_or_add(my_keys);
      if (round % 5 == 4) change = -map.erase(my_keys);
      CHECK(before + change == static_cast<index_t>(model.size()));
      CHECK(map.size() == static_cast<index_t>(model.size()));
    }
    const index_t owned =
        std::count_if(model.begin(), model.end(), [&](auto entry) { return map.owner(entry.first) == ranks.rank(); });
    CHECK(map.local().size() == owned);
    CHECK(5 * owned * ranks.size() > 4 * map.size());
  });
}

TEST_CASE("one rank's bad argument to a map is refused on all, and no entry changes") {
  const mpi::communicator ranks = communicators()[0];
  mpi::hash_map<std::uint64_t, int> map(ranks, 100);
  const auto keys = placed(ranks, std::vector<std::uint64_t>{1, 2, 3});
  const auto values = placed(ranks, std::vector<int>(is_last(ranks) ? 2 : 3));
  CHECK_THROWS_WITH(map.insert(keys, values),
                    from_last(ranks, "mpi::hash_map::insert: keys has 3 elements but values has 2"));
  CHECK(map.size() == 0);
  using same_map = mpi::hash_map<std::uint64_t, int>;
  CHECK_THROWS_AS(same_map(ranks, is_last(ranks) ? index_t{1} << 60 : 0), error);
  if (ranks.size() > 1)
    CHECK_THROWS_WITH(same_map(ranks, 0, hash<std::uint64_t>{is_last(ranks) ? 1U : 0U}), contains("the hash differs"));
}

TEST_CASE("a call on a map takes four small all-reduces, and one more to send values") {
  const mpi::communicator ranks = communicators()[0];
  mpi::hash_map<std::uint64_t, int> map(ranks);
  const auto keys = placed(ranks, std::vector<std::uint64_t>{1, 2, 3});
  auto values = placed(ranks, std::vector<int>(3));
  CHECK(status_reductions_in([&] { map.insert(keys, values); }) == 5);
  CHECK(status_reductions_in([&] { map.find(keys, values); }) == 4);
  CHECK(status_reductions_in([&] { map.erase(keys); }) == 4);
}

TEST_CASE("a long call on a map sends each of a rank's keys once, and keeps their order") {
  if (is_slow) return;
  const mpi::communicator ranks = communicators()[0];
  constexpr index_t n = 256 * 5000;
  mpi::hash_map<std::uint64_t, int> map(ranks);
  const auto keys = placed(ranks, generate(n, [](index_t i) { return static_cast<std::uint64_t>(i % 256); }));
  const auto values = placed(ranks, generate(n, [&](index_t i) { return static_cast<int>(ranks.rank() * n + i); }));
  auto found = placed(ranks, std::vector<int>(256));
  const auto holds = [&](index_t more) {
    map.find(keys.slice(0, 0, 256), found);
    return to_vector(found) == generate(256, [=](index_t i) { return static_cast<int>(i + more); });
  };
  release_scratch(ranks.where());
  CHECK(map.insert(keys, values) == 256);
  CHECK(holds(0));
  map.insert_or_add(keys);
  CHECK(holds(ranks.size() * n / 256));
  map.insert_or_assign(keys, values);
  CHECK(holds(ranks.size() * n - 256));
  CHECK(scratch_size(ranks.where()) < n);
}
