// The CPU's sort against std::stable_sort, on each side of its thresholds and at several thread counts.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // clang warns inside libstdc++ 12's stable_sort
#include <algorithm>
#pragma GCC diagnostic pop
#include <functional>
#include <numeric>

#include <league/kernels/sort/cpu/sort.hpp>

#include "cpu/support.hpp"

namespace league::detail::cpu_test {
namespace {

namespace tuning = cpu_sort_tuning;

using word = std::uint64_t;
using key_maker = std::function<word(index_t)>;  // a key's bits from its position

word mixed(index_t i, word seed = 0) {
  word z = (static_cast<word>(i) + 1 + (seed << 40)) * 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31);
}

word random_bits(index_t i) { return mixed(i); }

word float_bits(index_t i) { return bit_cast<std::uint32_t>(static_cast<float>(mixed(i) >> 40) * 0x1p-23F - 1); }

struct variant {
  std::vector<int> threads{1, 3};
  bool descending = false;
  word mask = ~word{0};
  std::vector<index_t> offsets;
  index_t key_start = 1;  // elements past the start of a cache line
  index_t value_start = 2;
};

variant on_threads(std::vector<int> threads) {
  variant how;
  how.threads = std::move(threads);
  return how;
}

// Elements at a chosen distance from a cache line, with guards on both sides.
template <class T>
struct guarded {
  std::vector<T> all;
  index_t first;

  guarded(index_t n, index_t start) : all(static_cast<std::size_t>(n + start + 256), T{0x5a}) {
    first = 64 + start + static_cast<index_t>(-reinterpret_cast<std::uintptr_t>(all.data()) % 64 / sizeof(T));
  }

  T* data() { return all.data() + first; }
};

// Where each element of the result comes from.
std::vector<index_t> stable_order(const std::vector<word>& ranks, std::vector<index_t> offsets) {
  std::vector<index_t> order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  if (offsets.empty()) offsets = {0, static_cast<index_t>(ranks.size())};
  const auto precedes = [of = ranks.data()](index_t a, index_t b) { return of[a] < of[b]; };
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
    std::stable_sort(order.data() + offsets[s], order.data() + offsets[s + 1], precedes);
  }
  return order;
}

// A copy of an array on another device.
template <class T>
buffer sent(device where, const std::vector<T>& from) {
  buffer copy(where, from.size() * sizeof(T));
  transfer("test", device::host(), from.data(), where, copy.data(), copy.size());
  return copy;
}

// libomptarget's CPU devices run code from a compiler pass of their own, which optimises differently.
template <class Problem, class Bits, class Stored>
void sort_on_device(device where, Problem p, guarded<Bits>& keys, guarded<Stored>& values, const variant& how) {
  const buffer their_keys = sent(where, keys.all);
  const buffer their_values = sent(where, values.all);
  const buffer offsets = sent(where, how.offsets);
  p.keys = static_cast<Bits*>(their_keys.data()) + keys.first;
  if constexpr (Problem::has_values) p.values = static_cast<Stored*>(their_values.data()) + values.first;
  p.segments.offsets = static_cast<const index_t*>(offsets.data());
  cpu_sort(site<this_unit>("test", where), p);
  transfer("test", where, their_keys.data(), device::host(), keys.all.data(), their_keys.size());
  transfer("test", where, their_values.data(), device::host(), values.all.data(), their_values.size());
}

