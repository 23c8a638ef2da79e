// league's SpMV, for table.py. Each workload makes a plan and one product.
#include <league/spmv.hpp>

#include "program.hpp"

namespace league::bench::counts {

int run(const std::string& workload, int n) {
  const stencil pattern(n);
  const std::vector<double> values = draws<double>(pattern.entries(), 16);
  const std::vector<double> x = draws<double>(pattern.rows(), 16, 2);
  std::vector<double> expected(x.size());
  for (int row = 0; row < pattern.rows(); ++row) {
    for (int e = pattern.offsets[row]; e < pattern.offsets[row + 1]; ++e)
      expected[row] += values[e] * x[pattern.columns[e]];
  }
  spmv_plan_options options{spmv_kernel::blocked};
  if (workload == "spmv_merge_path") options.kernel = spmv_kernel::merge_path;
  if (workload == "spmv_rows") options.kernel = spmv_kernel::rows;
  const csr_matrix<double> a(pattern.rows(), pattern.rows(), on_gpu(pattern.offsets), on_gpu(pattern.columns),
                             on_gpu(values));
  tensor<double, 1> y(a.where(), a.rows());
  const spmv_plan plan(a, options);
  spmv(1, plan, on_gpu(x), 0, y);
  return to_vector(y) == expected ? pattern.entries() : 0;
}

}  // namespace league::bench::counts
