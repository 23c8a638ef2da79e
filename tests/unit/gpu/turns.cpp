// Ordered turns on a piece of device memory.
#include <league/gpu/counters.hpp>
#include <league/gpu/launch.hpp>
#include <league/gpu/task_queue.hpp>
#include <league/gpu/turns.hpp>

#include "support/devices.hpp"
#include "support/line.hpp"

namespace league::test {
namespace {

namespace gpu = detail::gpu;

constexpr int team_size = 128;
constexpr int most_warps = team_size / gpu::fewest_lanes;

// In its turn a thread continues the row that the turn before wrote, from the element of a neighbouring lane.
template <class T = index_t>
struct chain_kernel {
  using shared = index_t;
  static constexpr int threads = team_size;

  T* rows;
  std::uint64_t* words;  // a counter for each warp, and then the tasks'
  int turns;

  void operator()(gpu::team t, shared& s) const {
    const auto turn = static_cast<int>(gpu::claim(t, words + most_warps, s, turns));
    const gpu::turn_counter counter{words + t.warp()};
    if (turn > 0) counter.await(t, turn);
    T* const row = t.global(rows) + turn * threads;
    row[threads + t.thread()] = row[t.thread() ^ 1] + turn;
    turn + 1 < turns ? counter.pass_to(t, turn + 1) : counter.close(t);
  }
};

TEST_CASE("each turn sees all that the one before wrote, and the last leaves the counter zero", "[gpu][ordering]") {
  const auto at = site_of(device::preferred());
  if (!at.is_gpu()) return;
  for (const int turns : {1, 2, 7, 40}) {
    CAPTURE(turns);
    const index_t n = (turns + 1) * team_size;
    line<index_t> rows(generate(n, [](index_t i) { return i < team_size ? 1000 * i : -1; }));
    const gpu::zeroed_words words(at, most_warps + 1);
    gpu::launch(at, turns, chain_kernel<>{rows.there().data(), words.data(), turns});
    REQUIRE(first_difference(rows.result(), generate(n, [](index_t i) {
                               const index_t done = i / team_size;
                               return 1000 * ((i % team_size) ^ (done % 2)) + done * (done - 1) / 2;
                             })) == -1);
    for (int w = 0; w <= most_warps; ++w) REQUIRE(detail::fetch("test", at.where, words.data() + w) == 0);
  }
}

}  // namespace
}  // namespace league::test
