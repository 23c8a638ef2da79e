// The hash tables' sizes on a GPU. All are chosen, not measured.
#pragma once

#include <league/core/tuned.hpp>

namespace league::detail::hash_tuning {

inline constexpr int gpu_threads = 256;
inline constexpr int gpu_teams_per_processor =
    tuned("hash.teams_per_processor", 24);      // whole waves, whether 3, 4, 6 or 8 teams fit
inline constexpr int gpu_light_step_share = 4;  // a step that mostly has nothing to do gets one team in so many
inline constexpr index_t gpu_piece = 1 << 24;   // pairs stored at once, which bounds the scratch

// A multimap's erase has teams for this many more values than keys, since one key may have them all.
inline constexpr index_t gpu_spare_values = 1 << 15;

}  // namespace league::detail::hash_tuning
