// gfx90a's MFMA takes a subnormal half as zero. There, operands that hold one are widened and go through the float
// instruction, which forms the same products exactly in four steps.
#pragma once

#include <league/core/number.hpp>
#include <league/gpu/vec.hpp>

namespace league::detail::gpu {
LEAGUE_BEGIN_INLINE

// Whether the instruction would lose an element of any lane's operands. Every lane calls it.
template <class Arch, class... Operands>
bool mfma_would_flush([[maybe_unused]] const Operands&... operands) {
  if constexpr (Arch::mfma_flushes_half && (std::is_same_v<Operands, vec<half, 4>> && ...)) {
    // A magnitude of at least 1 carries into the top bit with the first term, and a normal one with the second.
    const auto marks = [](std::uint32_t pair) {
      const std::uint32_t magnitudes = pair & 0x7fff7fffU;
      return (magnitudes + 0x7fff7fffU) & ~(magnitudes + 0x7c007c00U);
    };
    using pairs = vec<std::uint32_t, 2>;
    const std::uint32_t all = ((marks(bit_cast<pairs>(operands).v[0]) | marks(bit_cast<pairs>(operands).v[1])) | ...);
    return Arch::ballot((all & 0x80008000U) != 0) != 0;
  } else {
    return false;
  }
}

template <class Arch, class T, int N, class Sum>
vec<Sum, 4> unflushed_mfma([[maybe_unused]] bool would_flush, const vec<T, N>& a, const vec<T, N>& b,
                           const vec<Sum, 4>& d) {
  if constexpr (Arch::mfma_flushes_half && std::is_same_v<T, half>) {
    // The half instruction runs either way, on zeros if need be. With a branch around it, its sums would be copied
    // between the two kinds of register each time.
    using pairs = vec<std::uint32_t, 2>;
    local<pairs> left = bit_cast<pairs>(a);
    local<pairs> right = bit_cast<pairs>(b);
    local<vec<float, 4>> sums = vec<float, 4>(d);
    if (__builtin_expect(would_flush, false)) {
      LEAGUE_UNROLL
      for (int w = 0; w < 2; ++w) {
        // Pinned, or the widened elements are computed before the branch, and kept for other instructions.
        const auto& x = bit_cast<vec<half, 2>>(Arch::pinned(+left.v[w]));
        const auto& y = bit_cast<vec<half, 2>>(Arch::pinned(+right.v[w]));
        LEAGUE_UNROLL
        for (int e = 0; e < 2; ++e)
          sums =
              Arch::mfma_16x16(vec<float, 1>{{convert<float>(x.v[e])}}, vec<float, 1>{{convert<float>(y.v[e])}}, sums);
        left.v[w] = right.v[w] = 0;
      }
    }
    return Arch::mfma_16x16(bit_cast<vec<half, 4>>(left), bit_cast<vec<half, 4>>(right), sums);
  } else {
    return Arch::mfma_16x16(a, b, d);
  }
}

LEAGUE_END_INLINE
}  // namespace league::detail::gpu
