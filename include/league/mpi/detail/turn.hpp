// Whether this thread may call MPI now. One that may not cannot tell the other ranks so, and only throws.
#pragma once

#include <mpi.h>

#include <atomic>
#include <thread>

#include <league/core/error.hpp>

namespace league::detail::net {

// Held by one thread at a time, which may take it again. Nobody waits for it: ranks whose threads came in different
// orders would then wait for each other for ever.
class thread_claim {
 public:
  bool try_take() {
    std::thread::id holder;
    if (!holder_.compare_exchange_strong(holder, std::this_thread::get_id()) && holder != std::this_thread::get_id())
      return false;
    ++times_;
    return true;
  }

  void give_back() {
    if (--times_ == 0) holder_ = std::thread::id();
  }

 private:
  std::atomic<std::thread::id> holder_{std::thread::id()};
  int times_ = 0;
};

// While it lives, no other thread of league's calls MPI if the thread level forbids that, nor uses the communicator.
class turn {
 public:
  explicit turn(thread_claim* communicator = nullptr) : obstacle_(take(communicator)) {}
  turn(const turn&) = delete;
  turn& operator=(const turn&) = delete;

  ~turn() {
    for (thread_claim* const claim : held_) {
      if (claim != nullptr) claim->give_back();
    }
  }

  bool is_granted() const { return obstacle_ == nullptr; }

  void require(const char* operation) const {
    if (!is_granted()) fail(operation, ": ", obstacle_);
  }

 private:
  // Any thread may make these four calls at any level.
  const char* take(thread_claim* communicator) {
    int has_begun = 0;
    int is_over = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&is_over);
    if (has_begun == 0 || is_over != 0) return "this is not between MPI_Init and MPI_Finalize";
    int level = MPI_THREAD_SINGLE;
    int is_main = 0;
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    if (level < MPI_THREAD_SERIALIZED && is_main == 0) {
      return "this is not the thread that initialised MPI, so it needs the thread level MPI_THREAD_SERIALIZED, but MPI "
             "granted less; ask for it with MPI_Init_thread";
    }
    static thread_claim all_of_mpi;
    if (level == MPI_THREAD_SERIALIZED) {
      if (!all_of_mpi.try_take()) {
        return "another thread is in a call, so this one needs the thread level MPI_THREAD_MULTIPLE, but MPI granted "
               "MPI_THREAD_SERIALIZED";
      }
      held_[0] = &all_of_mpi;
    }
    if (communicator != nullptr && !communicator->try_take())
      return "another thread is in a call on this communicator; give each thread its own";
    held_[1] = communicator;
    return nullptr;
  }

  thread_claim* held_[2] = {};
  const char* obstacle_;
};

}  // namespace league::detail::net
