// Sorts of keys, pairs and records, beside Highway's VQSort, std::stable_sort, CUB and PyTorch.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"  // clang warns inside libstdc++ 12's stable_sort
#include <algorithm>
#pragma GCC diagnostic pop
#include <cstdio>

#include <league/sort.hpp>

#include "peers/cub.hpp"
#include "peers/highway.hpp"
#include "peers/python.hpp"
#include "support/data.hpp"

namespace league::bench {
namespace {

constexpr int rounds = 3;  // a turn of a single-threaded peer is long

struct sort_setting {
  device where;
  bool tiny;
  bool with_peers;
  std::optional<library> highway;
  std::optional<cub_library> cub;
  std::optional<python_peer> pytorch;
};

template <class T, class Make>
tensor<T, 1> made_on_host(index_t n, const Make& make) {
  tensor<T, 1> result(device::host(), n);
  T* const data = result.data();
#pragma omp parallel for
  for (index_t i = 0; i < n; ++i) data[i] = static_cast<T>(make(i));
  return result;
}

// The input on the host, a copy of it on the device, and the array that is sorted.
template <class T>
struct sorted_array {
  tensor<T, 1> input;
  tensor<T, 1> fresh;
  tensor<T, 1> live;

  template <class Make>
  sorted_array(device where, index_t n, const Make& make)
      : input(made_on_host<T>(n, make)), fresh(to_device(where, input)), live(where, n) {}

