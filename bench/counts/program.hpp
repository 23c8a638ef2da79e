// What league's programs here share. `PROGRAM WORKLOAD N` runs one operation, checks it, and prints its elements.
#pragma once

#include <string>

#include <league/copy.hpp>

#include "inputs.hpp"

namespace league::bench::counts {

// Returns the number of elements, or zero if the result is wrong or the workload is unknown.
int run(const std::string& workload, int n);

// By a transfer, so that no kernel is counted.
template <class T>
tensor<T, 1> on_gpu(const std::vector<T>& values) {
  return to_device(device(0), view_of(values));
}

}  // namespace league::bench::counts
