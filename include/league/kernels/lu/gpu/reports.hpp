// Where a dense solver's kernel tells the host of faults.
#pragma once

#include <league/gpu/pointer_check.hpp>
#include <league/kernels/lu/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct lu_reports {
  lu_flags* flags;
  int* bad_pointer;

  template <class Team, class T>
  bool can_follow(Team t, const matrix_batch<T>& batch, index_t item) const {
    if (batch.pointers == nullptr || is_usable(batch.start(item, t))) return true;
    *t.global(bad_pointer) = 1;
    return false;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
