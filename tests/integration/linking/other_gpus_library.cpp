#include "other_gpus.hpp"

std::string in_library(bool insists_on_hopper) { return kernel_that_runs(insists_on_hopper); }
