// The filters' sizes on a GPU, where they have the hash tables' teams.
#pragma once

#include <league/core/tuned.hpp>

namespace league::detail::filter_tuning {

inline constexpr int gpu_keys_in_flight =
    tuned("filter.keys_in_flight", 4);  // chosen: for each thread, whose blocks then take 32 registers

}  // namespace league::detail::filter_tuning
