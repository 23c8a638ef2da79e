// Under unified shared memory a map clause makes no copy, and `mapped` gives the array itself.
#pragma omp requires unified_shared_memory

#include <cstdio>
#include <vector>

#include <league/copy.hpp>

int main() {
  const league::device where = league::device::preferred();
  std::vector<int> array(1000, 1);
  int* const data = array.data();
  bool is_right = !where.is_host();
#pragma omp target data map(data[0 : 1000]) device(where.number())
  {
    const auto there = league::mapped(where, data, 1000);
    is_right = is_right && there.where() == where && there.data() == data;
    // Not every GPU can reach pageable memory.
    if (where.kind() == league::device_kind::cpu) {
      league::fill(there, 7);
      is_right = is_right && array == std::vector<int>(1000, 7);
    }
  }
  league::tensor<int, 1> own(where, 3);
  league::fill(own, 5);
  is_right = is_right && league::to_vector(own) == std::vector<int>(3, 5);
  std::printf("%s on %s\n", is_right ? "right" : "FAILED", where.name().c_str());
  return is_right ? 0 : 1;
}
