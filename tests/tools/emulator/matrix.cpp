#include "emulator/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "emulator/machine.hpp"

namespace league::emulator {

// Element e of lane l is a(l % 16, l / 16 each + e) and b(l / 16 each + e, l % 16).
template <class Sum>
void mfma(const Sum* operands, int each, Sum* d) {
  const auto* const all = static_cast<const Sum*>(exchange("mfma", operands, sizeof(Sum) * 2 * each));
  const int l = thread_id() % lanes;
  for (int e = 0; e < 4; ++e) {
    const int row = std::is_same_v<Sum, double> ? 4 * e + l / 16 : 4 * (l / 16) + e;
    Sum sum = d[e];
    for (int quarter = 0; quarter < 4; ++quarter) {
      const Sum* const a = all + (quarter * 16 + row) * 2 * each;
      const Sum* const b = all + (quarter * 16 + l % 16) * 2 * each + each;
      for (int i = 0; i < each; ++i) sum += a[i] * b[i];
    }
    d[e] = sum;
  }
}

// A register holds P adjacent depths. Those of lane 4 g + t are a(g, t P), a(g + 8, t P), a(g, (t + 4) P) and
// a(g + 8, (t + 4) P); b(t P, g) and b((t + 4) P, g); and d(g, 2 t), d(g, 2 t + 1) and the same of row g + 8.
template <class Sum>
void mma(const Sum* operands, int packed, Sum* d) {
  const auto* const all = static_cast<const Sum*>(exchange("mma", operands, sizeof(Sum) * 6 * packed));
  const int l = thread_id() % lanes;
  for (int e = 0; e < 4; ++e) {
    const int col = l % 4 * 2 + e % 2;
    Sum sum = d[e];
    for (int upper = 0; upper < 2; ++upper) {
      for (int t = 0; t < 4; ++t) {
        const Sum* const a = all + ((l / 4 * 4 + t) * 6 + 2 * upper + e / 2) * packed;
        const Sum* const b = all + ((col * 4 + t) * 6 + 4 + upper) * packed;
        for (int i = 0; i < packed; ++i) sum += a[i] * b[i];
      }
    }
    d[e] = sum;
  }
}

void widen_bytes(const void* bytes, int count, int /*fraction_bits*/, std::int32_t* values) {
  std::copy_n(static_cast<const std::int8_t*>(bytes), count, values);
}

void widen_bytes(const void* bytes, int count, int fraction_bits, float* values) {
  const int bias = (fraction_bits == 3 ? 7 : 15) + (LEAGUE_EMULATE_AMD ? 1 : 0);
  for (int i = 0; i < count; ++i) {
    const int code = static_cast<const std::uint8_t*>(bytes)[i];
    const int exponent = code % 128 >> fraction_bits;
    const int significand = code % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    float value = static_cast<float>(significand * (std::int64_t{1} << std::max(exponent, 1))) /
                  static_cast<float>(1 << (bias + fraction_bits));
    if (LEAGUE_EMULATE_AMD ? code == 0x80 : code % 128 > (fraction_bits == 3 ? 0x7e : 0x7c)) value = NAN;
    if (!LEAGUE_EMULATE_AMD && fraction_bits == 2 && code % 128 == 0x7c) value = INFINITY;
    values[i] = code >= 128 ? -value : value;
  }
}

template void mfma(const std::int32_t*, int, std::int32_t*);
template void mma(const std::int32_t*, int, std::int32_t*);
template void mfma(const float*, int, float*);
template void mfma(const double*, int, double*);
template void mma(const float*, int, float*);
template void mma(const double*, int, double*);

}  // namespace league::emulator
