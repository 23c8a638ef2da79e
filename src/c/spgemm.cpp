// The product of two sparse matrices.
#include <league/spgemm.hpp>

#include "csr.hpp"

using namespace league;
using namespace league::c;

struct league_matrix {
  std::shared_ptr<const void> matrix;
};

league_status league_spgemm(const league_csr* a, const league_csr* b, league_csr* c, league_matrix** owner) {
  return call(__func__, [&] {
    required("owner", owner) = nullptr;
    league_csr& result = required("c", c);
    if (required("a", a).value_type != required("b", b).value_type || a->index_type != b->index_type)
      refuse("a and b have different types");
    with_any_matrix(*a, [&](auto left) {
      using T = typename decltype(left)::value_type;
      using Index = typename decltype(left)::index_type;
      const auto product = std::make_shared<const csr_matrix<T, Index>>(spgemm(left, matrix_of<T, Index>(*b)));
      *owner = new league_matrix{product};
      result = csr_of(a->device, product->view());
    });
  });
}

void league_matrix_destroy(league_matrix* owner) { delete owner; }
