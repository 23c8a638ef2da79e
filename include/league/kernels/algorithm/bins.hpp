// The steps from an element to its bin of a histogram, or to -1.
#pragma once

#include <league/core/search.hpp>
#include <league/kernels/algorithm/compare.hpp>

namespace league::detail {

struct numbered_bins {
  index_t bins;

  template <class Access, class T>
  index_t operator()(Access /*a*/, index_t /*i*/, T x) const {
    const auto bin = static_cast<index_t>(x);
    return bin >= 0 && bin < bins ? bin : -1;
  }
};

// The floor of distance * bins / width with no division: an estimate, which is at most one off, and then its
// correction.
template <class Wide, class Number>
index_t even_bin(Number distance, Number width, index_t bins, double scale) {
  const auto guess = static_cast<index_t>(static_cast<double>(distance) * scale);
  const Wide target = static_cast<Wide>(distance) * static_cast<Number>(bins);
  const bool is_high = static_cast<Wide>(width) * static_cast<Number>(guess) > target;
  const bool is_low = static_cast<Wide>(width) * static_cast<Number>(guess + 1) <= target;
  return min(guess + (is_low ? 1 : 0) - (is_high ? 1 : 0), bins - 1);
}

template <class Low, class High>
class integer_bins {
 public:
  integer_bins(Low low, High high, index_t bins) : low_(low), high_(high), bins_(bins) {
    if (__builtin_sub_overflow(high, low, &width_) || width_ == 0) {
      fail("histogram: low is ", +low, " and high is ", +high, ", but high must be above low by less than 2^64");
    }
    scale_ = static_cast<double>(bins) / static_cast<double>(width_);
  }

  template <class Access, class T>
  index_t operator()(Access /*a*/, index_t /*i*/, T x) const {
    if (key_less{}(x, low_) || !key_less{}(x, high_)) return -1;
    return detail::even_bin<__uint128_t>(static_cast<std::uint64_t>(x) - static_cast<std::uint64_t>(low_), width_,
                                         bins_, scale_);
  }

 private:
  Low low_;
  High high_;
  index_t bins_;
  std::uint64_t width_ = 0;
  double scale_ = 0;
};

class real_bins {
 public:
  real_bins(double low, double high, index_t bins)
      : low_(low), width_(high - low), bins_(bins), first_(rank_of_key(low)), end_(rank_of_key(high)) {
    // Within these, no product or quotient with a number of bins overflows.
    if (!key_less{}(1e-280, width_) || !key_less{}(width_, 1e280)) {
      fail("histogram: low is ", low, " and high is ", high, ", but high - low must be from 1e-280 to 1e280");
    }
    scale_ = static_cast<double>(bins) / width_;
  }

  template <class Access, class T>
  index_t operator()(Access /*a*/, index_t /*i*/, T x) const {
    const auto value = detail::convert<double>(x);
    const std::uint64_t rank = detail::rank_of_key(value);
    return rank < first_ || rank >= end_ ? -1 : detail::even_bin<double>(value - low_, width_, bins_, scale_);
  }

 private:
  double low_;
  double width_;
  index_t bins_;
  std::uint64_t first_;  // ranks, which keep NaN out even under -ffast-math
  std::uint64_t end_;
  double scale_ = 0;
};

template <class Edges>
struct edged_bins {
  template <class T>
  struct edge_is_reached {
    const Edges& edges;
    T x;

    // The kernel's own access may ignore strides, which it has not checked for the edges.
    bool operator()(index_t e) const { return !key_less{}(x, detail::read(edges, strided_access{}, e)); }
  };

  Edges edges;

  template <class Access, class T>
  index_t operator()(Access /*a*/, index_t /*i*/, T x) const {
    const index_t above = detail::first_not(0, edges.size(), edge_is_reached<T>{edges, x});
    return above < edges.size() ? above - 1 : -1;
  }
};

}  // namespace league::detail
