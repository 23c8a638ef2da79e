// Sends each kind of problem to its device's kernel.
#pragma once

#include <league/kernels/algorithm/cpu/algorithm.hpp>
#include <league/kernels/algorithm/gpu/algorithm.hpp>

namespace league::detail {

template <class Unit, class In, class Out>
void run_map(const site<Unit>& at, const In& in, const Out& out) {
  const map_problem<In, Out> p{in, out};
  if (in.size() > 0) at.is_gpu() ? gpu::map(at, p) : detail::cpu_map(at, p);
}

template <class Unit, class In, class T, class Op>
T run_reduce(const site<Unit>& at, const In& in, const T& init, const Op& op) {
  if (in.size() == 0) return init;
  const reduce_problem<fold<In, T, Op>> p{{in, op}, detail::hold(init)};
  return detail::unhold<T>(at.is_gpu() ? gpu::reduce(at, p) : detail::cpu_reduce(at, p));
}

template <class Unit, class Fold, class Out, bool HasInit>
void run_scan(const site<Unit>& at, const scan_problem<Fold, Out, HasInit>& p) {
  if (p.terms.size() > 0) at.is_gpu() ? gpu::scan(at, p) : detail::cpu_scan(at, p);
}

// In place. The exclusive form starts from zero.
template <bool Inclusive, class Unit, class T>
void prefix_sums(const site<Unit>& at, T* data, index_t count) {
  using terms = fold<stored_sequence<const T>, T, std::plus<>>;
  using totals = scan_output<T, stored_sequence<T>, Inclusive>;
  const stored_sequence<T> all = detail::sequence_at(at.where, data, count);
  detail::run_scan(at, scan_problem<terms, totals, !Inclusive>{{{all.elements}, {}}, {all}, {}});
}

template <class Unit, class Fold, class Offsets, class Out>
void run_segmented(const site<Unit>& at, const segmented_problem<Fold, Offsets, Out>& p) {
  if (p.segments() > 0) at.is_gpu() ? gpu::segmented_reduce(at, p) : detail::cpu_segmented_reduce(at, p);
}

// `in` is not empty.
template <class Unit, class In>
ranked<typename In::value_type> run_least(const site<Unit>& at, const In& in) {
  const least_problem<In> p{in};
  return at.is_gpu() ? gpu::least(at, p) : detail::cpu_least(at, p);
}

template <class Unit, class In, class Out, bool Partition>
index_t run_select(const site<Unit>& at, const select_problem<In, Out, Partition>& p) {
  if (p.in.size() == 0) return 0;
  return at.is_gpu() ? gpu::select(at, p) : detail::cpu_select(at, p);
}

template <class Unit, class In, class Count>
void run_histogram(const site<Unit>& at, const histogram_problem<In, Count>& p) {
  at.is_gpu() ? gpu::histogram(at, p) : detail::cpu_histogram(at, p);
}

template <class Unit, class Sorted, class Needles, class Out, class Precedes>
void run_search(const site<Unit>& at, const search_problem<Sorted, Needles, Out, Precedes>& p) {
  if (p.needles.size() > 0) at.is_gpu() ? gpu::search(at, p) : detail::cpu_search(at, p);
}

}  // namespace league::detail
