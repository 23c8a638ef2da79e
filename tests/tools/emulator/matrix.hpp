// The matrix instructions, for float, double and int32 sums of widened operands. They are written from the vendors'
// tables of which lane holds what, and share nothing with the library's engines. Each adds to a lane's four elements of
// d.
#pragma once

#include <cstdint>

namespace league::emulator {

// AMD's 16 x 16 product. A lane brings `each` elements of a, and then as many of b.
template <class Sum>
void mfma(const Sum* operands, int each, Sum* d);

// NVIDIA's 16 x 8 product. A lane brings four registers of a and then two of b, of `packed` elements each.
template <class Sum>
void mma(const Sum* operands, int packed, Sum* d);

// What the instructions take bytes for: int8, or 8-bit floats, which on AMD are gfx942's own.
void widen_bytes(const void* bytes, int count, int fraction_bits, std::int32_t* values);
void widen_bytes(const void* bytes, int count, int fraction_bits, float* values);

}  // namespace league::emulator
