// Exact nearest neighbours and top_k, beside FAISS's flat index and its heaps, PyTorch's topk and cuBLAS's GEMM.
#include <algorithm>
#include <functional>
#include <numeric>
#include <random>

#include <league/knn.hpp>
#include <league/top_k.hpp>

#include "peers/python.hpp"
#include "support/distances.hpp"

namespace league::bench {
namespace {

constexpr int rounds = 5;
constexpr index_t checked_rows = 16;

struct context {
  device where;
  bool shows_growth;
  std::optional<python_peer> faiss;
  std::optional<python_peer> pytorch;
  std::optional<cuda_library> cublas;
};

// Of the first coordinate, or of a row of keys. The last two hold the same values.
enum class order { random, rising, shuffled };

const char* name_of(order of) { return of == order::random ? "" : (of == order::rising ? " rising" : " shuffled"); }

// Makes a line rise from 0 to 128, and shuffles it if asked to.
template <class T>
void put_in_order(const view<T, 1>& line, order of) {
  if (of == order::random) return;
  std::vector<index_t> places(static_cast<std::size_t>(line.size()));
  std::iota(places.begin(), places.end(), 0);
  if (of == order::shuffled) std::shuffle(places.begin(), places.end(), std::mt19937_64(places.size()));
  for (index_t i = 0; i < line.size(); ++i)
    line(i) = T(128 * static_cast<float>(places[i]) / static_cast<float>(line.size()));
}

// Unless the order is random, the queries are the last points.
struct search {
  int points;
  int queries;
  int dim;
  int k;
  order first_column = order::random;
};

// The outputs of a selection, and all the candidates of a few of its rows.
class selected {
 public:
  tensor<float, 2> values;
  tensor<std::int32_t, 2> indices;

  template <class Value, class Order>
  selected(device where, index_t rows, index_t n, int k, Value value, Order is_better)
      : values(where, rows, k), indices(where, rows, k), samples_(std::min(checked_rows, rows)) {
    const auto count = static_cast<index_t>(samples_.size());
#pragma omp parallel for
    for (index_t s = 0; s < count; ++s) {
      sample& mine = samples_[s];
      mine.row = s * (rows - 1) / std::max<index_t>(count - 1, 1);
      for (index_t i = 0; i < n; ++i) mine.all.push_back(value(mine.row, i));
      mine.best.resize(k);
      std::partial_sort_copy(mine.all.begin(), mine.all.end(), mine.best.begin(), mine.best.end(), is_better);
    }
  }

  workload task(arithmetic precision, double flops, double read_bytes, double tolerance) {
    const double written = 8 * static_cast<double>(values.size());
    const auto reset = [this] {
      poison(values);
      fill(indices, -1);
    };
    return {precision, flops, read_bytes + written, written, reset, [=] { return is_right(tolerance); }, {}};
  }

 private:
  struct sample {
    index_t row;
    std::vector<double> all;
    std::vector<double> best;
  };

  bool is_right(double tolerance) const {
    const std::vector<float> found = to_vector(values);
    std::vector<std::int32_t> places = to_vector(indices);
    const auto n = static_cast<index_t>(samples_[0].all.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (std::isnan(found[i]) || places[i] < 0 || places[i] >= n) return false;
    }
    const index_t k = values.extent(1);
    for (const sample& s : samples_) {
      std::int32_t* const row = &places[s.row * k];
      for (index_t j = 0; j < k; ++j) {
        const double value = found[s.row * k + j];
        if (std::fabs(value - s.best[j]) > tolerance || std::fabs(value - s.all[row[j]]) > tolerance) return false;
      }
      std::sort(row, row + k);
      if (std::adjacent_find(row, row + k) != row + k) return false;
    }
    return true;
  }

