// SpMV on the Matrix Market files given, or else on three generated matrices far larger than cache, beside a plain
// OpenMP loop, MKL, cuSPARSE and PyTorch. "league" is a plan's own choice, and each of its kernels is shown too.
#include <complex>

#include <league/spmv.hpp>

#include "peers/cpu.hpp"
#include "peers/cuda.hpp"
#include "peers/python.hpp"
#include "support/matrices.hpp"
#include "support/timing.hpp"

namespace league::bench {
namespace {

struct context {
  device where;
  bool is_timed;
  std::optional<library> mkl;
  std::optional<cuda_library> cusparse;
  std::optional<python_peer> pytorch;
};

template <class Number>
Number row_product(const std::int32_t* offsets, const std::int32_t* columns, const Number* values, const Number* x,
                   index_t row) {
  Number sum{};
  for (std::int32_t e = offsets[row]; e < offsets[row + 1]; ++e) sum = sum + values[e] * x[columns[e]];
  return sum;
}

// What an OpenMP program would write for itself.
template <class T>
void plain_loop(csr_view<T> a, const T* x_data, T* y_data) {
  const index_t rows = a.rows();
  const std::int32_t* const offsets = a.offsets().data();
  const std::int32_t* const columns = a.columns().data();
  const auto* const values = detail::as_numbers(a.values().data());
  const auto* const x = detail::as_numbers(x_data);
  auto* const y = detail::as_numbers(y_data);
  if (a.where().is_host()) {
#pragma omp parallel for
    for (index_t row = 0; row < rows; ++row) y[row] = row_product(offsets, columns, values, x, row);
  } else {
#pragma omp target teams distribute parallel for device(a.where().number()) \
    is_device_ptr(offsets, columns, values, x, y)
    for (index_t row = 0; row < rows; ++row) y[row] = row_product(offsets, columns, values, x, row);
  }
}

const char* name_of(spmv_kernel kernel) {
  constexpr const char* names[] = {"automatic", "rows", "merge_path", "patterns", "blocked"};
  return names[static_cast<int>(kernel)];
}

// With a constant x, league reads one element of it, and a simulator's counts are those of the matrix.
template <class T>
void measure_spmv(const context& on, const csr_matrix<T>& host_a, const measure& run, bool has_constant_x = false) {
  if (host_a.nonzeros() == 0) throw argument_error("the matrix has no entries, so there is nothing to time");
  auto host_x = random_tensor<T>(1, host_a.cols());
  if (has_constant_x) fill(host_x, T(host_x(0)));
  const csr_matrix<T> a(host_a.rows(), host_a.cols(), to_device(on.where, host_a.offsets()),
                        to_device(on.where, host_a.columns()), to_device(on.where, host_a.values()));
  const auto stored_x = to_device(on.where, host_x);
  const auto x = strided(on.where, stored_x.data(), stored_x.extents(), {has_constant_x ? 0 : 1});
  tensor<T, 1> y(on.where, a.rows());
  const auto entries = static_cast<double>(a.nonzeros());
  const double flops = entries * (detail::is_complex<T> ? 8 : 2);
  const double bytes = (entries + static_cast<double>(a.rows())) * (sizeof(T) + sizeof(std::int32_t)) +
                       std::min(static_cast<double>(a.cols()), entries) * sizeof(T);
  const auto is_right = [&] { return is_product(host_a, host_x, to_vector(y)); };
  workload work{arithmetic::f64,    flops,    bytes, static_cast<double>(a.rows()) * sizeof(T),
                [&] { poison(y); }, is_right, {}};
  const spmv_plan chosen(a);
  work.contenders.push_back({"league", [&] { spmv(1, chosen, x, 0, y); }});
  std::vector<spmv_plan<T>> plans;
  for (const spmv_kernel kernel :
       {spmv_kernel::rows, spmv_kernel::merge_path, spmv_kernel::patterns, spmv_kernel::blocked}) {
    plans.emplace_back(a, spmv_plan_options{kernel});
  }
  for (const spmv_plan<T>& plan : plans) {
    work.contenders.push_back({name_of(plan.kernel()), [&] { spmv(1, plan, x, 0, y); }});
    work.contenders.back().is_peer = false;
  }
  work.contenders.push_back({"no plan", [&] { spmv(1, a.view(), x, 0, y); }});
  work.contenders.back().is_peer = false;
  work.contenders.push_back({"loop", [&] { plain_loop(a.view(), x.data(), y.data()); }});
  if (on.mkl) work.contenders.push_back(mkl_spmv(*on.mkl, a.view(), x.data(), y.data()));
  if (on.cusparse) {
    for (const contender& peer : on.cusparse->spmv(a.view(), x.data(), y.data())) work.contenders.push_back(peer);
  }
  if (on.pytorch)
    work.contenders.push_back(
        on.pytorch->solve({a.offsets(), a.columns(), a.values(), stored_x}, {y}, "sparse_product"));
  run(work);
  std::printf("  the plan chose %s, and holds %lld bytes\n", name_of(chosen.kernel()),
              static_cast<long long>(chosen.bytes()));
  if (!on.is_timed) return;
  const double product = seconds_per_call([&] { spmv(1, chosen, x, 0, y); }, 0.1);
  const auto cost = [&](spmv_plan_options options) {
    return seconds_per_call([&] { const spmv_plan made(a, options); }, 0.1) / product;
  };
  std::printf("  making it takes %.1f products; a blocked one %.1f, and a transposed one %.1f\n", cost({}),
              cost({spmv_kernel::blocked}), cost({spmv_kernel::automatic, true, false, true}));
}

}  // namespace

void add_workloads(const settings& run) {
  const context on{run.where, run.timed && !run.tiny, run.peers && run.where.is_host() ? open_mkl() : std::nullopt,
                   cuda_library::cusparse(run), python_peer::open_for_vendor(run)};
  for (const std::string& path : run.files) {
    add("spmv " + path.substr(path.rfind('/') + 1),
        [=](const measure& m) { with_matrix_file(path, [&](const auto& a) { measure_spmv(on, a, m); }); });
  }
  if (!run.files.empty()) return;
  if (run.tiny && !run.sizes.empty()) {
    const auto edge = static_cast<index_t>(std::cbrt(std::min(run.sizes.front(), 1 << 21) + 0.5));
    add("spmv constant x", [=](const measure& m) { measure_spmv(on, stencil_27(edge), m, true); });
  }
  const int side = run.tiny ? 12 : 128;
  const int log_vertices = run.tiny ? 10 : 21;
  const bool has_small = !run.tiny && run.where.kind() != device_kind::cpu;  // 1,000, 10,648 and 103,823 rows
  for (const int edge : has_small ? std::vector{10, 22, 47, side} : std::vector{side}) {
    add(detail::join("spmv 27-point stencil ", edge, "^3"),
        [=](const measure& m) { measure_spmv(on, stencil_27(edge), m); });
  }
  add(detail::join("spmv 3x3 blocks ", side / 2, "^3"),
      [=](const measure& m) { measure_spmv(on, stencil_27(side / 2, 3), m); });
  add(detail::join("spmv power-law graph 2^", log_vertices),
      [=](const measure& m) { measure_spmv(on, power_law_graph(log_vertices), m); });
}

}  // namespace league::bench
