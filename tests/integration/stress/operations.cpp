#include "stress/operations.hpp"

#include <league/league.hpp>

namespace league::test {
namespace {

// Enough for several teams on the emulator, and for two threads on the host.
index_t length_on(device where) { return where.is_host() ? 150'001 : 7001; }

template <class... Extents>
auto reals(device where, std::uint64_t seed, Extents... extents) {
  tensor<float, sizeof...(Extents)> values(device::host(), extents...);
  random_engine engine(seed);
  for (index_t i = 0; i < values.size(); ++i) values.data()[i] = engine.uniform<float>();
  return to_device(where, values);
}

tensor<int, 1> integers(device where, std::uint64_t seed, index_t count, int below) {
  tensor<int, 1> values(device::host(), count);
  random_engine engine(seed);
  for (index_t i = 0; i < count; ++i) values(i) = engine.uniform_int(0, below - 1);
  return to_device(where, values);
}

tensor<int, 1> three_segments(device where, index_t count) {
  return to_device(where, view_of(std::vector<int>{0, 5, 5, static_cast<int>(count)}));
}

template <class... Arrays>
std::string bytes_of(const Arrays&... arrays) {
  std::string all;
  const auto append = [&](const auto& values) {
    all.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]);
  };
  (append(to_vector(arrays)), ...);
  return all;
}

template <class... Arrays>
snapshot of(const Arrays&... arrays) {
  return [&] { return bytes_of(arrays...); };
}

std::string copies(device where, const caller& make) {
  const auto from = reals(device::host(), 1, 300, 40);
  auto to = reals(where, 2, 300, 80);
  make([&] { league::copy(from, to.slice(1, 0, 40)); }, of(from));
  make([&] { league::copy(to.slice(0, 0, 299), to.slice(0, 1, 300)); }, of(to));
  make([&] { fill_normal(to.slice(1, 70, 80), 3); }, of(from));
  return bytes_of(to);
}

std::string products(device where, const caller& make) {
  const index_t deep = where.is_host() ? 9000 : 1500;
  const auto a = reals(where, 1, 20, deep);
  const auto x = reals(where, 2, deep);
  auto c = reals(where, 3, 20, 20);
  auto y = reals(where, 4, 20);
  const auto half = [&](index_t first) {
    return gemm_problem<float>{1, a.slice(0, first, first + 10), transposed(a), 1, c.slice(0, first, first + 10)};
  };
  const std::array group{half(0), half(10)};
  float sum = 0;
  make([&] { gemm(1, a, transposed(a), 2, c); }, of(a, c));
  make([&] { gemm_grouped(group); }, of(a, c));
  make([&] { gemm_emulated(1, a.slice(1, 0, 9), a.slice(0, 0, 9).slice(1, 0, 20), 2, c, {4}); }, of(a, c));
  make([&] { gemv(1, a, x, 2, y); }, of(a, x, y));
  make([&] { sum = dot(x, x) + norm2(x); }, of(x));
  std::optional<quantized_matrix<nf4>> q;
  make([&] { q = quantize<nf4>(a); }, of(a));
  make([&] { gemm(1, a, transposed(*q), 2, c); }, of(a, c));
  return bytes_of(c, y) + std::to_string(sum);
}

std::string factorises(device where, const caller& make) {
  const index_t n = where.is_host() ? 200 : 36;
  const auto given = reals(where, 1, n, n);
  auto a = reals(where, 1, n, n);
  auto inverse = reals(where, 2, n, n);
  auto x = reals(where, 3, n);
  auto logarithm = reals(where, 4, 1);
  auto pivots = integers(where, 5, n, 1);
  make([&] { invert(given, inverse); }, of(given));
  make([&] { lu_factor(a, pivots); }, of(a));
  make([&] { lu_solve(a, pivots, x); }, of(a, pivots, x));
  make([&] { solve_triangular(a, x); }, of(a, x));
  make([&] { log_determinant(a, pivots, logarithm); }, of(a, pivots));
  make([&] { axpby(2, x, 3, x); }, of(x));
  return bytes_of(a, inverse, x, logarithm);
}

std::string attends(device where, const caller& make) {
  const auto q = reals(where, 1, 1, 2, 3, 7);
  const auto k = reals(where, 2, 1, 1, where.is_host() ? 5000 : 300, 7);
  tensor<float, 4> out(where, q.extents());
  tensor<float, 4> dq(where, q.extents());
  tensor<float, 4> dk(where, k.extents());
  tensor<float, 4> dv(where, k.extents());
  tensor<float, 3> statistics(where, 1, 2, 3);
  attention_options options;
  options.log_sum_exp = statistics;
  make([&] { attention(q, k, k, out, options); }, of(q, k));
  make([&] { attention_backward(q, k, k, out, q, dq, dk, dv, options); }, of(q, k, out, statistics));
  const auto offsets = to_device(where, view_of(std::vector<std::int32_t>{0, 1, 3}));
  const auto table = to_device(where, view_of(std::vector<std::int32_t>{0, 0}));
  const auto cache = paged(k, reshaped(table, 2, 1));
  tensor<float, 3> served(where, 3, 2, 7);
  make([&] { attention(packed(reshaped(q, 3, 2, 7), offsets), cache, cache, served); }, of(q, k));
  return bytes_of(out, dq, dk, dv, served);
}

std::string sorts(device where, const caller& make) {
  const index_t n = length_on(where);
  auto keys = integers(where, 1, n, 1 << 30);
  auto values = integers(where, 2, n, 1 << 30);
  const auto offsets = three_segments(where, n);
  tensor<int, 1> order(where, n);
  make([&] { argsort(keys, order); }, of(keys));
  make([&] { sort_pairs(keys, values); }, of(keys, values));
  make([&] { segmented_sort_pairs(values, keys, offsets); }, of(keys, values));
  make([&] { sort_by(zipped(keys, values), [](int key, int value) { return key % 99 + value % 7; }); },
       of(keys, values));
  return bytes_of(keys, values, order);
}

std::string scans(device where, const caller& make) {
  const index_t n = length_on(where);
  auto x = integers(where, 1, n, 4);
  auto sums = integers(where, 2, n, 9);
  auto firsts = integers(where, 3, n, 9);
  const auto offsets = three_segments(where, n);
  tensor<int, 1> totals(where, 3);
  tensor<int, 1> counts(where, 4);
  const auto is_odd = [](int i) { return i % 2 == 1; };
  index_t found[5] = {};
  make([&] { found[0] = reduce(x) + max_element(x); }, of(x));
  make([&] { segmented_reduce(x, offsets, totals); }, of(x));
  make([&] { histogram(x, counts); }, of(x));
  make([&] { found[1] = reduce_by_key(x, x, firsts, sums); }, of(x));
  make([&] { gather(x, counts, firsts); }, of(x, counts));
  make([&] { inclusive_scan(sums, sums); }, of(sums));
  make([&] { merge(sums.slice(0, 0, 100), sums.slice(0, 100, n), firsts); }, of(sums));
  make([&] { exclusive_scan_by_key(x, firsts, firsts); }, of(x, firsts));
  make([&] { found[2] = partition(sums, sums, is_odd); }, of(sums));
  make([&] { found[3] = unique(x, x); }, of(x));
  make([&] { found[4] = copy_if(firsts, firsts, is_odd); }, of(firsts));
  return bytes_of(x, sums, firsts, totals, counts, view_of(device::host(), found, 5));
}

std::string clusters(device where, const caller& make) {
  const index_t n = where.is_host() ? 20'000 : 300;
  const auto points = reals(where, 1, n, 12);
  const auto on_host = to_device(device::host(), points);
  auto centroids = reals(where, 2, 5, 12);
  tensor<std::int32_t, 1> labels(where, n);
  tensor<std::int32_t, 1> host_labels(device::host(), n);
  kmeans_options options{kmeans_init::given, 1};
  options.chunk_bytes = 40 * n;
  make([&] { kmeans_streamed(on_host, centroids, host_labels, options); }, of(on_host, centroids));
  make([&] { kmeans(points, centroids, labels, options); }, of(points, centroids));
  const std::string from_given = bytes_of(centroids, labels, host_labels);
  make([&] { kmeans(points.slice(0, 0, 100), centroids, labels.slice(0, 0, 100), {kmeans_init::plus_plus, 0}); },
       of(points));
  make([&] { kmeans_assign(points, centroids, labels); }, of(points, centroids));
  return from_given + bytes_of(centroids, labels);
}

std::string selects(device where, const caller& make) {
  const auto points = reals(where, 1, length_on(where) / 4, 12);
  tensor<float, 2> values(where, 2, 9);
  tensor<int, 2> indices(where, 2, 9);
  make([&] { knn(points, points.slice(0, 0, 2), values, indices, {metric::cosine}); }, of(points));
  const std::string neighbours = bytes_of(values, indices);
  make([&] { top_k(reshaped(points, 2, points.size() / 2), values, indices); }, of(points));
  return neighbours + bytes_of(values, indices);
}

// Tridiagonal and positive definite, with each diagonal entry in two parts.
csr_matrix<float> assembled(device where, int n, const caller& make) {
  std::vector<int> i;
  std::vector<int> j;
  std::vector<float> v;
  for (int row = 1; row < n; ++row) {
    i.insert(i.end(), {row, row - 1, row, row - 1});
    j.insert(j.end(), {row - 1, row, row, row - 1});
    v.insert(v.end(), {-1, -1, 2, 2});
  }
  const auto rows = to_device(where, view_of(i));
  const auto cols = to_device(where, view_of(j));
  const auto values = to_device(where, view_of(v));
  csr_matrix<float> a;
  make([&] { a = csr_from_triplets(n, n, rows, cols, values); }, of(rows, cols, values));
  return a;
}

std::string solves(device where, const caller& make) {
  const int n = where.is_host() ? 30'000 : 500;
  const csr_matrix<float> a = assembled(where, n, make);
  const auto b = reals(where, 1, n);
  const auto block = reals(where, 2, 3, n);
  auto x = reals(where, 3, n);
  auto c = reals(where, 4, n, 3);
  const snapshot inputs = [&] { return bytes_of(a.offsets(), a.columns(), a.values(), b, block, x, c); };
  spmv_plan<float> plan;
  make([&] { spmv(1, a, b, 2, x); }, inputs);
  make([&] { spmm(1, a, transposed(block), 2, c); }, inputs);
  for (const spmv_kernel kernel : {spmv_kernel::blocked, spmv_kernel::automatic}) {
    make([&] { plan = spmv_plan(a, {kernel, true}); }, inputs);
    make([&] { spmv(1, plan, b, 2, x); }, inputs);
  }
  make([&] { cg(a, b, x, {1e-3, 3, true}); }, inputs);
  make([&] { gmres(a, b, x, {1e-3, 2, true}); }, inputs);
  make([&] { bicgstab(a, b, x, {1e-3, 1, true}); }, inputs);
  return bytes_of(x, c, diagonal(transpose(a)));
}

std::string sweeps(device where, const caller& make) {
  const int n = where.is_host() ? 10'000 : 20;
  const csr_matrix<float> a = assembled(where, n, [](const auto& call, const snapshot& /*inputs*/) { call(); });
  const auto b = reals(where, 1, n);
  auto x = reals(where, 2, n);
  const snapshot inputs = [&] { return bytes_of(a.offsets(), a.columns(), a.values(), b, x); };
  triangular_plan<float> lower;
  ilu0_preconditioner<float> factors;
  gauss_seidel_preconditioner<float> smoother;
  csr_matrix<float> square;
  make([&] { lower = triangular_plan(a); }, inputs);
  make([&] { factors = ilu0(a); }, inputs);
  make([&] { smoother = symmetric_gauss_seidel(a, {true}); }, inputs);
  make([&] { factors(b, x); }, inputs);
  make([&] { smoother.smooth(b, x); }, inputs);
  make([&] { lower.solve(x, x); }, inputs);
  make([&] { square = spgemm(a, a); }, inputs);
  return bytes_of(x, square.values());
}

std::string hashes(device where, const caller& make) {
  const index_t n = length_on(where) / 4;
  const auto keys = integers(where, 1, n, static_cast<int>(n));
  const auto values = integers(where, 2, n, 1000);
  std::optional<hash_map<int, int>> map;
  hash_multimap<int, int> multimap(where);
  const snapshot entries = [&] {
    auto found = to_device(where, values);
    map->find(keys, found);
    return bytes_of(found, multimap.retrieve(keys).values);
  };
  make([&] { map.emplace(where, 10); }, of(keys));
  make([&] { map->insert(keys.slice(0, 0, n / 3), values.slice(0, 0, n / 3)); }, entries);
  make([&] { map->insert_or_assign(keys, values); }, entries);
  make([&] { map->insert_or_add(values); }, entries);
  make([&] { map->erase(keys.slice(0, 0, 99)); }, entries);
  make([&] { multimap.insert(keys, values); }, entries);
  make([&] { multimap.erase(keys.slice(0, 0, 99)); }, entries);
  return entries();
}

std::string filters(device where, const caller& make) {
  const index_t n = length_on(where) / 4;
  const auto keys = integers(where, 1, n, 1 << 30);
  std::optional<bloom_filter<int>> bloom;
  std::optional<cuckoo_filter<int>> cuckoo;
  make([&] { bloom.emplace(where, n, 0.01); }, of(keys));
  make([&] { cuckoo.emplace(where, n); }, of(keys));
  const snapshot counts = [&] { return detail::join(bloom->contains(keys), " ", cuckoo->size()); };
  make([&] { bloom->insert(keys); }, counts);
  make([&] { cuckoo->insert(keys); }, counts);
  make([&] { cuckoo->erase(keys.slice(0, 0, 99)); }, counts);
  return counts();
}

}  // namespace

const std::vector<operation>& all_operations() {
  static const std::vector<operation> list{{"copies", copies},      {"products", products}, {"attention", attends},
                                           {"sorts", sorts},        {"scans", scans},       {"k-means", clusters},
                                           {"selections", selects}, {"sparse", solves},     {"tables", hashes},
                                           {"filters", filters},    {"sweeps", sweeps},     {"LU", factorises}};
  return list;
}

}  // namespace league::test