  std::vector<sample> samples_;
};

template <class T>
void measure_knn(const context& on, search n, const measure& run) {
  constexpr bool is_float = std::is_same_v<T, float>;
  auto host_points = random_tensor<T>(1, n.points, n.dim);
  auto host_queries = random_tensor<T>(2, n.queries, n.dim);
  put_in_order(strided(device::host(), host_points.data(), {n.points}, {n.dim}), n.first_column);
  if (n.first_column != order::random) copy(host_points.slice(0, n.points - n.queries, n.points), host_queries);
  const auto points = to_device(on.where, host_points);
  const auto queries = to_device(on.where, host_queries);
  const auto distance = [&](index_t q, index_t i) {
    return squared_distance(&host_queries(q, 0), &host_points(i, 0), n.dim);
  };
  selected out(on.where, n.queries, n.points, n.k, distance, std::less<>{});
  workload work = out.task(is_float ? arithmetic::f32 : arithmetic::f16, 2.0 * n.points * n.queries * n.dim,
                           static_cast<double>(points.size() + queries.size()) * sizeof(T), distance_error(n.dim));
  work.contenders.push_back({"league", [&] { knn(points, queries, out.values, out.indices); }});
  if constexpr (is_float) {
    if (on.faiss) {
      work.contenders.push_back(on.faiss->solve({host_points, host_queries}, {out.values, out.indices}, "knn", n.k));
    }
  } else if (on.cublas) {
    add_product_peer<T>(work, *on.cublas, queries, points, 1);
  }
  run(work);
}

template <class T>
void search_once(device where, search n) {
  knn(to_device(where, random_tensor<T>(1, n.points, n.dim)), to_device(where, random_tensor<T>(2, n.queries, n.dim)),
      tensor<float, 2>(where, n.queries, n.k), tensor<std::int32_t, 2>(where, n.queries, n.k));
}

template <class T>
void add_knn(const context& on, search n) {
  n.k = std::min(n.k, n.points);
  const auto body = [=](const measure& run) {
    const std::size_t taken = scratch_taken(on.where, [&] { measure_knn<T>(on, n, run); });
    if (!on.shows_growth) return print_scratch(taken);
    const auto larger = [&] { search_once<T>(on.where, {growth * n.points, n.queries, n.dim, n.k}); };
    print_scratch(taken, scratch_taken(on.where, larger));
  };
  const char* const type = std::is_same_v<T, float> ? "float" : "half";
  add(detail::join("knn", name_of(n.first_column), " ", type, " d", n.dim, " k", n.k, " ", n.queries, "x", n.points),
      body, rounds);
}

void add_top_k(const context& on, int rows, int n, int k, order of = order::random) {
  const auto body = [=](const measure& run) {
    auto host_keys = random_tensor<float>(1, rows, n);
    for (index_t row = 0; row < rows; ++row) put_in_order(view_of(device::host(), &host_keys(row, 0), n), of);
    const auto keys = to_device(on.where, host_keys);
    selected out(on.where, rows, n, k, [&](index_t row, index_t i) { return host_keys(row, i); }, std::greater<>{});
    workload work = out.task(arithmetic::f32, 0, 4.0 * rows * n, 0);
    work.contenders.push_back({"league", [&] { top_k(keys, out.values, out.indices); }});
    for (const auto& peer : {on.faiss, on.pytorch}) {
      if (peer) work.contenders.push_back(peer->solve({host_keys}, {out.values, out.indices}, "top_k", k));
    }
    run(work);
  };
  add(detail::join("top_k", name_of(of), " float k", k, " ", rows, "x", n), body, rounds);
}

}  // namespace

void add_workloads(const settings& run) {
  const bool is_gpu = run.where.kind() != device_kind::cpu;
  const context on{run.where, run.timed && !run.tiny && run.sizes.empty(),
                   is_gpu ? std::nullopt : python_peer::open(run, "FAISS"), python_peer::open(run, "PyTorch"),
                   cuda_library::cublas(run)};
  const int queries = run.tiny ? 128 : (is_gpu ? 4096 : 1000);
  for (const int n : run.sizes.empty() ? std::vector{run.tiny ? 200 : (is_gpu ? 1000000 : 100000)} : run.sizes) {
    if (is_gpu) {
      add_knn<half>(on, {n, queries, 128, 10});
    } else {
      for (const int k : {10, 100}) add_knn<float>(on, {n, queries, 64, k});
      add_knn<float>(on, {n, 1, 64, 10});
    }
    for (const int k : {10, 1000}) add_top_k(on, run.tiny ? 3 : 256, n, std::min(k, n));
    // Each pair should take about the same time.
    const int longer = run.sizes.empty() && !run.tiny ? 200000 : n;
    for (const order of : {order::rising, order::shuffled}) {
      const search drifting{longer, std::min(run.tiny ? 128 : 500, longer), 64, 10, of};
      is_gpu ? add_knn<half>(on, drifting) : add_knn<float>(on, drifting);
      add_top_k(on, run.tiny ? 3 : 256, n, std::min(10, n), of);
    }
  }
}

}  // namespace league::bench
