// Checks points on their device, and sends a search to its kernels.
#pragma once

#include <league/kernels/knn/checks.hpp>
#include <league/kernels/knn/cpu/knn.hpp>
#include <league/kernels/knn/gpu/knn.hpp>

namespace league::detail {

// Where neighbouring points are adjacent in memory, a GPU gives each to one lane.
template <class Unit, class T, class Operation>
row_pass<Operation> each_point(const site<Unit>& at, const point_set<T>& points, const Operation& operation) {
  return {points.items, points.rows,
          points.row_stride < points.col_stride ? serial_length(at, points.cols) : points.cols, operation};
}

// For points that are known to be sound. It fills their scales, if they have any.
template <class Unit, class T>
void find_scales(const site<Unit>& at, const point_set<T>& points) {
  if (points.scales != nullptr)
    detail::run_passes(at, detail::each_point(at, points, inspect_points<T>{points, {}, nullptr}));
}

// The same for any points, or throws. Messages count the rows from `first_row`.
template <class Unit, class T>
void check_points(const site<Unit>& at, const char* name, const point_set<T>& points,
                  strided_rows<const accumulator_t<T>> weights = {}, index_t first_row = 0) {
  const gpu::tally<index_t> fault(at);
  detail::run_passes(at, fault, detail::each_point(at, points, inspect_points<T>{points, weights, fault.data()}));
  detail::refuse_bad_point(at.operation, name, points, fault.value(), first_row);
}

// The same for two sets, in one launch with later passes, which must bear bad points and write only scratch.
template <class Unit, class T, class U, class... Later>
void check_both(const site<Unit>& at, const point_set<T>& points, const char* name, const point_set<U>& others,
                const Later&... later) {
  const gpu::tally<gpu::vec<index_t, 2>> faults(at);
  auto* const words = reinterpret_cast<index_t*>(faults.data());
  detail::run_passes(at, faults, detail::each_point(at, points, inspect_points<T>{points, {}, words}),
                     detail::each_point(at, others, inspect_points<U>{others, {}, words + 1}), later...);
  detail::refuse_bad_point(at.operation, "points", points, faults.value().v[0]);
  detail::refuse_bad_point(at.operation, name, others, faults.value().v[1]);
}

// The points have no scales yet, and are not yet checked.
template <class Unit, class T>
void run_knn(const site<Unit>& at, knn_problem<T> p) {
  const scratch<accumulator_t<T>> point_scales(at, p.measure == metric::cosine ? p.points.rows : 0);
  const scratch<accumulator_t<T>> query_scales(at, p.measure == metric::cosine ? p.queries.rows : 0);
  p.points.scales = point_scales.data();
  p.queries.scales = query_scales.data();
  detail::check_both(at, p.points, "queries", p.queries);
  at.is_gpu() ? gpu::knn(at, p) : cpu::knn(at, p);
}

}  // namespace league::detail
