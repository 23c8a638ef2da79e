// Products with quantised weights, beside league's own with the weights widened, and MKL, OpenBLAS, cuBLAS and PyTorch.
#include <league/quantized.hpp>

#include "peers/cpu.hpp"
#include "peers/cuda.hpp"
#include "peers/python.hpp"
#include "support/data.hpp"

namespace league::bench {
namespace {

// A build for ptxsim leaves the other formats to the unit tests, and dense products to gemm's benchmark.
#ifdef LEAGUE_TEST_FEW_KERNELS
constexpr bool has_few_kernels = true;
#else
constexpr bool has_few_kernels = false;
#endif

struct context {
  device where;
  cpu_peers cpu;
  std::optional<cuda_library> cublas;
  std::optional<python_peer> pytorch;
};

// Some elements of x w', among them the first and the last.
template <class T>
class sampled_product {
 public:
  sampled_product(const tensor<T, 2>& x, const tensor<float, 2>& w) {
    const index_t n = w.extent(0);
    const index_t size = x.extent(0) * n;
    for (int s = 0; s < 200; ++s) {
      const index_t at = s < 2 ? s * (size - 1) : static_cast<index_t>(random_word(3, s) % size);
      reference_sum sum;
      double squares = 0;
      double total = 0;
      for (index_t k = 0; k < w.extent(1); ++k) {
        const auto left = static_cast<float>(x(at / n, k));
        sum.add(left, w(at % n, k));
        squares += std::pow(double{left} * w(at % n, k), 2);
        total += std::fabs(double{left} * w(at % n, k));
      }
      // Each weight may be rounded to T, and its scale too. Those errors are independent: eight deviations bound them.
      samples_.push_back({at, sum, std::min(1.0, 4 * std::sqrt(squares) / total) * epsilon<T>});
    }
  }

  bool admits(const std::vector<T>& y) const {
    return std::none_of(y.begin(), y.end(), [](T value) { return std::isnan(static_cast<float>(value)); }) &&
           std::all_of(samples_.begin(), samples_.end(),
                       [&](const sample& s) { return s.sum.admits(y[s.at], s.loss); });
  }

 private:
  struct sample {
    index_t at;
    reference_sum sum;
    double loss;
  };

