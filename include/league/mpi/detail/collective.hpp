// How an error on one rank reaches all ranks.
//
// Every step of communication starts with a status all-reduce, of a fixed size, and every operation ends with one. A
// rank that fails makes one too. That matches whichever one the others reach next, so they learn of the failure before
// they wait for anything else. Nothing may throw between a status all-reduce and the start of its step.
//
// A failed rank repeats it until all have failed, and then those in the innermost call leave that call. So ranks that
// catch the error of a nested call, and carry on, still find it there.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <exception>

#include <league/core/device.hpp>
#include <league/mpi/detail/turn.hpp>

namespace league::detail::net {

class owned_comm {
 public:
  owned_comm() = default;
  owned_comm(const owned_comm&) = delete;
  owned_comm& operator=(const owned_comm&) = delete;

  // A communicator in main outlives MPI_Finalize. A thread that may not call MPI leaves the handle for that to free.
  ~owned_comm() {
    if (handle == MPI_COMM_NULL) return;
    const turn mine;
    if (mine.is_granted()) MPI_Comm_free(&handle);
  }

  MPI_Comm handle = MPI_COMM_NULL;
};

struct channel {
  owned_comm comm;
  int rank = 0;
  int size = 1;
  device where;
  bool stages = false;  // device memory goes through the host
  index_t message_bytes = 0;
  int depth = 0;  // calls that this rank is in, one inside another
  thread_claim user;
};

// An exception, in a form that can be sent.
struct failure_report {
  enum class kind { other, argument, memory, device, parse, write } type = kind::other;
  char text[1020] = "an exception of the program's own";

  static failure_report of_current() noexcept {
    failure_report report;
    try {
      throw;
    } catch (const std::exception& fault) {
      std::snprintf(report.text, sizeof report.text, "%s", fault.what());
      if (is<argument_error>(fault)) report.type = kind::argument;
      if (is<memory_error>(fault) || is<std::bad_alloc>(fault)) report.type = kind::memory;
      if (is<device_error>(fault)) report.type = kind::device;
      if (is<parse_error>(fault)) report.type = kind::parse;
      if (is<write_error>(fault)) report.type = kind::write;
    } catch (...) {
      return report;
    }
    return report;
  }

  [[noreturn]] void raise(int rank) const {
    const std::string message = join(text, " (on rank ", rank, ")");
    if (type == kind::argument) throw argument_error(message);
    if (type == kind::memory) throw memory_error(message);
    if (type == kind::device) throw device_error(message);
    if (type == kind::parse) throw parse_error(message);
    if (type == kind::write) throw write_error(message);
    throw error(message);
  }

  template <class Error>
  static bool is(const std::exception& fault) {
    return dynamic_cast<const Error*>(&fault) != nullptr;
  }
};

// What a status all-reduce comes before.
enum class step { end, small_sum, sum, gather, route, exchange, broadcast, split };

// One collective operation, on one rank.
class call {
 public:
  // So many numbers can be summed by the status all-reduce itself.
  static constexpr int most_carried = 5;

  // Ranks whose `variant` differs are not in the same call.
  call(channel& ranks, const char* operation_name, std::size_t variant = 0)
      : operation(operation_name), on(ranks), variant_(variant), turn_(&on.user) {
    turn_.require(operation);
    ++on.depth;
  }

  call(const call&) = delete;
  call& operator=(const call&) = delete;
  ~call() { --on.depth; }

  const char* operation;
  channel& on;

  // Throws on every rank if one has failed, or if they are not all at the same step of the same operation.
  void reduce_status(step next, double* carried = nullptr, int count = 0) const {
    const auto place = static_cast<unsigned>(next) + 16 * static_cast<unsigned>(on.depth);
    const auto tag = static_cast<double>((hash_text(operation, variant_) + place) % 1021);
    totals all{0, tag, tag * tag};
    std::copy_n(carried, count, all.end() - most_carried);
    add_up(all);
    if (all[0] > 0) {
      failure_report report;
      const int first = spread(report, on.size);
      report.raise(first);
    }
    if (all[1] != on.size * tag || all[2] != on.size * tag * tag) {
      fail(operation, ": the ranks are not all in this call, with the same options and types");
    }
    std::copy_n(all.end() - most_carried, count, carried);
  }

  // For a catch block. Returns once every rank is leaving this call.
  void share_failure() const noexcept {
    for (int deepest = 0; deepest != on.depth;) {
      totals all{1};
      add_up(all);
      if (all[0] < on.size) {
        failure_report report = failure_report::of_current();
        spread(report, on.rank);
      } else {
        MPI_Allreduce(&on.depth, &deepest, 1, MPI_INT, MPI_MAX, on.comm.handle);
      }
    }
  }

 private:
  using totals = std::array<double, 3 + most_carried>;  // failures, tags and their squares come first

  void add_up(totals& all) const {
    MPI_Allreduce(MPI_IN_PLACE, all.data(), static_cast<int>(all.size()), MPI_DOUBLE, MPI_SUM, on.comm.handle);
  }

  // Gives all the report of the lowest rank that bids, and returns that rank.
  int spread(failure_report& report, int bid) const {
    MPI_Allreduce(MPI_IN_PLACE, &bid, 1, MPI_INT, MPI_MIN, on.comm.handle);
    MPI_Bcast(&report, sizeof report, MPI_BYTE, bid, on.comm.handle);
    return bid;
  }

  std::size_t variant_;
  turn turn_;
};

// Runs body(call) on every rank, and returns its result. If it throws on any rank, it throws on all.
template <class Body>
auto collective(channel& ranks, const char* operation, const Body& body, std::size_t variant = 0) {
  const call c(ranks, operation, variant);
  try {
    if constexpr (std::is_void_v<decltype(body(c))>) {
      body(c);
      c.reduce_status(step::end);
    } else {
      auto result = body(c);
      c.reduce_status(step::end);
      return result;
    }
  } catch (...) {
    c.share_failure();
    throw;
  }
}

}  // namespace league::detail::net
