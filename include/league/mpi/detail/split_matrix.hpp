// A rank's rows of a sparse matrix, split by whose columns the entries are in, and their product.
//
// The near part has the rank's own columns. The far part has the others', numbered as they arrive in the halo, and only
// the rows that have any. The near product runs while the halo is on its way.
#pragma once

#include <league/algorithm.hpp>
#include <league/core/lifetime.hpp>
#include <league/mpi/detail/device_steps.hpp>
#include <league/sort.hpp>
#include <league/sparse.hpp>

namespace league::detail::net {

struct is_near {
  index_t first;  // in the matrix's base
  index_t last;
  bool wanted = true;

  bool operator()(index_t column) const { return (column >= first && column < last) == wanted; }
  is_near opposite() const { return {first, last, !wanted}; }
};

template <class T, class Index, class Offset>
struct split_matrix {
  using part = csr_matrix<T, std::int32_t, Offset>;
  using part_plan = spmv_plan<T, std::int32_t, Offset>;

  csr_view<T, Index, Offset> source;
  loan source_columns;
  loan source_values;
  bool follows = true;  // each call takes the source's values again
  is_near is_own{};
  index_t global_rows = 0;
  index_t global_cols = 0;
  // A product changes their values. That is no race, since a communicator is in one call at a time.
  mutable part near;
  mutable part far;
  mutable part_plan near_plan;
  mutable part_plan far_plan;
  tensor<index_t, 1> far_rows;
  tensor<std::int32_t, 1> asked;  // the own columns that others need, rank by rank
  route halo;

  template <class Unit>
  void build(const call& c, const csr_view<T, Index, Offset>& a, index_t own_cols, spmv_kernel kernel) {
    const device where = c.on.where;
    check_here(c, "a", a.values());
    if (own_cols < 0 || own_cols > std::numeric_limits<std::int32_t>::max()) {
      fail(c.operation, ": this rank has ", own_cols, " elements of x, but must have from 0 to 2^31 - 1");
    }
    check_agreed(c, {{"the type of the values", type_code<T>}});
    if (a.nonzeros() > 0) detail::validate_pattern(site<Unit>(c.operation, where), a);
    const std::vector<index_t> starts = gather_starts(c, own_cols);
    if (a.rows() > 0 && a.cols() != starts.back()) {
      fail(c.operation, ": a has ", a.cols(), " columns, but the ranks have ", starts.back(), " elements of x in all");
    }
    const index_t base = a.base() == index_base::one ? 1 : 0;
    source = a;
    source_columns = loan(a.columns());
    source_values = loan(a.values());
    is_own = {starts[c.on.rank] + base, starts[c.on.rank + 1] + base};
    global_rows = total(c, a.rows());
    global_cols = starts.back();
    near = {a.rows(), own_cols, {}, {}, {}};
    const tensor<index_t, 1> ghosts = a.nonzeros() > 0 ? split<Unit>(c, base) : tensor<index_t, 1>();
    ask_for<Unit>(c, ghosts, starts);
    copy_values<Unit>();
    near_plan = part_plan(near, {kernel});
    far_plan = part_plan(far);
  }

  void check_held(const call& c) const {
    if (halo.sent.empty()) fail(c.operation, ": the plan was moved from");
  }

  template <class Unit>
  void update_values(const call& c) const {
    if (source_columns.has_expired() || source_values.has_expired()) {
      fail(c.operation, ": the plan's matrix was destroyed or assigned to; make a new plan, or one with copy_values");
    }
    copy_values<Unit>();
    near_plan.update_values();
    far_plan.update_values();
  }

  template <class Unit>
  void copy_values() const {
    if (near.nonzeros() > 0) league::copy_if(source.values(), source.columns(), near.values(), is_own);
    if (far.nonzeros() > 0) league::copy_if(source.values(), source.columns(), far.values(), is_own.opposite());
  }

