// What each page of the manual takes as given in its snippets.
#pragma once

#include <complex>
#include <cstdio>

#include <league/league.hpp>
#include <league/mpi.hpp>

template <class T>
using list = league::view<T, 1>;

template <class T>
using matrix = league::view<T, 2>;

extern league::device dev;
extern league::index_t n, rows, cols;

namespace algorithms_page {
extern list<double> x, y;
extern list<float> weights;
extern list<league::index_t> survivors;
}  // namespace algorithms_page

namespace attention_page {
extern int batch, length, tokens;
extern list<std::int32_t> offsets, lengths;
extern matrix<std::int32_t> table;
extern league::tensor<league::bfloat16, 3> keys, values, dy, d_keys, d_values;
extern matrix<bool> mask;
extern league::tensor<float, 1> s;
extern league::tensor<float, 3> statistics;
extern league::tensor<league::bfloat16, 4> d_out, dq, dk, dv, k_pool, v_pool;
}  // namespace attention_page

namespace solvers_page {
extern league::csr_matrix<double> a;
extern list<double> b, x, my_b, my_x, my_diagonal;
extern MPI_Comm comm;
extern std::function<void(list<const double>, list<double>)> multiply;
}  // namespace solvers_page

namespace dense_solvers_page {
using namespace league;
extern index_t items;
extern view<double, 3> a, inverses;
extern matrix<double> b;
extern list<double*> pointers;
}  // namespace dense_solvers_page

namespace emulation_page {
using namespace league;
extern double alpha, beta;
extern matrix<double> a, b, c;
}  // namespace emulation_page

namespace filters_page {
extern league::index_t expected_keys, capacity;
extern list<std::uint64_t> keys, questions, finished;
extern list<std::uint8_t> found, is_new;
}  // namespace filters_page

namespace gemm_page {
using namespace league;
extern float alpha, beta;
extern index_t m, k, ld;
extern gemm_options options;
extern matrix<float> a, b, c, b2, a0, b0, c0, a1, b1, c1, x, weights, y;
extern view<float, 3> a3, b3, c3;
extern list<float*> a_pointers, b_pointers, c_pointers;
extern tensor<float, 1> bias, alphas, betas, row_scales, column_scales;
extern matrix<std::int8_t> a8, b8;
extern matrix<std::int32_t> c32;
inline constexpr auto epilogue = [](float value, index_t /*row*/, index_t /*column*/) { return value; };
}  // namespace gemm_page

namespace hash_tables_page {
extern league::index_t expected_keys;
extern list<std::uint64_t> keys, questions, words;
extern list<float> values, values_out;
extern list<std::uint8_t> found_out;
extern list<int> sources, targets, frontier;
extern league::hash_map<std::uint64_t, int> counts;
}  // namespace hash_tables_page

namespace kmeans_page {
extern league::index_t k, d;
extern matrix<float> points, new_points;
extern list<std::int32_t> new_labels;
}  // namespace kmeans_page

namespace migrating_page {
extern std::vector<float> host_keys;
extern double alpha, beta, *a, *b, *c, *values, *x, *y;
extern int m, k, lda, ldb, ldc, nonzeros, *offsets, *columns;
}  // namespace migrating_page

namespace mpi_page {
extern league::csr_view<double> my_rows;
extern list<double> b, x;
}  // namespace mpi_page

namespace neighbours_page {
extern matrix<float> scores, costs, best, points, queries, distances, products;
extern matrix<int> places, indices;
}  // namespace neighbours_page

namespace preconditioners_page {
extern league::csr_matrix<double> a;
extern list<double> b, x;
}  // namespace preconditioners_page

namespace quantized_page {
using namespace league;
extern float alpha, beta;
extern index_t k;
extern matrix<float> w, scales;
extern matrix<bfloat16> x, y;
extern matrix<std::uint8_t> codes;
extern matrix<half> half_scales;
}  // namespace quantized_page

namespace random_page {
extern list<double> v, distance;
extern std::uint64_t seed, offset;
extern long count;
extern double mean_free_path;
}  // namespace random_page

namespace sort_page {
struct event {
  int material;
  float energy;
};
extern list<int> keys, values;
extern list<event> events;
}  // namespace sort_page

namespace spgemm_page {
extern league::csr_matrix<double> a, p;
}  // namespace spgemm_page

namespace sparse_assembly_page {
extern list<int> row_indices, column_indices;
extern list<double> values;
}  // namespace sparse_assembly_page

namespace sparse_page {
extern list<double> x, y, values;
extern matrix<double> b, c;
extern list<int> offsets, columns;
}  // namespace sparse_page
