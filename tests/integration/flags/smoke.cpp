// One call of each family, with known answers, for builds with other flags. With the argument `gpu` it needs one.
#include <cstdio>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include <league/league.hpp>

namespace {

using league::index_t;

// By the bits, which -ffast-math cannot argue with.
template <class T>
bool holds(const char* what, const std::vector<T>& got, const std::vector<T>& want) {
  const bool same = got.size() == want.size() && std::memcmp(got.data(), want.data(), got.size() * sizeof(T)) == 0;
  std::printf("%s: %s\n", what, same ? "right" : "WRONG");
  return same;
}

bool multiplies(league::device where) {
  constexpr index_t side = 256;
  constexpr index_t depth = 136;
  league::tensor<league::half, 2> a(where, side, depth);
  league::tensor<float, 2> c(where, side, side);
  league::fill(a, 0.5);
  league::fill(c, league::detail::bit_cast<float>(0x7fc00000U));
  league::gemm(2, a, league::transposed(a), 0, c,
               [](float value, index_t row, index_t col) { return value + static_cast<float>(row * side + col); });
  std::vector<float> want(side * side);
  std::iota(want.begin(), want.end(), 0.5F * depth);
  return holds("gemm", league::to_vector(c), want);
}

bool takes_norms(league::device where) {
  bool right = true;
  for (const double scale : {0x1p700, 0x1p-700, 0x1p479}) {
    league::tensor<double, 1> x(where, 10000);
    league::fill(x, scale);
    right = holds<double>("norm2", {league::norm2(x)}, {100 * scale}) && right;
  }
  return right;
}

bool multiplies_sparse(league::device where) {
  constexpr int length = 5000;
  const auto upload = [&](const auto& values) { return league::to_device(where, league::view_of(values)); };
  const league::csr_matrix a(2, 1, upload(std::vector<int>{0, length - 1, length}), upload(std::vector<int>(length, 0)),
                             upload(std::vector<double>(length, 1)));
  auto y = upload(std::vector<double>{1, 2});
  const auto x = upload(std::vector<double>{1});
  league::spmv(1, a, x, 1, y);
  league::spmv(1, league::spmv_plan(a, {league::spmv_kernel::blocked}), x, 1, y);
  league::spmm(1, a, league::reshaped(x, 1, 1), 1, league::reshaped(y, 2, 1));
  return holds<double>("spmv", league::to_vector(y), {3 * length - 2, 5});
}

bool sorts(league::device where) {
  const auto number = [](std::uint32_t bits) { return league::detail::bit_cast<float>(bits); };
  const float nan = number(0xffc00000U);
  const float minus_zero = number(0x80000000U);
  bool right = true;
  for (const std::size_t ones : {1, 8000}) {
    std::vector<float> keys{nan, 0, 2, minus_zero, -3};
    std::vector<float> want{-3, 0, minus_zero, 2, nan};
    keys.insert(keys.begin() + 2, ones, 1);
    want.insert(want.begin() + 3, ones, 1);
    auto there = league::to_device(where, league::view_of(keys));
    league::sort(there);
    right = holds("sort", league::to_vector(there), want) && right;
  }
  return right;
}

bool scans(league::device where) {
  constexpr int length = 15000;
  league::tensor<int, 1> sums(where, length);
  league::inclusive_scan(league::transformed(league::counting(where, length), [](int i) { return 2 * i + 1; }), sums);
  const index_t count = league::copy_if(sums, sums, [](int square) { return square % 25'000'000 == 0; });
  return holds<int>("scan", league::to_vector(sums.slice(0, 0, count)), {25'000'000, 100'000'000, 225'000'000});
}

// The first query sees no key, and the others average one, two and three values.
bool attends(league::device where) {
  league::tensor<league::half, 4> q(where, 1, 1, 4, 8);
  league::tensor<league::half, 4> v(where, 1, 1, 3, 8);
  league::tensor<league::half, 4> out(where, 1, 1, 4, 8);
  league::fill(q, 100);
  for (int key = 0; key < 3; ++key) league::fill(v.slice(2, key, key + 1), 3 * (key + 1));
  league::attention(q, q.slice(2, 0, 3), v, out, {std::nullopt, league::causal_mask::bottom_right});
  std::vector<league::half> want;
  for (const float mean : {0.0F, 3.0F, 4.5F, 6.0F}) want.insert(want.end(), 8, league::half(mean));
  return holds("attention", league::to_vector(out), want);
}

// Enough coordinates and centroids for tiles. The points are in pairs, far from the origin.
bool clusters(league::device where) {
  constexpr index_t k = 20;
  constexpr index_t cols = 9;
  std::vector<float> x(2 * k * cols);
  std::vector<std::int32_t> own;
  std::vector<std::int32_t> pairs;
  for (std::int32_t i = 0; i < 2 * k; ++i) {
    own.push_back(i / 2);
    pairs.insert(pairs.end(), {i, i ^ 1});
    x[i * cols] = 4e6F + static_cast<float>(4 * own.back()) + (i % 2 == 0 ? 0.25F : -0.25F);
  }
  const auto points = league::to_device(where, league::reshaped(league::view_of(x), 2 * k, cols));
  auto centroids = league::to_device(where, league::reshaped(points, k, 2 * cols).slice(1, 0, cols));
  league::tensor<std::int32_t, 1> labels(where, 2 * k);
  league::tensor<std::int32_t, 2> nearest(where, 2 * k, 2);
  const double inertia = league::kmeans(points, centroids, labels, {league::kmeans_init::given}).inertia;
  league::knn(points, points, league::tensor<float, 2>(where, 2 * k, 2), nearest);
  return holds("kmeans", league::to_vector(labels), own) && holds<double>("inertia", {inertia}, {2 * k * 0.0625}) &&
         holds("knn", league::to_vector(nearest), pairs);
}

bool filters(league::device where) {
  const auto keys = league::counting(where, 3000);
  league::bloom_filter<int> bloom(where, 3000, 1e-9);
  league::cuckoo_filter<int> cuckoo(where, 3000);
  bloom.insert(keys);
  return holds<index_t>(
      "filters",
      {bloom.contains(league::counting(where, 6000)), cuckoo.insert(keys), cuckoo.erase(keys), cuckoo.contains(keys)},
      {3000, 3000, 3000, 0});
}

// Each key comes three times, and the first wins.
bool hashes(league::device where) {
  const auto numbers = league::counting(where, 3000);
  const auto keys = league::transformed(numbers, [](int i) { return i % 1000 - 1; });
  league::hash_map<int, int> map(where);
  league::tensor<int, 1> values(where, 3000);
  const std::vector<index_t> counts{map.insert(keys, numbers), map.find(keys, values), map.erase(keys)};
  std::vector<int> want(3000);
  for (int i = 0; i < 3000; ++i) want[i] = i % 1000;
  return holds<index_t>("hash_map", counts, {1000, 3000, 1000}) && holds("hash_map", league::to_vector(values), want);
}

}  // namespace

int main(int argc, char** argv) try {
  const bool needs_gpu = argc > 1 && std::string(argv[1]) == "gpu";
  const league::device where = needs_gpu ? league::device::gpu() : league::device::preferred();
  return multiplies(where) && takes_norms(where) && multiplies_sparse(where) && sorts(where) && scans(where) &&
                 attends(where) && clusters(where) && filters(where) && hashes(where)
             ? 0
             : 1;
} catch (const std::exception& failure) {
  std::printf("%s\n", failure.what());
  return 1;
}
