// Element-wise work on the CPU. Threads take whole pieces, so an element meets the same instructions whoever has it.
#pragma once

#include <league/kernels/algorithm/cpu/output.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

template <class In, class Out>
struct cpu_map_kernel {
  map_problem<In, Out> p;

  void operator()(cpu::team t) const {
    const map_problem<In, Out> own = p;  // a copy, which no store can change
    const bool contiguous = own.is_contiguous();
    if constexpr (is_plain_output<Out>) {
      using T = typename Out::value_type;
      T* const out = own.out.elements.data();
      const index_t stride = own.out.elements.stride(0);
      const bool streams = contiguous && detail::should_stream(own.in, out);
      // Compilers give up their vectors where the output is the input, so that goes through the buffer too.
      const bool buffered = streams || (contiguous && detail::is_in_place(own.in, out));
      constexpr index_t piece = min(piece_of<T>, cpu_algorithm_tuning::map_piece);
      alignas(cpu::cache_line) alignas(T) T buffer[piece];
      for_my_pieces<piece>(t, [&](index_t first, index_t count) {
        if (streams) {
          const std::uintptr_t ahead = detail::address_of_element(own.in, first + cpu_algorithm_tuning::map_ahead);
          for (index_t byte = 0; byte < index_t{sizeof buffer}; byte += cpu::cache_line) prefetch_byte(ahead, byte);
        }
        T* const to = buffered ? buffer : out + first * stride;
        detail::for_piece(contiguous, count, [&](auto a, index_t j) {
          a.element(to, stride, j) = detail::element_cast<T>(detail::read(own.in, a, first + j));
        });
        if (buffered) detail::copy_out(streams, buffer, count, out + first);
      });
      if (streams) cpu::finish_streaming();
    } else {
      for_my_pieces<cpu_algorithm_tuning::map_piece>(t, [&](index_t first, index_t count) {
        detail::for_piece(contiguous, count,
                          [&](auto a, index_t j) { own.out.store(a, first + j, detail::read(own.in, a, first + j)); });
      });
    }
  }

  template <index_t Piece, class Visit>
  [[gnu::always_inline]] void for_my_pieces(cpu::team t, Visit visit) const {
    const index_t n = p.in.size();
    const cpu::range mine = t.share(ceil_div(n, Piece));
    for (index_t first = mine.first * Piece; first < mine.last * Piece; first += Piece) {
      visit(first, min(Piece, n - first));
    }
  }
};

template <class Unit, class In, class Out>
void cpu_map(const site<Unit>& at, const map_problem<In, Out>& p) {
  const int threads = cpu::threads_for(static_cast<double>(p.in.size()), cpu_algorithm_tuning::thread_calls);
  cpu::launch(at, threads, cpu_map_kernel<In, Out>{p});
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
