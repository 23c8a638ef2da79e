// How GEMM's last wave of tiles is shared among an H100's processors.
#include <algorithm>

#include <league/kernels/gemm/gpu/schedule.hpp>

#include "support/catch.hpp"

namespace league::test {
namespace {

using detail::ceil_div;
using detail::gpu::schedule_tiles;
using detail::gpu::tile_schedule;

constexpr int processors = 132;

index_t idle_teams(const tile_schedule& plan, index_t places) { return places - plan.cut * plan.long_splits; }

bool is_sound(const tile_schedule& plan, index_t tiles, index_t steps, index_t places) {
  const index_t covered = plan.long_splits * plan.long_steps + plan.short_splits * plan.short_steps;
  const bool has_shorts = plan.short_splits > 0;
  return plan.whole + plan.cut == tiles && (plan.cut == 0 || plan.whole % places == 0) && covered >= steps &&
         covered - (has_shorts ? plan.short_steps : plan.long_steps) < steps &&
         idle_teams(plan, places) >= (has_shorts ? 1 : 0);
}

TEST_CASE("a schedule of tiles covers every step, with no empty split and a team for each long one") {
  const int teams = GENERATE(1, 2);
  const index_t steps = GENERATE(1, 31, 33, 64, 97, 1000);
  const index_t places = index_t{processors} * teams;
  index_t tiles = 1;
  while (tiles < 600 && is_sound(schedule_tiles(tiles, steps, processors, teams), tiles, steps, places)) ++tiles;
  CHECK(tiles == 600);
}

TEST_CASE("a schedule of deep tiles keeps the processors busy, however many tiles there are") {
  constexpr index_t steps = 4000;
  double least_share = 1;
  for (index_t tiles = 1; tiles < 600; ++tiles) {
    const tile_schedule plan = schedule_tiles(tiles, steps, processors, 1);
    const index_t turns = ceil_div(plan.cut * plan.short_splits, std::max<index_t>(idle_teams(plan, processors), 1));
    const index_t last = plan.cut > 0 ? std::max(plan.long_steps, turns * plan.short_steps) : 0;
    const index_t busiest = ceil_div<index_t>(plan.whole, processors) * steps + last;
    least_share = std::min(least_share, static_cast<double>(tiles * steps) / static_cast<double>(busiest * processors));
  }
  CHECK(least_share >= 0.9);
}

}  // namespace
}  // namespace league::test