template <class Key, class Value>
void check_sort(index_t n, const key_maker& key_at, const variant& how = {}) {
  using problem = sort_problem<key_order_t<Key>, Value>;
  using bits = typename problem::bits;
  using stored = std::conditional_t<problem::has_values, Value, char>;
  CAPTURE(n, sizeof(Key), sizeof(stored), how.descending, how.mask);
  guarded<bits> keys(n, how.key_start);
  guarded<stored> values(n, how.value_start);
  const segment_list segments{how.offsets.empty() ? nullptr : how.offsets.data(),
                              max<index_t>(static_cast<index_t>(how.offsets.size()) - 1, 0)};
  problem p{keys.data(), nullptr, n, order_of<Key>(how.descending), static_cast<bits>(how.mask), segments};
  if constexpr (problem::has_values) p.values = values.data();

  std::vector<word> ranks;
  for (index_t i = 0; i < n; ++i) {
    keys.data()[i] = static_cast<bits>(key_at(i));
    values.data()[i] = static_cast<stored>(mixed(i, 9));
    ranks.push_back(p.rank(keys.data()[i]));
  }
  const guarded<bits> old_keys = keys;
  const guarded<stored> old_values = values;
  guarded<bits> right_keys = keys;
  guarded<stored> right_values = values;
  index_t to = 0;
  for (const index_t from : stable_order(ranks, how.offsets)) {
    right_keys.data()[to] = keys.data()[from];
    if (problem::has_values) right_values.data()[to] = values.data()[from];
    ++to;
  }

  const auto check = [&](auto sort) {
    std::copy(old_keys.all.begin(), old_keys.all.end(), keys.all.begin());
    std::copy(old_values.all.begin(), old_values.all.end(), values.all.begin());
    sort();
    CHECK(same_bits(keys.all, right_keys.all));
    CHECK(same_bits(values.all, right_values.all));
  };
  const int usual = omp_get_max_threads();
  for (const int threads : how.threads) {
    CAPTURE(threads);
    release_scratch(device::host());  // a block of the exact size lets ASan see an overrun
    omp_set_num_threads(threads);
    check([&] { cpu_sort(host_site(), p); });
    omp_set_num_threads(usual);
  }
  const device where = device::preferred();
  if (!where.is_host() && where.kind() == device_kind::cpu) check([&] { sort_on_device(where, p, keys, values, how); });
}

// Every key width and every value width, in five kernels.
void check_integers(index_t n, const key_maker& key_at, const variant& how = {}) {
  check_sort<std::int32_t, no_value>(n, key_at, how);
  check_sort<std::uint64_t, std::uint32_t>(n, key_at, how);
}

void check_narrow(index_t n, const key_maker& key_at, const variant& how = {}) {
  check_sort<std::int8_t, std::uint64_t>(n, key_at, how);
  check_sort<half, std::uint8_t>(n, key_at, how);
}

constexpr index_t in_leaf = 3001;
constexpr index_t partitioned = 3 * tuning::thread_keys + 5;  // by three threads; one takes it as a leaf

TEST_CASE("the CPU sorts every small size", "[cpu][sort]") {
  for (index_t n = 2; n <= 132; ++n) {
    for (const word kept : {~word{0}, word{0x8000000180008003}}) {
      const key_maker key_at = [=](index_t i) { return mixed(i, static_cast<word>(n)) & kept; };
      check_integers(n, key_at, on_threads({1}));
      check_narrow(n, key_at, on_threads({1}));
      check_sort<float, no_value>(n, key_at, on_threads({1}));
    }
  }
}

TEST_CASE("the CPU sorts on each side of the limits of the network, a leaf and a thread", "[cpu][sort]") {
  for (const index_t n : {index_t{200}, index_t{256}, index_t{257}, index_t{400}, index_t{512}, index_t{513},
                          index_t{2049}, 2 * tuning::thread_keys - 1}) {
    check_integers(n, random_bits);
  }
  check_narrow(2 * tuning::thread_keys, random_bits);
  check_integers(tuning::leaf_keys, random_bits, on_threads({1}));
  check_integers(tuning::leaf_keys + 1, random_bits, on_threads({1, 2, 7}));
}

