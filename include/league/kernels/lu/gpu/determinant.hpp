// Log-determinants on a GPU. A group of lanes reads one item's diagonal and pivots.
#pragma once

#include <league/gpu/launch.hpp>
#include <league/kernels/lu/determinant.hpp>
#include <league/kernels/lu/gpu/reports.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

template <class T>
struct determinant_kernel {
  using shared = no_shared;
  static constexpr int threads = 128;
  static constexpr int least_factors = 4;  // chosen: of a lane, since only a group's first takes the logarithm

  lu_problem<T> p;
  logarithm_output out;
  lu_reports reports;
  int bits;  // a group has 2^bits lanes

  void operator()(team t, shared& /*none*/) const {
    const index_t item = (t.index() * threads + t.thread()) >> bits;
    const int member = t.thread() & ((1 << bits) - 1);
    const bool live = item < p.count && reports.can_follow(t, p.a, item);
    local<determinant_part> part = determinant_part::of(t, p, item, live ? member : p.n, 1 << bits);
    LEAGUE_NO_UNROLL
    for (int apart = 1; apart < 1 << bits; apart *= 2) {
      part.product = part.product.times(t.shuffle(part.product, t.lane() ^ apart));
      part.status = first_fault{}(part.status, t.shuffle(part.status, t.lane() ^ apart));
    }
    if (!live || member != 0) return;
    out.store(t, item, part.product, part.status);
    p.report(t, item, part.status, reports.flags);
  }
};

LEAGUE_END_INLINE

template <class Unit, class T>
void log_determinant(const site<Unit>& at, const lu_problem<T>& p, const logarithm_output& out, lu_reports reports) {
  using kernel = determinant_kernel<T>;
  const int bits = min(ceil_log2(p.n / kernel::least_factors), log2_of<fewest_lanes>);
  gpu::launch(at, ceil_div<index_t>(p.count, kernel::threads >> bits), kernel{p, out, reports, bits});
}

}  // namespace league::detail::gpu
