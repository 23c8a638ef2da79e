// The collectives and atomics, in a kernel of their own. Without a GPU or its stand-ins there is nothing to run.
#include <league/copy.hpp>
#include <league/gpu/atomic.hpp>

#include "support/catch.hpp"
#include "support/devices.hpp"

namespace league::test {
namespace {

namespace gpu = detail::gpu;

// x -> scale x + shift. Composing these does not commute, and their size is not a whole number of words.
struct affine {
  std::uint16_t scale;
  std::uint16_t shift;
  std::uint16_t count;

  friend affine operator+(affine a, affine b) {
    return {static_cast<std::uint16_t>(1U * a.scale * b.scale),
            static_cast<std::uint16_t>(1U * a.shift * b.scale + b.shift),
            static_cast<std::uint16_t>(a.count + b.count)};
  }
  friend bool operator==(affine a, affine b) { return a.scale == b.scale && a.shift == b.shift && a.count == b.count; }
};

affine value_of(int thread) {
  return {static_cast<std::uint16_t>(2 * thread + 3), static_cast<std::uint16_t>(thread * thread + 1), 1};
}

affine fold(affine first, int from, int to) {
  for (int thread = from; thread < to; ++thread) first = first + value_of(thread);
  return first;
}

struct seen {
  std::uint64_t ballot;
  affine neighbour;
  affine of_eight;
  affine reduced;
  affine before;
  affine total;
};

template <class Seen = seen>
struct collectives_kernel {
  static constexpr int threads = 192;
  using shared = gpu::warp_totals<affine, threads>;

  Seen* results;

  void operator()(gpu::team t, shared& s) const {
    const affine mine = value_of(t.thread());
    Seen& out = results[t.thread()];
    out.ballot = t.ballot(t.lane() % 3 == 0);
    out.neighbour = t.shuffle(mine, t.lane() + 1);
    out.of_eight = t.warp_reduce<8>(mine, gpu::plus{});
    out.reduced = t.reduce(mine, gpu::plus{}, s);
    t.barrier();
    const gpu::scan_result<affine> scan = t.exclusive_scan(mine, value_of(-1), gpu::plus{}, s);
    out.before = scan.before;
    out.total = scan.total;
  }
};

TEST_CASE("warp and team collectives keep their operands in order") {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  constexpr int threads = collectives_kernel<>::threads;
  const int lanes = at.facts.lanes;
  tensor<seen, 1> results(at.where, threads);
  gpu::launch(at, 1, collectives_kernel<>{results.data()});
  int thread = 0;
  for (const seen& got : to_vector(results)) {
    const int eight = thread / 8 * 8;
    INFO("thread " << thread);
    REQUIRE(got.ballot == (lanes == 64 ? 0x9249249249249249U : 0x49249249U));
    REQUIRE(got.neighbour == value_of(thread / lanes * lanes + (thread + 1) % lanes));
    REQUIRE(got.of_eight == fold(value_of(eight), eight + 1, eight + 8));
    REQUIRE(got.reduced == fold(value_of(0), 1, threads));
    REQUIRE(got.before == fold(value_of(-1), 0, thread));
    REQUIRE(got.total == fold(value_of(-1), 0, threads));
    ++thread;
  }
}

// Every thread counts itself twice. Each team takes a ticket, waits for its turn, and appends the ticket to a log.
template <class Word>
struct atomics_kernel {
  using shared = gpu::no_shared;
  static constexpr int threads = 64;
  enum { added, swapped, relaxed, tickets, turn, log };

  Word* words;

  void operator()(gpu::team t, shared& /*none*/) const {
    using atomic = gpu::atomic_ref<Word>;
    Word* const w = t.global(words);
    atomic(w + added).fetch_add(1);
    for (Word guess = 0, old = 0; (old = atomic(w + swapped).compare_and_swap(guess, guess + 1)) != guess;) guess = old;
    for (Word guess = 0, old = 0; (old = atomic(w + relaxed).compare_and_swap_relaxed(guess, guess + 1)) != guess;) {
      guess = old;
    }
    if (t.thread() != 0) return;
    gpu::fence();
    const Word ticket = atomic(w + tickets).fetch_add(1);
    while (atomic(w + turn).load_acquire() != ticket) {
    }
    w[log] = w[log] * 10 + ticket;
    gpu::fence();
    atomic(w + turn).store_relaxed(ticket + 1);
  }
};

using word_types = std::tuple<std::uint32_t, std::int64_t>;

TEMPLATE_LIST_TEST_CASE("atomics lose no update, and let teams take turns", "[ordering]", word_types) {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  auto words = to_device(at.where, view_of(std::vector<TestType>(6, 0)));
  gpu::launch(at, 6, atomics_kernel<TestType>{words.data()});
  CHECK(to_vector(words) == std::vector<TestType>{384, 384, 384, 6, 6, 12345});
}

}  // namespace
}  // namespace league::test
