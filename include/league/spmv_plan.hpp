// A sparse matrix that is analysed once, for many products.
#pragma once

#include <league/kernels/spmv/blocked_matrix.hpp>
#include <league/kernels/spmv/current_matrix.hpp>
#include <league/kernels/spmv/survey.hpp>
#include <league/kernels/spmv/validate.hpp>

namespace league {

enum class spmv_kernel {
  automatic,
  rows,        // whole rows, for rows of like lengths
  merge_path,  // equal shares of the entries, for rows of any lengths
  patterns,    // whole rows, and a row that repeats the columns of the one before, or shifts them by one, reads none
  blocked      // a copy in blocks of 16 by 16, with indices of one byte
};

struct spmv_plan_options {
  spmv_kernel kernel = spmv_kernel::automatic;
  bool transpose = false;  // the plan stands for the matrix's transpose
  bool conjugate = false;  // and for its conjugate

  // Lets the plan multiply by a copy of the values, which only update_values renews. `automatic` may then choose
  // `blocked`, and a transpose or a conjugate is not gathered anew for each product. Naming `blocked` implies it.
  bool copy_values = false;
};

// It validates the matrix and borrows it. Products use the values as they are then, unless a copy was asked for; the
// offsets and columns must not change. Once a tensor or matrix that held the arrays is destroyed or assigned to,
// products throw. Any number of threads may multiply through it at once. Move-only; one that was moved from is 0 by 0.
template <class T, class Index = std::int32_t, class Offset = Index>
class spmv_plan {
  static_assert(detail::is_blas_number<T> || detail::is_16_bit_float<T>,
                "league: a sparse matrix's values are half, bfloat16, float, double, or std::complex of the last two");
  using number = detail::number_t<T>;
  using matrix_view = csr_view<T, Index, Offset>;

 public:
  using value_type = T;
  using index_type = Index;
  using offset_type = Offset;

  spmv_plan() = default;

  // From a csr_view, or a csr_matrix that is not a temporary.
  template <class Matrix, class Unit = detail::this_unit, detail::if_csr<Matrix> = 0>
  explicit spmv_plan(const Matrix& a, const spmv_plan_options& options = {}) {
    const detail::site<Unit> at("spmv_plan", a.where());
    s_.source = s_.matrix = {a.rows(), a.cols(), a.offsets(), a.columns(), a.values(), a.base()};
    s_.loans = {detail::loan(a.offsets()), detail::loan(a.columns()), detail::loan(a.values())};
    s_.copies_values = options.copy_values || options.kernel == spmv_kernel::blocked;
    s_.conjugates = options.conjugate && detail::is_complex<T>;
    index_t longest = detail::validate_pattern(at, s_.source);
    if (options.transpose || s_.conjugates) s_.values = {at.where, a.nonzeros()};
    if (options.transpose) {
      s_.turned = {at, detail::sparse_rows_of(s_.source), a.cols()};
      s_.matrix = {a.cols(), a.rows(), s_.turned.offsets, s_.turned.columns, s_.values, a.base()};
      longest = detail::validate_pattern(at, s_.matrix);
    } else if (s_.conjugates) {
      s_.matrix = {a.rows(), a.cols(), a.offsets(), a.columns(), s_.values, a.base()};
    }
    s_.kernel = options.kernel == spmv_kernel::automatic ? spmv_kernel::rows : options.kernel;
    if (nonzeros() > 0) analyse(at, options.kernel, longest);
    update_values<Unit>();
  }

  explicit spmv_plan(const csr_matrix<T, Index, Offset>&&, const spmv_plan_options& = {}) = delete;

  spmv_plan(spmv_plan&& other) noexcept : s_(std::exchange(other.s_, {})) {}

  spmv_plan& operator=(spmv_plan&& other) noexcept {
    s_ = std::exchange(other.s_, {});
    return *this;
  }

  // Renews a copy of the values. No product may be running.
  template <class Unit = detail::this_unit>
  void update_values() {
    if (nonzeros() == 0) return;
    const detail::site<Unit> at("spmv_plan::update_values", where());
    s_.check_loans(at.operation);
    if (!s_.copies_values) return;
    s_.take_values(at, detail::as_numbers(s_.values.data()));
    s_.blocks.take_values(at, detail::as_numbers(s_.matrix.values().data()));
  }

  // Never `automatic`.
  spmv_kernel kernel() const { return s_.kernel; }

