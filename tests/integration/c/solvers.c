/* spgemm, the triangular solves, the preconditioners, and the solvers for unsymmetric matrices. */
#include <math.h>

#include "calls.h"

static int multiply(void* plan, const void* x, void* y) { return league_spmv_plan_multiply(1, plan, x, 0, y); }

/* The rows are (2, 4, 0), (1, 4, 0) and (0, 2, 8), and a (1, 2, 3) = b. */
static void test_solves(const league_csr* a, const void* b, league_preconditioner* m) {
  league_spmv_plan* plan = NULL;
  league_cg_result result;
  OK(league_spmv_plan_create('N', a, &plan));
  for (int way = 0; way < 6; ++way) {
    league_cg_options options = league_cg_defaults();
    void* const x = PUT(double, 0, 0, 0);
    double got[3];
    options.context = plan;
    options.preconditioner = way / 2 == 1 ? m : NULL;
    options.jacobi = way / 2 == 0;
    OK(way < 4 ? (way % 2 ? league_gmres : league_bicgstab)(plan, b, x, &options, &result)
               : (way % 2 ? league_gmres_operator : league_bicgstab_operator)(dev, LEAGUE_DOUBLE, 3, multiply, b, x,
                                                                              &options, &result));
    CHECK(result.converged && result.row == -1 && (result.iterations == 1) == (way / 2 == 1));
    get(got, x, sizeof got);
    for (int i = 0; i < 3; ++i) CHECK(fabs(got[i] - (i + 1)) < 1e-7);
  }
  OK(league_gmres(plan, PUT(double, 1, 1, NAN), PUT(double, 0, 0, 0), NULL, &result));
  CHECK(result.stop == LEAGUE_CG_NOT_FINITE && result.row == 2);
  league_cg_options options = league_cg_defaults();
  options.restart = 0;
  REFUSED(league_gmres(plan, b, PUT(double, 0, 0, 0), &options, &result), "restart is 0");
  options.preconditioner = m;
  REFUSED(league_bicgstab_operator(dev, LEAGUE_FLOAT, 3, multiply, b, PUT(double, 0, 0, 0), &options, &result),
          "the preconditioner has 3 rows of LEAGUE_DOUBLE");
  league_spmv_plan_destroy(plan);
}

void test_sparse_solvers(void) {
  void* const values = PUT(double, 4, 2, 1, 4, 2, 8);
  const league_csr a = {
      dev, LEAGUE_DOUBLE, LEAGUE_INT64, 1, 3, 3, 6, PUT(int64_t, 1, 3, 5, 7), PUT(int64_t, 2, 1, 1, 2, 2, 3), values};
  const void* const b = PUT(double, 10, 9, 28);
  void* const x = PUT(double, 0, 0, 0);
  league_csr c;
  league_matrix* owner = NULL;
  OK(league_spgemm(&a, &a, &c, &owner));
  CHECK(c.device == dev && c.index_type == LEAGUE_INT64 && c.base == 1 && c.nonzeros == 7);
  HOLDS(c.columns, int64_t, 1, 2, 1, 2, 1, 2, 3);
  HOLDS(c.values, double, 8, 24, 6, 20, 2, 24, 64);
  league_matrix_destroy(owner);

  league_triangular_plan* lower = NULL;
  OK(league_triangular_plan_create(&a, 0, 0, &lower));
  OK(league_triangular_plan_solve(lower, b, x));
  HOLDS(x, double, 5, 1, 3.25);
  league_triangular_plan_destroy(lower);

  league_preconditioner* m = NULL;
  OK(league_symmetric_gauss_seidel(&a, &m));
  OK(league_preconditioner_apply(m, b, x));
  HOLDS(x, double, 3, 1, 3.25);
  OK(league_preconditioner_smooth(m, b, x));
  HOLDS(x, double, 2, 1.5, 3.125);
  REFUSED(league_preconditioner_factors(m, &c), "not from league_ilu0");
  league_preconditioner_destroy(m);

  OK(league_ilu0(&a, &m));
  OK(league_preconditioner_factors(m, &c));
  HOLDS(c.values, double, 2, 4, 0.5, 2, 1, 8);
  test_solves(&a, b, m);
  OK(league_copy(LEAGUE_HOST, &(double){8}, dev, values, sizeof(double)));
  REFUSED(league_preconditioner_update_values(m), "the pivot of row 2 is zero");
  league_preconditioner_destroy(m);
}
