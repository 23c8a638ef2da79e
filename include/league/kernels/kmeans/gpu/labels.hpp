// Where the GPU's assignment kernels put their labels, and the points that they leave in doubt.
#pragma once

#include <league/gpu/atomic.hpp>
#include <league/kernels/kmeans/problem.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

struct label_sink {
  strided_rows<std::int32_t> labels;
  const std::uint8_t* active;  // or null for all
  index_t* changed;

  template <class Team>
  bool skips(Team t, index_t item) const {
    return active != nullptr && t.global(active)[item] == 0;
  }

  // Returns how many labels that changed. One that stays is not written.
  template <class Team>
  int store(Team t, index_t item, index_t row, int label) const {
    std::int32_t& place = t.global(labels.data)[labels.offset(item, row)];
    if (place == label) return 0;
    place = label;
    return 1;
  }

  // The whole warp calls it.
  template <class Team>
  void count(Team t, index_t item, int changes) const {
    changes = t.warp_reduce(changes, plus{});
    if (t.lane() == 0 && changes > 0) atomic_ref(t.global(changed) + item).fetch_add(changes);
  }
};

// In any order.
struct doubtful_points {
  std::uint32_t* rows;  // (item, point)
  index_t* counts;
};

// A team's place in a launch that has `each` teams for every item.
struct item_part {
  index_t item;
  index_t part;

  template <class Team>
  item_part(Team t, unsigned each) : item(static_cast<unsigned>(t.index()) / each), part(t.index() - item * each) {}
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
