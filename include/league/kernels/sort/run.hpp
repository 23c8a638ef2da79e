// Sends a sort, and the moves around it, to their device's kernels.
#pragma once

#include <league/kernels/algorithm/run.hpp>
#include <league/kernels/sort/cpu/move.hpp>
#include <league/kernels/sort/cpu/sort.hpp>
#include <league/kernels/sort/gpu/sort.hpp>

namespace league::detail {

template <class Bits, class Unit>
bool fits_one_team(const site<Unit>& at, index_t n) {
  return at.is_gpu() && n <= gpu::team_sort_capacity<Bits>;
}

// The kernels that a call needs. Each is compiled only where it is named.
enum class sort_reach { whole, whole_unless_small, segments };

template <sort_reach Reach, class Unit, class Order, class Value>
void run_sort(const site<Unit>& at, const sort_problem<Order, Value>& p) {
  if (!at.is_gpu()) return detail::cpu_sort(at, p);
  if constexpr (Reach == sort_reach::segments) {
    gpu::sort_segments(at, p);
  } else if constexpr (Reach == sort_reach::whole) {
    gpu::sort_whole(at, p);
  } else {
    gpu::onesweep(at, p, gpu::plan_whole(p));
  }
}

// On a GPU each lane takes a word, so that elements of any size are coalesced and take no registers.
template <class Unit, class T>
void move_elements(const site<Unit>& at, const view<T, 1>& from, const view<T, 1>& to,
                   const std::uint32_t* order = nullptr) {
  const auto as = [&](auto* word) {
    using Word = plain_t<decltype(*word)>;
    return element_move<Word>{
        reinterpret_cast<const Word*>(from.data()), from.stride(0), word, to.stride(0), order, to.size()};
  };
  if (!at.is_gpu()) return detail::cpu_move(at, as(reinterpret_cast<raw_t<T>*>(to.data())));
  using word = unsigned_of<alignof(T)>;
  using move = gpu::word_move<word, gpu::bytes_of<T> / gpu::bytes_of<word>>;
  const move words{as(reinterpret_cast<word*>(to.data()))};
  gpu::launch(at, gpu::map_phase(at, map_problem<move, move>{words, words}));
}

}  // namespace league::detail
