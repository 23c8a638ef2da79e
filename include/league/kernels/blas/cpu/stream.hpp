// What the CPU's vector and matrix-vector operations share. All are bound by the memory that they stream.
#pragma once

#include <league/cpu/launch.hpp>
#include <league/cpu/simd_memory.hpp>
#include <league/kernels/blas/cpu/tuning.hpp>
#include <league/kernels/blas/problem.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// The threads worth starting to move `elements` of T.
template <class T>
int threads_to_stream(double elements) {
  return cpu::threads_for(elements * sizeof(T), cpu_blas_tuning::thread_bytes);
}

// A piece of a vector, contiguous and in the accumulator's type. It is a copy only where it has to be.
template <class T>
class vector_piece {
 public:
  static constexpr index_t capacity = cpu_blas_tuning::piece_bytes / sizeof(accumulator_t<T>);

  const accumulator_t<T>* of(const vector_batch<const T>& x, index_t item, index_t first, index_t count) {
    const T* const from = x.start(item) + first * x.stride;
    if constexpr (!is_16_bit_float<T>) {
      if (x.stride == 1) return from;
    }
    if (from != source_ || count > count_) {
      for (index_t i = 0; i < count; i += cpu::width<T>) {
        const int n = cpu::next_count<T>(count - i);
        cpu::store(copy_ + i,
                   x.stride == 1 ? cpu::load_first(from + i, n) : cpu::gather(from + i * x.stride, x.stride, n));
      }
      source_ = from;
      count_ = count;
    }
    return copy_;
  }

 private:
  alignas(cpu::cache_line) accumulator_t<T> copy_[capacity];
  const T* source_ = nullptr;
  index_t count_ = 0;
};

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
