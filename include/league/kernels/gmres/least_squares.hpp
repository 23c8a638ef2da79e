// GMRES's small least-squares problem, by Givens rotations. It is solved on the host, which needs its residual after
// each iteration, and gets the Hessenberg matrix's columns without a transfer.
#pragma once

#include <league/core/scratch.hpp>
#include <league/kernels/gmres/problem.hpp>

namespace league::detail {

// Wide is double or its complex.
template <class Wide>
class hessenberg_least_squares {
 public:
  hessenberg_least_squares(const char* operation, int most)
      : triangle_(operation, device::host(), packed_start(most)), rotations_(operation, device::host(), most) {}

  void start(double norm) {
    columns_ = 0;
    residual_ = norm;
  }

  int columns() const { return columns_; }
  double residual() const { return __builtin_fabs(residual_); }

  // For the next column, down to its diagonal.
  Wide* next_column() const { return triangle_.data() + packed_start(columns_); }

  double next_column_norm() const {
    double norm = 0;
    for (int k = 0; k <= columns_; ++k) norm = __builtin_hypot(norm, modulus(next_column()[k]));
    return norm;
  }

  // Takes that column and the element below it, unless it is within `noise` of a combination of the earlier ones.
  bool take_column(double below, double noise) {
    Wide* const h = next_column();
    for (int k = 0; k < columns_; ++k) {
      const rotation& g = rotations_.data()[k];
      const Wide upper = detail::inner_product(g.cosine, h[k], detail::times(g.sine, h[k + 1]));
      h[k + 1] = detail::multiply_add(g.cosine, h[k + 1], detail::times(-g.sine, h[k]));
      h[k] = upper;
    }
    const double length = __builtin_hypot(modulus(h[columns_]), below);
    if (length <= max(noise, std::numeric_limits<double>::min())) return false;
    const Wide cosine = detail::times(1 / length, h[columns_]);
    rotations_.data()[columns_] = {cosine, below / length, detail::times(residual_, conjugate_if(true, cosine))};
    residual_ *= -below / length;
    h[columns_++] = convert<Wide>(length);
    return true;
  }

  // Calls take(k, y) with each element of the solution, from the last. It spoils the problem.
  template <class Take>
  void solve(const Take& take) {
    rotation* const rows = rotations_.data();
    for (int k = columns_ - 1; k >= 0; --k) {
      const Wide* const column = triangle_.data() + packed_start(k);
      const Wide y = detail::times(1 / modulus(column[k]), rows[k].right);
      for (int i = 0; i < k; ++i)
        rows[i].right = detail::multiply_add(detail::negative_of(y), column[i], rows[i].right);
      take(k, y);
    }
  }

 private:
  struct rotation {
    Wide cosine;
    double sine;
    Wide right;  // the element of the right-hand side that it completed
  };

  static double modulus(Wide x) {
    if constexpr (is_complex<Wide>) {
      return __builtin_hypot(x.re, x.im);
    } else {
      return __builtin_fabs(x);
    }
  }

  scratch<Wide> triangle_;  // by columns
  scratch<rotation> rotations_;
  int columns_ = 0;
  double residual_ = 0;  // with its sign
};

}  // namespace league::detail
