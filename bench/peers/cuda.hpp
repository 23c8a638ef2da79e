// cuBLAS, cuSPARSE and cuSOLVER. They run in the device's primary context, which is libomptarget's too, so they take
// league's pointers. Each call waits for the device.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

#include <league/core/csr.hpp>

#include "peers/cuda_driver.hpp"
#include "support/product_shape.hpp"

namespace league::bench {

// cudaDataType
template <class T>
inline constexpr int cuda_type =
    detail::is_complex<T> ? (sizeof(T) == 8 ? 4 : 5) : 1;  // complex float and double, double
template <>
inline constexpr int cuda_type<float> = 0;
template <>
inline constexpr int cuda_type<half> = 2;
template <>
inline constexpr int cuda_type<bfloat16> = 14;
template <>
inline constexpr int cuda_type<float8_e4m3> = 28;
template <>
inline constexpr int cuda_type<std::int8_t> = 3;
template <>
inline constexpr int cuda_type<std::int32_t> = 10;

// The libraries read scalars through host pointers.
template <class T>
inline const T cuda_one = detail::convert<T>(1.0);
template <class T>
inline const T cuda_zero = detail::convert<T>(0.0);

class cuda_library {
 public:
  static constexpr int plain = 0;
  static constexpr int transposed = 1;

  static std::optional<cuda_library> cublas(const settings& run) {
    constexpr int sums_in_full = 16;  // CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
    auto found = open(run, "cuBLAS", "cublas", "Create_v2", {"libcublas.so.13", "libcublas.so.12"});
    if (found) found->code_.call("cublasSetMathMode", found->handle_, sums_in_full);
    return found;
  }

  static std::optional<cuda_library> cublas_lt(const settings& run) {
    return open(run, "cuBLASLt", "cublasLt", "Create", {"libcublasLt.so.13", "libcublasLt.so.12"});
  }

  static std::optional<cuda_library> cusparse(const settings& run) {
    return open(run, "cuSPARSE", "cusparse", "Create", {"libcusparse.so.12"});
  }

  static std::optional<cuda_library> cusolver(const settings& run) {
    return open(run, "cuSOLVER", "cusolver", "DnCreate", {"libcusolver.so.12", "libcusolver.so.11"});
  }

  // A call that takes the handle first. The other arguments must have exactly its parameters' types.
  template <class... Arguments>
  contender waiting(const std::string& symbol, Arguments... arguments) const {
    return {code_.name(), driver_.waiting(code_.bind(symbol, handle_, arguments...))};
  }

  // The same with no wait.
  template <class... Arguments>
  auto queued(const std::string& symbol, Arguments... arguments) const {
    return code_.bind(symbol, handle_, arguments...);
  }

  // c = a b for `count` row-major products with no gaps, as the column-major c' = b' a'.
  template <class T>
  contender gemm(int count, product_shape s, bool tf32, const T* a, const T* b, T* c) const {
    using scalar = std::conditional_t<detail::is_complex<T>, T, detail::accumulator_t<T>>;
    const int compute = std::is_same_v<detail::real_t<T>, double> ? 70 : (tf32 ? 77 : 68);  // 64F, 32F_FAST_TF32, 32F
    constexpr int type = cuda_type<T>;
    constexpr int default_algorithm = -1;
    const int turn_a = s.transposes_a ? transposed : plain;
    const int turn_b = s.transposes_b ? transposed : plain;
    const int pitch_a = s.transposes_a ? s.m : s.k;
    const int pitch_b = s.transposes_b ? s.k : s.n;
    if (count == 1) {
      return waiting("cublasGemmEx", turn_b, turn_a, s.n, s.m, s.k, &cuda_one<scalar>, b, type, pitch_b, a, type,
                     pitch_a, &cuda_zero<scalar>, c, type, s.n, compute, default_algorithm);
    }
    return waiting("cublasGemmStridedBatchedEx", turn_b, turn_a, s.n, s.m, s.k, &cuda_one<scalar>, b, type, pitch_b,
                   1LL * s.k * s.n, a, type, pitch_a, 1LL * s.m * s.k, &cuda_zero<scalar>, c, type, s.n,
                   1LL * s.m * s.n, count, compute, default_algorithm);
  }

  // cuBLASLt's c = a b', of side n, by the algorithm of its own choice.
  template <class T, class C>
  contender byte_gemm(device where, int n, const T* a, const T* b, C* c) const {
    using sum = detail::gemm_sum_t<T>;
    constexpr int compute = std::is_integral_v<T> ? 72 : 68;  // 32I, 32F
    constexpr int turns_first = 3;                            // CUBLASLT_MATMUL_DESC_TRANSA
    constexpr std::size_t work_bytes = 32 << 20;
    const auto side = static_cast<std::uint64_t>(n);
    const auto product = descriptor("cublasLtMatmulDescCreate", "cublasLtMatmulDescDestroy", compute, cuda_type<sum>);
    code_.call("cublasLtMatmulDescSetAttribute", product.get(), turns_first, &transposed, sizeof transposed);
    const auto layout = [&](int type) {
      return descriptor("cublasLtMatrixLayoutCreate", "cublasLtMatrixLayoutDestroy", type, side, side, std::int64_t{n});
    };
    const auto in = layout(cuda_type<T>);
    const auto out = layout(cuda_type<C>);
    const auto work = std::make_shared<tensor<char, 1>>(where, work_bytes);
    void* const none = nullptr;
    const contender call = waiting("cublasLtMatmul", product.get(), &cuda_one<sum>, b, in.get(), a, in.get(),
                                   &cuda_zero<sum>, c, out.get(), c, out.get(), none, work->data(), work_bytes, none);
    return {call.name, [run = call.run, product, in, out, work] { run(); }};
  }

