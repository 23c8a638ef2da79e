// One bulk call on a table: it sends jobs to its device's kernels, and brings their tallies back.
#pragma once

#include <string>

#include <league/kernels/copy/run.hpp>
#include <league/kernels/hash/cpu/hash.hpp>
#include <league/kernels/hash/gpu/hash.hpp>

namespace league::detail {

// It takes its scratch at once, so a job that needs no order cannot run out of memory half way through a change.
template <class Unit>
class table_call {
 public:
  table_call(const char* operation, device where) : at(operation, where), tally_(at, 1) {}

  const site<Unit> at;

  // For the keys from `first` up to `last`.
  template <class Job>
  index_t run(const Job& job, index_t first, index_t last) const {
    if (first == last) return 0;
    return at.is_gpu() ? run_on_gpu<gpu::work_for<Job>>(job, first, last) : run_on_cpu(job, first, last);
  }

  template <class Job>
  index_t run(const Job& job, index_t size) const {
    return run(job, 0, size);
  }

  template <class Job>
  index_t run_on_cpu(const Job& job, index_t first, index_t last) const {
    put(tally_.data(), index_t{0});
    detail::cpu_run_job(at, job, first, last, tally_.data());
    return detail::fetch(at.operation, at.where, tally_.data());
  }

  template <class Work, class Job>
  index_t run_on_gpu(const Job& job, index_t first, index_t last) const {
    put(tally_.data(), index_t{0});
    gpu::run_job<Work>(at, job, first, last, tally_.data());
    return detail::fetch(at.operation, at.where, tally_.data());
  }

  template <class T>
  void put(T* to, T value) const {
    transfer(at.operation, device::host(), &value, at.where, to, sizeof value);
  }

  void zero(std::uint64_t* words, index_t count) const {
    detail::run_fill<Unit>(league::view_of(at.where, words, count), 0);
  }

 private:
  scratch<index_t> tally_;
};

}  // namespace league::detail
