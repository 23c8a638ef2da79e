// Scans on the CPU, in one pass (cpu/look_back.hpp). Each piece is scanned by itself as it is read, and what came
// before it is combined with each element as it is written.
#pragma once

#include <league/kernels/algorithm/cpu/fold.hpp>
#include <league/kernels/algorithm/cpu/look_back.hpp>

namespace league::detail {
inline namespace LEAGUE_SIMD {

// Whether a scan's `out`, if it is contiguous, is an array of its accumulators.
template <class Out>
struct plain_scan_output : std::false_type {};

template <class T, bool Inclusive>
struct plain_scan_output<scan_output<T, stored_sequence<T>, Inclusive>> : std::true_type {
  static constexpr index_t shift = Inclusive ? 0 : 1;
};

template <class Fold, class Out, bool HasInit>
struct scan_stages {
  using accumulator = typename Fold::accumulator;
  using value = typename Fold::value;
  static constexpr index_t piece = piece_of<value>;

  // Totals form one long chain, along which a sum in single precision would drift.
  static constexpr bool widens = Fold::commutes && std::is_same_v<real_t<accumulator>, float>;
  using total = std::conditional_t<widens, std::conditional_t<is_complex<accumulator>, complex<double>, double>, value>;

  struct slot {
    alignas(cpu::cache_line) alignas(value) value prefixes[piece];
    total sum;
  };

  scan_problem<Fold, Out, HasInit> p;

  static total to_total(const value& x) {
    if constexpr (widens) {
      return detail::convert<total>(detail::unhold<accumulator>(x));
    } else {
      return x;
    }
  }

  static value to_value(const total& x) {
    if constexpr (widens) {
      return detail::hold(detail::convert<accumulator>(x));
    } else {
      return x;
    }
  }

  operator_of<Fold> op() const { return {{}, p.terms.op}; }
  index_t size() const { return p.terms.size(); }
  running_total<total> start() const { return {HasInit ? to_total(p.init) : total{}, HasInit}; }

  // Not inlined, so that -ffast-math cannot regroup a look-back.
  LEAGUE_ONE_COPY total combine(const total& left, const total& right) const {
    if constexpr (widens) {
      return left + right;
    } else {
      return detail::combine_values(op(), left, right);
    }
  }

  void fill(index_t first, index_t count, slot& s) const {
    alignas(cpu::cache_line) alignas(value) value buffer[piece];
    const value* const terms =
        detail::piece_of_terms(p.terms, detail::all_contiguous(p.terms.in), first, count, buffer);
    detail::scan_values(op(), terms, count, s.prefixes, detail::address_of_element(p.terms.in, first + piece));
    s.sum = to_total(s.prefixes[count - 1]);
  }

  void drain(index_t first, index_t count, const slot& s, const running_total<total>& before) const {
    if constexpr (plain_scan_output<Out>::value) {
      if (detail::all_contiguous(p.out)) return drain_to_array(first, count, s, before);
    }
    value results[piece + 1];
    results[0] = before.any ? to_value(before.sum) : s.prefixes[0];
    finish(s, before, count, results + 1);
    const Out out = p.out;
    // An output may also read the views of the terms.
    detail::for_piece(!plain_scan_output<Out>::value && p.is_contiguous(), count,
                      [&](auto a, index_t j) { out.store(a, first + j, results[j], results[j + 1]); });
  }

  void drain_to_array(index_t first, index_t count, const slot& s, const running_total<total>& before) const {
    constexpr index_t shift = plain_scan_output<Out>::shift;
    accumulator* const out = p.out.elements.elements.data();
    const bool streams = detail::should_stream(p.terms.in, out);
    if constexpr (cpu::has_streaming_stores && sums_in_vectors<Fold>) {
      if (streams && before.any) {
        const auto carry = static_cast<typename vector_sums<value>::lane>(to_value(before.sum));
        if (shift > 0) stream_words(&carry, sizeof carry, out + first);
        return stream_sums(s.prefixes, (count - shift) * sizeof(value), carry, out + first + shift);
      }
    }
    alignas(cpu::cache_line) alignas(value) value buffer[piece];
    value* const to = streams ? buffer : reinterpret_cast<value*>(out + first);
    if (shift > 0) to[0] = to_value(before.sum);
    finish(s, before, count - shift, to + shift);
    if (streams) detail::copy_out(true, buffer, count, out + first);
  }

  void finish(const slot& s, const running_total<total>& before, index_t count, value* to) const {
    if (before.any) return detail::prepend_to_values(op(), to_value(before.sum), s.prefixes, count, to);
    detail::copy_out(false, s.prefixes, count, to);
  }
};

template <class Unit, class Fold, class Out, bool HasInit>
void cpu_scan(const site<Unit>& at, const scan_problem<Fold, Out, HasInit>& p) {
  detail::cpu_look_back(at, scan_stages<Fold, Out, HasInit>{p}, nullptr);
}

}  // namespace LEAGUE_SIMD
}  // namespace league::detail
