// Small, skinny, odd and transposed products, beside OpenBLAS, MKL, cuBLAS and PyTorch.
#include <league/blas.hpp>
#include <league/gemm.hpp>

#include "peers/cpu.hpp"
#include "peers/cuda.hpp"
#include "peers/python.hpp"
#include "support/product_reference.hpp"

namespace league::bench {
namespace {

constexpr int rounds = 3;

struct all_peers : cpu_peers {
  std::optional<cuda_library> cublas;
  std::optional<python_peer> pytorch;

  explicit all_peers(const settings& run)
      : cpu_peers(run), cublas(cuda_library::cublas(run)), pytorch(python_peer::open_for_vendor(run)) {}

  template <class T>
  void add_pytorch(workload& work, product_shape s, view<T, 2> a, view<T, 2> b, view<T, 2> c) const {
    if (!pytorch) return;
    work.contenders.push_back(pytorch->solve({s.transposes_a ? transposed(a) : a, s.transposes_b ? transposed(b) : b},
                                             {c}, "gemm", s.transposes_a ? 1 : 0, s.transposes_b ? 1 : 0, 0));
  }
};

template <class T>
constexpr const char* type_name = std::is_same_v<T, float> ? "float" : "double";

template <class T>
constexpr arithmetic precision = std::is_same_v<T, float> ? arithmetic::f32 : arithmetic::f64;

// A random matrix that is stored by rows, or else as its transpose.
template <class T>
struct operand {
  tensor<T, 3> values;
  tensor<T, 2> stored;
  view<T, 2> matrix;

  operand(device where, std::uint64_t seed, int rows, int cols, bool is_transposed)
      : values(random_tensor<T>(seed, 1, rows, cols)),
        stored(where, is_transposed ? cols : rows, is_transposed ? rows : cols),
        matrix(is_transposed ? transposed(stored) : stored.view()) {
    league::copy(reshaped(values, rows, cols), matrix);
  }
};

// `add_contenders` gets the workload and the three matrices.
template <class T, class Add>
void add_product(const std::string& name, device where, product_shape s, const Add& add_contenders) {
  const auto body = [=](const measure& run) {
    const operand<T> a(where, 1, s.m, s.k, s.transposes_a);
    const operand<T> b(where, 2, s.k, s.n, s.transposes_b);
    tensor<T, 2> c(where, s.m, s.n);
    const auto samples = sample_products(a.values, b.values);
    const auto is_right = [&] { return admit_product(samples, to_vector(c), false); };
    const auto bytes = static_cast<double>(sizeof(T) * (a.matrix.size() + b.matrix.size() + c.size()));
    workload work{
        precision<T>, 2.0 * s.m * s.n * s.k, bytes, 1.0 * c.size() * sizeof(T), [&] { poison(c); }, is_right, {}};
    add_contenders(work, a.matrix, b.matrix, c.view());
    run(work);
  };
  add(name, body, rounds);
}

template <class T>
void add_gemm(device where, const all_peers& peers, product_shape s) {
  const std::string name = detail::join("gemm ", type_name<T>, " ", s.transposes_a ? "T" : "N",
                                        s.transposes_b ? "T " : "N ", s.m, "x", s.n, "x", s.k);
  add_product<T>(name, where, s, [=](workload& work, view<T, 2> a, view<T, 2> b, view<T, 2> c) {
    work.contenders.push_back({"league", [=] { gemm(a, b, c); }});
    for (const library& blas : peers.all()) {
      work.contenders.push_back(
          {blas.name(), [=, call = cblas::gemm<T>(blas, s)] { call(a.data(), b.data(), c.data()); }});
    }
    if (peers.cublas) work.contenders.push_back(peers.cublas->gemm(1, s, false, a.data(), b.data(), c.data()));
    peers.add_pytorch(work, s, a, b, c);
  });
}

void add_gemv(device where, const all_peers& peers, int m, int n, bool is_transposed) {
  const product_shape s{m, 1, n, is_transposed, false};
  const std::string name = detail::join("gemv double ", is_transposed ? "T " : "N ", m, "x", n);
  add_product<double>(name, where, s, [=](workload& work, view<double, 2> a, view<double, 2> b, view<double, 2> c) {
    work.contenders.push_back({"league", [a, x = reshaped(b, n), y = reshaped(c, m)] { gemv(1, a, x, 0, y); }});
    for (const library& blas : peers.all())
      work.contenders.push_back(cblas::gemv(blas, s, a.data(), b.data(), c.data()));
    if (peers.cublas) work.contenders.push_back(peers.cublas->gemv(s, a.data(), b.data(), c.data()));
    peers.add_pytorch(work, s, a, b, c);
  });
}

// On the host, where the result can be stored.
void add_dot(const cpu_peers& peers, int n) {
  add_product<double>(
      detail::join("dot double ", n), device::host(), {1, 1, n},
      [=](workload& work, view<double, 2> a, view<double, 2> b, view<double, 2> c) {
        work.contenders.push_back({"league", [c, x = reshaped(a, n), y = reshaped(b, n)] { c(0, 0) = dot(x, y); }});
        for (const library& blas : peers.all())
          work.contenders.push_back(cblas::dot(blas, n, a.data(), b.data(), c.data()));
      });
}

}  // namespace

void add_workloads(const settings& run) {
  const all_peers peers(run);
  const int large = run.tiny ? 50 : 2000;
  const int odd = run.tiny ? 31 : 511;
  const int longest = run.tiny ? 300 : 100'000;
  const product_shape shapes[] = {{4, 4, 4},
                                  {16, 16, 16},
                                  {33, 33, 33},
                                  {64, 64, 64},
                                  {97, 101, 103},
                                  {odd, odd + 2, odd - 2},
                                  {4, large, large},
                                  {large, 4, large},
                                  {large, large, 4},
                                  {32, large, large},
                                  {large, 32, large},
                                  {large, large, 32},
                                  {16, 16, longest},
                                  {longest, 8, 8},
                                  {32, 32, 32, true, false},
                                  {32, 32, 32, false, true},
                                  {odd, odd, odd, true, false},
                                  {odd, odd, odd, false, true},
                                  {odd, odd, odd, true, true},
                                  {16, 16, longest, true, false},
                                  {8, large, large, false, true}};
  for (const product_shape s : shapes) {
    add_gemm<float>(run.where, peers, s);
    add_gemm<double>(run.where, peers, s);
  }
  for (const bool is_transposed : {false, true}) {
    for (const auto& [m, n] : {std::pair{8, 8}, {100, 100}, {3, longest}, {longest, 3}})
      add_gemv(run.where, peers, m, n, is_transposed);
  }
  if (!run.where.is_host()) return;
  for (const int n : {100, 1000, longest}) add_dot(peers, n);
}

}  // namespace league::bench
