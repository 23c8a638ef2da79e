// The CPU's parallel algorithms across their pieces, parts and blocks, at several thread counts.
#include <league/core/make_view.hpp>
#include <league/kernels/algorithm/run.hpp>

#include "cpu/support.hpp"

namespace league::detail::cpu_test {
namespace {

namespace tuning = cpu_algorithm_tuning;

// libomptarget's CPU devices run code from a compiler pass of their own, which optimises differently. They share the
// host's address space.
site<this_unit> cpu_site() {
  const device where = device::preferred();
  return {"test", where.kind() == device_kind::cpu ? where : device::host()};
}

template <class T>
constexpr index_t block_of = tuning::block_pieces * piece_of<T>;

template <class T>
std::vector<index_t> edge_sizes() {
  constexpr index_t piece = piece_of<T>;
  constexpr index_t block = block_of<T>;
  return {1, 2, 7, 37, piece - 1, piece, piece + 1, block, block + 1, 4 * block, 5 * block + 3 * piece - 1};
}

template <class T>
stored_sequence<T> every(index_t stride, std::vector<T>& v) {
  const auto size = static_cast<index_t>(v.size());
  return {strided(device::host(), v.data(), std::array{ceil_div(size, stride)}, std::array{stride})};
}

template <class T, class Make>
std::vector<T> made(index_t n, Make make) {
  std::vector<T> v;
  v.reserve(static_cast<std::size_t>(n));
  for (index_t i = 0; i < n; ++i) v.push_back(make(i));
  return v;
}

// A range of positions. Joining any but neighbours, in their order, spoils it for good.
template <int Ballast>
struct span {
  std::int32_t ends[2 + Ballast];

