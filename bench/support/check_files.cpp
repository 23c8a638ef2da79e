// Reads Matrix Market files as the benchmarks will, so that bench/run can name a bad one before it builds them.
#include <complex>
#include <cstdio>

#include <league/matrix_market.hpp>

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    try {
      if (league::read_matrix_market<std::complex<double>>(argv[i]).nonzeros() > 0) continue;
      std::fprintf(stderr, "league: %s has no entries, so there is nothing to time; give another matrix\n", argv[i]);
    } catch (const league::error& problem) {
      std::fprintf(stderr, "league: %s\n", problem.what());
    }
    return EXIT_FAILURE;
  }
}
