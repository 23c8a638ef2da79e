// What the teams of a single-pass kernel need of each other: tiles in order, and the total of all earlier tiles.
//
// This is the decoupled look-back of Merrill and Garland (NVIDIA report NVR-2016-002) in a tree of fixed shape, so that
// a sum of floats does not depend on timing. A tile reads at most 31 totals of the tiles in its group of 32, and at
// most 32 of the groups in its block of 1024 and of all earlier blocks. Only the last of these is a chain.
#pragma once

#include <league/core/raw.hpp>
#include <league/gpu/counters.hpp>
#include <league/gpu/task_queue.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// T is trivial. Each 32 bits of it travel in one word with the launch's tag, so no fence is needed.
template <class T>
struct look_back {
  static constexpr int group = 32;
  static constexpr int block = group * group;
  static constexpr int pieces = ceil_div(bytes_of<T>, 4);
  static constexpr int row = block + group;  // the tiles' totals, then the groups'
  static constexpr int counter_words = 16;   // a cache line

  struct shared {
    index_t tile;
    T earlier[2];  // the tiles of this group, and all before it
  };

  std::uint64_t* words;  // tagged_words; null if there is one tile
  std::uint32_t tag;
  int tiles;

  static index_t words_for(index_t tiles) { return tiles > 1 ? counter_words + (tiles / block + 1) * pieces * row : 0; }

  template <class Team>
  index_t next_tile(Team t, shared& s) const {
    return words != nullptr ? claim(t, words, s.tile, tiles) : 0;
  }

  // Publishes this tile's total, and returns that of all earlier tiles, which has no meaning for the first.
  template <class Team, class Op>
  T exchange(Team t, shared& s, index_t tile, const T& total, const Op& op) const {
    if (words == nullptr) return {};
    const auto in_block = static_cast<int>(tile & (block - 1));
    const int in_group = in_block % group;
    const int groups = in_block / group + (tile >= block ? 1 : 0);  // earlier blocks count as one
    std::uint64_t* const rows = t.global(words) + counter_words + (tile >> log2_of<block>)*(pieces * row);

    if (t.thread() == 0) publish(rows + in_block, total);
    if (t.warp() < 2) {
      const bool near = t.warp() == 0;
      const int count = near ? in_group : groups;
      const T through = t.warp_inclusive_scan(
          await(rows + (near ? in_block - in_group : block) + t.lane(), t.lane() < count), op, count);
      if (t.lane() == count - 1) {
        s.earlier[t.warp()] = through;
        if (near && in_group == group - 1 && in_block < block - 1) publish(rows + block + groups, op(through, total));
      }
    }
    t.barrier();
    if (groups == 0) return s.earlier[0];
    local<T> before = T(s.earlier[1]);
    if (in_group > 0) before = op(before, s.earlier[0]);
    if (in_block == block - 1 && t.thread() == 0) publish(rows + pieces * row + block, op(before, total));
    return before;
  }

 private:
  struct alignas(max<std::size_t>(4, alignof(T))) padded {
    T value;
  };
  using piece_vec = vec<std::uint32_t, pieces>;

  void publish(std::uint64_t* slot, const T& value) const {
    local<piece_vec> parts = bit_cast<piece_vec>(padded{value});
    LEAGUE_UNROLL
    for (int i = 0; i < pieces; ++i) atomic_ref(slot + i * row).store_relaxed(std::uint64_t{tag} << 32 | parts.v[i]);
  }

  T await(std::uint64_t* slot, bool wanted) const {
    local<piece_vec> parts{};
    while (wanted) {
      wanted = false;
      LEAGUE_UNROLL
      for (int i = 0; i < pieces; ++i) {
        const std::uint64_t word = atomic_ref(slot + i * row).load_relaxed();
        parts.v[i] = static_cast<std::uint32_t>(word);
        wanted |= static_cast<std::uint32_t>(word >> 32) != tag;
      }
    }
    return bit_cast<padded>(parts).value;
  }
};

LEAGUE_END_INLINE

// The memory of a look_back, for one launch with a team for each tile.
template <class T>
class look_back_space {
 public:
  template <class Unit>
  look_back_space(const site<Unit>& at, index_t tiles) : words_(at, look_back<T>::words_for(tiles)), tiles_(tiles) {}

  look_back<T> chain() const { return {words_.data(), words_.tag(), static_cast<int>(tiles_)}; }

 private:
  tagged_words words_;
  index_t tiles_;
};

}  // namespace league::detail::gpu
