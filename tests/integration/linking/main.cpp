// Source files built with different flags meet in one program, and each must run its own code in either link order.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include <league/copy.hpp>

#include "calls.hpp"

namespace {

using axpy_function = void (*)(float, float_vector, float_vector);

// (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 if the product is fused with the sum, and zero if it is rounded first. So the
// result tells which instructions ran.
constexpr float factor = 1 + 0x1p-12F;
constexpr float addend = -(1 + 0x1p-11F);
constexpr float fused = 0x1p-24F;
constexpr float rounded_twice = 0;

int failures = 0;

void check(bool holds, const std::string& claim) {
  std::printf("%s: %s\n", holds ? "ok" : "FAILED", claim.c_str());
  failures += holds ? 0 : 1;
}

void axpy_here(float alpha, float_vector x, float_vector y) { league::axpy(alpha, x, y); }

bool gives(axpy_function axpy, league::device where, float expected) {
  constexpr std::size_t count = 1031;
  auto x = league::to_device(where, league::view_of(std::vector<float>(count, factor)));
  auto y = league::to_device(where, league::view_of(std::vector<float>(count, addend)));
  axpy(factor, x, y);
  return league::to_vector(y) == std::vector<float>(count, expected);
}

void check_offloaded_files(league::device where) {
  const float baseline = where.kind() == league::device_kind::cpu ? rounded_twice : fused;
  const std::string on = " runs its own code on " + where.name();
  check(gives(axpy_here, where, baseline), "the main file" + on);
  check(gives(axpy_offloaded, where, baseline), "a second file" + on);
  check(gives(axpy_in_shared_library, where, baseline), "a shared library" + on);
  check(gives(axpy_with_avx2, where, fused), "a file built for AVX2" + on);
}

template <class Call>
bool refuses(Call call, const char* reason) {
  try {
    call();
  } catch (const league::device_error& refusal) {
    return std::string(refusal.what()).find(reason) != std::string::npos;
  }
  return false;
}

void check_file_without_offload(league::device where) {
  check(gives(axpy_not_offloaded, league::device::host(), rounded_twice), "a file without offload runs on the host");
  check(refuses([&] { gives(axpy_not_offloaded, where, 0); }, "not_offloaded.cpp was not built for it"),
        "a file without offload refuses data on a device");
  check(name_without_offload(where) == where.name(), "a file without offload can name the device");
}

void check_repeated_file() {
  check(refuses(from_repeated_file<1>, "-DLEAGUE_UNIT") && refuses(from_repeated_file<2>, "-DLEAGUE_UNIT"),
        "a file that is in the program twice runs neither lambda");
  check(from_repeated_file<3>() == 3, "LEAGUE_UNIT gives a repeated file its own lambda");
}

}  // namespace

int main() {
  const league::device where = league::device::preferred();
  check(!where.is_host(), "there is a device");
  check_offloaded_files(where);
  check_offloaded_files(league::device::host());
  check_file_without_offload(where);
  check_repeated_file();
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
