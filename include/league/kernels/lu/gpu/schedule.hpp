// The phases of a blocked dense solve, in order, and the tasks that an item has in each.
#pragma once

#include <league/kernels/gemm/gpu/place.hpp>
#include <league/kernels/lu/gpu/tuning.hpp>
#include <league/kernels/lu/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// A stage that has steps goes through its phases once for each panel.
enum class lu_stage { copy, factor, check, identity, permute, lower, upper, done };
enum class lu_work { whole, panel, block_row, update };

struct lu_phase {
  lu_stage stage;
  lu_work work;
  int first;  // the panel's first row and column
};

template <class T, class Tiling>
struct lu_schedule {
  static constexpr int side = lu_tuning<T>::side;
  static constexpr int block_cols = lu_tuning<T>::block_cols;

  const lu_problem<T>& p;

  lu_phase start() const {
    if (p.job == lu_job::factor) return {lu_stage::factor, lu_work::panel, 0};
    return {p.job == lu_job::invert ? lu_stage::copy : lu_stage::check, lu_work::whole, 0};
  }

  lu_phase after(lu_phase now) const {
    if (now.work == lu_work::panel) return {now.stage, lu_work::block_row, now.first};
    if (now.work == lu_work::block_row && now.stage != lu_stage::permute)
      return {now.stage, lu_work::update, now.first};
    const int next = now.first + (now.stage == lu_stage::upper ? -side : side);
    const bool goes_on = now.work != lu_work::whole && next >= 0 && next < p.n;
    const lu_stage stage = goes_on ? now.stage : stage_after(now.stage);
    const bool solves = stage == lu_stage::permute || stage == lu_stage::lower || stage == lu_stage::upper;
    return {stage, stage == lu_stage::factor ? lu_work::panel : (solves ? lu_work::block_row : lu_work::whole),
            goes_on ? next : (stage == lu_stage::upper ? (p.n - 1) / side * side : 0)};
  }

  int width(lu_phase now) const { return min(side, p.n - now.first); }

  // Of what an update changes.
  int open_rows(lu_phase now) const { return now.stage == lu_stage::upper ? now.first : p.n - now.first - width(now); }
  index_t open_cols(lu_phase now) const { return now.stage == lu_stage::factor ? open_rows(now) : p.rhs; }

  // An update is made along the fastest dimension of what it changes.
  bool is_turned(lu_phase now) const {
    return now.stage == lu_stage::factor ? p.a.row_stride < p.a.col_stride : p.b.row_stride < p.b.col_stride;
  }

  // Blocks left of a panel only have their rows exchanged.
  int left_blocks(lu_phase now) const { return now.stage == lu_stage::factor ? ceil_div(now.first, block_cols) : 0; }

  index_t tasks(lu_phase now) const {
    if (now.work == lu_work::panel || now.stage == lu_stage::check) return 1;
    if (now.work != lu_work::update) return left_blocks(now) + ceil_div<index_t>(open_cols(now), block_cols);
    return is_turned(now) ? size_of<Tiling>().count(open_cols(now), open_rows(now))
                          : size_of<Tiling>().count(open_rows(now), open_cols(now));
  }

 private:
  lu_stage stage_after(lu_stage stage) const {
    if (stage == lu_stage::copy) return lu_stage::factor;
    if (stage == lu_stage::factor) return p.job == lu_job::invert ? lu_stage::identity : lu_stage::done;
    if (stage == lu_stage::identity || (stage == lu_stage::check && p.job == lu_job::solve)) return lu_stage::permute;
    if (stage != lu_stage::lower && stage != lu_stage::upper && p.solves_lower()) return lu_stage::lower;
    return stage != lu_stage::upper && p.solves_upper() ? lu_stage::upper : lu_stage::done;
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
