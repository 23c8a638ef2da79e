// The rest of the public calls, on contiguous data.
#include <league/league.hpp>

#include "waits/waits.hpp"

namespace league::test {
namespace {

constexpr int n = 7001;

TEST_CASE("copies, fills and dense products wait as the manual says", "[waits]") {
  const auto a = numbers<float>(9, 20, 1500);
  const auto x = numbers<float>(9, 1500);
  auto b = numbers<float>(8, 20, 1500);
  auto c = numbers<float>(9, 20, 20);
  auto y = numbers<float>(9, 20);
  auto z = numbers<float>(8, 1500);
  check_waits("copy", [&] { league::copy(a, b); });
  check_waits("to_device", [&] { to_device(a.where(), view_of(std::vector<int>(9))); });
  check_waits("to_vector", [&] { to_vector(a); });
  check_waits("fill", [&] { fill(b, 1); });
  check_waits("fill_uniform", [&] { fill_uniform(b, 1); });
  check_waits("fill_normal", [&] { fill_normal(b, 1); });
  check_waits("gemv", [&] { gemv(1, a, x, 0, y); });
  check_waits("ger", [&] { ger(1, y, x, b); });
  check_waits("axpy", [&] { axpy(2, x, z); });
  check_waits("norm2", [&] { norm2(x); });
  check_waits("gemm", [&] { gemm(a, transposed(a), c); });
  const auto half_of = [&](index_t first) {
    return gemm_problem<float>{1, a.slice(0, first, first + 10), transposed(a), 0, c.slice(0, first, first + 10)};
  };
  check_waits("gemm_grouped", [&] { gemm_grouped(std::array{half_of(0), half_of(10)}); });
  const auto inputs = to_device(a.where(), view_of(std::vector<const float*>{a.data(), a.data() + 16}));
  const auto outputs = to_device(a.where(), view_of(std::vector<float*>{c.data(), c.data() + 16}));
  check_waits("gemm of three pointer_batches",
              [&] { gemm(pointer_batch(inputs, 4, 4), pointer_batch(inputs, 4, 4), pointer_batch(outputs, 4, 4)); });
}

TEST_CASE("attention waits as the manual says", "[waits]") {
  const auto q = numbers<float>(2, 1, 2, 3, 8);
  const auto k = numbers<float>(3, 1, 1, 600, 8);
  auto out = numbers<float>(2, 1, 2, 3, 8);
  auto dq = numbers<float>(2, 1, 2, 3, 8);
  auto dk = numbers<float>(2, 1, 1, 600, 8);
  auto dv = numbers<float>(2, 1, 1, 600, 8);
  auto statistics = numbers<float>(2, 1, 2, 3);
  attention_options options;
  options.log_sum_exp = statistics;
  check_waits("attention", [&] { attention(q, k, k, out, options); });
  check_waits("attention_backward", [&] { attention_backward(q, k, k, out, q, dq, dk, dv, options); });
  const auto lengths = numbers<std::int32_t>(600, 1);
  options.key_lengths = lengths;
  check_waits("attention with key_lengths", [&] { attention(q, k, k, out, options); });

  const auto table = numbers<std::int32_t>(1, 1, 2);
  check_waits("paged attention", [&] { attention(q, paged(k, table), paged(k, table), out, options); });
  const auto offsets = to_device(q.where(), view_of(std::vector<std::int32_t>{0, 1, 2}));
  const auto x = packed(reshaped(q, 2, 3, 8), offsets);
  const auto tokens = [](tensor<float, 4>& y) { return reshaped(y, y.size() / 24, 3, 8).slice(0, 0, 2); };
  options = {};
  options.log_sum_exp = reshaped(statistics, 2, 3);
  check_waits("packed attention", [&] { attention(x, x, x, tokens(out), options); });
  check_waits("packed gradients",
              [&] { attention_backward(x, x, x, tokens(out), x, tokens(dq), tokens(dk), tokens(dv), options); });
}

TEST_CASE("the algorithms and sorts wait as the manual says", "[waits]") {
  const auto x = numbers<int>(4, n);
  const auto scattered = numbers<int>(1 << 30, n);
  const auto offsets = to_device(x.where(), view_of(std::vector<int>{0, 5, 5, n}));
  auto y = numbers<int>(9, n);
  auto z = numbers<int>(8, n);
  auto three = numbers<int>(9, 3);
  const auto is_odd = [](int i) { return i % 2 == 1; };
  check_waits("for_each", [&] { for_each(y, [](int& i) { ++i; }); });
  check_waits("transform", [&] { transform(x, y, is_odd); });
  check_waits("iota", [&] { iota(z); });
  check_waits("gather", [&] { gather(x, offsets, y); });
  check_waits("scatter", [&] { scatter(x, z, y); });
  check_waits("scatter_if", [&] { scatter_if(x, z, x, y); });
  check_waits("merge", [&] { merge(z.slice(0, 0, 100), z.slice(0, 100, n), y); });
  check_waits("inclusive_scan_by_key", [&] { inclusive_scan_by_key(x, x, y); });
  check_waits("exclusive_scan_by_key", [&] { exclusive_scan_by_key(x, x, y); });
  check_waits("lower_bound", [&] { lower_bound(offsets, x, y); });
  check_waits("upper_bound", [&] { upper_bound(offsets, x, y); });
  check_waits("transform_reduce", [&] { transform_reduce(x, 0, plus, is_odd); });
  check_waits("count_if", [&] { count_if(x, is_odd); });
  check_waits("min_element", [&] { min_element(x); });
  check_waits("max_element", [&] { max_element(x); });
  check_waits("segmented_reduce", [&] { segmented_reduce(x, offsets, three); });
  check_waits("reduce_by_key", [&] { reduce_by_key(x, x, y, z); });
  check_waits("partition", [&] { partition(x, y, is_odd); });
  check_waits("unique", [&] { unique(x, y); });
  check_waits("a selection into an output that is shorter than its input", [&] { unique(x, y.slice(0, 1, n)); });
  check_waits("histogram", [&] { histogram(x, three); });
  check_waits("histogram", [&] { histogram(x, three, offsets); });

  const auto shuffle = [&] { league::copy(scattered, y); };
  check_waits("sort_pairs", [&] { sort_pairs(y, z); }, shuffle);
  check_waits("argsort", [&] { argsort(scattered, z); });
  check_waits("sort_by", [&] { sort_by(y, [](int i) { return -i; }); }, shuffle);
  check_waits("segmented_sort", [&] { segmented_sort(y, offsets); }, shuffle);
  check_waits("segmented_sort_pairs", [&] { segmented_sort_pairs(y, z, offsets); }, shuffle);
}

TEST_CASE("sparse matrices wait as the manual says", "[waits]") {
  const csr_matrix<double> a = laplacian(n);
  const auto x = numbers<double>(9, n);
  const auto b = numbers<double>(9, n, 3);
  auto y = numbers<double>(8, n);
  auto c = numbers<double>(8, n, 3);
  for (const spmv_kernel kernel :
       {spmv_kernel::rows, spmv_kernel::merge_path, spmv_kernel::patterns, spmv_kernel::blocked}) {
    const spmv_plan plan(a, {kernel});
    check_waits("spmv", [&] { spmv(1, plan, x, 0, y); });
  }
  check_waits("spmm", [&] { spmm(1, a.view(), b, 0, c); });
  spmv_plan<double> plan;
  check_waits("an spmv_plan", [&] { plan = spmv_plan(a); });
  check_waits("a transposed plan", [&] { plan = spmv_plan(a, {spmv_kernel::automatic, true}); });
  check_waits("spmv through a transposed plan", [&] { spmv(1, plan, x, 0, y); });
  check_waits("a blocked plan", [&] { plan = spmv_plan(a, {spmv_kernel::blocked}); });
  check_waits("update_values", [&] { plan.update_values(); });
  check_waits("validate", [&] { validate(a); });
  check_waits("diagonal", [&] { diagonal(a); });
  check_waits("transpose", [&] { transpose(a); });
  check_waits("conjugate_transpose", [&] { conjugate_transpose(a); });
  const auto places = numbers<int>(n, n);
  check_waits("csr_from_triplets", [&] { csr_from_triplets(n, n, places, places, x); });
}

TEST_CASE("clustering and selection wait as the manual says", "[waits]") {
  const auto points = numbers<float>(1000, 600, 12);
  auto centroids = numbers<float>(999, 20, 12);
  auto labels = numbers<std::int32_t>(5, 600);
  auto values = numbers<float>(9, 20, 3);
  auto indices = numbers<int>(9, 20, 3);
  check_waits("kmeans_assign", [&] { kmeans_assign(points, centroids, labels); });
  const auto start = [&](index_t k) {
    return waits_of([&] { kmeans(points, centroids.slice(0, 0, k), labels, {kmeans_init::plus_plus, 0}); });
  };
  check_waits("each centre of k-means++", start(20) - start(19));
  check_waits("top_k", [&] { top_k(reshaped(points, 20, 360), values, indices); });
  check_waits("knn", [&] { knn(points, points.slice(0, 0, 20), values, indices); });
}

TEST_CASE("tables and filters wait as the manual says", "[waits]") {
  const device where = device::preferred();
  auto keys = numbers<int>(1, 2000);
  iota(keys);
  auto values = numbers<int>(9, 2000);
  auto more = numbers<int>(8, 2000);
  hash_map<int, int> map(where, 8000);
  hash_set<int> set(where, 8000);
  check_waits("a table's clear", [&] { map.clear(); });
  check_waits("a map's insert", [&] { map.insert(keys, values); }, [&] { map.clear(); });
  check_waits("insert_or_assign", [&] { map.insert_or_assign(keys, values); });
  check_waits("insert_or_add", [&] { map.insert_or_add(keys); });
  check_waits("a set's insert", [&] { set.insert(keys); });
  check_waits("a table's contains", [&] { map.contains(keys); });
  check_waits("a table's count", [&] { map.count(keys); });
  check_waits("a table's retrieve_all", [&] { map.retrieve_all(more, values); });
  check_waits("a table's erase", [&] { map.erase(keys); }, [&] { map.insert(keys, values); });

  hash_multimap<int, int> multimap(where, 8000);
  check_waits("a multimap's insert", [&] { multimap.insert(keys, values); }, [&] { multimap.clear(); });
  check_waits("a multimap's retrieve", [&] { multimap.retrieve(keys); });

  bloom_filter<int> bloom(where, 8000, 0.01);
  cuckoo_filter<int> cuckoo(where, 8000);
  check_waits("a filter's insert", [&] { bloom.insert(keys); });
  check_waits("a filter's insert", [&] { cuckoo.insert(keys); }, [&] { cuckoo.clear(); });
  check_waits("a filter's contains", [&] { bloom.contains(keys); });
  check_waits("a filter's contains", [&] { cuckoo.contains(keys); });
  check_waits("a filter's erase", [&] { cuckoo.erase(keys); }, [&] { cuckoo.insert(keys); });
  check_waits("a filter's clear", [&] { bloom.clear(); });
}

// The last test of the last file.
TEST_CASE("the manual's table has no entry that is not checked", "[waits]") {
  const std::set<std::string> names = unchecked_entries();
  CAPTURE(names);
  CHECK(names.empty());
}

}  // namespace
}  // namespace league::test
