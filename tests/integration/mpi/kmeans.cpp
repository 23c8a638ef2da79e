#include <league/mpi/kmeans.hpp>

#include "support.hpp"
#include "support/numbers.hpp"

using namespace league;
using namespace league::test;

namespace {

constexpr index_t n = 600;
constexpr index_t d = 11;
constexpr index_t k = 7;

struct fitted {
  kmeans_result result;
  std::vector<double> centroids;
  std::vector<std::int32_t> labels;
};

struct blobs {
  std::vector<double> points =
      generate(n * d, [](index_t i) { return (i / d * 7 % 9 == i % d ? 2 : 0) + random_number<double>(); });
  std::vector<double> weights = generate(n, [](index_t) { return 1.0 * random_below(4); });
  std::vector<double> starts = part_of(points, {0, k}, d);

  // `run` is given the points, centroids and labels, perhaps weights, and the options.
  template <class Run>
  fitted fit(device where, mpi::range mine, const kmeans_options& options, bool is_weighted, const Run& run) const {
    const auto part = to_device(where, view_of(part_of(points, mine, d)));
    auto centroids = to_device(where, reshaped(view_of(starts), k, d));
    tensor<std::int32_t, 1> labels(where, mine.size());
    const auto rows = reshaped(part, mine.size(), d);
    const kmeans_result result =
        is_weighted ? run(rows, centroids, labels, to_device(where, view_of(part_of(weights, mine))), options)
                    : run(rows, centroids, labels, options);
    return {result, to_vector(centroids), to_vector(labels)};
  }

  fitted over(const mpi::communicator& ranks, mpi::range mine, const kmeans_options& options,
              bool is_weighted = false) const {
    return fit(ranks.where(), mine, options, is_weighted,
               [&](auto&&... arguments) { return mpi::kmeans(ranks, arguments...); });
  }

  void check_against(const fitted& wanted, const kmeans_options& options, bool is_weighted) const {
    for_each_layout(n, [&](const mpi::communicator& ranks, mpi::range mine) {
      const fitted got = over(ranks, mine, options, is_weighted);
      CHECK(got.labels == part_of(wanted.labels, mine));
      CHECK(got.result.iterations == wanted.result.iterations);
      CHECK(got.result.clusters_used == wanted.result.clusters_used);
      CHECK(std::abs(got.result.inertia / wanted.result.inertia - 1) < 1e-12);
      for (index_t i = 0; i < k * d; ++i) CHECK(std::abs(got.centroids[i] - wanted.centroids[i]) < 1e-12);
    });
  }

  void check(const kmeans_options& options, bool is_weighted = false) const {
    check_against(fit(device::preferred(), {0, n}, options, is_weighted,
                      [](auto&&... arguments) { return kmeans(arguments...); }),
                  options, is_weighted);
  }
};

}  // namespace

TEST_CASE("k-means over ranks is one rank's, from every kind of start") {
  const blobs data;
  data.check({GENERATE(kmeans_init::given, kmeans_init::plus_plus, kmeans_init::random), 300, 1e-4, 5, 2},
             GENERATE(false, true));
}

TEST_CASE("k-means over ranks follows one rank's by the cosine, and to a loose tolerance") {
  const blobs data;
  data.check({kmeans_init::plus_plus, 300, 1e-4, 1, 1, metric::cosine});
  data.check({kmeans_init::given, 300, 0.5});
}

TEST_CASE("empty clusters take the farthest points of any rank") {
  blobs data;
  std::fill(data.starts.begin() + 4 * d, data.starts.end(), 100);
  data.check({kmeans_init::given});
}

TEST_CASE("starts from a sample do not depend on the ranks") {
  const blobs data;
  kmeans_options options;
  options.chunk_bytes = 50 * (8 * d + 32);
  communicators();
  const bool is_weighted = GENERATE(false, true);
  data.check_against(data.over(mpi::communicator(MPI_COMM_SELF), {0, n}, options, is_weighted), options, is_weighted);
}

TEST_CASE("one rank's callback stops k-means on all, and its bad point is refused on all") {
  const mpi::communicator ranks = communicators()[0];
  const mpi::range mine = ranks.share_of(n);
  blobs data;
  kmeans_options options{kmeans_init::given};
  if (is_last(ranks)) options.progress = [](const kmeans_progress& state) { return state.iteration < 2; };
  CHECK(data.over(ranks, mine, options).result.iterations == 2);
  CHECK_THROWS_WITH(data.over(ranks, ranks.share_of(k - 1), {}), contains("is 7, but there are only 6 points"));
  data.starts[0] += ranks.rank();
  if (ranks.size() > 1) CHECK_THROWS_WITH(data.over(ranks, mine, options), contains("a given centroid differs"));
  data.points.back() = NAN;
  CHECK_THROWS_WITH(data.over(ranks, mine, {}), contains("of points is not finite"));
}

TEST_CASE("an iteration of k-means takes two small all-reduces, or three with progress") {
  const mpi::communicator ranks = communicators()[0];
  const blobs data;
  const bool has_progress = GENERATE(false, true);
  const auto run = [&](int iterations) {
    kmeans_options options{kmeans_init::given, iterations, 0};
    if (has_progress) options.progress = [](const kmeans_progress& /*state*/) { return true; };
    return status_reductions_in([&] { data.over(ranks, ranks.share_of(n), options); });
  };
  CHECK(run(2) - run(1) == (has_progress ? 3 : 2));
}
