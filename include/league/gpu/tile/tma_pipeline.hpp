// The producer-consumer pipeline of the Hopper kernels: a ring of stages that TMA fills and warpgroups read.
//
// A stage has two mbarriers. `full` completes when its bytes have landed, and `empty` when every warp has let it go.
// The producer is one thread of the last warp, which refills a stage as soon as it is empty. A warp of its own would
// cost the consumers a third of their registers, since ptxas ignores setmaxnreg in the code that clang asks it for.
#pragma once

#include <league/gpu/team.hpp>
#include <league/gpu/tile/swizzled_tile.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

inline constexpr int warpgroup_threads = 128;

// The number of this thread's warp, in a way that tells ptxas that its lanes agree. Descriptors and boxes need uniform
// registers.
template <class Team>
int uniform_warp(Team t) {
  return t.shuffle(t.warp(), 0);
}

template <int Stages>
struct ring_signals {
  std::uint64_t full[Stages];
  std::uint64_t empty[Stages];
};

template <class Source, class = void>
inline constexpr bool is_requested_by_warp = false;

template <class Source>
inline constexpr bool is_requested_by_warp<Source, std::enable_if_t<Source::is_requested_by_warp>> = true;

// A Source knows what the team reads, in order. Only the producer's copy of it advances. It has:
//   maps                            its two tensor maps
//   has_next(), next_bytes()
//   request(team, stage, signal)    starts the copies of the next stage, by one thread unless it is_requested_by_warp
//   advance(team)
//
// The team must acquire every stage of the source before it ends, or a copy would land in another team's memory.
template <class Team, class Stage, int Stages, int Threads, class Source>
class tma_pipeline {
  using arch = typename Team::arch;
  static constexpr int warps = Threads / Team::lanes;

 public:
  tma_pipeline(Team t, Stage* ring, ring_signals<Stages>& signals, const Source& source)
      : ring_(ring), signals_(&signals), source_(source), produces_(uniform_warp(t) == warps - 1) {
    if (t.thread() < Stages) {
      arch::init_mbarrier(signals.full + t.thread(), 1);
      arch::init_mbarrier(signals.empty + t.thread(), warps);
      arch::fence_for_async();
    }
    t.barrier();
    if (!produces_) return;
    arch::acquire_map(source_.maps);
    arch::acquire_map(source_.maps + 1);
    LEAGUE_NO_UNROLL
    for (int stage = 0; stage < Stages && source_.has_next(); ++stage) fill(t, stage);
  }

  // Waits for the next stage. A warp may hold fewer than Stages at a time.
  Stage& acquire() {
    const int stage = newest_.stage;
    arch::wait_for(signals_->full + stage, newest_.parity);
    newest_ = newest_.next();
    return ring_[stage];
  }

  // Lets go of the oldest stage that this warp holds, once the products that read it have finished.
  void release(Team t) {
    if (arch::is_elected()) arch::arrive(signals_->empty + oldest_.stage);
    if (produces_ && source_.has_next()) {
      arch::wait_for(signals_->empty + oldest_.stage, oldest_.parity);
      fill(t, oldest_.stage);
    }
    oldest_ = oldest_.next();
  }

 private:
  struct position {
    int stage;
    int parity;  // of the times that the ring has gone round

    position next() const { return {stage + 1 == Stages ? 0 : stage + 1, stage + 1 == Stages ? parity ^ 1 : parity}; }
  };

  void fill(Team t, int stage) {
    if (arch::is_elected()) {
      arch::arrive_expecting(signals_->full + stage, source_.next_bytes());
      if constexpr (!is_requested_by_warp<Source>) source_.request(t, ring_[stage], signals_->full + stage);
    }
    if constexpr (is_requested_by_warp<Source>) source_.request(t, ring_[stage], signals_->full + stage);
    t.sync_warp();
    source_.advance(t);
  }

  Stage* ring_;
  ring_signals<Stages>* signals_;
  Source source_;
  bool produces_;
  position newest_{};
  position oldest_{};
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
