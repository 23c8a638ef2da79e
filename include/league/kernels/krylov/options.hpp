// The options, the result and the Jacobi preconditioner of the iterative solvers.
#pragma once

#include <functional>
#include <memory>

#include <league/core/lifetime.hpp>
#include <league/core/view.hpp>

namespace league {

enum class cg_stop {
  converged,
  iteration_limit,
  stagnation,             // restarts no longer lower the true residual
  not_positive_definite,  // a breakdown: the matrix, or the preconditioner, is not
  not_finite,             // a breakdown: a NaN or an infinity was met
  callback,               // `progress` returned false
  not_symmetric,          // cg did not converge, and the matrix, or the preconditioner, is not symmetric or Hermitian
  breakdown               // gmres or bicgstab would divide by zero, and restarts did not help
};

inline const char* to_string(cg_stop stop) {
  constexpr const char* names[] = {"converged",  "iteration limit",         "stagnation",    "not positive definite",
                                   "not finite", "stopped by the callback", "not symmetric", "breakdown"};
  return names[static_cast<int>(stop)];
}

// After one iteration.
struct cg_progress {
  index_t iteration = 0;         // from 1
  double relative_residual = 0;  // the recurrence's estimate
};

struct cg_options {
  double tolerance = 1e-8;  // of |b - a x| / |b|
  index_t max_iterations = 10000;
  bool jacobi = false;                                         // preconditions with the matrix's diagonal
  std::function<bool(const cg_progress&)> progress = nullptr;  // returns whether to go on

  // For a system whose rows are divided among processes: replaces each of the values, which are on the host, by its sum
  // over all of them. Every process must get the same bits.
  std::function<void(double* values, int count)> global_sum = nullptr;
};

// As cg_options, and the length of a cycle.
struct gmres_options {
  double tolerance = 1e-8;
  index_t max_iterations = 10000;  // products with a, in all cycles
  bool jacobi = false;
  std::function<bool(const cg_progress&)> progress = nullptr;
  std::function<void(double* values, int count)> global_sum = nullptr;
  index_t restart = 30;  // the iterations of a cycle, each of which keeps a vector
};

// As cg_options.
struct bicgstab_options {
  double tolerance = 1e-8;
  index_t max_iterations = 10000;  // each has two products with a
  bool jacobi = false;
  std::function<bool(const cg_progress&)> progress = nullptr;
  std::function<void(double* values, int count)> global_sum = nullptr;
};

struct cg_result {
  index_t iterations = 0;
  double relative_residual = 0;  // |b - a x| / |b|, computed from the x that is returned
  bool converged = false;
  cg_stop stop = cg_stop::iteration_limit;
  index_t row = -1;  // this process's first at which Jacobi's diagonal, b or b - a x stopped the solver, if one did
};

template <class T>
struct jacobi_preconditioner {
  view<const T, 1> diagonal;
  std::shared_ptr<const void> owner = nullptr;  // of a diagonal that was a temporary
  detail::loan loan{diagonal};
};

}  // namespace league
