// Sparse triangular solves, and the preconditioners that share their kernels.
#include <league/preconditioners.hpp>

#include "csr.hpp"
#include "sparse.hpp"

using namespace league;
using namespace league::c;

struct league_triangular_plan {
  std::function<void(const void*, void*)> solve;
};

namespace {

// Calls sweep(from, to) on views.
template <class T, class Sweep>
void on_vectors(const league_csr& a, const void* from, void* to, const Sweep& sweep) {
  sweep(array_of<T>("the input", device_of(a.device), from, a.rows),
        array_of<T>("the output", device_of(a.device), to, a.rows));
}

template <class M>
class typed_preconditioner : public league_preconditioner {
 public:
  typed_preconditioner(const league_csr& a, M m) : league_preconditioner(a), m_(std::move(m)) {}

  void apply(const void* r, void* z) const override { on_vectors<typename M::value_type>(of, r, z, m_); }
  void update_values() override { m_.update_values(); }

 protected:
  M m_;
};

template <class M>
struct typed_ilu0 final : typed_preconditioner<M> {
  using typed_preconditioner<M>::typed_preconditioner;

  league_csr factors() const override { return csr_of(this->of.device, this->m_.factors()); }
};

template <class M>
struct typed_gauss_seidel final : typed_preconditioner<M> {
  using typed_preconditioner<M>::typed_preconditioner;

  void smooth(const void* b, void* x) const override {
    on_vectors<typename M::value_type>(this->of, b, x, [&](auto from, auto to) { this->m_.smooth(from, to); });
  }
};

}  // namespace

league_status league_triangular_plan_create(const league_csr* a, int upper, int unit_diagonal,
                                            league_triangular_plan** plan) {
  return call(__func__, [&] {
    required("plan", plan) = nullptr;
    with_any_matrix(required("a", a), [&](auto matrix) {
      using T = typename decltype(matrix)::value_type;
      using typed = triangular_plan<T, typename decltype(matrix)::index_type>;
      const auto made = std::make_shared<const typed>(matrix, triangular_options{upper != 0, unit_diagonal != 0});
      *plan = new league_triangular_plan{[made, of = *a](const void* b, void* x) {
        on_vectors<T>(of, b, x, [&](auto from, auto to) { made->solve(from, to); });
      }};
    });
  });
}

league_status league_triangular_plan_solve(const league_triangular_plan* plan, const void* b, void* x) {
  return call(__func__, [&] { required("plan", plan).solve(b, x); });
}

void league_triangular_plan_destroy(league_triangular_plan* plan) { delete plan; }

league_status league_ilu0(const league_csr* a, league_preconditioner** m) {
  return call(__func__, [&] {
    required("m", m) = nullptr;
    with_any_matrix(required("a", a),
                    [&](auto matrix) { *m = new typed_ilu0<decltype(ilu0(matrix))>(*a, ilu0(matrix)); });
  });
}

league_status league_symmetric_gauss_seidel(const league_csr* a, league_preconditioner** m) {
  return call(__func__, [&] {
    required("m", m) = nullptr;
    with_any_matrix(required("a", a), [&](auto matrix) {
      *m = new typed_gauss_seidel<decltype(symmetric_gauss_seidel(matrix))>(*a, symmetric_gauss_seidel(matrix));
    });
  });
}

league_status league_preconditioner_apply(const league_preconditioner* m, const void* r, void* z) {
  return call(__func__, [&] { required("m", m).apply(r, z); });
}

league_status league_preconditioner_update_values(league_preconditioner* m) {
  return call(__func__, [&] { required("m", m).update_values(); });
}

void league_preconditioner_destroy(league_preconditioner* m) { delete m; }

league_status league_preconditioner_factors(const league_preconditioner* m, league_csr* factors) {
  return call(__func__, [&] { required("factors", factors) = required("m", m).factors(); });
}

league_status league_preconditioner_smooth(const league_preconditioner* m, const void* b, void* x) {
  return call(__func__, [&] { required("m", m).smooth(b, x); });
}
