// The CPU's parallel algorithms: cpu_map, cpu_reduce, cpu_scan, cpu_segmented_reduce, cpu_least, cpu_select,
// cpu_histogram and cpu_search.
#pragma once

#include <league/kernels/algorithm/cpu/histogram.hpp>
#include <league/kernels/algorithm/cpu/least.hpp>
#include <league/kernels/algorithm/cpu/map.hpp>
#include <league/kernels/algorithm/cpu/reduce.hpp>
#include <league/kernels/algorithm/cpu/scan.hpp>
#include <league/kernels/algorithm/cpu/search.hpp>
#include <league/kernels/algorithm/cpu/segmented.hpp>
#include <league/kernels/algorithm/cpu/select.hpp>
