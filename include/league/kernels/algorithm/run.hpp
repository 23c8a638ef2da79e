// Sends each kind of problem to its device's kernel.
#pragma once

#include <league/kernels/algorithm/cpu/histogram.hpp>
#include <league/kernels/algorithm/cpu/least.hpp>
#include <league/kernels/algorithm/cpu/map.hpp>
#include <league/kernels/algorithm/cpu/merge.hpp>
#include <league/kernels/algorithm/cpu/reduce.hpp>
#include <league/kernels/algorithm/cpu/scan.hpp>
#include <league/kernels/algorithm/cpu/search.hpp>
#include <league/kernels/algorithm/cpu/segmented.hpp>
#include <league/kernels/algorithm/cpu/select.hpp>
#include <league/kernels/algorithm/gpu/by_key.hpp>
#include <league/kernels/algorithm/gpu/for_each.hpp>
#include <league/kernels/algorithm/gpu/histogram.hpp>
#include <league/kernels/algorithm/gpu/merge.hpp>
#include <league/kernels/algorithm/gpu/reduce.hpp>
#include <league/kernels/algorithm/gpu/scan.hpp>
#include <league/kernels/algorithm/gpu/segmented.hpp>
#include <league/kernels/algorithm/gpu/select.hpp>
#include <league/kernels/algorithm/indirect.hpp>

namespace league::detail {

template <class Unit, class In, class Out>
void run_map(const site<Unit>& at, const In& in, const Out& out) {
  const map_problem<In, Out> p{in, out};
  if (in.size() > 0) at.is_gpu() ? gpu::launch(at, gpu::map_phase(at, p)) : detail::cpu_map(at, p);
}

// There is at least one element.
template <class Unit, class In, class F>
void run_for_each(const site<Unit>& at, const call_output<In, F>& calls) {
  const map_problem<counting_sequence<index_t>, call_output<In, F>> p{{0, 1, calls.in.size(), at.where}, calls};
  at.is_gpu() ? gpu::for_each(at, calls) : detail::cpu_map(at, p);
}

// As in first_faults.
template <class Unit, class Check>
index_t cpu_first_fault([[maybe_unused]] const site<Unit>& at, [[maybe_unused]] const Check& check) {
  if constexpr (!std::is_same_v<Check, no_check>) {
    if (!check.is_wanted) return 0;
    const auto worst = detail::cpu_least(at, least_problem<decltype(check.verdicts)>{check.verdicts});
    if (worst.rank == 0) return check.verdicts.size() - worst.index;
  }
  return 0;
}

// This and the others that take a check do nothing else if it fails. `in` is not empty.
template <class Unit, class Before, class In, class Out, class After = no_check>
first_faults run_checked_map(const site<Unit>& at, const Before& before, const In& in, const Out& out,
                             const After& after = {}) {
  const map_problem<In, Out> p{in, out};
  if (at.is_gpu()) return gpu::launch_checked(at, before, after, gpu::map_phase(at, p));
  if (const index_t fault = detail::cpu_first_fault(at, before); fault != 0) return {fault, 0};
  detail::cpu_map(at, p);
  return {0, detail::cpu_first_fault(at, after)};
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

// For by_key.hpp's scan, of at least one term.
template <class Unit, class Problem>
void run_by_key(const site<Unit>& at, const Problem& p) {
  at.is_gpu() ? gpu::reduce_runs(at, p) : detail::cpu_scan(at, p);
}

// In place. The exclusive form starts from zero.
template <bool Inclusive, class Unit, class T>
void prefix_sums(const site<Unit>& at, T* data, index_t count) {
  using terms = fold<stored_sequence<const T>, T, std::plus<>>;
  using totals = scan_output<T, stored_sequence<T>, Inclusive>;
  const stored_sequence<T> all = detail::sequence_at(at.where, data, count);
  detail::run_scan(at, scan_problem<terms, totals, !Inclusive>{{{all.elements}, {}}, {all}, {}});
}

// The offsets' verdict is 1 at the end of an empty segment, and otherwise more if they are sound.
template <class Unit, class Verdicts, class Problem>
index_t run_segmented(const site<Unit>& at, const data_check<Verdicts>& offsets, Problem p) {
  if (at.is_gpu()) return gpu::segmented_reduce(at, offsets, p).before;
  const auto worst = detail::cpu_least(at, least_problem<Verdicts>{offsets.verdicts});
  if (worst.rank == 0) return offsets.verdicts.size() - worst.index;
  p.has_empty_segments = worst.rank == 1;
  if (p.segments() > 0) detail::cpu_segmented_reduce(at, p);
  return 0;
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
  if (at.is_gpu()) return gpu::select(at, p);
  const index_t kept = detail::cpu_select(at, p);
  if constexpr (Partition) {
    using T = const typename In::value_type::element;
    const auto rest = detail::sequence_at(at.where, reinterpret_cast<T*>(p.rejected), p.in.size() - kept);
    if (rest.size() > 0) detail::cpu_map(at, map_problem<stored_sequence<T>, shifted_output<Out>>{rest, {p.out, kept}});
  }
  return kept;
}

template <class Unit, class Check, class In, class Count>
index_t run_histogram(const site<Unit>& at, const Check& edges, const histogram_problem<In, Count>& p) {
  if (at.is_gpu()) return gpu::histogram(at, edges, p).before;
  const index_t fault = detail::cpu_first_fault(at, edges);
  if (fault == 0) detail::cpu_histogram(at, p);
  return fault;
}

// There are needles.
template <class Unit, class Check, class Problem>
index_t run_search(const site<Unit>& at, const Check& order, const Problem& p) {
  if (at.is_gpu()) return gpu::launch_checked(at, order, no_check{}, gpu::search_phase(at, p)).before;
  const index_t fault = detail::cpu_first_fault(at, order);
  if (fault == 0) detail::cpu_search(at, p);
  return fault;
}

// There are results.
template <class Unit, class Problem>
void run_merge(const site<Unit>& at, const Problem& p) {
  at.is_gpu() ? gpu::merge(at, p) : detail::cpu_merge(at, p);
}

}  // namespace league::detail
