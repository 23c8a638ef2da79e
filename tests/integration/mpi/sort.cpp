#include <league/mpi/sort.hpp>

#include "support.hpp"

using namespace league;
using namespace league::test;

namespace {

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class Key>
void check_sort(const std::vector<Key>& keys, const sort_options& options = {}) {
  using triple = std::array<int, 3>;
  const auto n = static_cast<index_t>(keys.size());
  const std::vector<triple> values = generate(n, [](index_t i) { return triple{static_cast<int>(i), 1, 2}; });
  std::vector<Key> sorted = keys;
  std::vector<triple> moved = values;
  sort_pairs(view_of(sorted), view_of(moved), options);
  for_each_layout(n, [&](const mpi::communicator& ranks, mpi::range mine) {
    auto alone = placed(ranks, part_of(keys, mine));
    auto paired = placed(ranks, part_of(keys, mine));
    auto with = placed(ranks, part_of(values, mine));
    mpi::sort(ranks, alone, options);
    mpi::sort_pairs(ranks, paired, with, options);
    CHECK((bytes_of(to_vector(alone)) == bytes_of(part_of(sorted, mine))));
    CHECK((bytes_of(to_vector(paired)) == bytes_of(part_of(sorted, mine))));
    CHECK((to_vector(with) == part_of(moved, mine)));
  });
}

}  // namespace

TEST_CASE("a sort over ranks is one rank's stable sort") {
  for (const index_t n : {0, 1, 2, 50, 5003}) {
    check_sort(generate(n, [](index_t) { return static_cast<std::int64_t>(random_word()); }));
  }
  check_sort(std::vector<std::int64_t>(3000, 5));
  check_sort(generate(3000, [](index_t i) { return -i / 7; }));
  check_sort(generate(3000, [](index_t) { return index_t{random_below(4096)}; }), {true, 3, 6});
  const float kinds[] = {0.0F, -0.0F, NAN, -NAN, INFINITY, -1.5F, 2};
  for (const bool descending : {false, true})
    check_sort(generate(2000, [&](index_t) { return kinds[random_below(7)]; }), {descending});
}

TEST_CASE("the splitters give each rank about its own number of keys, even equal ones") {
  const std::uint64_t distinct = GENERATE(1, 3, 1000000);
  const auto codes = generate(30000, [&](index_t) { return random_word() % distinct; });
  for_each_layout(30000, [&](const mpi::communicator& ranks, mpi::range mine) {
    auto keys = placed(ranks, part_of(codes, mine));
    league::sort(keys);
    detail::net::collective(ranks, "test", [&](const detail::net::call& c) {
      const auto cuts =
          detail::net::find_cuts<detail::this_unit>(c, keys.view(), detail::net::gather_starts(c, mine.size()));
      CHECK(std::abs(detail::net::route::from_sent(c, cuts).received.back() - mine.size()) <= 2 * 30000 / 256);
    });
  });
}

TEST_CASE("one rank's bad argument to a sort is refused on all, before any key moves") {
  const mpi::communicator ranks = communicators()[0];
  const std::vector<std::int64_t> given{3, 1, 2, 0};
  auto keys = placed(ranks, given);
  CHECK_THROWS_WITH(mpi::sort(ranks, strided(ranks.where(), keys.data(), {2}, {is_last(ranks) ? 2 : 1})),
                    from_last(ranks, "mpi::sort: keys must be contiguous, but its stride is 2"));
  CHECK_THROWS_WITH(mpi::sort(ranks, keys, {false, is_last(ranks) ? 65 : 0}), contains("bit range"));
  if (ranks.size() > 1) CHECK_THROWS_WITH(mpi::sort(ranks, keys, {is_last(ranks)}), contains("descending differs"));
  CHECK(to_vector(keys) == given);
}

TEST_CASE("ranks that sort keys of different types are refused") {
  const mpi::communicator ranks = communicators()[0];
  auto whole = placed(ranks, std::vector<std::int64_t>{3, 1, 2});
  auto real = placed(ranks, std::vector<double>{3, 1, 2});
  if (ranks.size() == 1) return;
  CHECK_THROWS_WITH(is_last(ranks) ? mpi::sort(ranks, real) : mpi::sort(ranks, whole),
                    "mpi::sort: the type of the keys differs between ranks");
}

TEST_CASE("a sort takes nine small all-reduces") {
  const mpi::communicator ranks = communicators()[0];
  auto keys = placed(ranks, std::vector<std::int64_t>{3, 1, 2, 0});
  CHECK(status_reductions_in([&] { mpi::sort(ranks, keys); }) == (ranks.size() > 1 ? 9 : 3));
}
