// Selection and partition on the CPU, in one pass (cpu/look_back.hpp). Each piece is compacted as it is read, without a
// branch, and copied out once the number kept before it is known.
#pragma once

#include <league/kernels/algorithm/cpu/compact.hpp>
#include <league/kernels/algorithm/cpu/look_back.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class Problem>
struct select_stages {
  using value = typename Problem::value;
  using total = index_t;
  static constexpr index_t piece = piece_of<value>;

  struct slot {
    alignas(cpu::cache_line) alignas(value) value kept[piece];
    value rejected[Problem::partitions ? piece : 1];
    total sum;
  };

  Problem p;

  index_t size() const { return p.in.size(); }
  running_total<total> start() const { return {0, true}; }
  total combine(total left, total right) const { return left + right; }

  void fill(index_t first, index_t count, slot& s) const {
    const auto in = p.in;
    if constexpr (compacts_in_vectors<value>) {
      using mark = unsigned_of<sizeof(value)>;
      constexpr index_t words = sizeof(value) / 4;
      alignas(cpu::cache_line) value values[piece];
      alignas(cpu::cache_line) mark marks[piece];
      detail::for_piece(detail::all_contiguous(in), count, [&](auto a, index_t j) {
        const auto x = detail::read(in, a, first + j);
        values[j] = x.value;
        marks[j] = x.keep ? ~mark{} : 0;
      });
      const index_t padded = round_up(count, 8 / words);
      LEAGUE_SCALAR_LOOP
      for (index_t j = count; j < padded; ++j) marks[j] = 0;
      const std::uintptr_t ahead = detail::address_of_element(p.in, first + piece);
      s.sum = compact_words<true>(values, marks, padded * words, s.kept, ahead) / words;
      if constexpr (Problem::partitions) compact_words<false>(values, marks, padded * words, s.rejected, ahead);
    } else {
      index_t kept = 0;
      detail::for_piece(detail::all_contiguous(in), count, [&](auto a, index_t j) {
        const auto x = detail::read(in, a, first + j);
        s.kept[kept] = x.value;
        if constexpr (Problem::partitions) s.rejected[j - kept] = x.value;
        kept += x.keep ? 1 : 0;
      });
      s.sum = kept;
    }
  }

  void drain(index_t first, index_t count, const slot& s, const running_total<total>& before) const {
    const index_t place = before.sum;
    if constexpr (Problem::partitions) detail::copy_out(false, s.rejected, count - s.sum, p.rejected + (first - place));
    if (s.sum == 0) return;
    const bool contiguous = detail::all_contiguous(p.out);
    if constexpr (std::is_same_v<decltype(p.out), stored_sequence<typename Problem::element>>) {
      auto* const out = p.out.elements.data();
      if (contiguous) return detail::copy_out(detail::should_stream(p.in, out), s.kept, s.sum, out + place);
    }
    const Problem own = p;
    detail::for_piece(contiguous, s.sum, [&](auto a, index_t j) { own.store(a, place + j, s.kept[j]); });
  }
};

template <class Unit, class In, class Out, bool Partition>
index_t cpu_select(const site<Unit>& at, const select_problem<In, Out, Partition>& p) {
  kernel_results<index_t> kept(at, 1);
  detail::cpu_look_back(at, select_stages<select_problem<In, Out, Partition>>{p}, kept.data());
  return kept.front();
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