TEST_CASE("the CPU sorts keys with few, scattered or skewed bits", "[cpu][sort]") {
  const std::pair<const char*, key_maker> patterns[] = {
      {"two values", [](index_t i) { return mixed(i) & 0x100; }},
      {"few wide values", [](index_t i) { return mixed(static_cast<index_t>(mixed(i) % 37)); }},
      {"a constant digit", [](index_t i) { return mixed(i) & 0xe0038007; }},
      {"a bit in each byte", [](index_t i) { return mixed(i) & 0x1010101010101010; }},
      {"around zero", [](index_t i) { return mixed(i) % 2001 - 1000; }},
      {"around a power of two", [](index_t i) { return (word{1} << 30) + (mixed(i) % 70001 - 30000) * 8; }},
      {"rare ones", [](index_t i) { return mixed(i) & mixed(i, 1) & mixed(i, 2) & mixed(i, 3); }},
      {"every magnitude", [](index_t i) { return mixed(i) >> mixed(i, 1) % 64; }},
      {"material and energy", [](index_t i) { return mixed(i, 1) % 5 << 32 | float_bits(i); }},
      {"long ties", [](index_t i) { return (mixed(static_cast<index_t>(mixed(i) % 19)) << 12) + mixed(i, 1) % 4096; }},
      {"one late outlier", [](index_t i) { return i == in_leaf - 1 ? ~word{0} << 29 : mixed(i) % 512; }},
      {"an outlier for each depth", [](index_t i) { return i < 64 ? word{1} << i : mixed(i) % 2; }},
  };
  for (const auto& pattern : patterns) {
    INFO(pattern.first);
    for (const index_t n : {index_t{150}, in_leaf}) check_integers(n, pattern.second, on_threads({1}));
    check_integers(partitioned, pattern.second);
  }
  check_integers(tuning::leaf_keys + 100, std::end(patterns)[-1].second, on_threads({1}));
}

TEST_CASE("the CPU sorts keys of few values, and those that only look so in a sample", "[cpu][sort]") {
  constexpr index_t n = tuning::least_tallied + 77;
  const auto among = [](word values) {
    return [values](index_t i) { return mixed(static_cast<index_t>(mixed(i) % values), 3); };
  };
  for (const word values : {2, tuning::tallied_keys, tuning::tallied_keys + 1})
    check_sort<std::int32_t, no_value>(n, among(values));
  variant falling;
  falling.descending = true;
  check_sort<std::uint64_t, no_value>(n, among(100), falling);
  check_sort<std::uint8_t, no_value>(n, random_bits);
  // Many values at the end; few in each thread's share; and zeros of both signs, which tie.
  check_sort<std::uint32_t, no_value>(n,
                                      [&](index_t i) { return i % 64 == 1 && i > n - 30000 ? mixed(i) : among(9)(i); });
  check_sort<std::uint32_t, no_value>(n, [](index_t i) { return mixed(i) % 8 + (i % 2 == 1 ? i / 6000 * 8 : 0); });
  check_sort<float, no_value>(n, [](index_t i) { return i % 1000 == 1 ? 0x80000000U : mixed(i) % 3 * 0x20000000U; });
  variant low_bits;
  low_bits.mask = 0x3;
  check_sort<std::uint32_t, no_value>(n, [](index_t i) { return mixed(i) % 4 + (i == 5 ? 8 : 0); }, low_bits);
}

TEST_CASE("the CPU keeps equal keys in order in sorted and reversed input", "[cpu][sort]") {
  const key_maker patterns[] = {
      [](index_t /*i*/) { return 7; },
      [](index_t i) { return i / 3; },
      [](index_t i) { return partitioned - i; },
      [](index_t i) { return (partitioned - i) / 7; },
      [](index_t i) { return partitioned - i + i / 47; },                   // a few ties, at every place in a block
      [](index_t i) { return i < 5 ? 9 : (i < partitioned - 5 ? 8 : 7); },  // a run that covers a thread's share
      [](index_t i) { return i % (partitioned / 3 + 1); },                  // in order within each share
      [](index_t i) { return i == partitioned - 1 ? 0 : i + 1; },
  };
  for (const key_maker& key_at : patterns) check_sort<std::uint64_t, std::uint32_t>(partitioned, key_at);
  // A reversed bucket starts in the spare room.
  check_integers(partitioned, [](index_t i) { return i == 0 ? 0 : (1 << 30) + (partitioned - i) / 2; });
}

