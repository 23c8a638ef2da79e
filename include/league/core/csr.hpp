// Sparse matrices in compressed rows: csr_view borrows its arrays, and csr_matrix owns them.
#pragma once

#include <atomic>

#include <league/core/check.hpp>
#include <league/core/tensor.hpp>

namespace league {

enum class index_base { zero, one };

// Row r holds entries offsets[r] to offsets[r + 1] - 1, with its columns in any order. The first offset is the base,
// and the last is the base plus the number of values. Trivially copyable.
template <class T, class Index = std::int32_t, class Offset = Index>
class csr_view {
  static_assert(std::is_integral_v<Index> && std::is_integral_v<Offset> && sizeof(Index) >= 4 && sizeof(Offset) >= 4,
                "league: sparse indices and offsets are 32- or 64-bit integers");

 public:
  using value_type = std::remove_cv_t<T>;
  using index_type = std::remove_cv_t<Index>;
  using offset_type = std::remove_cv_t<Offset>;

  // 0 by 0, on the host.
  csr_view() = default;

  // The arrays are contiguous and on one device. A matrix with no entries may have no offsets either. Their lengths
  // are checked here, and their contents by each operation.
  csr_view(index_t rows, index_t cols, view<const Offset, 1> offsets, view<const Index, 1> columns,
           view<const T, 1> values, index_base base = index_base::zero)
      : rows_(rows), cols_(cols), offsets_(offsets), columns_(columns), values_(values), base_(base) {
    if (rows < 0 || cols < 0) detail::fail("csr_view: the size ", rows, "x", cols, " is negative");
    if (columns.size() != values.size()) {
      detail::fail("csr_view: there are ", columns.size(), " column indices but ", values.size(), " values");
    }
    if (offsets.size() - 1 != rows && (offsets.size() > 0 || values.size() > 0)) {
      detail::fail("csr_view: there are ", offsets.size(), " offsets, but ", rows, " rows need one more than that");
    }
    if (values.size() > 0 && (rows == 0 || cols == 0)) {
      detail::fail("csr_view: a matrix of ", rows, "x", cols, " cannot hold ", values.size(), " values");
    }
    check_array("offsets", offsets);
    check_array("columns", columns);
    check_array("values", values);
  }

  index_t rows() const { return rows_; }
  index_t cols() const { return cols_; }
  index_t nonzeros() const { return values_.size(); }
  view<const Offset, 1> offsets() const { return offsets_; }
  view<const Index, 1> columns() const { return columns_; }
  view<const T, 1> values() const { return values_; }
  index_base base() const { return base_; }
  device where() const { return offsets_.where(); }

 private:
  template <class Array>
  void check_array(const char* name, const Array& array) const {
    if (array.size() > 0) detail::check_same_device("csr_view", name, array.where(), "offsets", where());
    if (array.size() > 1 && array.stride(0) != 1) {
      detail::fail("csr_view: ", name, " must be contiguous, but its stride is ", array.stride(0));
    }
  }

  index_t rows_ = 0;
  index_t cols_ = 0;
  view<const Offset, 1> offsets_;
  view<const Index, 1> columns_;
  view<const T, 1> values_;
  index_base base_ = index_base::zero;
};

template <class Offsets, class Columns, class Values, class... Base>
csr_view(index_t, index_t, Offsets&&, Columns&&, Values&&, Base...)
    -> csr_view<detail::value_of<Values>, detail::value_of<Columns>, detail::value_of<Offsets>>;

namespace detail {

struct csr_access;

// Catches the usual mistakes, a wrong base and arrays longer than the matrix, for two reads from the device.
template <class T, class Index, class Offset>
csr_view<T, Index, Offset> check_offset_ends(const char* operation, const csr_view<T, Index, Offset>& a) {
  if (a.offsets().size() == 0) return a;
  const index_t base = a.base() == index_base::one ? 1 : 0;
  const auto first = static_cast<index_t>(detail::fetch(operation, a.where(), a.offsets().data()));
  const auto last = static_cast<index_t>(detail::fetch(operation, a.where(), a.offsets().data() + a.rows()));
  if (first != base) fail(operation, ": the first offset is ", first, ", but the index base is ", base);
  if (last != a.nonzeros() + base) {
    fail(operation, ": the last offset is ", last, ", but ", a.nonzeros(), " values end at ", a.nonzeros() + base);
  }
  return a;
}

}  // namespace detail

// Move-only. One that was moved from is 0 by 0.
template <class T, class Index = std::int32_t, class Offset = Index>
class csr_matrix {
 public:
  using value_type = T;
  using index_type = Index;
  using offset_type = Offset;

