// Linear systems for the iterative solvers' tests, and their true residuals.
#pragma once

#include <condition_variable>
#include <mutex>

#include <league/jacobi.hpp>

#include "support/sparse.hpp"

namespace league::test {

inline bool is_slow_device() { return is_slow && device::preferred().kind() != device_kind::cpu; }

template <class T>
tensor<T, 1> on_device(const std::vector<T>& elements) {
  return to_device(device::preferred(), view_of(elements));
}

// `entry(row, col)` gives the values within `reach` of the diagonal.
template <class T, class Entry>
csr_matrix<T> band_matrix(int n, int reach, Entry entry) {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<T> values;
  for (int row = 0; row < n; ++row) {
    for (int col = std::min(row + reach, n - 1); col >= std::max(row - reach, 0); --col) {
      columns.push_back(col);
      values.push_back(entry(row, col));
    }
    offsets.push_back(static_cast<int>(columns.size()));
  }
  return {n, n, on_device(offsets), on_device(columns), on_device(values)};
}

inline csr_matrix<double> diagonal_matrix(const std::vector<double>& d) {
  return band_matrix<double>(static_cast<int>(d.size()), 0, [&](int row, int) { return d[row]; });
}

template <class T>
std::vector<T> random_vector(index_t n) {
  return generate(n, [](index_t) { return random_number<T>(); });
}

template <class Value, class T>
std::vector<exact> product(const csr_matrix<Value>& a, const std::vector<T>& x) {
  const auto offsets = to_vector(a.offsets());
  const auto columns = to_vector(a.columns());
  const auto values = to_vector(a.values());
  return generate(a.rows(), [&](index_t row) {
    exact sum{};
    for (int e = offsets[row]; e < offsets[row + 1]; ++e) sum = sum + widen(values[e]) * widen(x[columns[e]]);
    return sum;
  });
}

template <class Value, class T>
double residual(const csr_matrix<Value>& a, const std::vector<T>& b, const std::vector<T>& x) {
  const std::vector<exact> ax = product(a, x);
  long double largest = 0;  // long double may have no more range than double
  for (const T& element : b) largest = std::max(largest, std::fabs(widen(element).re));
  const auto square = [&](exact z) { return std::pow(z.re / largest, 2) + std::pow(z.im / largest, 2); };
  long double above = 0;
  long double below = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    above += square(widen(b[i]) + widen(-1) * ax[i]);
    below += square(widen(b[i]));
  }
  return static_cast<double>(std::sqrt(above / below));
}

template <class T>
struct solution {
  cg_result result;
  std::vector<T> x;
};

// For the solution 1 + (i mod 7) / 8.
template <class T>
std::vector<T> known_right_side(const csr_matrix<T>& a) {
  const std::vector<exact> ax = product(a, generate(a.rows(), [](index_t i) { return 1 + i % 7 / 8.0; }));
  return generate(a.rows(), [&](index_t i) {
    if constexpr (detail::is_complex<T>) {
      return detail::convert<T>(ax[i]);
    } else {
      return static_cast<T>(ax[i].re);
    }
  });
}

// MPI_Allreduce among threads. It throws if they do not all come.
class meeting {
 public:
  explicit meeting(int members) : parts_(members) {}

  void sum(int member, double* values, int count) {
    std::unique_lock lock(mutex_);
    parts_[member].assign(values, values + count);
    const int round = round_;
    if (++arrived_ == parts_.size()) {
      total_.assign(count, 0);
      for (const std::vector<double>& part : parts_) {
        for (int i = 0; i < count; ++i) total_[i] += part.at(i);
      }
      arrived_ = 0;
      ++round_;
      changed_.notify_all();
    }
    if (!changed_.wait_for(lock, std::chrono::seconds(60), [&] { return round_ != round; })) throw error("deadlock");
    std::copy(total_.begin(), total_.end(), values);
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::vector<double>> parts_;
  std::vector<double> total_;
  std::size_t arrived_ = 0;
  int round_ = 0;
};

}  // namespace league::test
