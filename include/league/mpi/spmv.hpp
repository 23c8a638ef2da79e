// Products with a sparse matrix whose rows are divided among the ranks.
#pragma once

#include <league/mpi/communicator.hpp>
#include <league/mpi/detail/split_matrix.hpp>

namespace league::mpi {

struct spmv_plan_options {
  std::optional<index_t> local_cols = std::nullopt;  // this rank's elements of x; by default as many as it has rows
  spmv_kernel kernel = spmv_kernel::automatic;       // for the entries in those columns
  bool copy_values = false;  // the plan keeps the values that it was made with, until update_values
};

// Each rank gives a run of the rows, in the order of the ranks, with the columns of the whole matrix. x and y are
// divided in that order too. Each call reads the matrix's values afresh, which costs more than a product does, and
// throws if the matrix is gone. A plan with copy_values, or of a temporary csr_matrix, does neither. The offsets and
// columns must not change. Move-only.
template <class T, class Index = std::int32_t, class Offset = Index>
class spmv_plan {
 public:
  using value_type = T;

  // From a csr_view or a csr_matrix.
  template <class Matrix, class Unit = detail::this_unit, detail::if_csr<detail::plain_t<Matrix>> = 0>
  spmv_plan(const communicator& ranks, Matrix&& a, const spmv_plan_options& options = {}) : ranks_(ranks) {
    s_.follows =
        !options.copy_values && (std::is_lvalue_reference_v<Matrix> || detail::is_csr_view<detail::plain_t<Matrix>>);
    detail::net::collective(ranks, "mpi::spmv_plan", [&](const detail::net::call& c) {
      s_.template build<Unit>(c, detail::csr_view_of(a), options.local_cols.value_or(a.rows()), options.kernel);
    });
  }

  // For a plan with copy_values. Call it on every rank after any rank's values change.
  template <class Unit = detail::this_unit>
  void update_values() {
    detail::net::collective(ranks_, "mpi::spmv_plan::update_values", [&](const detail::net::call& c) {
      s_.check_held(c);
      s_.template update_values<Unit>(c);
    });
  }

  communicator ranks() const { return ranks_; }
  index_t rows() const { return s_.global_rows; }
  index_t cols() const { return s_.global_cols; }
  index_t local_rows() const { return s_.near.rows(); }
  index_t local_cols() const { return s_.near.cols(); }

  // The elements of x that this rank receives for each product.
  index_t halo_size() const { return s_.far.cols(); }

  // This rank's entries in its own columns, which are numbered from 0, with the values of the last call. A
  // preconditioner of it, such as ilu0, is one of block Jacobi.
  const csr_matrix<T, std::int32_t, Offset>& diagonal_block() const& { return s_.near; }
  void diagonal_block() const&& = delete;  // it would outlive the plan

 private:
  friend struct detail::net::access;

  communicator ranks_;
  detail::net::split_matrix<T, Index, Offset> s_;
};

template <class Matrix, detail::if_csr<Matrix> = 0>
spmv_plan(const communicator&, const Matrix&, const spmv_plan_options& = {})
    -> spmv_plan<typename Matrix::value_type, typename Matrix::index_type, typename Matrix::offset_type>;

}  // namespace league::mpi

namespace league::detail::net {

// Every call that multiplies starts here, so this also brings a plan that follows its matrix up to date.
template <class Plan, class In, class Out, class Unit = this_unit>
void check_vectors(const call& c, const Plan& a, const char* in_name, const In& in, const char* out_name,
                   const Out& out) {
  access::state(a).check_held(c);
  if (in.size() != a.local_cols() || out.size() != a.local_rows()) {
    fail(c.operation, ": this rank has ", a.local_rows(), " rows and ", a.local_cols(), " columns, but ", in_name,
         " has ", in.size(), " elements and ", out_name, " has ", out.size());
  }
  check_here(c, in_name, in);
  check_here(c, out_name, out);
  detail::check_distinct_elements(c.operation, out_name, out);
  detail::check_no_overlap(c.operation, out_name, out, in_name, in);
  if (!access::state(a).follows) return;
  access::state(a).template update_values<Unit>(c);
  detail::check_no_overlap(c.operation, out_name, out, "the matrix's values", access::state(a).source.values());
}

}  // namespace league::detail::net

namespace league::mpi {

// y = alpha a x + beta y, for this rank's parts of x and y. Types are as for league::spmv.
template <class Alpha, class T, class Index, class Offset, class X, class Beta, class Y, class Unit = detail::this_unit>
void spmv(Alpha alpha, const spmv_plan<T, Index, Offset>& a, X&& x, Beta beta, Y&& y) {
  using V = detail::value_of<Y>;
  static_assert(std::is_same_v<detail::value_of<X>, V> && detail::rank_of<X> == 1 && detail::rank_of<Y> == 1 &&
                    !detail::is_conjugated<detail::plain_t<X>>,
                "league: spmv's x and y have one type and rank 1, and are not conjugated");
  detail::net::collective(
      a.ranks(), "mpi::spmv",
      [&](const detail::net::call& c) {
        const view<const V, 1> in = detail::stored_view(x);
        const view<V, 1> out = detail::output_view(y);
        detail::net::check_vectors(c, a, "x", in, "y", out);
        detail::net::access::state(a).template multiply<Unit>(c, alpha, in, beta, out);
      },
      detail::net::type_code<V>);
}

}  // namespace league::mpi
