// Brings the pointers of a product's three batches to the host in one launch, where transfers would wait for each.
#pragma once

#include <cstring>

#include <league/gpu/box.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Row i is the pointers of batch i.
struct copy_pointers {
  vec<const std::uintptr_t*, 3> from;  // any may be null
  std::uintptr_t* to;
  index_t first;
  index_t count;

  template <class Team>
  std::uintptr_t load(Team t, index_t /*item*/, index_t row, index_t col) const {
    const std::uintptr_t* const batch = row == 0 ? from.v[0] : (row == 1 ? from.v[1] : from.v[2]);
    return batch != nullptr ? t.global(batch)[first + col] : 0;
  }

  template <class Team>
  void store(Team t, index_t /*item*/, index_t row, index_t col, std::uintptr_t pointer) const {
    t.global(to)[row * count + col] = pointer;
  }
};

LEAGUE_END_INLINE

// `to` gets three rows of `count`.
template <class Unit>
void fetch_pointers(const site<Unit>& at, vec<const std::uintptr_t*, 3> from, index_t count, std::uintptr_t* to) {
  constexpr index_t most_at_once = 1 << 16;  // chosen: pinned memory is never freed
  const host_result<std::uintptr_t> pinned(at, 3 * min(count, most_at_once));
  for (index_t first = 0; first < count; first += most_at_once) {
    const index_t now = min(count - first, most_at_once);
    gpu::launch(at, gpu::each_in_rows({1, 3, now}, copy_pointers{from, pinned.data(), first, now}));
    for (int row = 0; row < 3; ++row)
      std::memcpy(to + row * count + first, pinned.data() + row * now, static_cast<std::size_t>(now) * sizeof *to);
  }
}

}  // namespace league::detail::gpu