  template <class Unit, class Alpha, class V, class Beta>
  void multiply(const call& c, Alpha alpha, const view<const V, 1>& x, Beta beta, const view<V, 1>& y) const {
    const work_array<V> sent(c, asked.size());
    const work_array<V> ghosts(c, far.cols());
    const work_array<V> far_y(c, far.rows());
    league::gather(asked, x, *sent, {false});
    exchange arriving(c, halo, {{sent.data(), ghosts.data()}});
    league::spmv(alpha, near_plan, x, beta, y);
    arriving.finish();
    if (far.rows() == 0) return;
    league::spmv(alpha, far_plan, *ghosts, 0, *far_y);
    const auto totals = detail::rebased(y, y.where(), detail::as_numbers(y.data()));
    const auto terms = detail::rebased(*far_y, y.where(), detail::as_numbers(far_y.data()));
    league::for_each(zipped(far_rows, terms),
                     [totals](index_t row, number_t<V> term) { totals(row) = totals(row) + term; });
  }

 private:
  // Makes both parts but for their values. Returns the far part's columns in the whole matrix, which rise.
  template <class Unit>
  tensor<index_t, 1> split(const call& c, index_t base) {
    const device where = c.on.where;
    const index_t entries = source.nonzeros();
    const work_array<Offset> counts(c, entries + 1);
    const view<Offset, 1> near_before = *counts;
    league::fill(near_before.slice(0, 0, 1), 0);
    league::inclusive_scan(transformed(source.columns(), is_own), near_before.slice(0, 1, entries + 1));
    const auto near_entries = static_cast<index_t>(detail::fetch(c.operation, where, counts.data() + entries));

    tensor<Offset, 1> offsets(where, source.rows() + 1);
    tensor<std::int32_t, 1> columns(where, near_entries);
    league::transform(source.offsets(), offsets, [=](Offset place) { return near_before(place - base); });
    league::copy_if(transformed(source.columns(), [first = is_own.first](index_t column) { return column - first; }),
                    source.columns(), columns, is_own);
    const work_array<Offset> far_offsets(c, source.rows() + 1);
    league::transform(source.offsets(), offsets, *far_offsets,
                      [=](Offset all, Offset own) { return all - base - own; });
    near = {source.rows(), near.cols(), std::move(offsets), std::move(columns), {where, near_entries}};
    return near_entries < entries ? make_far<Unit>(c, base, *far_offsets) : tensor<index_t, 1>();
  }

  template <class Unit>
  tensor<index_t, 1> make_far(const call& c, index_t base, view<const Offset, 1> row_starts) {
    const device where = c.on.where;
    const index_t entries = source.nonzeros() - near.nonzeros();
    const auto has_any = [=](index_t row) { return row_starts(row + 1) > row_starts(row); };
    const index_t rows = league::count_if(counting(where, source.rows()), has_any);
    far_rows = {where, rows};
    league::copy_if(counting(where, source.rows()), far_rows, has_any);
    tensor<Offset, 1> offsets(where, rows + 1);
    league::gather(far_rows, row_starts, offsets.slice(0, 0, rows), {false});
    league::fill(offsets.slice(0, rows, rows + 1), entries);

    const work_array<index_t> places(c, entries);
    const work_array<index_t> sorted(c, entries);
    league::copy_if(transformed(source.columns(), [=](index_t column) { return column - base; }), source.columns(),
                    *places, is_own.opposite());
    league::copy(*places, *sorted);
    league::sort(*sorted);
    tensor<index_t, 1> ghosts = to_device(where, (*sorted).slice(0, 0, league::unique(*sorted, *sorted)));
    tensor<std::int32_t, 1> columns(where, entries);
    league::lower_bound(ghosts, *places, columns);
    far = {rows, ghosts.size(), std::move(offsets), std::move(columns), {where, entries}};
    return ghosts;
  }

  template <class Unit>
  void ask_for(const call& c, view<const index_t, 1> ghosts, const std::vector<index_t>& starts) {
    tensor<index_t, 1> cuts = to_device(c.on.where, view_of(starts));
    league::lower_bound(ghosts, cuts, cuts);
    const route requests = route::from_sent(c, to_vector(cuts));
    const work_array<index_t> wanted(c, requests.received.back());
    exchange(c, requests, {{ghosts.data(), wanted.data()}}).finish();
    asked = {c.on.where, requests.received.back()};
    league::transform(*wanted, asked, [first = starts[c.on.rank]](index_t column) { return column - first; });
    halo = requests.reversed();
  }
};

}  // namespace league::detail::net
