// A fixed number of Lloyd's iterations from given starts, beside scikit-learn, FAISS, flash-kmeans and cuBLAS's GEMM.
#include <algorithm>

#include <league/kmeans.hpp>

#include "peers/python.hpp"
#include "support/distances.hpp"

namespace league::bench {
namespace {

constexpr int rounds = 3;
constexpr index_t checked_labels = 1000;

// Rounding changes a few labels and the iterations amplify that, so a peer reaches other centroids of the same quality.
constexpr double peer_inertia_share = 1e-3;

struct context {
  device where;
  bool shows_growth;
  std::vector<python_peer> peers;
  std::optional<cuda_library> cublas;
};

struct shape {
  int points;
  int dim;
  int k;
};

template <class T>
struct clustering {
  tensor<T, 2> host_points;
  tensor<float, 2> host_starts;
  tensor<T, 2> points;
  tensor<float, 2> centroids;
  tensor<std::int32_t, 1> labels;

  clustering(device where, shape n)
      : host_points(random_tensor<T>(1, n.points, n.dim)),
        host_starts(device::host(), n.k, n.dim),
        points(to_device(where, host_points)),
        centroids(where, n.k, n.dim),
        labels(where, n.points) {
    std::transform(host_points.data(), host_points.data() + host_starts.size(), host_starts.data(),
                   [](T x) { return detail::convert<float>(x); });
  }

  void iterate(int iterations) {
    kmeans_options options;
    options.init = kmeans_init::given;
    options.max_iterations = iterations;
    options.tolerance = 0;
    league::copy(host_starts, centroids);
    const kmeans_result result = kmeans(points, centroids, labels, options);
    if (result.iterations != iterations) throw error(detail::join("made only ", result.iterations, " iterations"));
  }

  // Nothing if a label is out of range, or one of a sample is not that of a nearest centroid.
  std::optional<double> checked_inertia() const {
    const std::vector<float> centres = to_vector(centroids);
    const std::vector<std::int32_t> found = to_vector(labels);
    const index_t k = centroids.extent(0);
    const index_t dim = points.extent(1);
    const index_t step = std::max<index_t>(points.extent(0) / checked_labels, 1);
    if (std::any_of(found.begin(), found.end(), [k](index_t label) { return label < 0 || label >= k; })) return {};
    double inertia = 0;
    index_t wrong = 0;
#pragma omp parallel for reduction(+ : inertia, wrong)
    for (index_t i = 0; i < points.extent(0); ++i) {
      const auto distance = [&](index_t c) { return squared_distance(&host_points(i, 0), &centres[c * dim], dim); };
      const double own = distance(found[i]);
      inertia += own;
      for (index_t c = 0; c < k && i % step == 0; ++c) wrong += own <= distance(c) + distance_error(dim) ? 0 : 1;
    }
    return wrong == 0 ? std::optional(inertia) : std::nullopt;
  }

  // Whether each centroid is the mean of the points that had its label, to a few roundings of a number up to 1.
  bool has_means_of(const std::vector<std::int32_t>& earlier) const {
    const std::vector<float> centres = to_vector(centroids);
    const index_t dim = points.extent(1);
    std::vector<double> sums(centres.size());
    std::vector<double> counts(centroids.extent(0));
    for (index_t i = 0; i < points.extent(0); ++i) {
      ++counts[earlier[i]];
      for (index_t c = 0; c < dim; ++c) sums[earlier[i] * dim + c] += detail::convert<double>(host_points(i, c));
    }
    for (std::size_t i = 0; i < centres.size(); ++i) {
      if (!(std::fabs(centres[i] - sums[i] / counts[i / dim]) <= 16 * epsilon<float>)) return false;
    }
    return true;
  }
};

template <class T>
void measure_kmeans(const context& on, shape n, int iterations, const measure& run) {
  constexpr bool is_float = std::is_same_v<T, float>;
  clustering<T> x(on.where, n);
  x.iterate(iterations - 1);
  if (!x.checked_inertia()) throw error("the labels before the last iteration are wrong");
  const std::vector<std::int32_t> earlier = to_vector(x.labels);

  std::optional<double> ours;  // league is checked first
  const auto reset = [&] {
    poison(x.centroids);
    fill(x.labels, -1);
  };
  const auto is_right = [&] {
    const std::optional<double> inertia = x.checked_inertia();
    if (ours) return inertia && std::fabs(*inertia - *ours) <= peer_inertia_share * *ours;
    ours = inertia;
    return inertia && x.has_means_of(earlier);
  };
  const double visits = static_cast<double>(iterations) * n.points;
  workload work{is_float ? arithmetic::f32 : arithmetic::f16,
                2 * visits * n.dim * n.k,
                visits * (n.dim * sizeof(T) + 4),
                visits * 4,
                reset,
                is_right,
                {{"league", [&] { x.iterate(iterations); }}}};
  work.steps = iterations;
  for (const python_peer& peer : on.peers)
    work.contenders.push_back(
        peer.solve({x.host_points, x.host_starts}, {x.centroids, x.labels}, "kmeans", iterations));
  if constexpr (!is_float) {
    if (on.cublas) add_product_peer<T>(work, *on.cublas, x.points, x.points.slice(0, 0, n.k), iterations);
  }
  run(work);
}

template <class T>
void add_kmeans(const context& on, shape n) {
  // Few points would converge within the count.
  const int iterations = n.points >= 100000 ? 20 : 2;
  n.points = std::max(n.points, 16);
  n.k = std::min(n.points / 8, n.k);
  const auto body = [=](const measure& run) {
    const std::size_t taken = scratch_taken(on.where, [&] { measure_kmeans<T>(on, n, iterations, run); });
    if (!on.shows_growth) return print_scratch(taken);
    const auto larger = [&] { clustering<T>(on.where, {growth * n.points, n.dim, n.k}).iterate(1); };
    print_scratch(taken, scratch_taken(on.where, larger));
  };
  const char* const type = std::is_same_v<T, float> ? "float" : "half";
  add(detail::join("kmeans ", type, " d", n.dim, " k", n.k, " ", n.points), body, rounds);
}

}  // namespace

void add_workloads(const settings& run) {
  const bool is_gpu = run.where.kind() != device_kind::cpu;
  const context on{
      run.where, run.timed && !run.tiny && run.sizes.empty(),
      is_gpu ? python_peer::open_all(run, {"flash-kmeans"}) : python_peer::open_all(run, {"scikit-learn", "FAISS"}),
      cuda_library::cublas(run)};
  const auto sizes = [&](int usual) { return run.sizes.empty() ? std::vector{run.tiny ? 200 : usual} : run.sizes; };
  if (is_gpu) {
    for (const int n : sizes(1000000)) add_kmeans<half>(on, {n, 128, run.tiny ? 128 : 1024});
  }
  for (const int n : sizes(is_gpu ? 1000000 : 100000)) add_kmeans<float>(on, {n, 64, 256});
  for (const int n : sizes(is_gpu ? 10000000 : 1000000)) add_kmeans<float>(on, {n, 4, 16});
}

}  // namespace league::bench
