// One operation, instantiated in source files that are built in different ways.
#pragma once

#include <string>

#include <league/blas.hpp>

using float_vector = league::view<float, 1>;

// Each is y += alpha x. The name says how its file is built.
void axpy_offloaded(float alpha, float_vector x, float_vector y);
void axpy_not_offloaded(float alpha, float_vector x, float_vector y);
void axpy_with_avx2(float alpha, float_vector x, float_vector y);
void axpy_in_shared_library(float alpha, float_vector x, float_vector y);

std::string name_without_offload(league::device where);

// Runs a lambda that gives Value on the device.
template <int Value>
int from_repeated_file();
template <>
int from_repeated_file<1>();
template <>
int from_repeated_file<2>();
template <>
int from_repeated_file<3>();