  static span of(index_t first, index_t last) { return {{std::int32_t(first), std::int32_t(last)}}; }
  bool is(index_t first, index_t last) const { return ends[0] == first && ends[1] == last; }
};

struct join {
  template <class Span>
  Span operator()(const Span& a, const Span& b) const {
    return a.ends[1] == b.ends[0] ? Span::of(a.ends[0], b.ends[1]) : Span::of(-7, -9);
  }
};

template <class In, class T, class Op>
T reduce_all(const In& in, T init, Op op) {
  return cpu_reduce(cpu_site(), reduce_problem<fold<In, T, Op>>{{in, op}, init});
}

// Inclusive without an init, or exclusive with one.
template <bool Inclusive, class T, class Op>
void scan_all(const stored_sequence<T>& in, const stored_sequence<T>& out, T init, Op op) {
  using output = scan_output<T, stored_sequence<T>, Inclusive>;
  cpu_scan(cpu_site(), scan_problem<fold<stored_sequence<T>, T, Op>, output, !Inclusive>{{in, op}, {out}, init});
}

using span_types = std::tuple<span<0>, span<75>>;

TEMPLATE_LIST_TEST_CASE("the CPU's reduce and scan keep operands in order", "[cpu]", span_types) {
  using T = TestType;
  for (const index_t n : edge_sizes<T>()) {
    CAPTURE(n);
    std::vector<T> v = made<T>(n, [](index_t i) { return T::of(i, i + 1); });
    std::vector<T> total(1);
    run_at_every_thread_count(total, [&] { total[0] = reduce_all(every(1, v), T::of(-1, 0), join{}); });
    CHECK(total[0].is(-1, n));
    run_at_every_thread_count(v, [&] { scan_all<false>(every(1, v), every(1, v), T::of(-1, 0), join{}); });
    CHECK(same_bits(v, made<T>(n, [](index_t i) { return T::of(-1, i); })));
  }
}

using sum_types = std::tuple<float, std::int64_t>;

TEMPLATE_LIST_TEST_CASE("the CPU's sums have the same, right bits at every thread count and stride", "[cpu]",
                        sum_types) {
  using T = TestType;
  std::mt19937 random(1);
  for (const index_t n : edge_sizes<T>()) {
    CAPTURE(n);
    std::vector<T> v = made<T>(n, [&](index_t) { return static_cast<T>(1000 * (2 + random_number<double>(random))); });
    std::vector<T> spread = made<T>(2 * n - 1, [&](index_t i) { return i % 2 == 0 ? v[i / 2] : T{-1}; });
    std::vector<T> total(1);
    std::vector<T> sums(v.size());
    run_at_every_thread_count(total, [&] { total[0] = reduce_all(every(1, v), T{}, std::plus<>{}); });
    run_at_every_thread_count(sums, [&] { scan_all<true>(every(1, v), every(1, sums), T{}, std::plus<>{}); });
    CHECK(total[0] == reduce_all(every(2, spread), T{}, std::plus<>{}));
    const auto computed = derive(every(1, v), [](auto /*access*/, index_t /*i*/, T x) { return -x; });
    CHECK(total[0] == -reduce_all(computed, T{}, std::plus<>{}));
    scan_all<true>(every(2, spread), every(2, spread), T{}, std::plus<>{});
    CHECK(same_bits(spread, made<T>(2 * n - 1, [&](index_t i) { return i % 2 == 0 ? sums[i / 2] : T{-1}; })));

    const double tolerance = 8 * static_cast<double>(std::numeric_limits<T>::epsilon());
    double sum = 0;
    const auto is_near = [&](T x) { return std::fabs(static_cast<double>(x) - sum) <= tolerance * sum; };
    index_t wrong = 0;
    for (index_t i = 0; i < n; ++i) {
      sum += static_cast<double>(v[i]);
      wrong += is_near(sums[i]) ? 0 : 1;
    }
    CHECK(wrong == 0);
    CHECK(is_near(total[0]));
  }
}

TEST_CASE("the CPU's float sums do not drift along equal terms", "[cpu]") {
  constexpr index_t n = index_t{1} << 23;
  float term = 0.1F;
  float last = 0;
  const auto repeated = [](float& x) {
    return stored_sequence<float>{strided(device::host(), &x, std::array{n}, std::array{index_t{0}})};
  };
  const int usual = omp_get_max_threads();
  omp_set_num_threads(1);  // every prefix is stored in one place
  scan_all<true>(repeated(term), repeated(last), 0.0F, std::plus<>{});
  omp_set_num_threads(usual);
  for (const float sum : {last, reduce_all(repeated(term), 0.0F, std::plus<>{})}) {
    CHECK(std::fabs(sum / (double{term} * n) - 1) < 16 * std::numeric_limits<float>::epsilon());
  }
}

TEST_CASE("the CPU's scan is right on far more threads than cores, and inside a parallel region", "[cpu]") {
  constexpr index_t n = 100 * block_of<std::int64_t> + 5;
  const auto counts_up = [] {
    std::vector<std::int64_t> v(n, 1);
    scan_all<true>(every(1, v), every(1, v), std::int64_t{}, std::plus<>{});
    return v == made<std::int64_t>(n, [](index_t i) { return i + 1; });
  };
  const int usual = omp_get_max_threads();
  omp_set_num_threads(48);
  CHECK(counts_up());
  omp_set_num_threads(usual);
  bool right = true;
#pragma omp parallel num_threads(2) reduction(&& : right)
  right = counts_up();
  CHECK(right);
}

TEST_CASE("the CPU's streaming stores write just their output, wherever it starts", "[cpu]") {
  using T = std::int32_t;
  constexpr index_t n = tuning::stream_bytes / sizeof(T) + 3;
  const counting_sequence<T> numbers{0, 1, n, device::host()};
  std::vector<T> v(n + 2, -1);
  const stored_sequence<T> out{view_of(device::host(), v.data() + 1, n)};
  const auto holds = [&](auto expected) {
    index_t wrong = 0;
    for (index_t i = 0; i < n; ++i) wrong += v[i + 1] != static_cast<T>(expected(i)) ? 1 : 0;
    return wrong == 0 && v.front() == -1 && v.back() == -1;
  };

  using sums =
      scan_problem<fold<counting_sequence<T>, T, std::plus<>>, scan_output<T, stored_sequence<T>, false>, true>;
  cpu_scan(cpu_site(), sums{{numbers, {}}, {out}, 9});
  CHECK(holds([](index_t i) { return 9 + i * (i - 1) / 2; }));

  cpu_map(cpu_site(), map_problem<counting_sequence<T>, stored_sequence<T>>{numbers, out});
  CHECK(holds([](index_t i) { return i; }));

  auto thirds = derive(numbers, [](auto /*access*/, index_t /*i*/, T x) { return marked<T>{x, x % 3 == 0}; });
  const index_t kept =
      cpu_select(cpu_site(), select_problem<decltype(thirds), stored_sequence<T>, false>{thirds, out, nullptr, false});
  CHECK(holds([&](index_t i) { return i < kept ? 3 * i : i; }));
  CHECK(kept == ceil_div<index_t>(n, 3));
}

TEST_CASE("the CPU's segmented reduce takes any mix of empty, short and long segments", "[cpu]") {
  using T = span<0>;
  constexpr index_t part = turn_of<T> * turns_of<T>;
  const auto longest = GENERATE(as<index_t>{}, 0, 3, 40, 3 * piece_of<T>, 3 * part);
  const auto stride = GENERATE(as<index_t>{}, 1, 2);
  CAPTURE(longest, stride);
  std::mt19937 random(2);
  // The first cuts fall just before, and just after, the end of a segment.
  std::vector<index_t> offsets{5, 5 + part, 3 + 2 * part};
  while (offsets.back() + static_cast<index_t>(offsets.size()) < 7 * part) {
    offsets.push_back(offsets.back() + (random() % 4 == 0 ? 0 : static_cast<index_t>(random() % (longest + 1))));
  }
  std::vector<T> terms(stride * (offsets.back() + 2 * part), T::of(-7, -9));
  for (std::size_t s = 1; s < offsets.size(); ++s) {
    for (index_t i = 0; i < offsets[s] - offsets[s - 1]; ++i) terms[stride * (offsets[s - 1] + i)] = T::of(i, i + 1);
  }
  std::vector<T> out(offsets.size() - 1);
  const segmented_problem<fold<stored_sequence<T>, T, join>, stored_sequence<index_t>, stored_sequence<T>> p{
      {every(stride, terms), {}}, every(1, offsets), every(1, out), T::of(-1, 0), true};
  run_at_every_thread_count(out, [&] { cpu_segmented_reduce(cpu_site(), p); });
  CHECK(same_bits(out, made<T>(p.segments(), [&](index_t s) { return T::of(-1, offsets[s + 1] - offsets[s]); })));
}

TEST_CASE("the CPU's segmented sums leave out their neighbours' terms", "[cpu]") {
  std::vector<index_t> offsets{0};
  for (index_t s = 0; s < 400; ++s) offsets.push_back(offsets.back() + s * 7 % 71);
  std::vector<float> terms(offsets.back(), 1);
  std::fill(terms.begin() + offsets[9], terms.begin() + offsets[10], 1e30F);
  std::vector<float> out(offsets.size() - 1);
  const segmented_problem<fold<stored_sequence<float>, float, std::plus<>>, stored_sequence<index_t>,
                          stored_sequence<float>>
      p{{every(1, terms), {}}, every(1, offsets), every(1, out), 0.5F, true};
  cpu_segmented_reduce(cpu_site(), p);
  CHECK(out[9] > 1e31F);
  CHECK(out == made<float>(p.segments(), [&](index_t s) { return s == 9 ? out[9] : 0.5F + float(s * 7 % 71); }));
}

using select_types = std::tuple<std::int16_t, std::int32_t, std::int64_t>;

TEMPLATE_LIST_TEST_CASE("the CPU's select works in place, while each element reads the one before", "[cpu]",
                        select_types) {
  using T = TestType;
  const auto is_new = [](auto /*access*/, index_t i, const std::tuple<T, T>& x) {
    return marked<T>{std::get<1>(x), i == 0 || std::get<0>(x) != std::get<1>(x)};
  };
  std::mt19937 random(3);
  for (const index_t n : edge_sizes<T>()) {
    for (const unsigned values : {1U, 2U, 30000U}) {
      CAPTURE(n, values);
      std::vector<T> v = made<T>(n, [&](index_t) { return static_cast<T>(1 + random() % values); });
      std::vector<T> expected = v;
      std::vector<T> expected_rest(v.size());
      index_t count = 1;
      for (index_t i = 1; i < n; ++i) (v[i] != v[i - 1] ? expected[count++] : expected_rest[i - count]) = v[i];

      std::vector<T> rest(v.size());
      auto in = derive(with_previous(every(1, v)), is_new);
      const select_problem<decltype(in), stored_sequence<T>, true> p{in, every(1, v), rest.data(), true};
      run_at_every_thread_count(v, [&] {
        std::fill(rest.begin(), rest.end(), T{});
        CHECK(cpu_select(cpu_site(), p) == count);
        CHECK(same_bits(rest, expected_rest));
      });
      CHECK(same_bits(v, expected));
    }
  }
}

TEST_CASE("the CPU's least finds the first of equals in any piece of any thread", "[cpu]") {
  std::mt19937 random(4);
  for (const index_t n : edge_sizes<std::uint32_t>()) {
    for (const index_t place : {index_t{0}, n / 3, n / 2, n - 1}) {
      CAPTURE(n, place);
      auto v =
          made<std::uint32_t>(n, [&](index_t i) { return i == place ? 3 : (i < place ? 4 : 3) + random() % 5000; });
      std::vector<index_t> found(2);
      run_at_every_thread_count(found, [&] {
        const auto least = cpu_least(cpu_site(), least_problem<stored_sequence<std::uint32_t>>{every(1, v)});
        found = {least.rank, least.index};
      });
      CHECK(found == std::vector<index_t>{3, place});
    }
  }
}

TEST_CASE("the CPU's histogram counts into copies, into tables and into the result", "[cpu]") {
  const auto n = GENERATE(as<index_t>{}, 0, 3, 120001);
  const auto bins = GENERATE(as<index_t>{}, 1, 100, 9000, 150000);
  const auto run = GENERATE(as<index_t>{}, 1, 700);
  CAPTURE(n, bins, run);
  std::vector<index_t> numbers = made<index_t>(n, [&](index_t i) { return i / run * 7919 % (bins + 1) - 1; });
  std::vector<std::int32_t> expected = made<std::int32_t>(2 * bins, [](index_t i) { return i % 2 == 0 ? 0 : -5; });
  for (const index_t bin : numbers) {
    if (bin >= 0) ++expected[2 * bin];
  }
  std::vector<std::int32_t> counts(expected.size(), -5);
  const histogram_problem<stored_sequence<index_t>, std::int32_t> p{every(1, numbers), every(2, counts).elements};
  run_at_every_thread_count(counts, [&] { cpu_histogram(cpu_site(), p); });
  CHECK(same_bits(counts, expected));
}

TEST_CASE("the CPU's search works in place, for whole and partial groups", "[cpu]") {
  const auto length = GENERATE(as<index_t>{}, 0, 1, 2, 3, 64, 1001);
  const auto n = GENERATE(as<index_t>{}, 1, tuning::searches + 1, 9001);
  CAPTURE(length, n);
  std::vector<index_t> sorted = made<index_t>(length, [](index_t i) { return i / 3 * 2; });
  std::vector<index_t> v = made<index_t>(n, [&](index_t i) { return i * 31 % (length + 3) - 1; });
  const auto expected = made<index_t>(
      n, [&](index_t i) { return std::lower_bound(sorted.begin(), sorted.end(), v[i]) - sorted.begin(); });
  using stored = stored_sequence<index_t>;
  const search_problem<stored, stored, stored, std::less<>> p{every(1, sorted), every(1, v), every(1, v), {}};
  run_at_every_thread_count(v, [&] { cpu_search(cpu_site(), p); });
  CHECK(same_bits(v, expected));
}

TEST_CASE("the CPU's map visits each element once, in place", "[cpu]") {
  const auto stride = GENERATE(as<index_t>{}, 1, 3);
  for (const index_t n : edge_sizes<std::int32_t>()) {
    CAPTURE(n, stride);
    std::vector<std::int32_t> v(n, 1);
    auto in = derive(every(stride, v), [](auto /*access*/, index_t i, std::int32_t x) { return x + std::int32_t(i); });
    const map_problem<decltype(in), stored_sequence<std::int32_t>> p{in, every(stride, v)};
    run_at_every_thread_count(v, [&] { cpu_map(cpu_site(), p); });
    CHECK(same_bits(v, made<std::int32_t>(n, [&](index_t i) { return i % stride == 0 ? 1 + i / stride : 1; })));
  }
}

}  // namespace
}  // namespace league::detail::cpu_test
