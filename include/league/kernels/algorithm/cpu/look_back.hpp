// One pass over memory for work whose output depends on all the input before it: Merrill and Garland's decoupled
// look-back, with blocks that wait in cache. A thread fills a block, publishes its total, and adds up the totals before
// it. It then drains the block while it fills the next, so that reads and writes overlap.
//
// A thread waits only for blocks that are being filled, and filling waits for nothing. So threads that outnumber the
// cores do not queue behind each other. Totals are combined from left to right whoever does it, which fixes the bits.
//
// The Stages have
//   slot, piece                         room for one piece, and its length
//   total, combine(left, right)
//   size(), start()                     start gives the running_total before the first element
//   fill(first, count, slot)            reads a piece, and sets slot.sum to its total
//   drain(first, count, slot, before)   writes it; all input up to its end has been read by then
#pragma once

#include <sched.h>

#include <league/kernels/algorithm/cpu/output.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// An operator need not have an identity.
template <class Total>
struct running_total {
  Total sum;
  bool any;

  template <class Stages>
  void add(const Stages& stages, const Total& next) {
    sum = any ? stages.combine(sum, next) : next;
    any = true;
  }
};

template <class Total>
struct alignas(max<std::size_t>(cpu::cache_line, alignof(Total))) block_status {
  enum : int { nothing, has_own, has_through };

  int state;
  Total own;
  Total through;

  void publish(int reached) { __atomic_store_n(&state, reached, __ATOMIC_RELEASE); }

  int await() const {
    for (int spins = 0;;) {
      if (const int seen = __atomic_load_n(&state, __ATOMIC_ACQUIRE); seen != nothing) return seen;
      if (spins == cpu_algorithm_tuning::spins) {
        sched_yield();
      } else {
        ++spins;
#if defined(__x86_64__) && !LEAGUE_GPU_PASS
        __builtin_ia32_pause();
#endif
      }
    }
  }
};

template <class Stages>
struct cpu_look_back_kernel {
  using total = typename Stages::total;
  using slot = typename Stages::slot;
  using status = block_status<total>;
  static constexpr index_t piece = Stages::piece;
  static constexpr index_t block = cpu_algorithm_tuning::block_pieces * piece;

  Stages stages;
  status* statuses;  // for each block; null for one thread
  slot* slots;       // a block of them for each thread
  total* whole;      // null if it is not wanted

  void operator()(cpu::team t) const {
    t.threads == 1 ? alone() : together(t);
    cpu::finish_streaming();
  }

  // Every prefix is known in time, so a piece is drained at once.
  void alone() const {
    const index_t n = stages.size();
    slot only;
    running_total<total> before_block = stages.start();
    for (index_t start = 0; start < n; start += block) {
      running_total<total> before = before_block;
      running_total<total> own{};
      for (index_t first = start; first < min(n, start + block); first += piece) {
        fill(first, only, own);
        drain(first, only, before);
      }
      before_block.add(stages, own.sum);
    }
    if (whole != nullptr) *whole = before_block.sum;
  }

  void together(cpu::team t) const {
    const index_t n = stages.size();
    const index_t blocks = ceil_div(n, block);
    const cpu::range share = t.share(blocks);
    for (index_t b = share.first; b < share.last; ++b) statuses[b].state = status::nothing;
    t.barrier();

    slot* const mine = slots + t.thread * cpu_algorithm_tuning::block_pieces;
    running_total<total> before{};
    // Even the first block is claimed, so that none waits for a thread that has yet to run.
    for (index_t full = blocks;;) {
      const index_t next = t.next_task() - t.threads;
      running_total<total> own{};
      for (index_t i = 0; i < cpu_algorithm_tuning::block_pieces; ++i) {
        if (const index_t first = full * block + i * piece; first < n) drain(first, mine[i], before);
        if (const index_t first = next * block + i * piece; first < n) fill(first, mine[i], own);
      }
      if (next >= blocks) return;
      before = look_back(next, own.sum);
      if (next == blocks - 1 && whole != nullptr) *whole = statuses[next].through;
      full = next;
    }
  }

  LEAGUE_ONE_COPY void fill(index_t first, slot& s, running_total<total>& own) const {
    stages.fill(first, min(piece, stages.size() - first), s);
    own.add(stages, s.sum);
  }

  LEAGUE_ONE_COPY void drain(index_t first, const slot& s, running_total<total>& before) const {
    stages.drain(first, min(piece, stages.size() - first), s, before);
    before.add(stages, s.sum);
  }

  running_total<total> look_back(index_t b, const total& own) const {
    statuses[b].own = own;
    statuses[b].publish(status::has_own);
    index_t known = b;
    while (known > 0 && statuses[known - 1].await() != status::has_through) --known;
    running_total<total> before = known > 0 ? running_total<total>{statuses[known - 1].through, true} : stages.start();
    for (; known < b; ++known) before.add(stages, statuses[known].own);
    running_total<total> through = before;
    through.add(stages, own);
    statuses[b].through = through.sum;
    statuses[b].publish(status::has_through);
    return before;
  }
};

template <class Unit, class Stages>
void cpu_look_back(const site<Unit>& at, const Stages& stages, typename Stages::total* whole) {
  using kernel = cpu_look_back_kernel<Stages>;
  const index_t blocks = ceil_div(stages.size(), kernel::block);
  const int threads = cpu::threads_for(static_cast<double>(blocks), 2);
  const scratch<typename kernel::status> statuses(at, threads > 1 ? blocks : 0);
  const scratch<typename kernel::slot> slots(at, threads > 1 ? threads * cpu_algorithm_tuning::block_pieces : 0);
  cpu::launch(at, threads, kernel{stages, statuses.data(), slots.data(), whole});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
