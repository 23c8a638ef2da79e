// How a triangular plan, or a Gauss-Seidel preconditioner, holds the matrix's values.
#pragma once

namespace league {

struct triangular_plan_options {
  // Solves read a copy of the triangle's values, in the order of the solve, which only update_values() renews.
  bool copy_values = false;
};

}  // namespace league
