// Repeats every kernel in which teams talk to each other, and compares the bits of each run with the first's. A missing
// fence shows only on hardware, and there only now and then. LEAGUE_SOAK_SECONDS is the time for each case and size.
#include <algorithm>
#include <functional>
#include <memory>

#include <league/league.hpp>

#include "support/catch.hpp"
#include "support/devices.hpp"

namespace league::test {
namespace {

using bits = std::vector<char>;

template <class... Arrays>
bits bits_of(const Arrays&... arrays) {
  bits all;
  const auto append = [&](const auto& values) {
    const auto* const first = reinterpret_cast<const char*>(values.data());
    all.insert(all.end(), first, first + values.size() * sizeof values[0]);
  };
  (append(to_vector(arrays)), ...);
  return all;
}

// A few dozen teams, which are all resident, and more teams than any GPU holds at once.
index_t each_length() {
  const index_t length = GENERATE(200'003, 8'000'009);
  return is_slow ? length / 400 + 12'000 : length;
}

template <class T>
tensor<T, 1> drawn(device where, std::uint64_t seed, index_t count, int below) {
  tensor<T, 1> values(device::host(), count);
  random_engine engine(seed);
  for (index_t i = 0; i < count; ++i) {
    values(i) = static_cast<T>(engine.uniform_int(0, below - 1));
    if constexpr (std::is_floating_point_v<T>) values(i) += engine.uniform<T>();
  }
  return to_device(where, values);
}

void require_repeats(const bits& first, const std::function<bits()>& run) {
  const char* const text = std::getenv("LEAGUE_SOAK_SECONDS");
  const double end = omp_get_wtime() + (text != nullptr ? std::strtod(text, nullptr) : 0);
  int runs = 1;
  do {
    const bits again = run();
    ++runs;
    const auto first_other_byte = std::mismatch(first.begin(), first.end(), again.begin(), again.end()).first;
    CAPTURE(runs, first_other_byte - first.begin());
    const bool is_same = again == first;  // Catch2 would print both
    REQUIRE(is_same);
  } while (omp_get_wtime() < end);
}

// `prepare(device)` makes the inputs, and returns what runs on them and gives the bits of the results.
template <class Prepare>
void require_as_host(const Prepare& prepare) {
  require_repeats(prepare(device::host())(), prepare(device::gpu()));
}

// For floating-point sums, which the host adds in another order.
template <class Prepare>
void require_as_first(const Prepare& prepare) {
  const auto run = prepare(device::gpu());
  require_repeats(run(), run);
}

template <class T>
auto shared(T&& value) {
  return std::make_shared<T>(std::forward<T>(value));
}

// Each run starts from other bits than it must leave, so that stale results do not pass.
template <class T>
tensor<T, 1> poisoned(device where, index_t count) {
  tensor<T, 1> values(where, count);
  fill(values, T{99});
  return values;
}

// Of every size, from empty to most of the whole.
tensor<int, 1> segments(device where, index_t n) {
  std::vector<int> offsets{0, 5, 5};
  while (offsets.back() < n) offsets.push_back(std::min<int>(3 * offsets.back(), n));
  return to_device(where, view_of(offsets));
}

template <class T>
auto scans(index_t n) {
  return [n](device where) {
    return [=, x = shared(drawn<T>(where, 1, n, 9)), ends = shared(segments(where, n))] {
      auto sums = poisoned<T>(where, n);
      auto totals = poisoned<T>(where, ends->size() - 1);
      inclusive_scan(*x, sums);
      segmented_reduce(*x, *ends, totals);
      return bits_of(sums, totals);
    };
  };
}

TEST_CASE("scans and segmented sums repeat") {
  const index_t n = each_length();
  require_as_host(scans<std::int64_t>(n));
  require_as_first(scans<float>(n));
}

TEST_CASE("selections in place, sums by key and histograms repeat") {
  require_as_host([n = each_length()](device where) {
    return [=, x = shared(drawn<int>(where, 1, n, 4))] {
      const auto is_odd = [](int i) { return i % 2 == 1; };
      auto odd = to_device(where, *x);
      auto parted = to_device(where, *x);
      auto distinct = to_device(where, *x);
      auto keys = poisoned<int>(where, n);
      auto sums = poisoned<int>(where, n);
      auto counts = poisoned<int>(where, 4);
      partition(parted, parted, is_odd);
      histogram(*x, counts);
      const index_t runs = reduce_by_key(*x, *x, keys, sums);
      return bits_of(odd.slice(0, 0, copy_if(odd, odd, is_odd)), distinct.slice(0, 0, unique(distinct, distinct)),
                     parted, counts, keys.slice(0, 0, runs), sums.slice(0, 0, runs));
    };
  });
}

TEST_CASE("sorts repeat") {
  require_as_host([n = each_length()](device where) {
    return [=, narrow = shared(drawn<int>(where, 1, n, 1 << 30)), wide = shared(drawn<double>(where, 2, n, 99)),
            ends = shared(segments(where, n))] {
      auto keys = to_device(where, *narrow);
      auto values = to_device(where, *wide);
      auto alone = to_device(where, *wide);
      auto in_segments = to_device(where, *narrow);
      sort_pairs(keys, values);
      league::sort(alone);
      segmented_sort(in_segments, *ends);
      return bits_of(keys, values, alone, in_segments);
    };
  });
}

// Half of the keys are repeats, so teams race for slots, and the first or last of each key must win.
TEST_CASE("hash tables repeat") {
  require_as_host([n = each_length() / 2](device where) {
    return [=, keys = shared(drawn<int>(where, 1, n, static_cast<int>(n / 2))),
            values = shared(drawn<int>(where, 2, n, 1000))] {
      hash_map<int, int> map(where);
      hash_multimap<int, int> multimap(where);
      auto firsts = poisoned<int>(where, n);
      auto sums = poisoned<int>(where, n);
      auto lasts = poisoned<int>(where, n);
      map.insert(*keys, *values);
      map.find(*keys, firsts);
      map.erase(*values);
      map.insert_or_add(*keys, *values);
      map.find(*keys, sums);
      map.insert_or_assign(*keys, *values);
      map.find(*keys, lasts);
      multimap.insert(*keys, *values);
      return bits_of(firsts, sums, lasts, multimap.retrieve(*keys).values);
    };
  });
}

// Where a cuckoo filter puts a key may vary, but not whether it has it.
TEST_CASE("filters repeat") {
  require_as_host([n = each_length() / 2](device where) {
    return [=] {
      const auto keys = counting(where, n);
      bloom_filter<index_t> bloom(where, n, 0.01);
      cuckoo_filter<index_t> cuckoo(where, n);
      bloom.insert(keys);
      const std::vector<index_t> counts{bloom.contains(counting(where, 2 * n)), cuckoo.insert(keys),
                                        cuckoo.contains(keys), cuckoo.erase(keys), cuckoo.size()};
      return bits_of(view_of(counts));
    };
  });
}

template <class T>
auto clusters(index_t n) {
  return [n](device where) {
    auto x = shared(tensor<T, 1>(where, 16 * n));
    fill_uniform(*x, 1);
    return [=] {
      tensor<float, 2> centroids(where, 24, 16);
      fill_uniform(centroids, 2);
      auto labels = poisoned<std::int32_t>(where, n);
      kmeans(reshaped(*x, n, 16), centroids, labels, {kmeans_init::given, 2});
      return bits_of(centroids, labels);
    };
  };
}

// Its teams count the labels that change, and list the points that are in doubt. Hopper has a kernel for half.
TEST_CASE("k-means repeats") {
  const index_t n = each_length() / 32;
  require_as_first(clusters<float>(n));
  require_as_first(clusters<half>(n));
}

// One matrix, whose tasks all teams share.
TEST_CASE("LU repeats") {
  require_as_first([n = is_slow ? 70 : 100 + each_length() / 8000](device where) {
    return [=, given = shared(drawn<float>(where, 1, n * n, 9))] {
      auto inverse = poisoned<float>(where, n * n);
      invert(reshaped(*given, n, n), reshaped(inverse, n, n));
      return bits_of(inverse);
    };
  });
}

// Their teams share counters.
TEST_CASE("sparse assembly and plans repeat") {
  require_as_first([n = each_length() / 4](device where) {
    const int side = static_cast<int>(n / 8);
    return [=, rows = shared(drawn<int>(where, 1, n, side)), cols = shared(drawn<int>(where, 2, n, side)),
            values = shared(drawn<float>(where, 3, n, 1))] {
      const csr_matrix<float> a = csr_from_triplets(side, side, *rows, *cols, *values);
      auto y = poisoned<float>(where, side);
      spmv(1, spmv_plan(a, {spmv_kernel::automatic, true}), values->slice(0, 0, side), 0, y);
      return bits_of(a.offsets(), a.columns(), a.values(), y);
    };
  });
}

// Each row waits for rows of other teams. A few rows are long, and the diagonal is dominant.
TEST_CASE("triangular solves, ILU(0) and spgemm repeat") {
  require_as_first([side = static_cast<int>(each_length() / 32)](device where) {
    std::vector<int> rows;
    std::vector<int> cols;
    std::vector<float> values;
    random_engine engine(1);
    for (int row = 0; row < side; ++row) {
      const int length = row % 5000 == 300 ? 200 : 5;
      for (int k = 0; k < length; ++k) {
        rows.push_back(row);
        cols.push_back(k == 0 ? row : engine.uniform_int(std::max(row - 9000, 0), std::min(row + 9000, side - 1)));
        values.push_back(k == 0 ? 2 : engine.uniform<float>() / static_cast<float>(length));
      }
    }
    const auto there = [=](const auto& list) { return to_device(where, view_of(list)); };
    return [=, a = shared(csr_from_triplets(side, side, there(rows), there(cols), there(values))),
            b = shared(drawn<float>(where, 2, side, 9))] {
      const auto factors = ilu0(*a);
      const auto square = spgemm(*a, *a);
      auto x = poisoned<float>(where, side);
      factors(*b, x);
      symmetric_gauss_seidel(*a).smooth(*b, x);
      return bits_of(factors.factors().values(), x, square.columns(), square.values());
    };
  });
}

}  // namespace
}  // namespace league::test