  csr_matrix() = default;

  // Takes arrays that meet csr_view's contract. If they are refused, the caller still has them.
  csr_matrix(index_t rows, index_t cols, tensor<Offset, 1>&& offsets, tensor<Index, 1>&& columns, tensor<T, 1>&& values,
             index_base base = index_base::zero)
      : view_(detail::check_offset_ends("csr_matrix",
                                        csr_view<T, Index, Offset>(rows, cols, offsets, columns, values, base))),
        offsets_(std::move(offsets)),
        columns_(std::move(columns)),
        values_(std::move(values)) {}

  csr_matrix(csr_matrix&& other) noexcept { *this = std::move(other); }

  csr_matrix& operator=(csr_matrix&& other) noexcept {
    view_ = std::exchange(other.view_, {});
    is_known_valid_ = other.is_known_valid_.exchange(false);
    offsets_ = std::move(other.offsets_);
    columns_ = std::move(other.columns_);
    values_ = std::move(other.values_);
    return *this;
  }

  csr_view<T, Index, Offset> view() const& { return view_; }
  operator csr_view<T, Index, Offset>() const& { return view_; }
  csr_view<T, Index, Offset> view() const&& = delete;  // it would outlive a temporary matrix: give that a name
  operator csr_view<T, Index, Offset>() const&& = delete;

  index_t rows() const { return view_.rows(); }
  index_t cols() const { return view_.cols(); }
  index_t nonzeros() const { return view_.nonzeros(); }
  league::view<const Offset, 1> offsets() const& { return offsets_; }
  league::view<const Index, 1> columns() const& { return columns_; }
  league::view<const T, 1> values() const& { return values_; }
  league::view<T, 1> values() & { return values_; }
  index_base base() const { return view_.base(); }
  device where() const { return view_.where(); }

  // Of a temporary, they share the ownership of their elements.
  auto offsets() const&& { return std::move(offsets_).view(); }
  auto columns() const&& { return std::move(columns_).view(); }
  auto values() const&& { return std::move(values_).view(); }

 private:
  friend struct detail::csr_access;

  csr_view<T, Index, Offset> view_;
  tensor<Offset, 1> offsets_;
  tensor<Index, 1> columns_;
  tensor<T, 1> values_;
  mutable std::atomic<bool> is_known_valid_{false};  // the offsets and columns cannot change, so one check serves
};

namespace detail {

// A csr_view's arrays are the caller's to change, so nothing is remembered of it.
struct csr_access {
  template <class Matrix>
  static bool is_known_valid(const Matrix& /*a*/) {
    return false;
  }

  template <class T, class Index, class Offset>
  static bool is_known_valid(const csr_matrix<T, Index, Offset>& a) {
    return a.is_known_valid_.load(std::memory_order_relaxed);
  }

  template <class Matrix>
  static void mark_valid(const Matrix& /*a*/) {}

  template <class T, class Index, class Offset>
  static void mark_valid(const csr_matrix<T, Index, Offset>& a) {
    a.is_known_valid_.store(true, std::memory_order_relaxed);
  }
};

template <class Matrix>
inline constexpr bool is_csr_view = false;
template <class T, class Index, class Offset>
inline constexpr bool is_csr_view<csr_view<T, Index, Offset>> = true;

template <class Matrix>
inline constexpr bool is_csr = is_csr_view<Matrix>;
template <class T, class Index, class Offset>
inline constexpr bool is_csr<csr_matrix<T, Index, Offset>> = true;

template <class Matrix>
using if_csr = std::enable_if_t<is_csr<Matrix>, int>;

template <class T>
constexpr void check_sparse_value() {
  static_assert(is_blas_number<T> || is_16_bit_float<T>,
                "league: a sparse matrix's values are half, bfloat16, float, double, or std::complex of the last two");
}

// Of a csr_view or a csr_matrix.
template <class Matrix>
auto csr_view_of(const Matrix& a) {
  if constexpr (is_csr_view<Matrix>) {
    return a;
  } else {
    return a.view();
  }
}

}  // namespace detail

}  // namespace league
