// The matrix instructions, for float and double sums of widened operands. They are written from the vendors' tables of
// which lane holds what, and share nothing with the library's engines. Each adds to a lane's four elements of d.
#pragma once

namespace league::emulator {

// AMD's 16 x 16 product. A lane brings `each` elements of a, and then as many of b.
template <class Sum>
void mfma(const Sum* operands, int each, Sum* d);

// NVIDIA's 16 x 8 product. A lane brings four registers of a and then two of b, of `packed` elements each.
template <class Sum>
void mma(const Sum* operands, int packed, Sum* d);

}  // namespace league::emulator
