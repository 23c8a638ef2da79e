// Exact nearest neighbours, with no matrix of distances.
#pragma once

#include <league/kernels/knn/run.hpp>

namespace league {

struct knn_options {
  league::metric metric = league::metric::squared_euclidean;
};

// For each row of `queries`, stores the k nearest rows of `points` in a row of `indices`, nearest first, and their
// distances or inner products in a row of `distances`. k is the outputs' last extent, and at most 1024. Of equal
// distances the lowest index comes first.
//
// Points and queries are half, bfloat16, float or double, with any strides, and must be finite. Distances are float,
// or double for double. Indices are 32- or 64-bit integers, and there are fewer than 2^32 points.
template <class Points, class Queries, class Distances, class Indices, class Unit = detail::this_unit,
          detail::if_any_operand<Points, Queries, Distances, Indices> = 0>
void knn(Points&& points, Queries&& queries, Distances&& distances, Indices&& indices,
         const knn_options& options = {}) {
  const auto p = detail::checked_knn("knn", points, queries, distances, indices, options.metric);
  if (p.queries.rows * p.out.k > 0) detail::run_knn(detail::site<Unit>("knn", detail::stored_view(points).where()), p);
}

}  // namespace league
