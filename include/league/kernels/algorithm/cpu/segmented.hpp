// segmented_reduce on the CPU, balanced by Merrill and Garland's merge path: each term and each end of a segment is one
// step, and the sizes alone cut the steps into equal parts. A segment that crosses a cut is finished after a barrier.
#pragma once

#include <league/core/search.hpp>
#include <league/kernels/algorithm/cpu/reduce.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// The end of a segment that began in an earlier part.
template <class Value>
struct segment_end {
  index_t segment;  // -1 if the part has none
  bool has_terms;
  Value terms;
};

template <class Problem>
struct cpu_segmented_kernel {
  using fold_type = decltype(Problem::terms);
  using value = typename fold_type::value;
  using reducer = range_reducer<fold_type>;

  struct point {
    index_t segment;
    index_t term;
  };

  Problem p;
  segment_end<value>* ends;  // for each part; null if there is only one
  value* tails;              // for each part, its terms of the segment that it leaves unfinished

  static index_t length_for(const Problem& p) { return part_length<value>(p.terms.size() + p.segments()); }

  void operator()(cpu::team t) const {
    const index_t length = length_for(p);
    const index_t steps = steps_before(p.segments());
    const index_t parts = ceil_div(steps, length);
    reducer r(p.terms, detail::all_contiguous(p.terms.in));
    for (index_t part = t.thread; part < parts; part = t.next_task()) {
      walk(r, part, locate(part * length), locate(min(steps, (part + 1) * length)));
    }
    if (parts == 1) return;
    t.barrier();
    const cpu::range mine = t.share(parts);
    for (index_t part = mine.first; part < mine.last; ++part) {
      const segment_end<value>& end = ends[part];
      if (end.segment < 0) continue;
      const index_t began = steps_before(end.segment) / length;
      value total = detail::reduce_values(r.op, tails + began, part - began);
      if (end.has_terms) total = detail::combine_values(r.op, total, end.terms);
      p.store(strided_access{}, end.segment, detail::combine_values(r.op, p.init, total));
    }
  }

  index_t offset(index_t segment) const { return p.offset(strided_access{}, segment); }
  index_t steps_before(index_t segment) const { return offset(segment) - offset(0) + segment; }

  [[gnu::noinline]] point locate(index_t step) const {
    const index_t ended =
        detail::first_not(0, min(p.segments(), step), [this, step](index_t s) { return steps_before(s + 1) <= step; });
    return {ended, offset(0) + step - ended};
  }

  void walk(reducer& r, index_t part, point at, point until) const {
    const bool ends_one = at.segment < until.segment && offset(at.segment) < at.term;
    if (ends != nullptr) ends[part].segment = ends_one ? at.segment : -1;
    if (ends_one) {
      const index_t count = offset(at.segment + 1) - at.term;
      ends[part].has_terms = count > 0;
      if (count > 0) ends[part].terms = r.reduce(at.term, count);
      at = {at.segment + 1, at.term + count};
    }
    while (at.segment < until.segment) at = whole_segments(r, at, until.segment);
    if (at.term < until.term) tails[part] = r.reduce(at.term, until.term - at.term);
  }

  // The segments that begin in the next piece.
  point whole_segments(reducer& r, point at, index_t until) const {
    const index_t count = min(reducer::piece, offset(until) - at.term);
    const value* const terms = count > 0 ? r.read(at.term, count) : nullptr;
    const Problem own = p;  // a copy, which no store can change
    index_t segment = at.segment;
    index_t start = 0;
    for (; segment < until && start <= count; ++segment) {
      const index_t end = own.offset(strided_access{}, segment + 1) - at.term;
      if (end <= count) {
        own.store(strided_access{}, segment, after_init(r, own.init, terms + start, end - start, count - start));
      } else {
        // What is cached comes first, since reading the rest overwrites it.
        value total = start < count ? detail::reduce_values(r.op, terms + start, count - start) : own.init;
        const value rest = r.reduce(at.term + count, end - count);
        total = start < count ? detail::combine_values(r.op, total, rest) : rest;
        own.store(strided_access{}, segment, detail::combine_values(r.op, own.init, total));
      }
      start = end;
    }
    return {segment, at.term + start};
  }

  // init comes last, so that a large one rounds a sum only once.
  static value after_init(const reducer& r, const value& init, const value* terms, index_t count, index_t readable) {
    constexpr index_t few = cpu_algorithm_tuning::short_segment;
    if (count > few) return r.op.combine(init, detail::reduce_values(r.op, terms, count));
    if constexpr (sums_in_vectors<fold_type>) {
      if (readable >= few) return r.op.combine(init, vector_sums<value>::reduce_few(terms, count));
    }
    if (count == 0) return init;
    value total = terms[0];
    LEAGUE_SCALAR_LOOP
    for (index_t i = 1; i < count; ++i) total = r.op.combine(total, terms[i]);
    return r.op.combine(init, total);
  }
};

template <class Unit, class Fold, class Offsets, class Out>
void cpu_segmented_reduce(const site<Unit>& at, const segmented_problem<Fold, Offsets, Out>& p) {
  using value = typename Fold::value;
  using kernel = cpu_segmented_kernel<segmented_problem<Fold, Offsets, Out>>;
  const index_t parts = ceil_div(p.terms.size() + p.segments(), kernel::length_for(p));
  const scratch<segment_end<value>> ends(at, parts > 1 ? parts : 0);
  const scratch<value> tails(at, parts > 1 ? parts : 0);
  cpu::launch(at, cpu::threads_for(static_cast<double>(parts), 1), kernel{p, ends.data(), tails.data()});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
