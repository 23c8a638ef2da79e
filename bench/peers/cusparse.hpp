// cuSPARSE's triangular solve, ILU(0) and product of sparse matrices, in double. Analyses and buffers are made before
// the first run, untimed, so that one which is refused fails alone.
#pragma once

#include <league/copy.hpp>
#include <league/core/triangular_options.hpp>

#include "peers/cuda.hpp"

namespace league::bench {

class cusparse_peer {
 public:
  static std::optional<cusparse_peer> open(const settings& run) {
    const auto found = cuda_library::cusparse(run);
    return found ? std::optional(cusparse_peer(*found)) : std::nullopt;
  }

  contender solve(csr_view<double> a, triangular_options options, const double* b, double* x) const {
    return lazily([=, on = *this](workspace& work) {
      const auto matrix = on.matrix_of(a);
      const int attributes[] = {options.upper ? 1 : 0, options.unit_diagonal ? 1 : 0};  // fill mode, diagonal type
      for (const int i : {0, 1})
        on.code().call("cusparseSpMatSetAttribute", matrix.get(), i, attributes + i, sizeof(int));
      const auto in = on.cuda_.descriptor("cusparseCreateDnVec", "cusparseDestroyDnVec", a.rows(), b, type);
      const auto out = on.cuda_.descriptor("cusparseCreateDnVec", "cusparseDestroyDnVec", a.rows(), x, type);
      const auto plan = on.cuda_.descriptor("cusparseSpSV_createDescr", "cusparseSpSV_destroyDescr");
      work.handles = {matrix, in, out, plan};
      const auto step = [&](const char* name, auto... last) {
        return on.cuda_
            .waiting(name, plain, &cuda_one<double>, matrix.get(), in.get(), out.get(), type, usual, plan.get(),
                     last...)
            .run;
      };
      std::size_t bytes = 0;
      step("cusparseSpSV_bufferSize", &bytes)();
      step("cusparseSpSV_analysis", work.reserve(0, a.where(), bytes))();
      return step("cusparseSpSV_solve");
    });
  }

  // It works in place, so each run first copies the values, as league does.
  contender ilu0(csr_view<double> a, double* factors) const {
    return lazily([=, on = *this](workspace& work) {
      constexpr int by_levels = 1;
      const auto kind = on.cuda_.descriptor("cusparseCreateMatDescr", "cusparseDestroyMatDescr");
      const auto plan = on.cuda_.descriptor("cusparseCreateCsrilu02Info", "cusparseDestroyCsrilu02Info");
      work.handles = {kind, plan};
      const auto step = [&](const char* name, auto... last) {
        return on.cuda_
            .waiting(name, static_cast<int>(a.rows()), static_cast<int>(a.nonzeros()), kind.get(), factors,
                     a.offsets().data(), a.columns().data(), plan.get(), last...)
            .run;
      };
      const auto renew = [=] { copy(a.values(), view_of(a.where(), factors, a.nonzeros())); };
      renew();
      int bytes = 0;
      step("cusparseDcsrilu02_bufferSize", &bytes)();
      void* const buffer = work.reserve(0, a.where(), static_cast<std::size_t>(bytes));
      step("cusparseDcsrilu02_analysis", by_levels, buffer)();
      return [renew, factorise = step("cusparseDcsrilu02", by_levels, buffer)] {
        renew();
        factorise();
      };
    });
  }

  // Its buffers are kept from run to run, as league's scratch is. The result is allocated each time.
  contender multiply(csr_view<double> a, csr_view<double> b, csr_matrix<double>& c) const {
    return lazily([=, &c, on = *this](workspace& work) {
      work.handles = {on.matrix_of(a), on.matrix_of(b)};
      return [=, &c, &work] { on.multiply_once(work, a.where(), a.rows(), b.cols(), c); };
    });
  }

 private:
  static constexpr int plain = cuda_library::plain;
  static constexpr int type = cuda_type<double>;
  static constexpr int usual = 0;  // algorithm

  struct workspace {
    tensor<char, 1> buffers[2];
    std::vector<std::shared_ptr<void>> handles;
    std::function<void()> run;

    void* reserve(int i, device where, std::size_t bytes) {
      if (static_cast<std::size_t>(buffers[i].size()) <= bytes) buffers[i] = tensor<char, 1>(where, bytes + 1);
      return buffers[i].data();
    }
  };

  explicit cusparse_peer(const cuda_library& cuda) : cuda_(cuda) {}

  const library& code() const { return cuda_.code_; }

  template <class Prepare>
  contender lazily(const Prepare& prepare) const {
    const auto work = std::make_shared<workspace>();
    return {code().name(), [work] { work->run(); },
            [work, prepare] {
              if (!work->run) work->run = prepare(*work);
            }};
  }

  std::shared_ptr<void> matrix_of(index_t rows, index_t cols, index_t entries, const void* offsets, const void* columns,
                                  const void* values) const {
    constexpr int index_32 = 2;
    constexpr int zero_based = 0;
    return cuda_.descriptor("cusparseCreateCsr", "cusparseDestroySpMat", rows, cols, entries, offsets, columns, values,
                            index_32, index_32, zero_based, type);
  }

  std::shared_ptr<void> matrix_of(csr_view<double> a) const {
    return matrix_of(a.rows(), a.cols(), a.nonzeros(), a.offsets().data(), a.columns().data(), a.values().data());
  }

  void multiply_once(workspace& work, device where, index_t rows, index_t cols, csr_matrix<double>& c) const {
    c = {};
    tensor<std::int32_t, 1> offsets(where, rows + 1);
    const auto product = matrix_of(rows, cols, 0, offsets.data(), nullptr, nullptr);
    const auto plan = cuda_.descriptor("cusparseSpGEMM_createDescr", "cusparseSpGEMM_destroyDescr");
    const auto step = [&](const char* name, auto... last) {
      constexpr int insufficient_resources = 11;
      const auto call = [&](auto... arguments) { return code().get<int(decltype(arguments)...)>(name)(arguments...); };
      const int status =
          call(cuda_.handle_, plain, plain, &cuda_one<double>, work.handles[0].get(), work.handles[1].get(),
               &cuda_zero<double>, product.get(), type, usual, plan.get(), last...);
      if (status == insufficient_resources) throw declined("it has too many products for its memory");
      if (status != 0) detail::fail<error>(name, " returned ", status);
    };
    int buffer = 0;
    for (const char* name : {"cusparseSpGEMM_workEstimation", "cusparseSpGEMM_compute"}) {
      std::size_t bytes = 0;
      step(name, &bytes, static_cast<void*>(nullptr));
      step(name, &bytes, work.reserve(buffer++, where, bytes));
    }
    index_t entries = 0;
    code().call("cusparseSpMatGetSize", product.get(), &rows, &cols, &entries);
    tensor<std::int32_t, 1> columns(where, entries);
    tensor<double, 1> values(where, entries);
    code().call("cusparseCsrSetPointers", product.get(), offsets.data(), columns.data(), values.data());
    cuda_.driver_.waiting([&] { step("cusparseSpGEMM_copy"); })();
    c = {rows, cols, std::move(offsets), std::move(columns), std::move(values)};
  }

  cuda_library cuda_;
};

}  // namespace league::bench
