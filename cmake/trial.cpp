// The least that a compiler must build for league: its SIMD vectors, its GPU instructions, and a target region.
#include <league/cpu/simd.hpp>
#include <league/gpu/launch.hpp>

int main() { return static_cast<int>(league::device::preferred().kind()); }
