#include <league/bloom_filter.hpp>
#include <league/cuckoo_filter.hpp>

#include <atomic>
#include <thread>

#include "support/keys.hpp"

namespace league::test {
namespace {

tensor<key, 1> keys_on(device where, index_t first, index_t count, pattern kind = pattern::random) {
  const std::vector<key> keys = make_keys(kind, first, count);
  return to_device(where, view_of(keys));
}

tensor<key, 1> some_keys(index_t first, index_t count) { return keys_on(device::preferred(), first, count); }

// Enough lookups that a factor of 1.3 is at least four standard deviations.
template <class Filter>
void require_rate(Filter& filter, index_t count, pattern kind, double documented) {
  const auto members = keys_on(filter.where(), 0, count, kind);
  filter.insert(members);
  REQUIRE(filter.contains(members) == count);
  const auto lookups = static_cast<index_t>((is_slow ? 300 : 1000) / documented);
  const index_t hits = filter.contains(keys_on(filter.where(), count, lookups, kind));
  const double measured = static_cast<double>(hits) / static_cast<double>(lookups);
  for (const double promised : {documented, filter.false_positive_rate()}) {
    REQUIRE(measured < 1.3 * promised);
    REQUIRE(measured > promised / 1.3);
  }
}

// A slow device takes only the high rates. Its answers are compared with the host's below.
device for_rate(double rate) { return is_slow && rate < 0.01 ? device::host() : device::preferred(); }

TEST_CASE("the filters' rates of false positives are as documented, whatever the keys", "[filter]") {
  const pattern kind = GENERATE(pattern::random, pattern::sequential, pattern::high_words);
  const index_t count = is_slow ? 10'000 : 200'000;
  for (const double rate : {0.3, 0.01, 0.001, is_slow ? 0.05 : 5e-5}) {
    CAPTURE(kind, rate);
    bloom_filter<key> filter(for_rate(rate), count, rate);
    REQUIRE(filter.false_positive_rate() <= rate);
    require_rate(filter, count, kind, rate);
  }
  cuckoo_filter<key> filter(for_rate(4.6e-4), count);
  require_rate(filter, count, kind, 4.6e-4);
}

TEST_CASE("a Bloom filter takes the documented memory", "[filter]") {
  struct row {
    double rate;
    double bits;
    int blocks;
  };
  for (const row r : {row{0.1, 6.0, 1}, {0.01, 10.5, 1}, {1e-3, 16.9, 1}, {1e-4, 26.3, 1}, {1e-6, 33.8, 2}}) {
    const bloom_filter<key> filter(device::host(), 100'000, r.rate);
    REQUIRE(std::abs(8e-5 * static_cast<double>(filter.bytes()) - r.bits) < 0.06);
    REQUIRE(filter.blocks_per_key() == r.blocks);
    REQUIRE(filter.false_positive_rate(0) == 0);
    REQUIRE(filter.false_positive_rate(100'000'000) == 1);
  }
}

// The oracle is a ref on the host, one key at a time. Many of the absent keys are reported.
template <class Filter, class... Shape>
void require_answers_of_a_ref(index_t n, Shape... shape) {
  CAPTURE(n);
  Filter filter(device::preferred(), shape...);
  Filter plain(device::host(), shape...);
  std::vector<key> members = make_keys(pattern::random, 0, n);
  if (n > 1) members[1] = ~key{0};
  for (const key k : members) plain.ref().insert(k);
  line<key> in(members, n % 3 + 1);
  filter.insert(in.there());
  in.require_untouched();

  std::vector<key> asked = make_keys(pattern::random, n, 2 * n);
  for (index_t i = 0; i < n; ++i) asked[random_below(2 * n)] = members[i];
  const bytes expected = generate(2 * n, [&](index_t i) -> std::uint8_t { return plain.ref().contains(asked[i]); });
  line<key> questions(asked, n % 2 + 1);
  line<std::uint8_t> found(2 * n, n % 4 + 1);
  REQUIRE(std::as_const(filter).contains(questions.there(), found.there()) == ones(expected));
  REQUIRE(first_difference(found.result(), expected) == -1);
  REQUIRE(filter.contains(in.there()) == n);
  filter.clear();
  REQUIRE(filter.contains(in.there()) == 0);
}

TEST_CASE("bulk calls answer as a ref does, at every length and stride", "[filter]") {
  for (const index_t n : {0, 1, 2, 33, 511, 1023, 1024, 1025, is_slow ? 8300 : 100'003}) {
    require_answers_of_a_ref<bloom_filter<key>>(n, n, 0.2);
    require_answers_of_a_ref<bloom_filter<key>>(n, n / 8, 1e-9);  // overfull, so that every round decides some
    require_answers_of_a_ref<cuckoo_filter<key>>(n, n);
  }
}

// A simulated GPU has 4 processors, and so 96 teams that take 1,024 keys at a time.
TEST_CASE("a call on a filter may have more keys than a GPU takes at once", "[filter]") {
  const auto keys = some_keys(0, 100'000);
  bloom_filter<key> filter(device::preferred(), keys.size(), 0.01);
  filter.insert(keys);
  REQUIRE(filter.contains(keys) == keys.size());
}

TEST_CASE("a Bloom filter takes one key many times", "[filter]") {
  bloom_filter<key> filter(device::preferred(), 1000, 1e-6);
  std::vector<key> keys(is_slow ? 9000 : 100'000, 7);
  keys.back() = 8;
  filter.insert(to_device(filter.where(), view_of(keys)));
  REQUIRE(filter.contains(keys_on(filter.where(), 0, 100, pattern::sequential)) == 2);
}

template <class Filter>
void require_fills_and_empties(index_t capacity) {
  CAPTURE(capacity);
  Filter filter(device::preferred(), capacity);
  REQUIRE(filter.slots() <= capacity * 20 / 19 + 64);
  const index_t n =
      std::max(capacity, filter.slots() >= 1000 ? detail::ceil_div<index_t>(filter.slots() * 95, 100) : 0);
  const auto keys = some_keys(0, n);
  REQUIRE(filter.insert(keys) == n);
  REQUIRE(filter.size() == n);
  REQUIRE(filter.erase(keys.slice(0, 0, n / 2)) == n / 2);
  REQUIRE(filter.contains(keys.slice(0, n / 2, n)) == n - n / 2);
  REQUIRE(filter.erase(keys.slice(0, n / 2, n)) == n - n / 2);
  REQUIRE(filter.size() == 0);
  REQUIRE(filter.erase(keys) == 0);
}

TEST_CASE("a cuckoo filter of any capacity fills to 95%, and erasing empties it", "[filter]") {
  for (const index_t capacity : {0, 1, 30, 61, 91, 1000, 4099, is_slow ? 12'345 : 3'000'017}) {
    require_fills_and_empties<cuckoo_filter<key>>(capacity);
#ifndef LEAGUE_TEST_FEW_KERNELS
    require_fills_and_empties<cuckoo_filter<key, hash<key>, std::uint32_t>>(capacity);
#endif
  }
}

TEST_CASE("inserts that fail lose no key and leave no fingerprint behind", "[filter]") {
  cuckoo_filter<key> filter(device::preferred(), is_slow ? 400 : 50'000);
  const index_t early = filter.capacity() / 2;
  const index_t late = filter.slots() * 17 / 16 - early;
  REQUIRE(filter.insert(some_keys(0, early)) == early);
  line<std::uint8_t> went_in(late, 2);
  const index_t inserted = filter.insert(some_keys(early, late), went_in.there());
  const bytes flags = went_in.result();
  REQUIRE(ones(flags) == inserted);
  REQUIRE(filter.size() == early + inserted);
  REQUIRE(early + inserted > filter.slots() * 99 / 100);

  const std::vector<key> offered = make_keys(pattern::random, 0, early + late);
  std::vector<key> members;
  for (index_t i = 0; i < early + late; ++i) {
    if (i < early || flags[i - early] == 1) members.push_back(offered[i]);
  }
  line<key> held(members);
  line<std::uint8_t> erased(early + inserted);
  REQUIRE(filter.contains(held.there()) == early + inserted);
  REQUIRE(filter.erase(held.there(), erased.there()) == early + inserted);
  REQUIRE(erased.result() == bytes(members.size(), 1));
  REQUIRE(filter.size() == 0);
}

TEST_CASE("a cuckoo filter counts more copies of a key than its buckets hold", "[filter]") {
  cuckoo_filter<key> filter(device::preferred(), 1000);
  line<key> copies(std::vector<key>(1500, 0));
  REQUIRE(filter.insert(copies.there()) == 1500);
  REQUIRE(filter.size() == 1500);
  REQUIRE(filter.erase(copies.there().slice(0, 0, 1499)) == 1499);
  REQUIRE(filter.contains(copies.there()) == 1500);
  line<std::uint8_t> erased(1500);
  REQUIRE(filter.erase(copies.there(), erased.there()) == 1);
  REQUIRE(ones(erased.result()) == 1);
  REQUIRE(filter.contains(copies.there()) == 0);
  REQUIRE(filter.size() == 0);
  REQUIRE(filter.insert(copies.there()) == 1500);
  REQUIRE(filter.size() == 1500);
}

// The first `repeated` keys come in runs of `copies`, and the others once.
template <class Filter>
void require_holds_repeats(index_t capacity, index_t repeated, index_t copies, bool is_shuffled) {
  CAPTURE(capacity, repeated, copies, is_shuffled);
  std::vector<key> keys =
      generate(capacity, [&](index_t i) { return make_key(pattern::random, i < repeated ? i / copies : i); });
  if (is_shuffled) std::shuffle(keys.begin(), keys.end(), random_bits());
  Filter filter(device::preferred(), capacity);
  const auto all = to_device(filter.where(), view_of(keys));
  REQUIRE(filter.insert(all) == capacity);
  REQUIRE(filter.size() == capacity);
  REQUIRE(filter.contains(all) == capacity);
  const index_t most = capacity - capacity / 8;
  REQUIRE(filter.erase(all.slice(0, 0, most)) == most);
  REQUIRE(filter.contains(all.slice(0, most, capacity)) == capacity - most);
  REQUIRE(filter.erase(all.slice(0, most, capacity)) == capacity - most);
  REQUIRE(filter.size() == 0);
}

TEST_CASE("a cuckoo filter under its capacity has no false negative, however keys repeat", "[filter]") {
  const index_t capacity = is_slow ? 2400 : 100'000;
  require_holds_repeats<cuckoo_filter<key>>(100'000, 100'000, 16, false);
  require_holds_repeats<cuckoo_filter<key>>(capacity, capacity / 2, 32, false);
  for (const index_t copies : {7, 20, 33}) require_holds_repeats<cuckoo_filter<key>>(capacity, capacity, copies, true);
#ifndef LEAGUE_TEST_FEW_KERNELS
  for (const index_t copies : {11, 17}) {
    require_holds_repeats<cuckoo_filter<key, hash<key>, std::uint32_t>>(capacity, capacity, copies, true);
  }
#endif
}

// With copies of each key, rivals move and remove equal fingerprints.
TEST_CASE("churn in a crowded cuckoo filter keeps exactly one fingerprint for each key", "[filter]") {
  constexpr index_t batch = 300;
  constexpr index_t held = 3;
  const auto batch_of = [](index_t number) {
    const std::vector<key> distinct = make_keys(pattern::random, number * batch, batch);
    const std::vector<key> keys = generate(batch, [&](index_t i) { return distinct[i / 2]; });
    return to_device(device::preferred(), view_of(keys));
  };
  cuckoo_filter<key> filter(device::preferred(), held * batch);
  for (index_t number = 0; number < 20; ++number) {
    if (number >= held) REQUIRE(filter.erase(batch_of(number - held)) == batch);
    REQUIRE(filter.insert(batch_of(number)) == batch);
    REQUIRE(filter.size() == std::min(number + 1, held) * batch);
  }
}

#ifndef LEAGUE_TEST_FEW_KERNELS
enum class colour : std::int32_t {};

TEST_CASE("keys may be lazy, narrow or enums, and a hash may be the identity", "[filter]") {
  const device where = device::preferred();
  const auto identity = [](std::int32_t k) { return k; };
  bloom_filter<std::int32_t, decltype(identity)> numbers(where, 10'000, 0.02, identity);
  numbers.insert(counting(where, -5000, 5000));
  REQUIRE(numbers.contains(counting(where, -5000, 5000)) == 10'000);
  const index_t hits = numbers.contains(counting(where, 5000, 25'000));
  REQUIRE((hits > 400 / 1.3 && hits < 400 * 1.3));

  cuckoo_filter<colour> colours(where, 100);
  line<int> past_the_end(std::vector{0});
  const auto all = transformed(counting(where, -50, 50), [flag = past_the_end.there()](int i) {
    if (i >= 50) flag(0) = 1;
    return static_cast<colour>(i);
  });
  REQUIRE(colours.insert(all) == 100);
  REQUIRE(colours.contains(all) == 100);
  past_the_end.require_untouched();
  line<colour> asked{colour{-1}, colour{50}, colour{0}};
  line<std::uint8_t> found(3);
  colours.contains(asked.there(), found.there());
  REQUIRE(found.result() == bytes{1, 0, 1});
}
#endif

TEST_CASE("filters with different seeds err on different keys", "[filter]") {
  bloom_filter<key> one(device::host(), 1000, 0.1, {1});
  bloom_filter<key> two(device::host(), 1000, 0.1, {2});
  for (auto* filter : {&one, &two}) filter->insert(keys_on(device::host(), 0, 1000, pattern::sequential));
  int both = 0;
  for (key k = 1000; k < 21'000; ++k) both += one.ref().contains(k) && two.ref().contains(k) ? 1 : 0;
  REQUIRE((both > 100 && both < 300));
}

TEST_CASE("a Bloom filter's ref works in the user's own region", "[filter]") {
  constexpr index_t n = 3000;
  bloom_filter<key> filter(users_device(), n, 1e-9);
  filter.insert(keys_on(filter.where(), 0, n / 3, pattern::sequential));
  const auto ref = filter.ref();
  static_assert(std::is_trivially_copyable_v<decltype(ref)>);
  tensor<std::uint8_t, 1> right(filter.where(), n);
  const auto out = right.view();
  USERS_LOOP(firstprivate(ref, out))
  for (index_t i = 0; i < n; ++i) {
    const insert_result expected = i < n / 3 ? insert_result::present : insert_result::inserted;
    out(i) = ref.insert(i) == expected && ref.contains(i) && !ref.contains(n + i) ? 1 : 0;
  }
  REQUIRE(ones(to_vector(right)) == n);
  REQUIRE(filter.contains(keys_on(filter.where(), 0, 2 * n, pattern::sequential)) == n);
}

TEST_CASE("a cuckoo filter's ref inserts, finds and erases at once in the user's own region", "[filter]") {
  const index_t n = is_slow ? 1000 : 100'000;
  cuckoo_filter<key> filter(users_device(), 3 * n);
  REQUIRE(filter.insert(keys_on(filter.where(), 0, 2 * n, pattern::sequential)) == 2 * n);
  const auto ref = filter.ref();
  static_assert(std::is_trivially_copyable_v<decltype(ref)>);
  tensor<std::uint8_t, 1> right(filter.where(), n);
  const auto out = right.view();
  USERS_LOOP(firstprivate(ref, out))
  for (index_t i = 0; i < n; ++i) {
    bool all = ref.insert(2 * n + i) == insert_result::inserted && ref.contains(i);
    if (i % 8 == 0) all = all && ref.erase(n + i);
    out(i) = all ? 1 : 0;
  }
  REQUIRE(ones(to_vector(right)) == n);
  REQUIRE(filter.size() == 3 * n - n / 8);
  REQUIRE(filter.erase(keys_on(filter.where(), 2 * n, n, pattern::sequential)) == n);
  REQUIRE(filter.contains(keys_on(filter.where(), 0, n, pattern::sequential)) == n);
}

// Atomics that let a other act between a thread's loads.
struct interrupted_atomics : detail::cpu_atomics {
  static inline std::function<void()> before_load;

  template <class Word>
  static Word load_relaxed(const Word* from) {
    before_load();
    return cpu_atomics::load_relaxed(from);
  }
};

TEST_CASE("a lookup or an erase finds a fingerprint that moves behind its scan", "[filter]") {
  using detail::concurrency;
  const bool erases = GENERATE(false, true);
  const bool by_eviction = GENERATE(false, true);
  for (int moment = 0; moment < 8; ++moment) {
    // The hash 5 has the fingerprint 5 and bucket 0, but lies in bucket 1, which is full.
    constexpr std::uint64_t sevens = 0x0007'0007'0007'0007;
    std::uint64_t words[8 + detail::cuckoo_stash<std::uint16_t>::words_for(2)] = {0,          0,      0,      0,
                                                                                  sevens - 2, sevens, sevens, sevens};
    std::uint32_t removals[1] = {};
    const detail::cuckoo_table<std::uint16_t> table{{words, 2}, removals, 0};
    const detail::cuckoo_worker<std::uint16_t, detail::cpu_atomics, concurrency::mixed> other{table};
    const detail::cuckoo_worker<std::uint16_t, interrupted_atomics, concurrency::mixed> reader{table};
    int loads = 0;
    interrupted_atomics::before_load = [&] {
      if (loads++ != moment) return;
      REQUIRE((by_eviction ? other.add_to_full_pair(1, 16) : other.insert(5) && other.erase(~key{0} << 16 | 5)));
      REQUIRE(words[0] == 5);
    };
    REQUIRE((erases ? reader.erase(5) : reader.contains(5)));
  }
}

TEST_CASE("repeated keys that were mostly erased do not use up a cuckoo filter", "[filter]") {
  const index_t capacity = is_slow ? 1300 : 50'000;
  cuckoo_filter<key> filter(device::preferred(), capacity);
  for (index_t round = 0; round < 6; ++round) {
    const index_t distinct = (capacity - filter.size()) / 34;
    const std::vector<key> keys =
        generate(34 * distinct, [&](index_t i) { return static_cast<key>(round * capacity + i % distinct); });
    const auto all = to_device(filter.where(), view_of(keys));
    REQUIRE(filter.insert(all) == all.size());
    REQUIRE(filter.erase(all.slice(0, distinct, all.size())) == 33 * distinct);
    REQUIRE(filter.contains(all) == all.size());
  }
  const index_t left = filter.size();
  REQUIRE(filter.erase(keys_on(filter.where(), 0, capacity / 34, pattern::sequential)) == capacity / 34);
  REQUIRE(filter.size() == left - capacity / 34);
}

#ifdef LEAGUE_GPU_EMULATOR
TEST_CASE("a cuckoo insert that runs out of memory inserts nothing", "[filter]") {
  if (device::preferred().kind() == device_kind::cpu) return;
  cuckoo_filter<key> filter(device::preferred(), 1000);
  const std::vector<key> sevens(100, 7);
  const auto copies = to_device(filter.where(), view_of(sevens));
  const no_kept_scratch limit;
  const auto insert = [&] { filter.insert(copies); };  // more than two buckets hold, so it has a retry
  REQUIRE(fail_each_allocation(insert, [] {}) > 0);
  REQUIRE(filter.size() == 100);
}
#endif

TEST_CASE("the insert of a frequent key reads its two buckets and its count", "[filter]") {
  constexpr std::uint32_t buckets = 4000;
  std::vector<std::uint64_t> words(4 * buckets + detail::cuckoo_stash<std::uint16_t>::words_for(buckets));
  const detail::cuckoo_worker<std::uint16_t, interrupted_atomics, detail::concurrency::same_call> worker{
      {{words.data(), buckets}, nullptr, 0}};
  index_t loads = 0;
  index_t inserted = 0;
  interrupted_atomics::before_load = [&] { ++loads; };
  for (key i = 0; i < 60'000; ++i) inserted += worker.insert(hash<key>{}(i % 30)) ? 1 : 0;
  REQUIRE(inserted == 60'000);
  REQUIRE(loads < 12 * inserted);  // a bucket is four
}

TEST_CASE("a cuckoo filter's refs insert, find and erase repeated keys at once", "[filter]") {
  const index_t n = is_slow ? 1200 : 100'000;
  cuckoo_filter<key> filter(users_device(), n);
  const auto ref = filter.ref();
  tensor<std::uint8_t, 1> right(filter.where(), n);
  const auto out = right.view();
  for (const index_t distinct : {n / 20, n / 100}) {
    USERS_LOOP(firstprivate(ref, out, distinct))
    for (index_t i = 0; i < n; ++i) {
      const index_t k = i % distinct;
      bool all = ref.insert(k) == insert_result::inserted && ref.contains(k);
      if (i % 7 == 0) all = all && ref.erase(k) && ref.insert(k) == insert_result::inserted;
      out(i) = all ? 1 : 0;
    }
    REQUIRE(ones(to_vector(right)) == n);
    REQUIRE(filter.size() == n);
    USERS_LOOP(firstprivate(ref, out, distinct))
    for (index_t i = 0; i < n; ++i) out(i) = ref.contains(i % distinct) && ref.erase(i % distinct) ? 1 : 0;
    REQUIRE(ones(to_vector(right)) == n);
    REQUIRE(filter.size() == 0);
  }
}

TEST_CASE("a filter's ref sees the filter that is assigned to its own", "[filter]") {
  static_assert(lends_refs<bloom_filter<key>&> && !lends_refs<bloom_filter<key>> && !lends_refs<cuckoo_filter<key>>);
  bloom_filter<key> bloom(users_device(), 10, 0.1);
  cuckoo_filter<key> cuckoo(users_device(), 10);
  const auto bloom_ref = bloom.ref();
  const auto cuckoo_ref = cuckoo.ref();
  bloom = bloom_filter<key>(users_device(), 600, 1e-6, {5});
  cuckoo = cuckoo_filter<key>(users_device(), 600, {5});
  USERS_LOOP(firstprivate(bloom_ref, cuckoo_ref))
  for (int i = 0; i < 600; ++i) {
    bloom_ref.insert(i);
    cuckoo_ref.insert(i);
  }
  const auto keys = keys_on(users_device(), 0, 600, pattern::sequential);
  REQUIRE(bloom.contains(keys) == 600);
  REQUIRE(cuckoo.contains(keys) == 600);
}

TEST_CASE("host threads never miss a key while others evict and erase in a full filter", "[filter]") {
  cuckoo_filter<key> filter(device::host(), 100);
  const auto ref = filter.ref();
  const index_t stable = filter.slots() - 6;
  for (index_t k = 0; k < stable; ++k) REQUIRE(ref.insert(k) == insert_result::inserted);
  std::atomic<int> misses{0};
  std::vector<std::thread> threads(4);
  for (key t = 0; t < threads.size(); ++t) {
    threads[t] = std::thread([&, t] {
      for (key i = 0; i < (is_slow ? 5000 : 200'000); ++i) {
        const key guest = (t + 1) << 32 | i;
        const bool went_in = ref.insert(guest) == insert_result::inserted;
        if (!ref.contains(i % stable) || (went_in && !ref.erase(guest))) ++misses;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  REQUIRE(misses == 0);
  REQUIRE(filter.size() == stable);
}

TEST_CASE("the filters refuse bad arguments before they touch anything", "[filter]") {
  const device where = device::preferred();
  for (const double rate : {0.0, -0.5, 1.0, 1e-16, std::numeric_limits<double>::quiet_NaN()}) {
    REQUIRE_THROWS_WITH(bloom_filter<key>(where, 10, rate), contains("bloom_filter: false_positive_rate is "));
  }
  for (const index_t count : {index_t{-1}, std::numeric_limits<index_t>::max()}) {
    REQUIRE_THROWS_WITH(bloom_filter<key>(where, count, 0.1), contains(detail::join("expected_keys is ", count)));
    REQUIRE_THROWS_WITH(cuckoo_filter<key>(where, count), contains(detail::join("capacity is ", count)));
  }
  cuckoo_filter<key> filter(where, 100);
  auto keys = some_keys(0, 4);
  line<std::uint8_t> out(3);
  REQUIRE_THROWS_WITH(filter.insert(keys, out.there()),
                      "cuckoo_filter::insert: keys has 4 elements but inserted_out has 3");
  REQUIRE_THROWS_WITH(filter.insert(keys, view_of(where, reinterpret_cast<std::uint8_t*>(keys.data()), 4)),
                      contains("inserted_out overlaps keys"));
  REQUIRE_THROWS_WITH(filter.erase(keys, strided(where, out.there().data(), {4}, {0})), contains("twice"));
  if (!where.is_host()) {
    REQUIRE_THROWS_WITH(filter.insert(keys_on(device::host(), 0, 4)), contains("keys is on the host but the filter"));
  }
  out.require_untouched();
  REQUIRE(filter.size() == 0);
}

TEST_CASE("a moved filter keeps its keys, and the one left behind says so", "[filter]") {
  const auto keys = some_keys(0, 50);
  bloom_filter<key> bloom(device::preferred(), 50, 0.01);
  cuckoo_filter<key> cuckoo(device::preferred(), 50);
  bloom.insert(keys);
  cuckoo.insert(keys);
  const bloom_filter<key> new_bloom = std::move(bloom);
  cuckoo_filter<key> new_cuckoo(device::host(), 5000);
  new_cuckoo = std::move(cuckoo);
  REQUIRE(new_bloom.contains(keys) == 50);
  REQUIRE(new_cuckoo.contains(keys) == 50);
  // NOLINTBEGIN(bugprone-use-after-move)
  REQUIRE_THROWS_WITH(bloom.insert(keys), "bloom_filter::insert: the filter was moved from");
  REQUIRE_THROWS_WITH(cuckoo.ref(), "cuckoo_filter::ref: the filter was moved from");
  bloom.clear();
  REQUIRE(bloom.bytes() + cuckoo.size() + cuckoo.capacity() + cuckoo.slots() == 0);
  // NOLINTEND(bugprone-use-after-move)
}

}  // namespace
}  // namespace league::test