  std::vector<sample> samples_;
};

template <class Format, class T>
void add_product(const context& on, const char* format, product_shape s) {
  const char* const type = std::is_same_v<T, float> ? "float" : "bfloat16";
  add(detail::join("quantized ", format, " ", type, " ", s.m, "x", s.n, "x", s.k), [=](const measure& run) {
    // PyTorch's int8 has a scale for each row.
    const quantize_options options{std::is_same_v<Format, int8> ? s.k : 0};
    auto q = quantize<Format>(random_tensor<float>(1, s.n, s.k), options);
    auto x = random_tensor<T>(2, s.m, s.k);
    tensor<float, 2> exact(device::host(), s.n, s.k);
    dequantize(q, exact);
    tensor<T, 2> wide(device::host(), s.n, s.k);
    std::transform(exact.data(), exact.data() + exact.size(), wide.data(), [](float w) { return T(w); });
    const sampled_product<T> samples(x, exact);
    const auto codes = to_device(device::host(), q.codes());
    exact = {};
    q = to_device(on.where, q);
    x = to_device(on.where, x);
    wide = to_device(on.where, wide);
    tensor<T, 2> y(on.where, s.m, s.n);

    const auto packed = static_cast<double>(codes.size() + q.scales().size() * sizeof(typename Format::scale_type));
    const auto written = static_cast<double>(y.size() * sizeof(T));
    const bool on_matrix_units = sizeof(T) == 2 && on.where.kind() != device_kind::cpu;
    workload work{on_matrix_units ? arithmetic::bf16 : arithmetic::f32,
                  2.0 * s.m * s.n * s.k,
                  packed + static_cast<double>(x.size() * sizeof(T)) + written,
                  written,
                  [&] { poison(y); },
                  [&] { return samples.admits(to_vector(y)); },
                  {}};
    auto& list = work.contenders;
    list.push_back({"league", [&] { gemm(x, transposed(q), y); }});
    if constexpr (!has_few_kernels) {
      list.push_back({detail::join("league ", type), [&] { gemm(x, transposed(wide), y); }});
      list.back().is_peer = false;
    }
    const product_shape turned{s.m, s.n, s.k, false, true};
    if (on.cublas) list.push_back(on.cublas->gemm(1, turned, false, x.data(), wide.data(), y.data()));
    if constexpr (std::is_same_v<T, float>) {
      for (const library& blas : on.cpu.all())
        list.push_back(
            {blas.name(), [&, one = cblas::gemm<T>(blas, turned)] { one(x.data(), wide.data(), y.data()); }});
    }
    if constexpr (detail::is_integer_format<Format> && sizeof(T) == 2) {
      if (on.pytorch)
        list.push_back(on.pytorch->solve({x, codes, q.scales()}, {y}, "weight_only", Format::bits, q.block_size()));
    }
    run(work);
  });
}

// quantize includes its result's allocation. Each is checked by the other: no weight is further off than the widest gap
// between codes allows.
template <class Format>
void add_conversions(const context& on, const char* format, int n, float most_error) {
  for (const bool is_forward : {true, false}) {
    add(detail::join(is_forward ? "quantize " : "dequantize ", format, " float ", n, "^2"), [=](const measure& run) {
      const auto given = random_tensor<float>(1, n, n);
      const auto w = to_device(on.where, given);
      auto q = quantize<Format>(w);
      tensor<float, 2> out(on.where, n, n);
      const auto is_right = [&] {
        if (is_forward) dequantize(q, out);
        const std::vector<float> got = to_vector(out);
        return std::equal(got.begin(), got.end(), given.data(),
                          [&](float a, float b) { return std::fabs(a - b) <= most_error; });
      };
      const auto reset = [&] {
        if (is_forward) q = {};
        poison(out);
      };
      const double packed = Format::bits / 8.0 * n * n;
      workload work{arithmetic::f32, 0, 4.0 * n * n + packed, is_forward ? packed : 4.0 * n * n, reset, is_right, {}};
      work.contenders.push_back({"league", [&] { is_forward ? void(q = quantize<Format>(w)) : dequantize(q, out); }});
      run(work);
    });
  }
}

}  // namespace

void add_workloads(const settings& run) {
  const context on{run.where, cpu_peers(run), cuda_library::cublas(run), python_peer::open(run, "PyTorch")};
  const bool is_gpu = run.where.kind() != device_kind::cpu;
  // The largest is beyond the last cache even at 4 bits.
  std::vector<product_shape> shapes{{1, 4096, 4096}, {1, 14336, 8192}, {16, 4096, 4096}, {512, 4096, 4096}};
  if (is_gpu) shapes.insert(shapes.end(), {{1, 28672, 8192}, {16, 28672, 8192}, {64, 8192, 8192}, {4096, 8192, 8192}});
  if (run.tiny) shapes = {{1, 128, 256}, {72, 128, 256}};
  if (!run.sizes.empty()) shapes.clear();
  for (const int n : run.sizes) shapes.insert(shapes.end(), {{1, n, n}, {16, n, n}, {64, n, n}, {128, n, n}});
  for (const product_shape s : shapes) {
    add_product<int4, bfloat16>(on, "int4", s);
    add_product<nf4, bfloat16>(on, "nf4", s);
#ifndef LEAGUE_TEST_FEW_KERNELS
    add_product<mxfp4, bfloat16>(on, "mxfp4", s);
    add_product<int8, bfloat16>(on, "int8", s);
    add_product<int4, float>(on, "int4", s);
#endif
  }
  add_conversions<int4>(on, "int4", run.tiny ? 100 : 4096, 0.072F);
  add_conversions<nf4>(on, "nf4", run.tiny ? 100 : 4096, 0.152F);
}

}  // namespace league::bench
