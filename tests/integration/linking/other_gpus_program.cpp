#include <cstdio>

#include "other_gpus.hpp"

int main() {
  std::printf("library: %s\n", in_library(false).c_str());
  std::printf("program: %s\n", kernel_that_runs().c_str());
  std::printf("insisting: %s\n", in_library(true).c_str());
}
