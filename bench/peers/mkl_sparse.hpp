// MKL's triangular solves, smoother, ILU(0) and product of sparse matrices, in double. Its inspector is not timed.
#pragma once

#include <league/copy.hpp>
#include <league/core/triangular_options.hpp>

#include "peers/cpu.hpp"

namespace league::bench {

class mkl_sparse {
 public:
  static std::optional<mkl_sparse> open(const settings& run) {
    const auto code = run.peers && run.where.is_host() ? open_mkl() : std::nullopt;
    return code ? std::optional(mkl_sparse(*code)) : std::nullopt;
  }

  // Its upper solve is wrong if x holds NaNs beforehand, so x is cleared, untimed.
  contender solve(csr_view<double> a, triangular_options options, const double* b, double* x) const {
    const description triangle{23, options.upper ? 41 : 40, options.unit_diagonal ? 51 : 50};
    const auto matrix = handle_of(a);
    code_.call("mkl_sparse_set_sv_hint", matrix.get(), not_transposed, triangle, expected_calls);
    code_.call("mkl_sparse_optimize", matrix.get());
    return {
        "MKL",
        [matrix, call = code_.bind("mkl_sparse_d_trsv", not_transposed, 1.0, matrix.get(), triangle, b, x)] { call(); },
        [=] { std::fill_n(x, a.rows(), 0.0); }};
  }

  // Of a symmetric matrix, from the x that is given.
  contender smooth(csr_view<double> a, const double* b, double* x) const {
    const description symmetric{21, 42, 50};
    const auto matrix = handle_of(a);
    code_.call("mkl_sparse_set_symgs_hint", matrix.get(), not_transposed, symmetric, expected_calls);
    code_.call("mkl_sparse_optimize", matrix.get());
    return {"MKL", [matrix, call = code_.bind("mkl_sparse_d_symgs", not_transposed, matrix.get(), symmetric, 1.0, b,
                                              x)] { call(); }};
  }

  // dcsrilu0 numbers from 1, and takes its settings in the arrays of MKL's GMRES.
  contender ilu0(csr_view<double> a, double* factors) const {
    const auto from_one = [](view<const std::int32_t, 1> indices) {
      auto numbers = std::make_shared<std::vector<std::int32_t>>(to_vector(indices));
      for (std::int32_t& number : *numbers) ++number;
      return numbers;
    };
    const auto function =
        code_.get<void(const int*, const double*, const int*, const int*, double*, const int*, const double*, int*)>(
            "dcsrilu0");
    return {"MKL", [=, offsets = from_one(a.offsets()), columns = from_one(a.columns())] {
              const auto rows = static_cast<int>(a.rows());
              const int whole_settings[128] = {};
              const double real_settings[128] = {};
              int status = 0;
              function(&rows, a.values().data(), offsets->data(), columns->data(), factors, whole_settings,
                       real_settings, &status);
              if (status != 0) detail::fail<error>("dcsrilu0 returned ", status);
            }};
  }

  // With sorted columns. Each run first frees the last one's result, which is copied to `c` untimed.
  contender multiply(csr_view<double> a, csr_view<double> b, csr_matrix<double>& c) const {
    const auto product = std::make_shared<std::shared_ptr<void>>();
    const auto run = [product, code = code_, left = handle_of(a), right = handle_of(b)] {
      product->reset();
      void* made = nullptr;
      code.call("mkl_sparse_spmm", not_transposed, left.get(), right.get(), &made);
      product->reset(made, code.get<int(void*)>("mkl_sparse_destroy"));
      code.call("mkl_sparse_order", made);
    };
    const auto fetch = [product, code = code_, &c] {
      int base = 0;
      int rows = 0;
      int cols = 0;
      std::int32_t* starts = nullptr;
      std::int32_t* ends = nullptr;
      std::int32_t* columns = nullptr;
      double* values = nullptr;
      code.call("mkl_sparse_d_export_csr", product->get(), &base, &rows, &cols, &starts, &ends, &columns, &values);
      const device host = device::host();
      std::vector<std::int32_t> offsets(starts, starts + rows);
      offsets.push_back(ends[rows - 1]);
      c = {rows, cols, to_device(host, view_of(offsets)), to_device(host, view_of(host, columns, offsets.back())),
           to_device(host, view_of(host, values, offsets.back()))};
    };
    return {"MKL", run, [] {}, fetch};
  }

 private:
  struct description {
    int type;
    int mode;
    int diagonal;
  };

  static constexpr int not_transposed = 10;
  static constexpr int expected_calls = 1000;

  explicit mkl_sparse(const library& code) : code_(code) {}

  std::shared_ptr<void> handle_of(csr_view<double> a) const {
    constexpr int zero_based = 0;
    void* made = nullptr;
    code_.call("mkl_sparse_d_create_csr", &made, zero_based, static_cast<int>(a.rows()), static_cast<int>(a.cols()),
               a.offsets().data(), a.offsets().data() + 1, a.columns().data(), a.values().data());
    return {made, code_.get<int(void*)>("mkl_sparse_destroy")};
  }

  library code_;
};

}  // namespace league::bench