  void reset() { league::copy(fresh, live); }
};

// The same for the same keys in any order.
template <class Key>
std::uint64_t checksum(const Key* keys, index_t n) {
  std::uint64_t sum = 0;
  for (index_t i = 0; i < n; ++i) {
    sum += random_word(1, static_cast<index_t>(detail::bit_cast<detail::unsigned_of<sizeof(Key)>>(keys[i])));
  }
  return sum;
}

workload sort_workload(index_t n, std::size_t item_bytes, std::function<void()> reset, std::function<bool()> is_right,
                       std::function<void()> sort) {
  const double bytes = static_cast<double>(n) * static_cast<double>(item_bytes);
  workload work{arithmetic::f32, 0, 2 * bytes, bytes, std::move(reset), std::move(is_right), {}};
  work.contenders.push_back({"league", std::move(sort)});
  work.keys = static_cast<double>(n);
  return work;
}

// With league's own rate on one thread, and the size of its scratch.
void run_in_detail(const sort_setting& s, const measure& run, workload work) {
  if (s.tiny) return run(work);
  if (s.where.is_host() && omp_get_max_threads() > 1) {
    contender alone{"league (1 thread)", [sort = work.contenders.front().run] {
                      const int usual = omp_get_max_threads();
                      omp_set_num_threads(1);
                      sort();
                      omp_set_num_threads(usual);
                    }};
    alone.is_peer = false;
    work.contenders.push_back(alone);
  }
  release_scratch(s.where);
  run(work);
  const auto bytes = static_cast<double>(scratch_size(s.where));
  std::printf("  scratch %.1f MiB, %.3f times the data\n", bytes / (1 << 20), bytes / work.written_bytes);
}

std::string size_text(index_t n) {
  return (n & (n - 1)) == 0 ? detail::join("2^", detail::ceil_log2(n)) : detail::join(n);
}

template <class Key>
void add_keys(const sort_setting& s, const std::string& name, index_t n, const std::function<Key(index_t)>& make) {
  const auto body = [=](const measure& run) {
    sorted_array<Key> keys(s.where, n, make);
    const auto is_right = [&, expected = checksum(keys.input.data(), n)] {
      const std::vector<Key> result = to_vector(keys.live);
      return std::is_sorted(result.begin(), result.end()) && checksum(result.data(), n) == expected;
    };
    workload work = sort_workload(n, sizeof(Key), [&] { keys.reset(); }, is_right, [&] { league::sort(keys.live); });
    if (s.highway) work.contenders.push_back(vqsort_keys(*s.highway, keys.live.data(), n));
    if (s.cub) work.contenders.push_back(s.cub->sort(keys.live));
    if (s.pytorch) work.contenders.push_back(s.pytorch->solve({keys.input}, {keys.live}, "sort"));
    name.find("random") != std::string::npos ? run_in_detail(s, run, work) : run(work);
  };
  add(detail::join("sort ", name, " ", size_text(n)), body, rounds);
}

void add_pairs(const sort_setting& s, index_t n) {
  const auto body = [=](const measure& run) {
    sorted_array<std::uint32_t> keys(s.where, n, [](index_t i) { return random_word(2, i); });
    sorted_array<std::uint32_t> values(s.where, n, [](index_t i) { return i; });
    const auto reset = [&] {
      keys.reset();
      values.reset();
    };
    // Pairs of the input that strictly increase are all of them, in the stable order.
    const auto is_right = [&] {
      const auto k = to_vector(keys.live);
      const auto v = to_vector(values.live);
      for (std::size_t i = 0; i < k.size(); ++i) {
        if (v[i] >= n || k[i] != static_cast<std::uint32_t>(random_word(2, v[i]))) return false;
        if (i > 0 && std::pair(k[i - 1], v[i - 1]) >= std::pair(k[i], v[i])) return false;
      }
      return true;
    };
    workload work = sort_workload(n, 8, reset, is_right, [&] { sort_pairs(keys.live, values.live); });
    if (s.highway) work.contenders.push_back(vqsort_pairs(*s.highway, keys.live.data(), values.live.data(), n));
    if (s.cub) work.contenders.push_back(s.cub->sort_pairs(keys.live, values.live));
    if (s.pytorch)
      work.contenders.push_back(s.pytorch->solve({keys.input, values.input}, {keys.live, values.live}, "sort"));
    run_in_detail(s, run, work);
  };
  add("sort_pairs uint32 random " + size_text(n), body, rounds);
}

// A particle in a Monte Carlo transport code's queue.
struct event {
  std::int32_t particle;
  std::int32_t material;
  float energy;
  std::int32_t cell;
  float weight;
};
static_assert(sizeof(event) == 20);

struct material_then_energy {
  std::pair<std::int32_t, float> operator()(const event& e) const { return {e.material, e.energy}; }
};

// A dozen materials, and energies spread evenly over twelve decades.
event random_event(index_t i) {
  const auto energy = static_cast<float>(std::pow(10.0, 12 * random_fraction(4, i) - 5));
  const auto particle = static_cast<std::int32_t>(i);
  return {particle, static_cast<std::int32_t>(random_word(3, i) % 12), energy, particle % 1000, 1};
}

void add_events(const sort_setting& s, index_t n) {
  const auto body = [=](const measure& run) {
    sorted_array<event> events(s.where, n, random_event);
    const auto stable_sort = [n](event* first) {
      constexpr material_then_energy key;
      std::stable_sort(first, first + n, [=](const event& a, const event& b) { return key(a) < key(b); });
    };
    std::vector<event> right = to_vector(events.input);
    stable_sort(right.data());
    const auto is_right = [&] {
      return std::memcmp(to_vector(events.live).data(), right.data(), right.size() * sizeof(event)) == 0;
    };
    const auto sort = [&] { sort_by(events.live, material_then_energy{}); };
    workload work = sort_workload(n, sizeof(event), [&] { events.reset(); }, is_right, sort);
    if (s.with_peers && s.where.is_host()) {
      work.contenders.push_back({"std::stable_sort (1 thread)", [&] { stable_sort(events.live.data()); }});
    }
    run(work);
  };
  add("sort_by 20-byte events " + size_text(n), body, rounds);
}

float normal_draw(index_t i) {
  constexpr double turn = 6.283185307179586;
  return static_cast<float>(std::sqrt(-2 * std::log1p(-random_fraction(5, i))) *
                            std::cos(turn * random_fraction(6, i)));
}

void add_random(const sort_setting& s, index_t n) {
  add_keys<std::uint32_t>(s, "uint32 random", n, [](index_t i) { return random_word(1, i); });
  add_keys<std::uint64_t>(s, "uint64 random", n, [](index_t i) { return random_word(1, i); });
  add_pairs(s, n);
}

void add_patterns(const sort_setting& s, index_t n) {
  const index_t step = (index_t{1} << 32) / n;
  add_keys<float>(s, "float normal", n, normal_draw);
  add_keys<std::uint32_t>(s, "uint32 sorted", n, [=](index_t i) { return i * step; });
  add_keys<std::uint32_t>(s, "uint32 reversed", n, [=](index_t i) { return (n - 1 - i) * step; });
  add_keys<std::uint32_t>(s, "uint32 equal", n, [](index_t /*i*/) { return 12345; });
  add_keys<std::uint32_t>(s, "uint32 100 values", n,
                          [](index_t i) { return random_word(2, static_cast<index_t>(random_word(1, i) % 100)); });
  // Thearling and Smith's low-entropy keys: one bit in eight is set.
  add_keys<std::uint32_t>(s, "uint32 and of 3", n,
                          [](index_t i) { return random_word(1, i) & random_word(2, i) & random_word(3, i); });
}

}  // namespace

void add_workloads(const settings& run) {
#ifdef KMP_VERSION_MAJOR
  kmp_set_blocktime(20);  // milliseconds: every turn first waits for the threads to stop spinning
#endif
  const sort_setting s{run.where,
                       run.tiny,
                       run.peers,
                       run.peers && run.where.is_host() ? open_highway() : std::nullopt,
                       cub_library::open(run),
                       python_peer::open_for_vendor(run)};
  std::vector<index_t> sizes{1000, 20'000, 100'000, 1'000'000, 1 << 28};
  if (run.where.kind() == device_kind::cpu) sizes = {1 << 24};
  std::vector<index_t> event_counts{20'000, 1'000'000};
  if (run.tiny) sizes = event_counts = {1000};
  if (!run.sizes.empty()) sizes = event_counts = {run.sizes.begin(), run.sizes.end()};
  for (const index_t n : sizes) add_random(s, n);
  add_patterns(s, sizes.back());
  for (const index_t n : event_counts) add_events(s, n);
}

}  // namespace league::bench
