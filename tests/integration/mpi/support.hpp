// Every rank makes the same whole problem, and takes its own part of it.
#pragma once

#include <league/copy.hpp>
#include <league/mpi/communicator.hpp>

#include "support/catch.hpp"
#include "support/line.hpp"

namespace league::test {

// Through the host; with device addresses in tiny messages, if MPI can read those; and on the host in tiny messages.
std::vector<mpi::communicator> communicators();

// Where each rank's part of `count` things starts: evenly, unevenly, and with the first, the middle or all but the last
// rank empty.
std::vector<std::vector<index_t>> divisions(index_t count, int parts);

// Calls visit(ranks, range) for each communicator and division.
template <class Visit>
void for_each_layout(index_t count, const Visit& visit) {
  for (const mpi::communicator& ranks : communicators()) {
    for (const std::vector<index_t>& starts : divisions(count, ranks.size())) {
      CAPTURE(ranks.rank(), ranks.where().number(), starts);
      visit(ranks, mpi::range{starts[ranks.rank()], starts[ranks.rank() + 1]});
    }
  }
}

template <class T>
std::vector<T> part_of(const std::vector<T>& all, mpi::range mine, index_t width = 1) {
  return {all.begin() + mine.first * width, all.begin() + mine.last * width};
}

// An empty part is left on the host, as a default tensor is.
template <class T, class Unit = detail::this_unit>
tensor<T, 1> placed(const mpi::communicator& ranks, const std::vector<T>& values) {
  return values.empty() ? tensor<T, 1>() : to_device(ranks.where(), view_of(values));
}

// All-reduces of 64 bytes, whose numbers docs/reference/mpi.md gives.
inline index_t status_reductions = 0;

template <class F>
index_t status_reductions_in(const F& f) {
  status_reductions = 0;
  f();
  return status_reductions;
}

// What MPI_Query_thread and MPI_Finalized are to say.
inline int thread_level = MPI_THREAD_SINGLE;
inline bool seems_finalised = false;

inline bool is_last(const mpi::communicator& ranks) { return ranks.rank() == ranks.size() - 1; }

// What the last rank's message looks like here.
inline std::string from_last(const mpi::communicator& ranks, const std::string& message) {
  return is_last(ranks) ? message : detail::join(message, " (on rank ", ranks.size() - 1, ")");
}

}  // namespace league::test
