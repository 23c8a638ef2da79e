// The algorithms on a GPU.
#pragma once

#include <league/kernels/algorithm/gpu/histogram.hpp>
#include <league/kernels/algorithm/gpu/map.hpp>
#include <league/kernels/algorithm/gpu/reduce.hpp>
#include <league/kernels/algorithm/gpu/scan.hpp>
#include <league/kernels/algorithm/gpu/segmented.hpp>
#include <league/kernels/algorithm/gpu/select.hpp>
