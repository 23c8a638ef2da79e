// The moduli of Ozaki's second scheme (Ozaki, Uchino and Imamura, arXiv 2504.08009), and the constants of the Chinese
// remainder theorem for the first few of them.
#pragma once

#include <array>

#include <league/core/config.hpp>

namespace league::detail::ozaki {

// An operand's integer is cut into limbs, so short that their sum with weights of a byte fits an int32.
inline constexpr int limb_bits = 21;
inline constexpr int most_limbs = 6;
inline constexpr int most_bits = most_limbs * limb_bits - 1;  // rounding may carry into one more

// Taken in this order, the largest that are coprime to all before. Their product has 280 bits.
inline constexpr int most_moduli = 38;
inline constexpr int most_words = 9;
inline constexpr std::array<int, most_moduli> all_moduli{
    256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197, 193, 191, 181, 179,
    173, 167, 163, 157, 151, 149, 139, 137, 131, 127, 113, 109, 107, 103, 101, 97,  89,  83,  79};

inline constexpr int fraction_bits = 24;

struct alignas(16) modulus {
  std::uint32_t value;
  std::uint32_t reciprocal;  // 2^32 / value, rounded down
  std::uint32_t offset;      // about 2^31, and value / 2 more than a multiple
  std::int32_t fraction;     // 2^fraction_bits / value

  // The residue that is nearest to zero, of an x within 0.99 times 2^31.
  [[gnu::always_inline]] std::int32_t residue_of(std::int32_t x) const {
    const std::uint32_t positive = static_cast<std::uint32_t>(x) + offset;
    const std::uint32_t rest =
        positive - static_cast<std::uint32_t>(std::uint64_t{positive} * reciprocal >> 32) * value;
    return static_cast<std::int32_t>(min(rest, rest - value) - value / 2);
  }
};

// With M the product of the moduli, a number is congruent to the sum of its residues times inverse times cofactor. The
// inverse is in a's weights, so the int8 products give what multiplies the cofactors.
struct modulus_terms {
  modulus p;
  std::int32_t weights[2][8];  // of a's limbs, and of b's
  std::int32_t cofactor[12];   // M / p, in signed digits of 32 bits
};

// The entry after the last modulus has M as its cofactor.
struct crt_table {
  const modulus_terms* terms;
  int count;
  int words;  // of M
};

// How many moduli tell apart all sums of `terms` products of integers up to 2^a_bits and 2^b_bits, or 0 if all do not.
// The margin is for the rounding of the fractions.
inline int moduli_for(int a_bits, int b_bits, index_t terms) {
  if (max(a_bits, b_bits) > most_bits) return 0;
  double room = __builtin_ldexp(0.49 / static_cast<double>(terms), -a_bits - b_bits);
  for (int count = 1; count <= most_moduli; ++count) {
    room *= all_moduli[static_cast<std::size_t>(count - 1)];
    if (room >= 1) return count;
  }
  return 0;
}

class crt_constants {
 public:
  explicit crt_constants(int count) : count_(count) {
    for (int i = 0; i <= count; ++i) set_cofactor(i);
    for (int i = 0; i < count; ++i) set_weights(i);
  }

  const modulus_terms* data() const { return terms_; }
  index_t size() const { return count_ + 1; }

  crt_table table_at(const modulus_terms* copy) const {
    int words = most_words;
    while (terms_[count_].cofactor[words - 1] == 0) --words;
    return {copy, count_, words};
  }

 private:
  static int value(int i) { return all_moduli[static_cast<std::size_t>(i)]; }

  void set_cofactor(int left_out) {
    std::int32_t* const digits = terms_[left_out].cofactor;
    digits[0] = 1;
    for (int i = 0; i < count_; ++i) {
      std::int64_t carry = 0;
      for (int w = 0; i != left_out && w < most_words; ++w) {
        carry += std::int64_t{digits[w]} * value(i);
        digits[w] = static_cast<std::int32_t>(carry);
        carry = (carry - digits[w]) >> 32;
      }
    }
  }

  void set_weights(int i) {
    modulus_terms& terms = terms_[i];
    const auto p = static_cast<std::uint32_t>(value(i));
    terms.p = {p, static_cast<std::uint32_t>((std::uint64_t{1} << 32) / p), (1U << 31) / p * p + p / 2,
               static_cast<std::int32_t>(((1U << fraction_bits) + p / 2) / p)};
    int cofactor = 1;
    for (int other = 0; other < count_; ++other)
      cofactor = terms.p.residue_of(cofactor * (other == i ? 1 : value(other)));
    int inverse = 1;
    while (terms.p.residue_of(inverse * cofactor) != 1) ++inverse;
    for (int limb = 0, weight = 1; limb < most_limbs; ++limb, weight = terms.p.residue_of(weight * (1 << limb_bits))) {
      terms.weights[0][limb] = terms.p.residue_of(weight * inverse);
      terms.weights[1][limb] = weight;
    }
  }

  int count_;
  modulus_terms terms_[most_moduli + 1] = {};
};

}  // namespace league::detail::ozaki
