// GEMM, batches of small products, gemv, axpy and dot, beside OpenBLAS, MKL, cuBLAS and PyTorch.
#include <complex>

#include <league/blas.hpp>
#include <league/gemm.hpp>

#include "peers/cpu.hpp"
#include "peers/cuda.hpp"
#include "peers/python.hpp"
#include "support/product_reference.hpp"

namespace league::bench {
namespace {

struct context {
  device where;
  cpu_peers cpu;
  std::optional<cuda_library> cublas;
  std::optional<python_peer> pytorch;
};

template <class T>
void add_gemm_peers(const context& on, workload& work, int count, int n, const T* a, const T* b, T* c) {
  auto& list = work.contenders;
  if (on.cublas) list.push_back(on.cublas->gemm(count, {n, n, n}, work.precision == arithmetic::tf32, a, b, c));
  if constexpr (std::is_floating_point_v<T>) {
    for (const library& blas : on.cpu.all()) {
      const auto single = [=, one = cblas::gemm<T>(blas, {n, n, n})] { one(a, b, c); };
      list.push_back(count > 1 ? cblas::gemm_loop(blas, count, n, a, b, c) : contender{blas.name(), single});
    }
    if (on.cpu.mkl && count > 1) list.push_back(cblas::gemm_batch(*on.cpu.mkl, count, n, a, b, c));
  }
}

template <class T>
void add_gemm(const context& on, const char* type, arithmetic precision, int n, int count = 1) {
  const std::string shape = detail::join(count > 1 ? detail::join(count, " x ") : "", n, "^3");
  add(detail::join("gemm ", type, " ", shape), [=](const measure& run) {
    auto a = random_tensor<T>(1, count, n, n);
    auto b = random_tensor<T>(2, count, n, n);
    const auto samples = sample_products(a, b);
    a = to_device(on.where, a);
    b = to_device(on.where, b);
    tensor<T, 3> c(on.where, count, n, n);
    gemm_options options;
    options.tf32 = precision == arithmetic::tf32;
    const auto is_right = [&] { return admit_product(samples, to_vector(c), options.tf32); };
    const auto elements = static_cast<double>(c.size());
    workload work{precision,
                  (detail::is_complex<T> ? 8 : 2) * elements * n,
                  3 * elements * sizeof(T),
                  elements * sizeof(T),
                  [&] { poison(c); },
                  is_right,
                  {}};
    work.contenders.push_back({"league", [&] { gemm(1, a, b, 0, c, options); }});
    add_gemm_peers(on, work, count, n, a.data(), b.data(), c.data());
    if (on.pytorch) work.contenders.push_back(on.pytorch->solve({a, b}, {c}, "gemm", 0, 0, options.tf32 ? 1 : 0));
    run(work);
  });
}

bool all_admitted(const std::vector<double>& result, const std::function<reference_sum(index_t)>& reference) {
  for (std::size_t i = 0; i < result.size(); ++i) {
    if (!reference(static_cast<index_t>(i)).admits(result[i])) return false;
  }
  return true;
}

reference_sum reference_dot(const double* x, const double* y, index_t n) {
  reference_sum sum;
  for (index_t i = 0; i < n; ++i) sum.add(x[i], y[i]);
  return sum;
}

void add_gemv(const context& on, int n) {
  add(detail::join("gemv double ", n, "^2"), [=](const measure& run) {
    const auto host_a = random_tensor<double>(1, n, n);
    const auto host_x = random_tensor<double>(2, n);
    const auto a = to_device(on.where, host_a);
    const auto x = to_device(on.where, host_x);
    tensor<double, 1> y(on.where, n);
    const auto is_right = [&] {
      return all_admitted(to_vector(y), [&](index_t i) { return reference_dot(&host_a(i, 0), host_x.data(), n); });
    };
    workload work{arithmetic::f64, 2.0 * n * n, 8.0 * n * (n + 2), 8.0 * n, [&] { poison(y); }, is_right, {}};
    work.contenders.push_back({"league", [&] { gemv(1, a, x, 0, y); }});
    for (const library& blas : on.cpu.all())
      work.contenders.push_back(cblas::gemv(blas, {n, 1, n}, a.data(), x.data(), y.data()));
    if (on.cublas) work.contenders.push_back(on.cublas->gemv({n, 1, n}, a.data(), x.data(), y.data()));
    if (on.pytorch) work.contenders.push_back(on.pytorch->solve({a, x}, {y}, "gemv"));
    run(work);
  });
}

void add_axpy(const context& on, int log_n) {
  add(detail::join("axpy double 2^", log_n), [=](const measure& run) {
    const int n = 1 << log_n;
    const double alpha = 0.3;
    const auto host_x = random_tensor<double>(1, n);
    const auto host_y = random_tensor<double>(2, n);
    const auto x = to_device(on.where, host_x);
    tensor<double, 1> y(on.where, n);
    const auto is_right = [&] {
      return all_admitted(to_vector(y), [&](index_t i) {
        reference_sum sum;
        sum.add(alpha, host_x(i));
        sum.add(1.0, host_y(i));
        return sum;
      });
    };
    workload work{arithmetic::f64, 2.0 * n, 24.0 * n, 8.0 * n, [&] { league::copy(host_y, y); }, is_right, {}};
    work.contenders.push_back({"league", [&] { axpy(alpha, x, y); }});
    for (const library& blas : on.cpu.all()) work.contenders.push_back(cblas::axpy(blas, n, alpha, x.data(), y.data()));
    if (on.cublas) work.contenders.push_back(on.cublas->axpy(n, &alpha, x.data(), y.data()));
    if (on.pytorch) work.contenders.push_back(on.pytorch->solve({x, y}, {y}, "axpy", alpha));
    run(work);
  });
}

void add_dot(const context& on, int log_n) {
  add(detail::join("dot double 2^", log_n), [=](const measure& run) {
    const int n = 1 << log_n;
    auto x = random_tensor<double>(1, n);
    auto y = random_tensor<double>(2, n);
    const reference_sum reference = reference_dot(x.data(), y.data(), n);
    x = to_device(on.where, x);
    y = to_device(on.where, y);
    double result = 0;
    const auto reset = [&] { result = std::numeric_limits<double>::quiet_NaN(); };
    workload work{arithmetic::f64, 2.0 * n, 16.0 * n, 0, reset, [&] { return reference.admits(result); }, {}};
    work.contenders.push_back({"league", [&] { result = dot(x, y); }});
    for (const library& blas : on.cpu.all())
      work.contenders.push_back(cblas::dot(blas, n, x.data(), y.data(), &result));
    if (on.cublas) work.contenders.push_back(on.cublas->dot(n, x.data(), y.data(), &result));
    if (on.pytorch) work.contenders.push_back(on.pytorch->solve({x, y}, {python_array(&result)}, "dot"));
    run(work);
  });
}

}  // namespace

void add_workloads(const settings& run) {
  const context on{run.where, cpu_peers(run), cuda_library::cublas(run), python_peer::open_for_vendor(run)};
  const bool is_gpu = run.where.kind() != device_kind::cpu;
  const auto usual =
      run.tiny ? std::vector{72} : (is_gpu ? std::vector{64, 256, 1024, 2048, 8192} : std::vector{200, 2000});
  for (const int n : run.sizes.empty() ? usual : run.sizes) {
    add_gemm<float>(on, "float", arithmetic::f32, n);
    add_gemm<double>(on, "double", arithmetic::f64, n);
    if (!is_gpu) continue;
    add_gemm<float>(on, "TF32", arithmetic::tf32, n);
    add_gemm<half>(on, "half", arithmetic::f16, n);
    add_gemm<bfloat16>(on, "bfloat16", arithmetic::bf16, n);
    const int complex_n = run.sizes.empty() ? std::min(n, 4096) : n;  // four times the work, and twice the bytes
    add_gemm<std::complex<float>>(on, "complex float", arithmetic::f32, complex_n);
    add_gemm<std::complex<double>>(on, "complex double", arithmetic::f64, complex_n);
  }
  if (is_gpu && run.sizes.empty()) {
    const int n = run.tiny ? 40 : 128;
    const int count = run.tiny ? 3 : 1000;
    add_gemm<double>(on, "double", arithmetic::f64, n, count);
    add_gemm<std::complex<double>>(on, "complex double", arithmetic::f64, n, count);
    add_gemm<half>(on, "half", arithmetic::f16, n, count);
  }
  // One batch that fits in the last cache, and one that does not.
  for (const int count : run.tiny ? std::vector{5} : std::vector{1000, 50000}) {
    add_gemm<double>(on, "double", arithmetic::f64, 16, count);
  }
  add_gemv(on, run.tiny ? 100 : (is_gpu ? 16000 : 6000));
  const int log_n = run.tiny ? 12 : (is_gpu ? 26 : 25);
  add_axpy(on, log_n);
  add_dot(on, log_n);
}

}  // namespace league::bench
