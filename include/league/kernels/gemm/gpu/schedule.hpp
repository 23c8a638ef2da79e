// Stream-K (Osama and others, arXiv 2301.03598): the tiles that would leave processors idle, in the last wave, are cut
// along their depth so that every team has about the same share of steps.
//
// Every such tile is cut at the same depths, so teams still read the same parts of the operands at the same time, and
// share them in L2. A long split has a team to itself. The teams that are left take the short splits in turn.
#pragma once

#include <league/kernels/gemm/gpu/tuning.hpp>

namespace league::detail::gpu {

struct tile_schedule {
  index_t whole;  // the first tiles, which are not cut
  index_t cut;    // the others, each into
  index_t long_splits;
  index_t long_steps;
  index_t short_splits;
  index_t short_steps;  // the last split may have fewer than its kind

  index_t splits() const { return long_splits + short_splits; }
  index_t tasks() const { return whole + cut * splits(); }
};

// In a kernel's own steps: the least of a long split, and the time of joining it to the others.
struct split_costs {
  index_t least = gemm_thresholds::least_split_steps;
  index_t join = gemm_thresholds::join_steps;
};

// The cuts of a last wave that leave its busiest team the fewest steps.
inline tile_schedule cut_last_wave(index_t tiles, index_t steps, index_t places, split_costs costs = {}) {
  const index_t join = costs.join;
  const index_t cut = tiles % places;
  const index_t most = max<index_t>(steps / costs.least, 1);
  const index_t each = min(places / cut, most);
  const index_t even = ceil_div(steps, each);
  tile_schedule best{tiles - cut, cut, ceil_div(steps, even), even, 0, 0};
  const index_t idle = each < most ? places - each * cut : 0;
  for (index_t shorts = 1; idle > 0 && shorts <= gemm_thresholds::most_short_splits; ++shorts) {
    // turns (short + join) <= long + join, and each long + shorts short >= steps.
    const index_t turns = ceil_div(shorts * cut, idle);
    const index_t length = ceil_div(turns * steps + shorts * (turns - 1) * join, turns * each + shorts);
    const index_t rest = steps - each * length;
    if (length + join > best.long_steps || rest < shorts * join) continue;
    const index_t piece = ceil_div(rest, shorts);
    best = {tiles - cut, cut, each, length, ceil_div(rest, piece), piece};
  }
  return best;
}

// For `tiles` of `steps` each, on processors that hold `teams` each.
inline tile_schedule schedule_tiles(index_t tiles, index_t steps, int processors, int teams, split_costs costs = {}) {
  const index_t places = index_t{processors} * teams;
  const tile_schedule uncut{tiles, 0, 1, steps, 0, 0};
  if (tiles % places == 0) return uncut;
  const tile_schedule plan = cut_last_wave(tiles, steps, places, costs);
  const index_t waves = tiles / places;
  const auto time = [&](index_t last_tasks, index_t last_steps) {
    const double pace = teams > 1 && last_tasks <= processors ? gemm_thresholds::lone_team_time : 1;
    return static_cast<double>(waves) * static_cast<double>(steps) + static_cast<double>(last_steps) * pace;
  };
  const double cut_time = time(plan.cut * plan.splits(), plan.long_steps + costs.join);
  return cut_time <= time(plan.cut, steps) * gemm_thresholds::most_split_time ? plan : uncut;
}

}  // namespace league::detail::gpu
