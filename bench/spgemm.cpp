// The square of a sparse matrix, with sorted columns, beside MKL and cuSPARSE. Every run allocates its result.
#include <league/spgemm.hpp>

#include "peers/cusparse.hpp"
#include "peers/mkl_sparse.hpp"
#include "support/grids.hpp"

namespace league::bench {
namespace {

struct context {
  device where;
  std::optional<mkl_sparse> mkl;
  std::optional<cusparse_peer> cusparse;
};

// Whether c has exactly the square's pattern, sorted, and its values within rounding.
bool is_square_of(const csr_matrix<double>& a, const csr_matrix<double>& c) {
  bool right = c.rows() == a.rows();
  if (!right) return false;
#pragma omp parallel reduction(&& : right)
  {
    std::vector<index_t> places(static_cast<std::size_t>(a.cols()), -1);
    std::vector<std::optional<reference_sum>> sums;
#pragma omp for schedule(monotonic : dynamic, 256)
    for (index_t row = 0; row < a.rows(); ++row) {
      const index_t start = c.offsets()(row);
      sums.assign(static_cast<std::size_t>(c.offsets()(row + 1) - start), std::nullopt);
      for (index_t e = start; e < c.offsets()(row + 1); ++e) {
        right = right && (e == start || c.columns()(e - 1) < c.columns()(e));
        places.at(c.columns()(e)) = e;
      }
      for (index_t e = a.offsets()(row); right && e < a.offsets()(row + 1); ++e) {
        for (index_t j = a.offsets()(a.columns()(e)); right && j < a.offsets()(a.columns()(e) + 1); ++j) {
          const index_t place = places[a.columns()(j)] - start;
          if (right = place >= 0; right)
            (sums[place] ? *sums[place] : sums[place].emplace()).add(a.values()(e), a.values()(j));
        }
      }
      for (index_t e = start; e < c.offsets()(row + 1); ++e)
        right = right && sums[e - start] && sums[e - start]->admits(c.values()(e));
    }
  }
  return right;
}

void measure_square(const context& on, const csr_matrix<double>& host_a, const measure& run) {
  const csr_matrix<double> a = matrix_on(on.where, host_a);
  double products = 0;
  for (index_t e = 0; e < a.nonzeros(); ++e)
    products += host_a.offsets()(host_a.columns()(e) + 1) - host_a.offsets()(host_a.columns()(e));
  csr_matrix<double> c = spgemm(a, a);
  const double written = 12 * static_cast<double>(c.nonzeros());
  const auto square = [&] {
    c = {};
    c = spgemm(a, a);
  };
  workload work{arithmetic::f64,
                2 * products,
                written + 24 * static_cast<double>(a.nonzeros()),
                written,
                [&] { c = {}; },
                [&] { return is_square_of(host_a, matrix_on(device::host(), c)); },
                {{"league", square}}};
  if (on.mkl) work.contenders.push_back(on.mkl->multiply(a, a, c));
  if (on.cusparse) work.contenders.push_back(on.cusparse->multiply(a, a, c));
  run(work);
}

}  // namespace

void add_workloads(const settings& run) {
  const context on{run.where, mkl_sparse::open(run), cusparse_peer::open(run)};
  const auto square = [&](const std::string& name, const std::function<csr_matrix<double>()>& make) {
    constexpr int rounds = 3;
    add("spgemm " + name, [=](const measure& m) { measure_square(on, make(), m); }, rounds);
  };
  const int side = run.tiny ? (run.sizes.empty() ? 5 : std::min(run.sizes.front(), 48)) : 48;
  const int log_vertices = run.tiny ? 7 : 14;
  square(detail::join("27-point ", side, "^3"), [=] { return stencil_27(side); });
  square(detail::join("power-law graph 2^", log_vertices), [=] { return power_law_graph(log_vertices); });
  if (run.tiny) return;
  square("7-point 100^3", [] { return star_stencil(100, 3); });
  square("5-point 1024^2", [] { return star_stencil(1024, 2); });
  square("3x3 blocks 20^3", [] { return stencil_27(20, 3); });
  square("random 2^18", [] { return random_rows(1 << 18, 8); });
}

}  // namespace league::bench