  // The matrix that the plan stands for. A transpose's or a conjugate's values are the plan's own, as of this call.
  template <class Unit = detail::this_unit>
  matrix_view view() const& {
    s_.check_loans("spmv_plan::view");
    if (s_.gathers_values())
      s_.take_values(detail::site<Unit>("spmv_plan::view", where()), detail::as_numbers(s_.values.data()));
    return s_.matrix;
  }

  template <class Unit = detail::this_unit>
  matrix_view view() const&& = delete;  // it would outlive a temporary plan: give that a name

  index_t rows() const { return s_.matrix.rows(); }
  index_t cols() const { return s_.matrix.cols(); }
  index_t nonzeros() const { return s_.matrix.nonzeros(); }
  device where() const { return s_.matrix.where(); }

  // The device memory that it holds.
  index_t bytes() const {
    return s_.blocks.bytes() +
           detail::bytes_held(s_.turned.offsets, s_.turned.columns, s_.turned.sources, s_.values, s_.repeats);
  }

 private:
  friend struct detail::plan_access;

  template <class Unit>
  void analyse(const detail::site<Unit>& at, spmv_kernel wanted, index_t longest) {
    namespace tuning = detail::plan_tuning;
    const detail::sparse_pattern<Index, Offset> a = detail::sparse_rows_of(s_.matrix);
    const bool fits_blocks = cols() <= detail::most_blocked_cols && a.entries <= detail::most_blocked_entries;
    if (wanted == spmv_kernel::blocked && !fits_blocks) {
      detail::fail(at.operation, ": the blocked kernel takes up to ", detail::most_blocked_cols, " columns and ",
                   detail::most_blocked_entries, " entries, but there are ", cols(), " and ", a.entries);
    }
    const bool chooses = wanted == spmv_kernel::automatic;
    const bool is_regular =
        longest <= detail::min(detail::max(tuning::short_row, tuning::longest_over_mean * a.entries / a.rows),
                               tuning::longest_regular_row);
    double repeated = 0;
    if (wanted == spmv_kernel::patterns || (chooses && is_regular)) {
      s_.repeats = {at.where, a.rows};
      repeated = detail::find_repeats(at, a, s_.repeats.data());
    }
    const bool may_block = fits_blocks && s_.copies_values;
    if (chooses) s_.kernel = choose(at, is_regular, repeated, may_block ? detail::entries_per_block(at, a) : 0);
    if (s_.kernel != spmv_kernel::patterns) s_.repeats = {};
    if (s_.kernel == spmv_kernel::blocked) s_.blocks = {at, a};
  }

  template <class Unit>
  static spmv_kernel choose(const detail::site<Unit>& at, bool is_regular, double repeated, double fill) {
    namespace tuning = detail::plan_tuning;
    const bool has_matrix_instructions =
        detail::is_16_bit_float<T> && at.is_gpu() && at.facts.instructions != detail::isa_plain;
    if (has_matrix_instructions && fill >= tuning::least_fill_for_matrix_instructions) return spmv_kernel::blocked;
    if (repeated >= (at.is_gpu() ? tuning::least_repeated_on_gpu : tuning::least_repeated_on_cpu))
      return spmv_kernel::patterns;
    if (fill >= (at.is_gpu() ? tuning::least_fill_on_gpu : tuning::least_fill_on_cpu)) return spmv_kernel::blocked;
    return is_regular ? spmv_kernel::rows : spmv_kernel::merge_path;
  }

  struct state {
    matrix_view source;
    matrix_view matrix;
    spmv_kernel kernel = spmv_kernel::rows;
    bool conjugates = false;
    bool copies_values = false;
    std::array<detail::loan, 3> loans;
    detail::transposed_pattern<Index, Offset> turned;
    mutable tensor<T, 1> values;  // if they are not the source's
    tensor<detail::row_repeat, 1> repeats;
    detail::blocked_matrix<number> blocks;

    bool gathers_values() const { return values.size() > 0 && !copies_values; }

    template <class Unit>
    void take_values(const detail::site<Unit>& at, number* to) const {
      detail::take(at, detail::as_numbers(source.values().data()), turned.sources.data(), values.size(), to,
                   conjugates);
    }

    void check_loans(const char* operation) const {
      if (loans[0].has_expired() || loans[1].has_expired() || loans[2].has_expired()) {
        detail::fail(operation, ": the plan's matrix has been destroyed or assigned to; make a new plan");
      }
    }
  } s_;
};

template <class Matrix, detail::if_csr<Matrix> = 0>
spmv_plan(const Matrix&, const spmv_plan_options& = {})
    -> spmv_plan<typename Matrix::value_type, typename Matrix::index_type, typename Matrix::offset_type>;

}  // namespace league
