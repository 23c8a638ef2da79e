// The passes around gemm_emulated's int8 products, for a run of N adjacent elements. They serve GPU and CPU alike.
//
// Residues lie in planes of bytes, whose rows are whole chunks. A complex product takes three for each modulus, of the
// real parts, the imaginary parts and their sums, which in exact arithmetic lose nothing.
#pragma once

#include <league/kernels/gemm/problem.hpp>
#include <league/kernels/gemm_emulated/binary.hpp>
#include <league/kernels/gemm_emulated/moduli.hpp>

// A run is a GPU thread's registers, and a CPU's vectors. clang would unroll so short a loop before it vectorises.
#if LEAGUE_GPU_PASS || !defined(__clang__)
#define LEAGUE_EACH_OF_RUN LEAGUE_UNROLL
#else
#define LEAGUE_EACH_OF_RUN LEAGUE_PRAGMA(nounroll)
#endif

namespace league::detail::ozaki {
LEAGUE_BEGIN_INLINE

template <class T>
inline constexpr int parts_of = is_complex<T> ? 2 : 1;

template <class T>
inline constexpr int planes_of = is_complex<T> ? 3 : 1;

template <class T>
real_t<T> part_of(T x, [[maybe_unused]] int part) {
  if constexpr (is_complex<T>) {
    return part == 0 ? +x.re : +x.im;
  } else {
    return x;
  }
}

// The rows of a, or the columns of b.
template <class T>
struct operand_lines {
  strided_rows<const T> elements;  // by line and depth
  index_t count;
  index_t depth;
  int* highs;  // of each line's bit_span

  bool runs_in_depth() const { return elements.col_stride <= elements.row_stride; }

  operand_lines part(index_t first, index_t most, index_t first_depth, index_t most_depth) const {
    return {{elements.at(first, first_depth), elements.row_stride, elements.col_stride},
            min(count - first, most),
            min(depth - first_depth, most_depth),
            highs + first};
  }
};

// Lines are surveyed in blocks, and each block tells the host the most bits that one of its lines spans.
inline constexpr int survey_lines = 16;

struct byte_planes {
  std::int8_t* data;
  index_t pitch;
  index_t plane_stride;
};

// From a panel of an operand to its residues.
template <class T>
struct conversion {
  operand_lines<T> from;
  byte_planes to;
  int bits;
  int side;  // 0 for a, and 1 for b
  bool conjugates;

  template <int N, class Team>
  [[gnu::always_inline]] void convert(Team t, crt_table crt, index_t line, index_t depth) const {
    local<limbs<N>> all = limbs_of<N>(t, line, depth);
    std::int8_t* out = t.global(to.data) + line * to.pitch + depth;
    LEAGUE_NO_UNROLL
    for (int i = 0; i < crt.count; ++i, out += planes_of<T> * to.plane_stride) {
      local<modulus> p = modulus(t.global(crt.terms)[i].p);
      local<gpu::vec<std::int32_t, parts_of<T> * N>> sums = weighted<N>(all, t.global(crt.terms)[i].weights[side]);
      LEAGUE_EACH_OF_RUN
      for (int e = 0; e < parts_of<T> * N; ++e) sums.v[e] = p.residue_of(sums.v[e]);
      LEAGUE_UNROLL
      for (int plane = 0; plane < planes_of<T>; ++plane) {
        local<gpu::vec<std::int8_t, N>> bytes{};
        LEAGUE_EACH_OF_RUN
        for (int e = 0; e < N; ++e) {
          const std::int32_t last = sums.v[min(plane, parts_of<T> - 1) * N + e];
          bytes.v[e] = static_cast<std::int8_t>(plane < 2 ? +last : p.residue_of(sums.v[e] + last));
        }
        gpu::store(out + plane * to.plane_stride, bytes);
      }
    }
  }

 private:
  template <int N>
  using limbs = gpu::vec<gpu::vec<std::int32_t, parts_of<T> * N>, most_limbs>;

  // Zeros past the depth.
  template <int N, class Team>
  [[gnu::always_inline]] limbs<N> limbs_of(Team t, index_t line, index_t depth) const {
    const int unit = t.global(from.highs)[line] - bits;
    local<gpu::vec<T, N>> values{};
    LEAGUE_EACH_OF_RUN
    for (int e = 0; e < N; ++e) {
      if (depth + e < from.depth) values.v[e] = *t.global(from.elements.at(line, depth + e));
    }
    local<limbs<N>> all{};
    LEAGUE_EACH_OF_RUN
    for (int e = 0; e < parts_of<T> * N; ++e) {
      local<binary_number> n =
          binary_number::of(part_of(conjugate_if(conjugates, values.v[e % N]), e / N)).in_units(unit);
      LEAGUE_UNROLL
      for (int limb = 0; limb < most_limbs; ++limb) all.v[limb].v[e] = n.limb<limb_bits>(limb * limb_bits);
    }
    return all;
  }

  template <int N>
  [[gnu::always_inline]] gpu::vec<std::int32_t, parts_of<T> * N> weighted(const limbs<N>& all,
                                                                          const std::int32_t* weights) const {
    local<gpu::vec<std::int32_t, parts_of<T> * N>> sums{};
    LEAGUE_UNROLL
    for (int limb = 0; limb < most_limbs; ++limb) {
      if (limb == 4 && bits < limb * limb_bits) break;
      const std::int32_t weight = weights[limb];
      LEAGUE_EACH_OF_RUN
      for (int e = 0; e < parts_of<T> * N; ++e) sums.v[e] += all.v[limb].v[e] * weight;
    }
    return sums;
  }
};

// The int8 products' epilogue, as in EmuGEMM (arXiv 2606.25453): a sum leaves its kernel as a byte.
struct to_residue {
  const modulus_terms* terms;
  bool has_three_planes;

