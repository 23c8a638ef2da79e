// GEMM of int8 and 8-bit floats, and double emulated with int8, beside MKL, cuBLAS and PyTorch. Both operands are
// contiguous along the depth, which is the one layout that cuBLAS takes.
#include <numeric>

#include <league/gemm_emulated.hpp>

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
  std::optional<cuda_library> cublas_lt;
  std::optional<python_peer> pytorch;
};

// MKL takes a's bytes as unsigned.
contender mkl_int8(const library& mkl, int n, const std::int8_t* a, const std::int8_t* b, std::int32_t* c) {
  constexpr int one_offset = 173;
  const auto function = mkl.get<void(int, int, int, int, int, int, int, float, const void*, int, char, const void*, int,
                                     char, float, std::int32_t*, int, const std::int32_t*)>("cblas_gemm_s8u8s32");
  return {"MKL", [=] {
            const std::int32_t offset = 0;
            function(cblas::row_major, cblas::code_of(false), cblas::code_of(true), one_offset, n, n, n, 1, a, n, 0, b,
                     n, 0, 0, c, n, &offset);
          }};
}

void add_int8(const context& on, int n) {
  add(detail::join("gemm int8 ", n, "^3"), [=](const measure& run) {
    tensor<std::int8_t, 3> host(device::host(), 2, n, n);
    const index_t area = index_t{n} * n;
    for (index_t i = 0; i < 2 * area; ++i)
      host.data()[i] = static_cast<std::int8_t>(random_word(1, i) % (i < area ? 128 : 256));
    const auto both = to_device(on.where, host);
    const auto a = view_of(on.where, both.data(), n, n);
    const auto b = view_of(on.where, both.data() + area, n, n);
    tensor<std::int32_t, 2> c(on.where, n, n);
    constexpr std::int32_t unwritten = std::numeric_limits<std::int32_t>::min();
    const auto is_right = [&] {
      const std::vector<std::int32_t> got = to_vector(c);
      for (int sample = 0; sample < 1000; ++sample) {
        const auto at = static_cast<index_t>(random_word(3, sample) % area);
        const std::int8_t* const row = &host(0, at / n, 0);
        if (got[at] != std::inner_product(row, row + n, &host(1, at % n, 0), 0)) return false;
      }
      return std::count(got.begin(), got.end(), unwritten) == 0;
    };
    workload work{arithmetic::bytes,           2.0 * n * n * n, 6.0 * n * n, 4.0 * n * n,
                  [&] { fill(c, unwritten); }, is_right,        {}};
    work.contenders.push_back({"league", [&] { gemm(a, transposed(b), c); }});
    if (on.cpu.mkl) work.contenders.push_back(mkl_int8(*on.cpu.mkl, n, a.data(), b.data(), c.data()));
    if (on.cublas_lt) work.contenders.push_back(on.cublas_lt->byte_gemm(on.where, n, a.data(), b.data(), c.data()));
    if (on.pytorch) work.contenders.push_back(on.pytorch->solve({a, b}, {c}, "byte_gemm"));
    run(work);
  });
}

void add_float8(const context& on, int n) {
  add(detail::join("gemm float8 ", n, "^3"), [=](const measure& run) {
    auto a = random_tensor<float8_e4m3>(1, 1, n, n);
    auto b = random_tensor<float8_e4m3>(2, 1, n, n);
    const auto samples = sample_products(a, to_device(device::host(), transposed(b)));
    a = to_device(on.where, a);
    b = to_device(on.where, b);
    tensor<bfloat16, 3> c(on.where, 1, n, n);
    // Hopper's sums of a stage keep about 14 bits, for league and cuBLAS alike. That is within what TF32 is allowed.
    const auto is_right = [&] { return admit_product(samples, to_vector(c), true); };
    const arithmetic precision = on.where.kind() == device_kind::cpu ? arithmetic::f32 : arithmetic::bytes;
    workload work{precision, 2.0 * n * n * n, 4.0 * n * n, 2.0 * n * n, [&] { poison(c); }, is_right, {}};
    work.contenders.push_back({"league", [&] { gemm(a, transposed(b), c); }});
    if (on.cublas_lt) work.contenders.push_back(on.cublas_lt->byte_gemm(on.where, n, a.data(), b.data(), c.data()));
    if (on.pytorch && !on.where.is_host()) work.contenders.push_back(on.pytorch->solve({a, b}, {c}, "byte_gemm"));
    run(work);
  });
}

// The elements have 53 bits each, and rows span about 20 more. The rate counts double's operations.
void add_emulated(const context& on, int n) {
  add(detail::join("gemm_emulated double ", n, "^3"), [=](const measure& run) {
    auto a = random_tensor<double>(1, 1, n, n);
    auto b = random_tensor<double>(2, 1, n, n);
    for (double* const x : {a.data(), b.data()}) std::for_each(x, x + a.size(), [](double& value) { value /= 3; });
    const auto samples = sample_products(a, b);
    a = to_device(on.where, a);
    b = to_device(on.where, b);
    tensor<double, 3> c(on.where, 1, n, n);
    const auto is_right = [&] { return admit_product(samples, to_vector(c), false); };
    workload work{arithmetic::f64, 2.0 * n * n * n, 24.0 * n * n, 8.0 * n * n, [&] { poison(c); }, is_right, {}};
    work.contenders = {{"league", [&] { gemm_emulated(a, b, c); }},
                       {"league, 53 bits", [&] { gemm_emulated(a, b, c, {53}); }},
                       {"league's gemm", [&] { gemm(a, b, c); }}};
    work.contenders[1].is_peer = work.contenders[2].is_peer = false;
    if (on.cpu.mkl) {
      work.contenders.push_back(
          {"MKL", [&, dgemm = cblas::gemm<double>(*on.cpu.mkl, {n, n, n})] { dgemm(a.data(), b.data(), c.data()); }});
    }
    if (on.cublas) work.contenders.push_back(on.cublas->gemm(1, {n, n, n}, false, a.data(), b.data(), c.data()));
    if (on.pytorch) work.contenders.push_back(on.pytorch->solve({a, b}, {c}, "gemm", 0, 0, 0));
    run(work);
  });
}

}  // namespace

void add_workloads(const settings& run) {
  const context on{run.where, cpu_peers(run), cuda_library::cublas(run), cuda_library::cublas_lt(run),
                   python_peer::open(run, "PyTorch")};
  const bool is_gpu = run.where.kind() != device_kind::cpu;
  const auto usual = run.tiny ? std::vector{80} : (is_gpu ? std::vector{2048, 8192} : std::vector{2000});
  for (const int n : run.sizes.empty() ? usual : run.sizes) {
    add_int8(on, n);
    add_float8(on, n);
    add_emulated(on, n);
  }
}

}  // namespace league::bench
