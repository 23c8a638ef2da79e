// Hopper's kernels in a program that nests a `parallel`, where any kernel may call any region's body. Their static
// arrays must not add up, and the other kernels must keep their own team memory. A callable's own `parallel` is nested.
#include <algorithm>
#include <cstdio>

#include <league/algorithm.hpp>
#include <league/gemm.hpp>

namespace {

int count_nested(league::device where) {
  int count = 0;
#pragma omp target teams distribute parallel for device(where.number()) map(tofrom : count)
  for (int i = 0; i < 4; ++i) {
#pragma omp parallel for
    for (int j = 0; j < 3; ++j) {
#pragma omp atomic
      ++count;
    }
  }
  return count;
}

template <class T, int Rank>
bool is_all(const league::tensor<T, Rank>& x, float value) {
  const std::vector<T> got = league::to_vector(x);
  return std::all_of(got.begin(), got.end(), [&](T element) { return static_cast<float>(element) == value; });
}

bool multiplies(league::device where, league::index_t depth) {
  league::tensor<league::half, 2> a(where, 512, depth);
  league::tensor<float, 2> c(where, 512, 512);
  league::fill(a, 2);
  league::gemm(a, league::transposed(a), c);
  if (!is_all(c, 4 * static_cast<float>(depth))) return false;
  league::gemm(1, a, league::transposed(a), 0, c, [](float value, league::index_t, league::index_t) { return -value; });
  return is_all(c, -4 * static_cast<float>(depth));
}

// If the loop were the team's first parallel one, each thread would do only its share.
int count_to_eight(int /*ignored*/) {
  int count = 0;
#pragma omp parallel for
  for (int i = 0; i < 8; ++i) {
#pragma omp atomic
    ++count;
  }
  return count;
}

bool calls_nested(league::device where) {
  league::tensor<int, 1> counts(where, 1000);
  league::transform(league::counting(where, 1000), counts, [](int i) { return count_to_eight(i); });
  return is_all(counts, 8);
}

}  // namespace

int main() {
  const auto where = league::device::gpu();
  // TMA cannot take rows of 33 elements.
  const bool is_right =
      count_nested(where) == 12 && multiplies(where, 72) && multiplies(where, 33) && calls_nested(where);
  std::printf("%s on %s\n", is_right ? "right" : "WRONG", where.name().c_str());
  return is_right ? 0 : 1;
}
