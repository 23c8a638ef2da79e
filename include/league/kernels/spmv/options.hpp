// The options of an spmv_plan.
#pragma once

namespace league {

enum class spmv_kernel {
  automatic,
  rows,        // whole rows, for rows of like lengths
  merge_path,  // equal shares of the entries, for rows of any lengths
  patterns,    // whole rows, and a row that repeats the columns of the one before, or shifts them by one, reads none
  blocked      // a copy in blocks of 16 by 16, with indices of one byte
};

struct spmv_plan_options {
  spmv_kernel kernel = spmv_kernel::automatic;
  bool transpose = false;  // the plan stands for the matrix's transpose
  bool conjugate = false;  // and for its conjugate

  // Lets the plan multiply by a copy of the values, which only update_values renews. `automatic` may then choose
  // `blocked`, and a transpose or a conjugate is not gathered anew for each product. Naming `blocked` implies it.
  bool copy_values = false;
};

}  // namespace league
