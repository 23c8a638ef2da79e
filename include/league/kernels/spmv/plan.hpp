// What an spmv_plan holds, and the analysis that makes it.
#pragma once

#include <league/kernels/spmv/blocked_matrix.hpp>
#include <league/kernels/spmv/run.hpp>
#include <league/kernels/spmv/survey.hpp>

namespace league::detail {

template <class T, class Index, class Offset>
struct plan_state {
  using matrix_view = csr_view<T, Index, Offset>;

  matrix_view source;
  matrix_view matrix;
  spmv_kernel kernel = spmv_kernel::rows;
  bool conjugates = false;
  bool copies_values = false;
  std::array<loan, 3> loans;
  transposed_pattern<Index, Offset> turned;
  mutable tensor<T, 1> values;  // if they are not the source's
  tensor<row_repeat, 1> repeats;
  blocked_matrix<number_t<T>> blocks;

  template <class Unit>
  void build(const site<Unit>& at, const matrix_view& a, const spmv_plan_options& options) {
    source = matrix = a;
    loans = {loan(a.offsets()), loan(a.columns()), loan(a.values())};
    copies_values = options.copy_values || options.kernel == spmv_kernel::blocked;
    conjugates = options.conjugate && is_complex<T>;
    index_t longest = detail::validate_pattern(at, a);
    if (options.transpose || conjugates) values = {at.where, a.nonzeros()};
    if (options.transpose) {
      turned = {at, detail::sparse_rows_of(a), a.cols()};
      matrix = {a.cols(), a.rows(), turned.offsets, turned.columns, values, a.base()};
      longest = detail::validate_pattern(at, matrix);
    } else if (conjugates) {
      matrix = {a.rows(), a.cols(), a.offsets(), a.columns(), values, a.base()};
    }
    if (options.kernel != spmv_kernel::automatic) kernel = options.kernel;
    if (a.nonzeros() > 0) analyse(at, options.kernel, longest);
  }

  template <class Unit>
  void analyse(const site<Unit>& at, spmv_kernel wanted, index_t longest) {
    namespace tuning = plan_tuning;
    const sparse_pattern<Index, Offset> a = detail::sparse_rows_of(matrix);
    const bool fits_blocks = matrix.cols() <= most_blocked_cols && a.entries <= most_blocked_entries;
    if (wanted == spmv_kernel::blocked && !fits_blocks) {
      fail(at.operation, ": the blocked kernel takes up to ", most_blocked_cols, " columns and ", most_blocked_entries,
           " entries, but there are ", matrix.cols(), " and ", a.entries);
    }
    const bool chooses = wanted == spmv_kernel::automatic;
    const bool is_regular = longest <= min(max(tuning::short_row, tuning::longest_over_mean * a.entries / a.rows),
                                           tuning::longest_regular_row);
    double repeated = 0;
    if (wanted == spmv_kernel::patterns || (chooses && is_regular)) {
      repeats = {at.where, a.rows};
      repeated = detail::find_repeats(at, a, repeats.data());
    }
    const bool may_block = fits_blocks && copies_values;
    if (chooses)
      kernel = detail::choose_kernel<T>(at, is_regular, repeated, may_block ? detail::entries_per_block(at, a) : 0);
    if (kernel != spmv_kernel::patterns) repeats = {};
    if (kernel == spmv_kernel::blocked) blocks = {at, a};
  }

  bool gathers_values() const { return values.size() > 0 && !copies_values; }

  template <class Unit>
  void take_values(const site<Unit>& at, number_t<T>* to) const {
    detail::take(at, detail::as_numbers(source.values().data()), turned.sources.data(), values.size(), to, conjugates);
  }

  void check_loans(const char* operation) const {
    if (loans[0].has_expired() || loans[1].has_expired() || loans[2].has_expired())
      fail(operation, ": the plan's matrix has been destroyed or assigned to; make a new plan");
  }
};

}  // namespace league::detail
