// The entry of league's programs here, and a note of each launch's team memory, which libomptarget's log lacks.
#include "program.hpp"

#include <dlfcn.h>

#include <cstdio>

// libomptarget's KernelArgsTy.
struct kernel_arguments {
  std::uint32_t version;
  std::uint32_t count;
  void* lists[6];
  std::uint64_t trips;
  std::uint64_t flags;
  std::uint32_t teams[3];
  std::uint32_t threads[3];
  std::uint32_t team_memory;
};

// clang calls this for each region.
extern "C" int __tgt_target_kernel(void* place, std::int64_t device, int teams, int threads, void* region,
                                   kernel_arguments* arguments) {
  static const auto launch = reinterpret_cast<decltype(&__tgt_target_kernel)>(dlsym(RTLD_NEXT, "__tgt_target_kernel"));
  std::fprintf(stderr, "team memory %u\n", arguments->team_memory);
  return launch(place, device, teams, threads, region, arguments);
}

int main(int count, char** arguments) {
  const int elements = count == 3 ? league::bench::counts::run(arguments[1], std::stoi(arguments[2])) : 0;
  std::printf("elements %d\n", elements);
  return elements > 0 ? 0 : 1;
}
