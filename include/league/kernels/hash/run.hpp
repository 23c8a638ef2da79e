// Sends the jobs of a table's bulk calls to its device's kernels.
#pragma once

#include <league/kernels/algorithm/run.hpp>
#include <league/kernels/hash/cpu/hash.hpp>
#include <league/kernels/hash/gpu/multimap.hpp>
#include <league/kernels/hash/gpu/repeats.hpp>

namespace league::detail {

// For the keys from `first` up to `last`. Returns the job's sum.
template <class Unit, class Job>
index_t run_job(const site<Unit>& at, const Job& job, index_t first, index_t last) {
  if (first == last) return 0;
  return at.is_gpu() ? gpu::run_job<gpu::work_for<Job>>(at, job, first, last, gpu::tally<index_t>(at))
                     : detail::cpu_run_job(at, job, first, last);
}

// For all its keys.
template <class Unit, class Job>
index_t run_job(const site<Unit>& at, const Job& job) {
  return detail::run_job(at, job, 0, job.size());
}

// The table's entries, in the order of their slots.
template <class Unit, class Table, class Out>
index_t select_entries(const site<Unit>& at, const Table& table, const Out& out) {
  return detail::run_select(at, select_problem<slot_sequence<Table>, Out, false>{{table}, out, nullptr, false});
}

// As run_job, for a map's store_job.
template <class Unit, class Store>
index_t run_store(const site<Unit>& at, const Store& job, index_t first, index_t last, bool is_empty,
                  index_t gpu_piece) {
  return at.is_gpu() ? gpu::store_pairs(at, job, first, last, is_empty, gpu_piece)
                     : detail::cpu_run_job(at, job, first, last);
}

// A multimap's rank_job, and then the store_job of its values. Returns the number of pairs whose keys are not new.
template <class Unit, class Rank, class Store>
index_t run_pair_insert(const site<Unit>& at, const Rank& rank, const Store& store) {
  if (at.is_gpu()) return gpu::insert_pairs(at, rank, store);
  const index_t repeats = detail::cpu_run_job(at, rank, 0, rank.keys.size());
  detail::cpu_run_job(at, store, 0, rank.keys.size());
  return repeats;
}

// For `count` runs that hold `values` in all. It allocates nothing.
template <class Unit>
void fill_guide(const site<Unit>& at, const address_step& to, index_t count, index_t values) {
  const counting_sequence<index_t> entries{0, 1, values > 0 ? guide_length(values) : 0, at.where};
  detail::run_map(at, detail::derive(entries, guide_step{to.runs.starts, count}),
                  detail::sequence_at(at.where, to.guide, entries.size()));
}

// A multimap's unlink_job, and then the erase_job of the values in its runs. Returns their number.
template <class Unit, class Unlink, class Erase>
index_t run_pair_erase(const site<Unit>& at, Unlink unlink, const Erase& erase, const address_step& addresses) {
  const gpu::tally<std::uint64_t> ends(at);
  unlink.ends = ends.data();
  if (at.is_gpu()) {
    gpu::erase_pairs(at, ends, unlink, erase, addresses.guide);
  } else {
    detail::cpu_run_job(at, unlink, 0, unlink.keys.size());
    detail::fill_guide(at, addresses, runs_before(ends.value()), values_before(ends.value()));
    detail::cpu_run_job(at, erase, 0, values_before(ends.value()));
  }
  return values_before(ends.value());
}

}  // namespace league::detail
