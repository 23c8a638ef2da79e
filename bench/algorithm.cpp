// Reductions, scans, selection, merge, transform and gather, beside OpenMP loops, the standard library, CUB and
// PyTorch.
#include <league/algorithm.hpp>

#include "peers/cub.hpp"
#include "peers/loops.hpp"
#include "peers/python.hpp"
#include "support/data.hpp"

namespace league::bench {
namespace {

constexpr int rounds = 5;

struct algorithm_setting {
  device where;
  bool tiny;
  bool host_peers;
  std::optional<cub_library> cub;
  std::optional<python_peer> pytorch;
};

// -3, -1, 1 or 3. Sums of these and of their cubes stay small enough for a float to hold them exactly, in any order. So
// every result is compared exactly, and one lost term shows.
int term(index_t i) { return static_cast<int>(random_word(1, i) % 4) * 2 - 3; }

template <class T, class Make>
tensor<T, 1> made(device where, index_t n, Make make) {
  tensor<T, 1> result(device::host(), n);
  T* const data = result.data();
#pragma omp parallel for
  for (index_t i = 0; i < n; ++i) data[i] = static_cast<T>(make(i));
  return where.is_host() ? std::move(result) : to_device(where, result);
}

// Whether the first `count` elements are those that `next` returns in turn.
template <class T, class Next>
bool starts_with(const tensor<T, 1>& result, index_t count, Next next) {
  const std::vector<T> fetched = result.where().is_host() ? std::vector<T>() : to_vector(result);
  const T* const data = fetched.empty() ? result.data() : fetched.data();
  for (index_t i = 0; i < count; ++i) {
    if (data[i] != static_cast<T>(next(i))) return false;
  }
  return true;
}

// Of elements of four bytes.
workload moving(index_t read, index_t written, std::function<void()> reset, std::function<bool()> is_right,
                std::function<void()> run) {
  return {arithmetic::f32,
          0,
          4 * static_cast<double>(read + written),
          4 * static_cast<double>(written),
          std::move(reset),
          std::move(is_right),
          {{"league", std::move(run)}}};
}

void add_host_peers(const algorithm_setting& s, workload& work, std::function<void()> loop,
                    std::function<void()> standard) {
  if (!s.host_peers) return;
  work.contenders.push_back({"loop", std::move(loop)});
  work.contenders.push_back({"std (1 thread)", std::move(standard)});
}

template <bool Cubes>
void measure_reduce(const algorithm_setting& s, index_t n, const measure& run) {
  const auto f = [](float x) { return Cubes ? x * x * x : x; };
  const auto in = made<float>(s.where, n, term);
  double expected = 0;
#pragma omp parallel for reduction(+ : expected)
  for (index_t i = 0; i < n; ++i) expected += f(static_cast<float>(term(i)));
  float sum = 0;
  const auto sum_all = [&] {
    if constexpr (Cubes) {
      sum = reduce(transformed(in, f));
    } else {
      sum = reduce(in);
    }
  };
  workload work = moving(n, 0, [&] { sum = 0.5F; }, [&] { return sum == expected; }, sum_all);
  add_host_peers(
      s, work, [&] { sum = loops::transform_reduce(in.data(), n, f); },
      [&] { sum = std::transform_reduce(in.data(), in.data() + n, 0.0F, std::plus<>(), f); });
  if (s.cub && !Cubes) work.contenders.push_back(s.cub->sum(in, sum));
  if (s.pytorch && !Cubes) work.contenders.push_back(s.pytorch->solve({in}, {python_array(&sum)}, "reduce"));
  run(work);
}

template <class T>
void measure_scan(const algorithm_setting& s, index_t n, const measure& run) {
  const auto in = made<T>(s.where, n, term);
  tensor<T, 1> out(s.where, n);
  const auto reset = [&] { fill(out, std::numeric_limits<T>::max()); };
  const auto is_right = [&] { return starts_with(out, n, [sum = 0](index_t i) mutable { return sum += term(i); }); };
  workload work = moving(n, n, reset, is_right, [&] { inclusive_scan(in, out); });
  add_host_peers(
      s, work, [&] { loops::inclusive_scan(in.data(), n, out.data()); },
      [&] { std::inclusive_scan(in.data(), in.data() + n, out.data()); });
  if (s.cub) work.contenders.push_back(s.cub->inclusive_sum(in, out));
  if (s.pytorch) work.contenders.push_back(s.pytorch->solve({in}, {out}, "inclusive_scan"));
  run(work);
}

// A random half is kept.
void measure_copy_if(const algorithm_setting& s, index_t n, const measure& run) {
  const auto is_positive = [](float x) { return x > 0; };
  const auto element = [](index_t i) { return static_cast<float>(2 * random_fraction(2, i) - 1); };
  const auto in = made<float>(s.where, n, element);
  std::vector<float> kept = to_vector(in);
  kept.erase(std::remove_if(kept.begin(), kept.end(), std::not_fn(is_positive)), kept.end());
  const auto expected = static_cast<index_t>(kept.size());
  tensor<float, 1> out(s.where, n);
  index_t count = 0;
  const auto reset = [&] {
    poison(out);
    count = -1;
  };
  const auto is_right = [&] {
    return count == expected && starts_with(out, count, [&](index_t i) { return kept[i]; });
  };
  workload work = moving(n, expected, reset, is_right, [&] { count = copy_if(in, out, is_positive); });
  add_host_peers(
      s, work, [&] { count = loops::copy_if(in.data(), n, out.data(), is_positive); },
      [&] { count = std::copy_if(in.data(), in.data() + n, out.data(), is_positive) - out.data(); });
  if (s.cub) work.contenders.push_back(s.cub->select_positive(in, out, count));
  if (s.pytorch) work.contenders.push_back(s.pytorch->solve({in}, {out, python_array(&count)}, "copy_positive"));
  run(work);
}

// A run of equal keys has 16 elements on average.
void measure_reduce_by_key(const algorithm_setting& s, index_t n, const measure& run) {
  std::vector<std::int32_t> numbers(static_cast<std::size_t>(n));
  std::vector<float> totals;
  for (index_t i = 0; i < n; ++i) {
    if (i == 0 || random_word(4, i) % 16 == 0) totals.push_back(0);
    totals.back() += static_cast<float>(term(i));
    numbers[i] = static_cast<std::int32_t>(totals.size() - 1);
  }
  const auto runs = static_cast<index_t>(totals.size());
  const auto keys = to_device(s.where, view_of(numbers));
  const auto values = made<float>(s.where, n, term);
  tensor<std::int32_t, 1> keys_out(s.where, n);
  tensor<float, 1> out(s.where, n);
  index_t count = 0;
  const auto reset = [&] {
    fill(keys_out, -1);
    poison(out);
    count = -1;
  };
  const auto is_right = [&] {
    return count == runs && starts_with(keys_out, runs, [](index_t i) { return i; }) &&
           starts_with(out, runs, [&](index_t i) { return totals[i]; });
  };
  run(moving(2 * n, 2 * runs, reset, is_right,
             [&] { count = reduce_by_key(keys, values, keys_out, out, std::plus<>()); }));
}

// Runs of 1 to 31 keys.
void measure_scan_by_key(const algorithm_setting& s, index_t n, const measure& run) {
  const auto key = [](index_t i) { return i / 32 * 2 + (i % 32 > static_cast<index_t>(random_word(5, i / 32) % 31)); };
  const auto keys = made<std::int32_t>(s.where, n, key);
  const auto values = made<float>(s.where, n, term);
  tensor<float, 1> out(s.where, n);
  const auto is_right = [&] {
    return starts_with(
        out, n, [&, sum = 0](index_t i) mutable { return sum = (i > 0 && key(i) == key(i - 1) ? sum : 0) + term(i); });
  };
  workload work = moving(2 * n, n, [&] { poison(out); }, is_right, [&] { inclusive_scan_by_key(keys, values, out); });
  if (s.cub) work.contenders.push_back(s.cub->inclusive_sum_by_key(keys, values, out));
  run(work);
}

// Each number goes to one input or the other at random.
void measure_merge(const algorithm_setting& s, index_t n, const measure& run) {
  std::vector<std::int32_t> halves[2];
  for (index_t i = 0; i < n; ++i) halves[random_word(6, i) % 2].push_back(static_cast<std::int32_t>(i));
  const auto a = to_device(s.where, view_of(halves[0]));
  const auto b = to_device(s.where, view_of(halves[1]));
  tensor<std::int32_t, 1> out(s.where, n);
  workload work = moving(
      n, n, [&] { fill(out, -1); }, [&] { return starts_with(out, n, [](index_t i) { return i; }); },
      [&] { merge(a, b, out); });
  if (s.host_peers) {
    work.contenders.push_back({"std (1 thread)", [&] {
                                 std::merge(a.data(), a.data() + a.size(), b.data(), b.data() + b.size(), out.data());
                               }});
  }
  if (s.cub) work.contenders.push_back(s.cub->merge(a, b, out));
  run(work);
}

void measure_transform(const algorithm_setting& s, index_t n, const measure& run) {
  const auto f = [](float x) { return 2 * x + 1; };
  const auto in = made<float>(s.where, n, term);
  tensor<float, 1> out(s.where, n);
  const auto is_right = [&] { return starts_with(out, n, [](index_t i) { return 2 * term(i) + 1; }); };
  workload work = moving(n, n, [&] { poison(out); }, is_right, [&] { transform(in, out, f); });
  add_host_peers(
      s, work, [&] { loops::transform(in.data(), n, out.data(), f); },
      [&] { std::transform(in.data(), in.data() + n, out.data(), f); });
  run(work);
}

// As in a mesh with a good ordering, each index is random but near its own place. The peers do not check theirs.
void measure_gather(const algorithm_setting& s, index_t n, const measure& run) {
  constexpr std::uint64_t spread = 4096;
  const auto place = [n](index_t i) { return (i + static_cast<index_t>(random_word(3, i) % spread)) % n; };
  const auto indices = made<std::int32_t>(s.where, n, place);
  const auto from = made<float>(s.where, n, [](index_t i) { return i; });
  tensor<float, 1> to(s.where, n);
  index_options unchecked;
  unchecked.check_indices = false;
  workload work = moving(
      2 * n, n, [&] { poison(to); }, [&] { return starts_with(to, n, place); },
      [&] { gather(indices, from, to, unchecked); });
  if (!s.tiny) {
    work.contenders.push_back({"league (checked)", [&] { gather(indices, from, to); }});
    work.contenders.back().is_peer = false;
  }
  const auto element = [data = from.data()](std::int32_t i) { return data[i]; };
  add_host_peers(
      s, work, [&] { loops::transform(indices.data(), n, to.data(), element); },
      [&] { std::transform(indices.data(), indices.data() + n, to.data(), element); });
  run(work);
}

}  // namespace

void add_workloads(const settings& run) {
#ifdef KMP_VERSION_MAJOR
  kmp_set_blocktime(20);  // milliseconds: every turn first waits for the threads to stop spinning
#endif
  const algorithm_setting s{run.where, run.tiny, run.peers && run.where.is_host(), cub_library::open(run),
                            python_peer::open_for_vendor(run)};
  std::vector<index_t> sizes{1000, 20'000, 100'000, 1 << 20, 1 << 28};
  const bool usual_on_cpu = run.where.kind() == device_kind::cpu && !run.tiny && run.sizes.empty();
  if (usual_on_cpu) sizes = {1 << 26};
  if (run.tiny) sizes = {1000};
  if (!run.sizes.empty()) sizes.assign(run.sizes.begin(), run.sizes.end());
  const auto add_one = [&](const char* name, index_t n,
                           void (*body)(const algorithm_setting&, index_t, const measure&)) {
    const std::string size = (n & (n - 1)) == 0 ? detail::join("2^", detail::ceil_log2(n)) : detail::join(n);
    add(detail::join(name, " ", size), [=](const measure& timed) { body(s, n, timed); }, rounds);
  };
  for (const index_t n : sizes) {
    const index_t fewer = usual_on_cpu ? n / 4 : n;  // where the peers are slow
    add_one("reduce float", n, measure_reduce<false>);
    add_one("transform_reduce float", n, measure_reduce<true>);
    add_one("inclusive_scan int32", n, measure_scan<std::int32_t>);
    add_one("inclusive_scan float", n, measure_scan<float>);
    add_one("copy_if", fewer, measure_copy_if);
    add_one("reduce_by_key", fewer, measure_reduce_by_key);
    add_one("inclusive_scan_by_key", fewer, measure_scan_by_key);
    add_one("merge", fewer, measure_merge);
    add_one("transform", n, measure_transform);
    add_one("gather", fewer, measure_gather);
  }
}

}  // namespace league::bench
