// A sparse matrix times a row-major block of vectors, beside MKL, cuSPARSE and PyTorch: in double, and on a GPU in half
// with and without matrix instructions.
#include <league/spmm.hpp>

#include "peers/cpu.hpp"
#include "peers/cuda.hpp"
#include "peers/python.hpp"
#include "support/matrices.hpp"

namespace league::bench {
namespace {

struct context {
  device where;
  std::optional<library> mkl;
  std::optional<cuda_library> cusparse;
  std::optional<python_peer> pytorch;
};

template <class T>
void measure_spmm(const context& on, const csr_matrix<double>& pattern, int width, const measure& run) {
  const auto values = random_tensor<T>(4, pattern.nonzeros());
  const auto host_b = random_tensor<T>(1, pattern.cols(), width);
  const csr_matrix<T> a(pattern.rows(), pattern.cols(), to_device(on.where, pattern.offsets()),
                        to_device(on.where, pattern.columns()), to_device(on.where, values));
  const auto b = to_device(on.where, host_b);
  using sum = detail::accumulator_t<T>;
  tensor<sum, 2> c(on.where, a.rows(), width);
  // One element of each row, in a column that turns.
  const auto is_right = [&] {
    const std::vector<sum> got = to_vector(c);
    bool right = true;
    for (index_t row = 0; row < a.rows(); ++row) {
      reference_sum want;
      for (index_t e = pattern.offsets()(row); e < pattern.offsets()(row + 1); ++e) {
        want.add(values(e), host_b(pattern.columns()(e), row % width));
      }
      right = right && want.admits(got[row * width + row % width]);
    }
    return right;
  };
  const auto entries = static_cast<double>(a.nonzeros());
  const double written = static_cast<double>(c.size()) * sizeof(sum);
  const double read = entries * (sizeof(T) + 4) + static_cast<double>(b.size()) * sizeof(T);
  const spmv_plan plan(a, {spmv_kernel::automatic, false, false, true});
  workload work{sizeof(T) == 2 ? arithmetic::f16 : arithmetic::f64,
                2 * entries * width,
                read + written,
                written,
                [&] { poison(c); },
                is_right,
                {{"league", [&] { spmm(1, plan, b, 0, c); }}}};
  if constexpr (sizeof(T) == 2) {
    work.contenders.push_back({"no plan", [&] { spmm(1, a, b, 0, c); }});
    work.contenders.back().is_peer = false;
  } else {
    if (on.mkl) work.contenders.push_back(mkl_spmv(*on.mkl, a.view(), b.data(), c.data(), width));
    if (on.pytorch)
      work.contenders.push_back(on.pytorch->solve({a.offsets(), a.columns(), a.values(), b}, {c}, "sparse_product"));
  }
  if (on.cusparse) {
    for (const contender& peer : on.cusparse->spmm(a.view(), b.data(), c.data(), width))
      work.contenders.push_back(peer);
  }
  run(work);
}

}  // namespace

void add_workloads(const settings& run) {
  if (!run.files.empty()) return;
  const context on{run.where, run.peers && run.where.is_host() ? open_mkl() : std::nullopt, cuda_library::cusparse(run),
                   python_peer::open_for_vendor(run)};
  const int side = run.tiny ? 6 : 80;
  const int log_vertices = run.tiny ? 8 : 19;
  for (const int width : {8, 64}) {
    add(
        detail::join("spmm x", width, " stencil ", side, "^3"),
        [=](const measure& m) { measure_spmm<double>(on, stencil_27(side), width, m); }, 3);
    add(
        detail::join("spmm x", width, " graph 2^", log_vertices),
        [=](const measure& m) { measure_spmm<double>(on, power_law_graph(log_vertices), width, m); }, 3);
  }
  if (run.where.kind() == device_kind::cpu) return;
  const int rows = run.tiny ? 256 : 1 << 18;
  add(detail::join("spmm half x128 blocks ", rows),
      [=](const measure& m) { measure_spmm<half>(on, pruned_blocks(rows), 128, m); });
}

}  // namespace league::bench
