// Which triangle of a matrix a triangular solve reads, whether the matrix is dense or sparse.
#pragma once

namespace league {

struct triangular_options {
  bool upper = false;
  bool unit_diagonal = false;
};

}  // namespace league
