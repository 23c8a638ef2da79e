// A step of Arnoldi's process, which makes a new vector orthogonal to a basis, as the kernels see it.
//
// It is modified Gram-Schmidt in the form of Swirydowicz, Langou, Ananthan, Yang and Thomas (Numer. Linear Algebra
// Appl. 28(2), 2021), which reads the basis twice. The first reading gives V' w, and the last row of the lower triangle
// G of V' V. Modified Gram-Schmidt's coefficients are then G^-1 V' w, and the second reading subtracts them.
//
// To save a pass, no vector is normalised. Each is divided by the 1-norm that it had before the subtraction, which
// keeps it in range.
#pragma once

#include <league/gpu/team.hpp>
#include <league/kernels/krylov/passes.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// The basis vectors that a kernel takes at once. Arrays with an element for each vector are padded to a multiple.
template <class T>
inline constexpr int basis_chunk = is_complex<T> ? 4 : 8;

template <class T>
struct arnoldi_problem {
  using wide = wide_t<T>;

  index_t n;
  T* basis;
  index_t pitch;
  int count;  // of the basis. w is the vector after it, and is replaced.

  // The 1-norm of w, and then for each vector its inner products with w and with the last one.
  wide* products;

  // The factor of w, and then that of each vector.
  T* factors;

  T* vector(index_t which) const { return basis + which * pitch; }
  int padded_count() const { return round_up(count, basis_chunk<T>); }
};

// Row i of a packed lower triangle, or column i of an upper one.
constexpr index_t packed_start(index_t i) { return i * (i + 1) / 2; }

// Adds the last row to G^-1, an element for each group of lanes.
template <class T>
struct extend_inverse {
  using wide = wide_t<T>;

  const wide* products;
  wide* inverse;  // packed
  int last;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t col) const {
    const wide* const with_last = g.global(products) + 2;
    wide total{};
    for (index_t k = col + g.first; k < last; k += g.step)
      total = detail::inner_product(with_last[2 * k], g.global(inverse)[packed_start(k) + col], total);
    total = g.reduce(total, gpu::plus{});
    if (!g.leads()) return;
    const double squares = detail::sum_of_magnitudes(with_last[2 * last]);
    g.global(inverse)[packed_start(last) + col] =
        detail::times(1 / squares, col == last ? convert<wide>(1) : detail::negative_of(total));
  }
};

// The factors, of which the host gets a copy. Row 0 is w's, and those past the basis are zeros.
template <class T>
struct find_factors {
  using wide = wide_t<T>;
  using real = real_t<T>;

  const wide* products;
  const wide* inverse;
  int count;
  T* factors;
  T* on_host;

  template <class Group>
  void operator()(Group g, index_t /*none*/, index_t row) const {
    const wide* const with_w = g.global(products) + 1;
    wide total{};
    for (index_t k = g.first; k < (row <= count ? row : 0); k += g.step)
      total = detail::multiply_add(g.global(inverse)[packed_start(row - 1) + k], with_w[2 * k], total);
    total = g.reduce(total, gpu::plus{});
    if (!g.leads()) return;
    constexpr double least = std::numeric_limits<real>::min();
    const double size = detail::sum_of_magnitudes(g.global(products)[0]);
    const auto scale = static_cast<real>(is_finite(size) ? 1 / min(max(size, least), 1 / least) : size);
    const T factor = row == 0 ? convert<T>(scale) : convert<T>(detail::times(-static_cast<double>(scale), total));
    g.global(factors)[row] = factor;
    g.global(on_host)[row] = factor;
  }
};

// Replaces w by the sum of it and the basis, each times its factor, and stores what Jacobi makes of that.
template <class T>
struct combination {
  arnoldi_problem<T> p;
  const T* inverse_diagonal;  // may be null
  T* preconditioned;
  real_t<T> scale;  // w's factor if the basis is empty
};

LEAGUE_END_INLINE

// Among processes the inner products pass through the host, and a cycle's start and end only combine.
enum class arnoldi_part { all, products, combination };

}  // namespace league::detail