  // y = a x, where a is m by k.
  contender gemv(product_shape s, const double* a, const double* x, double* y) const {
    const int rows = s.transposes_a ? s.m : s.k;
    return waiting("cublasDgemv_v2", s.transposes_a ? plain : transposed, rows, s.transposes_a ? s.k : s.m,
                   &cuda_one<double>, a, rows, x, 1, &cuda_zero<double>, y, 1);
  }

  contender axpy(int n, const double* alpha, const double* x, double* y) const {
    return waiting("cublasDaxpy_v2", n, alpha, x, 1, y, 1);
  }

  contender dot(int n, const double* x, const double* y, double* result) const {
    return waiting("cublasDdot_v2", n, x, 1, y, 1, result);
  }

  // Each of its algorithms for CSR.
  template <class T>
  std::vector<contender> spmv(csr_view<T> a, const T* x, T* y) const {
    const auto in = descriptor("cusparseCreateDnVec", "cusparseDestroyDnVec", a.cols(), x, cuda_type<T>);
    const auto out = descriptor("cusparseCreateDnVec", "cusparseDestroyDnVec", a.rows(), y, cuda_type<T>);
    return {sparse_product<T>("cusparseSpMV", "ALG1", 2, a, in, out, plain),
            sparse_product<T>("cusparseSpMV", "ALG2", 3, a, in, out, plain)};
  }

  // Those for row-major b and c. The third takes no 16-bit types.
  template <class T, class Sum>
  std::vector<contender> spmm(csr_view<T> a, const T* b, Sum* c, index_t width) const {
    constexpr int by_rows = 2;
    const auto in =
        descriptor("cusparseCreateDnMat", "cusparseDestroyDnMat", a.cols(), width, width, b, cuda_type<T>, by_rows);
    const auto out =
        descriptor("cusparseCreateDnMat", "cusparseDestroyDnMat", a.rows(), width, width, c, cuda_type<Sum>, by_rows);
    std::vector all{sparse_product<Sum>("cusparseSpMM", "ALG2", 6, a, in, out, plain, plain)};
    if (sizeof(T) > 2) all.push_back(sparse_product<Sum>("cusparseSpMM", "ALG3", 12, a, in, out, plain, plain));
    return all;
  }

 private:
  friend class cusparse_peer;

  cuda_library(const library& code, const cuda_driver& driver, void* handle)
      : code_(code), driver_(driver), handle_(handle) {}

  static std::optional<cuda_library> open(const settings& run, const char* name, const std::string& prefix,
                                          const char* create, std::initializer_list<const char*> files) {
    if (!run.peers || run.where.kind() != device_kind::nvidia) return std::nullopt;
    const auto driver = cuda_driver::open();
    const auto code = library::open(name, files);
    if (!driver || !code) return std::nullopt;
    void* handle = nullptr;
    if (const int status = code->get<int(void**)>(prefix + create)(&handle); status != 0) {
      note(name, detail::join("does not start (status ", status, "); it may be newer than the driver"));
      return std::nullopt;
    }
    int major = 0;
    int minor = 0;
    code->call(prefix + "GetProperty", 0, &major);
    code->call(prefix + "GetProperty", 1, &minor);
    note(name, detail::join(major, ".", minor));
    return cuda_library(*code, *driver, handle);
  }

  // Its analysis of the matrix is untimed, as league's plan is. cuSPARSE has one for SpMV since CUDA 12.4.
  template <class Sum, class T, class... Turns>
  contender sparse_product(const std::string& symbol, const char* label, int algorithm, csr_view<T> a,
                           const std::shared_ptr<void>& in, const std::shared_ptr<void>& out, Turns... turns) const {
    constexpr int index_32 = 2;
    constexpr int zero_based = 0;
    const auto matrix =
        descriptor("cusparseCreateCsr", "cusparseDestroySpMat", a.rows(), a.cols(), a.nonzeros(), a.offsets().data(),
                   a.columns().data(), a.values().data(), index_32, index_32, zero_based, cuda_type<T>);
    const auto bound = [=, code = code_, handle = handle_](const char* step, auto* last) {
      return code.bind(symbol + step, handle, turns..., &cuda_one<Sum>, matrix.get(), in.get(), &cuda_zero<Sum>,
                       out.get(), cuda_type<Sum>, algorithm, last);
    };
    const auto work = std::make_shared<tensor<char, 1>>();
    const auto product = std::make_shared<std::function<void()>>();
    // Not now, so that an algorithm that refuses the matrix fails alone.
    const auto analyse = [=, where = a.where(), driver = driver_, has_analysis = code_.has(symbol + "_preprocess")] {
      if (*product) return;
      std::size_t bytes = 0;
      bound("_bufferSize", &bytes)();
      *work = tensor<char, 1>(where, bytes + 1);
      if (has_analysis) driver.waiting(bound("_preprocess", work->data()))();
      *product = driver.waiting(bound("", work->data()));
    };
    return {detail::join(code_.name(), " ", label), [product] { (*product)(); }, analyse};
  }

  template <class... Arguments>
  std::shared_ptr<void> descriptor(const char* create, const char* destroy, Arguments... arguments) const {
    void* made = nullptr;
    code_.call(create, &made, arguments...);
    return {made, code_.get<int(void*)>(destroy)};
  }

  library code_;
  cuda_driver driver_;
  void* handle_;
};

}  // namespace league::bench