TEST_CASE("the CPU keeps the bits and the order of zeros and NaNs", "[cpu][sort]") {
  const word special[] = {0, 0x80000000, 0x7f800000, 0xff800000, 0x7fc00000, 0xffc00001, 0x7f800001, 1, 0x80000001};
  variant how;
  for (const bool descending : {false, true}) {
    how.descending = descending;
    for (const index_t n : {index_t{40}, in_leaf, partitioned}) {
      check_sort<float, no_value>(n, float_bits, how);
      check_sort<float, no_value>(
          n, [&](index_t i) { return i % 3 == 0 ? special[mixed(i) % 9] : float_bits(i); }, how);
    }
    check_sort<float, no_value>(in_leaf, [&](index_t i) { return i % 3 == 0 ? special[i % 2] : float_bits(i); }, how);
    check_sort<float, no_value>(in_leaf, [&](index_t i) { return special[2 + mixed(i) % 7]; }, how);
    // So few ranks are only counted, unless -0 is among them.
    check_sort<float, no_value>(partitioned, [](index_t i) { return 0xbf800000 + (mixed(i) % 24 << 18); }, how);
    check_sort<float, no_value>(partitioned, [](index_t i) { return mixed(i) & 0x80000003; }, how);
    check_narrow(partitioned, random_bits, how);
  }
}

TEST_CASE("the CPU sorts stably by a range of bits", "[cpu][sort]") {
  variant how;
  for (const word mask : {word{0x1}, word{0xff0}, word{0xfffffff80000}}) {
    how.mask = mask;
    how.descending = !how.descending;
    for (const index_t n : {index_t{30}, in_leaf, partitioned}) check_integers(n, random_bits, how);
  }
}

TEST_CASE("the CPU sorts any mix of segments, and nothing outside them", "[cpu][sort]") {
  variant how = on_threads({1, 2, 7});
  how.offsets = {11};
  check_integers(50, random_bits, how);
  const auto add = [&](int count, index_t least, word spread) {
    for (int i = 0; i < count; ++i) {
      how.offsets.push_back(how.offsets.back() + least + static_cast<index_t>(mixed(i) % spread));
    }
  };
  add(2, 2 * tuning::thread_keys, 9);
  add(3000, 0, 6);
  add(20000, 0, 1);
  add(100, 20, 200);
  add(1, tuning::leaf_keys + 1, 1);
  add(5, 0, 2);
  check_integers(how.offsets.back() + 7, random_bits, how);
}

TEST_CASE("the CPU streams large partitions to arrays at any alignment", "[cpu][sort]") {
  // An outlier leaves one bucket with all the other keys, so the next partition writes to the user's arrays.
  const key_maker key_at = [](index_t i) { return i == 0 ? ~word{0} : mixed(i) >> 20; };
  variant how = on_threads({2});
  for (const index_t value_start : {3, 4}) {
    how.key_start = 3;
    how.value_start = value_start;
    check_sort<std::uint64_t, std::uint32_t>(tuning::streamed_bytes / 12 + 77, key_at, how);
  }
}

// Whether `run` sorts the problem that it is given. It makes no assertion, so any thread may call it.
template <class Run>
bool sorts(Run run) {
  std::vector<std::uint32_t> keys(2 * partitioned);
  for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = static_cast<std::uint32_t>(mixed(static_cast<index_t>(i)));
  std::vector<std::uint32_t> right = keys;
  std::sort(right.begin(), right.end());
  using order = key_order_t<std::uint32_t>;
  run(sort_problem<order, no_value>{keys.data(), nullptr, 2 * partitioned, order_of<std::uint32_t>(), order::ones, {}});
  return keys == right;
}

TEST_CASE("the CPU sorts with fewer threads than it planned for", "[cpu][sort]") {
  const int threads = GENERATE(1, 2);
  CHECK(sorts([&](const auto& p) {
    const cpu_sort_plan<key_order_t<std::uint32_t>, no_value> plan(p.n, 6);
    const scratch<char> block(host_site(), plan.scratch_bytes);
    cpu::launch(host_site(), threads, plan.kernel_for(p, block.data()));
  }));
}

TEST_CASE("the CPU sorts inside a parallel region", "[cpu][sort]") {
  int wrong = 0;
#pragma omp parallel num_threads(2) reduction(+ : wrong)
  wrong += sorts([](const auto& p) { cpu_sort(host_site(), p); }) ? 0 : 1;
  CHECK(wrong == 0);
}

}  // namespace
}  // namespace league::detail::cpu_test