  std::int32_t operator()(std::int32_t sum, index_t /*row*/, index_t /*col*/, index_t item) const {
    const auto plane = static_cast<unsigned>(item);
    return terms[has_three_planes ? plane / 3 : plane].p.residue_of(sum);
  }
};

// From the residues of a panel of the product to that panel of c.
template <class T>
struct reconstruction {
  product<T, T> p;
  byte_planes from;
  const int* row_highs;
  const int* col_highs;
  int bits;  // a's and b's together

  template <int N, class Team>
  [[gnu::always_inline]] void reconstruct(Team t, crt_table crt, index_t row, index_t col) const {
    local<gpu::vec<int, N>> exponents{};
    LEAGUE_EACH_OF_RUN
    for (int e = 0; e < N; ++e)
      exponents.v[e] = t.global(row_highs)[row] + t.global(col_highs)[min(col + e, p.n - 1)] - bits;
    local<gpu::vec<gpu::vec<real_t<T>, parts_of<T>>, N>> results{};
    LEAGUE_UNROLL
    for (int part = 0; part < parts_of<T>; ++part) {
      local<digits<N>> sums = sums_of<N>(t, crt, t.global(from.data) + row * from.pitch + col, part);
      LEAGUE_EACH_OF_RUN
      for (int e = 0; e < N; ++e) results.v[e].v[part] = rounded<N>(sums, e, exponents.v[e]);
    }
    T* const out = t.global(p.c.at(row, col));
    LEAGUE_EACH_OF_RUN
    for (int e = 0; e < N; ++e) {
      T* const element = out + e * p.c.col_stride;
      if (col + e < p.n) *element = scale_and_add(p.alpha, detail::bit_cast<T>(results.v[e]), p.beta, element);
    }
  }

 private:
  // Of 32 bits each, before their carries.
  template <int N>
  using digits = gpu::vec<gpu::vec<std::int64_t, N>, most_words>;

  // The sum of factor times cofactor is the product plus a multiple of M. The same sum in units of M, which needs few
  // bits, tells which multiple.
  template <int N, class Team>
  [[gnu::always_inline]] digits<N> sums_of(Team t, crt_table crt, const std::int8_t* residues, int part) const {
    local<digits<N>> sums{};
    local<gpu::vec<std::int32_t, N>> fractions{};
    LEAGUE_NO_UNROLL
    for (int i = 0; i <= crt.count; ++i) {
      const modulus_terms* const terms = t.global(crt.terms) + i;
      local<gpu::vec<std::int32_t, N>> factors =
          factors_at<N>(residues + min(i, crt.count - 1) * planes_of<T> * from.plane_stride, part);
      LEAGUE_EACH_OF_RUN
      for (int e = 0; e < N; ++e) {
        factors.v[e] =
            i < crt.count ? +factors.v[e] : -((fractions.v[e] + (1 << (fraction_bits - 1))) >> fraction_bits);
        fractions.v[e] += factors.v[e] * terms->p.fraction;
      }
      LEAGUE_UNROLL
      for (int w = 0; w < most_words; ++w) {
        if (w >= 4 && w % 2 == 0 && w >= crt.words) break;
        const std::int64_t digit = terms->cofactor[w];
        LEAGUE_EACH_OF_RUN
        for (int e = 0; e < N; ++e) sums.v[w].v[e] += factors.v[e] * digit;
      }
    }
    return sums;
  }

  template <int N>
  [[gnu::always_inline]] gpu::vec<std::int32_t, N> factors_at(const std::int8_t* residues,
                                                              [[maybe_unused]] int part) const {
    local<gpu::vec<std::int32_t, N>> factors{};
    LEAGUE_UNROLL
    for (int plane = 0; plane < planes_of<T> - (is_complex<T> && part == 0 ? 1 : 0); ++plane) {
      local<gpu::vec<std::int8_t, N>> bytes = gpu::load<N>(residues + plane * from.plane_stride);
      LEAGUE_EACH_OF_RUN
      for (int e = 0; e < N; ++e) factors.v[e] += plane == 2 * part ? +bytes.v[e] : -bytes.v[e];
    }
    return factors;
  }

  template <int N>
  [[gnu::always_inline]] static real_t<T> rounded(const digits<N>& sums, int e, int exponent) {
    local<gpu::vec<std::uint32_t, most_words>> words{};
    std::int64_t carry = 0;
    LEAGUE_UNROLL
    for (int w = 0; w < most_words; ++w) {
      carry += sums.v[w].v[e];
      words.v[w] = static_cast<std::uint32_t>(carry);
      carry >>= 32;
    }
    const auto flips = static_cast<std::uint32_t>(carry);  // all ones if the number is negative
    std::uint64_t increment = flips & 1;
    LEAGUE_UNROLL
    for (int w = 0; w < most_words; ++w) {
      increment += words.v[w] ^ flips;
      words.v[w] = static_cast<std::uint32_t>(increment);
      increment >>= 32;
    }
    return ozaki::nearest_to<real_t<T>>(words, flips != 0, exponent);
  }
};

LEAGUE_END_INLINE
}  // namespace league::detail::ozaki
