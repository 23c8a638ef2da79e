// Cases in which a missing fence of the library shows (check_fences.py). The emulator runs no region of a user's, so
// the code of the refs runs in kernels here, on tables that are laid out by hand.
#include <league/algorithm.hpp>
#include <league/gpu/phases.hpp>
#include <league/kernels/filter/cuckoo.hpp>
#include <league/kernels/hash/lent_table.hpp>

#include "support/keys.hpp"

namespace league::test {
namespace {

namespace gpu = detail::gpu;
using words = std::vector<std::uint64_t>;

TEST_CASE("a selection in place overwrites a tile only after its team has read it", "[ordering]") {
  line<int> numbers(generate(30'000, [](index_t i) { return static_cast<int>(i); }));
  const auto kept = copy_if(numbers.there(), numbers.there(), [](int x) { return x % 3 != 0; });
  REQUIRE(kept == 20'000);
  REQUIRE(to_vector(numbers.there().slice(0, 0, kept)) ==
          generate(kept, [](index_t i) { return static_cast<int>(i + i / 2 + 1); }));
}

template <class Word = index_t>
struct counting_kernel {
  using shared = gpu::no_shared;
  static constexpr int threads = 128;

  Word* count;

  void operator()(gpu::team /*t*/, shared& /*none*/) const { gpu::atomic_ref(count).fetch_add(1); }
};

TEST_CASE("a lone team hands over its tally only after all its threads have counted", "[ordering]") {
  const auto at = site_of(device(0));
  const gpu::tally<index_t> count(at);
  gpu::launch_phases(at, count, gpu::phase{1, counting_kernel<>{count.data()}});
  REQUIRE(count.value() == counting_kernel<>::threads);
}

// Each of a team's first half of threads runs Case::first on a table of its own, and a thread of the second half then
// runs Case::second on it. Nothing orders them, so the second may see any part of what the first did.
template <class Case>
struct pairs_kernel {
  static constexpr int threads = 128;
  static constexpr int pairs = threads / 2;
  using shared = gpu::vec<int, pairs>;

  std::uint64_t* tables;
  index_t table_words;
  std::uint8_t* is_right;
  Case steps;

  void operator()(gpu::team t, shared& is_done) const {
    const int pair = t.thread() % pairs;
    std::uint64_t* const table = tables + (t.index() * pairs + pair) * table_words;
    is_done.v[pair] = 0;
    t.barrier();
    while (t.thread() >= pairs && is_done.v[pair] == 0) gpu::current_arch::pause();
    is_right[t.index() * threads + t.thread()] =
        (t.thread() < pairs ? steps.first(table) : steps.second(table)) ? 1 : 0;
    is_done.v[pair] = 1;
  }
};

template <class Case>
void require_right(const words& table, const Case& steps, index_t teams = 8) {
  using kernel = pairs_kernel<Case>;
  const auto size = static_cast<index_t>(table.size());
  const words copies = generate(teams * kernel::pairs * size, [&](index_t i) { return table[i % size]; });
  auto tables = to_device(device(0), view_of(copies));
  tensor<std::uint8_t, 1> is_right(device(0), teams * kernel::threads);
  gpu::launch(site_of(device(0)), teams, kernel{tables.data(), size, is_right.data(), steps});
  REQUIRE(ones(to_vector(is_right)) == is_right.size());
}

// Two buckets, a stash and a count of removals. The hash 5 has the fingerprint 5 and bucket 0.
struct small_filter {
  using worker = detail::cuckoo_worker<std::uint16_t, gpu::current_arch, detail::concurrency::mixed>;
  static constexpr index_t size = 8 + detail::cuckoo_stash<std::uint16_t>::words_for(2) + 1;
  static constexpr std::uint64_t sevens = 0x0007'0007'0007'0007;

  static worker on(std::uint64_t* table) {
    return {{{table, 2}, reinterpret_cast<std::uint32_t*>(table + size - 1), 0}};
  }

  static words with(words buckets) {
    buckets.resize(size);
    return buckets;
  }
};

// Bucket 1 is full, and an insert there moves the 5 to bucket 0.
struct moved_fingerprint : small_filter {
  static bool first(std::uint64_t* table) { return on(table).add_to_full_pair(1, 16); }
  static bool second(std::uint64_t* table) { return on(table).contains(5); }
};

TEST_CASE("a lookup finds a fingerprint that another thread has moved", "[ordering]") {
  constexpr std::uint64_t sevens = small_filter::sevens;
  require_right(small_filter::with({0, 0, 0, 0, sevens - 2, sevens, sevens, sevens}), moved_fingerprint{});
}

// Both threads count a 5 in the stash. The second must then find it, even if it only added to the first's count.
struct shared_count : small_filter {
  static bool first(std::uint64_t* table) {
    return on(table).table.stash<gpu::current_arch, detail::concurrency::mixed>().add(on(table).table.in_stash(0, 5));
  }
  static bool second(std::uint64_t* table) { return first(table) && on(table).contains(5); }
};

TEST_CASE("a thread finds the fingerprint that it has counted in another thread's word", "[ordering]") {
  require_right(small_filter::with({}), shared_count{});
}

// There is a 5 in the stash. The first thread inserts another, into bucket 0, and removes that of the stash, as an
// erase does that has found no copy in the buckets.
struct erased_count : small_filter {
  static bool first(std::uint64_t* table) {
    const worker filter = on(table);
    if (!filter.insert(5)) return false;
    gpu::fence();
    gpu::atomic_ref(filter.table.removals).fetch_add(1);
    return filter.table.stash<gpu::current_arch, detail::concurrency::mixed>().remove(filter.table.in_stash(0, 5));
  }
  static bool second(std::uint64_t* table) { return on(table).contains(5); }
};

TEST_CASE("a lookup finds one of two copies when the stash's is erased", "[ordering]") {
  words table = small_filter::with({});
  const auto filter = small_filter::on(table.data()).table;
  REQUIRE(filter.stash<detail::cpu_atomics, detail::concurrency::mixed>().add(filter.in_stash(0, 5)));
  require_right(table, erased_count{});
}

// All keys probe the same buckets. Both threads insert one more, which takes the last slot.
struct last_slot {
  using table_type = detail::probing_table<key, detail::keys_only, masked_hash>;
  using memory = detail::atomic_memory<gpu::current_arch>;
  static constexpr std::uint32_t buckets = 11;  // a probe this long asks the counters whether the table is full
  static constexpr index_t slots = buckets * table_type::bucket_slots();
  static constexpr index_t counters = detail::hash_tuning::counters * detail::hash_tuning::counter_pitch;

  static detail::lent_table<table_type> on(std::uint64_t* table) {
    return {{reinterpret_cast<unsigned char*>(table + counters), buckets, masked_hash{0}}, table, 0};
  }

  static bool first(std::uint64_t* table) { return on(table).claim<memory>(slots).slot != detail::no_slot; }
  static bool second(std::uint64_t* table) { return first(table); }
};

TEST_CASE("a thread that sees a table full finds the key that filled it", "[ordering]") {
  words table(last_slot::counters + (last_slot::buckets + 1) * (last_slot::table_type::bucket_bytes() / 8) + 2);
  for (key k = 1; k < last_slot::slots; ++k) REQUIRE(last_slot::on(table.data()).claim(k).is_new);
  require_right(table, last_slot{}, 2);
}

}  // namespace
}  // namespace league::test
