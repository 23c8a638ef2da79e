// Joins the splits of a result, such as a tile of a product whose depth is split, in the launch that computes them.
//
// The splits are the leaves of a tree. A team stores its part, and the last of a node's teams to do so
// combines the children's in order and goes on to the parent. So no team waits, the order of the sums is fixed, and a
// team reads a few parts at each level, where a single last team would read hundreds.
#pragma once

#include <league/gpu/last_team.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// There is a part and a counter, one of zeroed_words, for each split of each result.
struct split_node {
  static constexpr int child_bits = 2;  // chosen: a level's atomic and fences take about as long as reading two parts

  int result;
  int splits;
  int first;      // of the splits that it covers
  int level = 0;  // it covers 2^level splits

  bool is_root() const { return (splits - 1) >> level == 0; }
  int children() const { return min(((splits - 1 - first) >> (level - child_bits)) + 1, 1 << child_bits); }

  // A node's part takes the place of its first child's.
  int part() const { return result * splits + first; }
  int part_of(int child) const { return part() + (child << (level - child_bits)); }

  // After the team has stored this node's part. True if the team goes on as the parent, which this then is.
  template <class Team>
  bool climb(Team t, std::uint64_t* counters, int& is_last) {
    level += child_bits;
    first = first >> level << level;
    const int counter = part_of(min(children() - 1, 1));  // no other node has this second child
    return gpu::is_last_team(t, counters + counter, children(), is_last);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
