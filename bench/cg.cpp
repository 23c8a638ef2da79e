// Conjugate gradients with Jacobi on a 27-point Laplacian, beside the same method as plain OpenMP loops on the host.
#include <league/cg.hpp>

#include "support/harness.hpp"
#include "support/matrices.hpp"

namespace league::bench {
namespace {

// The diagonal varies, so that Jacobi has something to do.
csr_matrix<double> laplacian(index_t side) {
  csr_matrix<double> a = stencil_27(side);
  for (index_t row = 0; row < a.rows(); ++row) {
    for (index_t e = a.offsets()(row); e < a.offsets()(row + 1); ++e)
      a.values()(e) = a.columns()(e) == row ? 26 + static_cast<double>(row % 7) / 64 : -1;
  }
  return a;
}

// What an OpenMP program would write for itself, with its loops fused and its vectors allocated once.
class plain_solver {
 public:
  explicit plain_solver(csr_view<double> a) : a_(a), work_(device::host(), 4, a.rows()) {}

  // From x = 0.
  void solve(const double* b, double* x, int iterations) {
    const index_t n = a_.rows();
    const std::int32_t* const offsets = a_.offsets().data();
    const std::int32_t* const columns = a_.columns().data();
    const double* const values = a_.values().data();
    double* const r = &work_(0, 0);
    double* const p = &work_(1, 0);
    double* const q = &work_(2, 0);
    double* const weights = &work_(3, 0);
    double rz = 0;
#pragma omp parallel for reduction(+ : rz)
    for (index_t i = 0; i < n; ++i) {
      weights[i] = 1 / values[std::find(columns + offsets[i], columns + offsets[i + 1], i) - columns];
      x[i] = 0;
      r[i] = b[i];
      p[i] = weights[i] * r[i];
      rz += r[i] * p[i];
    }
    for (int done = 0; done < iterations; ++done) {
      double pq = 0;
#pragma omp parallel for reduction(+ : pq)
      for (index_t i = 0; i < n; ++i) {
        double sum = 0;
        for (std::int32_t e = offsets[i]; e < offsets[i + 1]; ++e) sum += values[e] * p[columns[e]];
        q[i] = sum;
        pq += p[i] * sum;
      }
      const double alpha = rz / pq;
      const double old_rz = std::exchange(rz, 0);
#pragma omp parallel for reduction(+ : rz)
      for (index_t i = 0; i < n; ++i) {
        x[i] += alpha * p[i];
        r[i] -= alpha * q[i];
        rz += r[i] * weights[i] * r[i];
      }
      const double beta = rz / old_rz;
#pragma omp parallel for
      for (index_t i = 0; i < n; ++i) p[i] = weights[i] * r[i] + beta * p[i];
    }
  }

 private:
  csr_view<double> a_;
  tensor<double, 2> work_;
};

void measure_cg(device where, index_t side, int iterations, const measure& run) {
  const csr_matrix<double> host_a = laplacian(side);
  const index_t n = host_a.rows();
  const auto host_b = random_tensor<double>(1, n);
  plain_solver plain(host_a);
  std::vector<double> expected(n);
  plain.solve(host_b.data(), expected.data(), iterations);

  const csr_matrix<double> a(n, n, to_device(where, host_a.offsets()), to_device(where, host_a.columns()),
                             to_device(where, host_a.values()));
  const spmv_plan plan(a);
  const auto b = to_device(where, host_b);
  tensor<double, 1> x(where, n);
  const auto is_right = [&] {
    const std::vector<double> got = to_vector(x);
    return std::equal(got.begin(), got.end(), expected.begin(),
                      [](double u, double v) { return std::abs(u - v) < 1e-10; });
  };
  const auto solve = [&](const auto& matrix) {
    fill(x, 0);
    if (cg(matrix, b, x, {0, iterations, true}).iterations != iterations) throw error("cg stopped early");
  };
  // An iteration reads the matrix, the diagonal, x, r and p, and writes the last three.
  const double rows = static_cast<double>(n) * iterations;
  const double entries = static_cast<double>(a.nonzeros()) * iterations;
  workload work{
      arithmetic::f64, 2 * entries + 11 * rows, 12 * entries + 60 * rows, 24 * rows, [&] { poison(x); }, is_right, {}};
  work.steps = iterations;
  work.contenders.push_back({"league", [&] { solve(plan); }});
  work.contenders.push_back({"no plan", [&] { solve(a); }});
  work.contenders.back().is_peer = false;
  if (where.is_host()) work.contenders.push_back({"loop", [&] { plain.solve(b.data(), x.data(), iterations); }});
  run(work);
}

}  // namespace

void add_workloads(const settings& run) {
  if (!run.files.empty()) return;
  const auto usual = run.where.kind() == device_kind::cpu ? std::vector{24, 100} : std::vector{22, 47, 100};
  for (const int side : run.tiny ? std::vector{7} : usual) {
    add(
        detail::join("cg 27-point Laplacian ", side, "^3"),
        [=](const measure& m) { measure_cg(run.where, side, run.tiny ? 5 : 50, m); }, 3);
  }
}

}  // namespace league::bench
