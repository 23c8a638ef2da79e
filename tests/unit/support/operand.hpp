// A random operand in a chosen layout, on the host and on a device, with NaN before it and in all its gaps. Its memory
// ends at its last element, where the sanitizer or the simulator sees an overrun.
#pragma once

#include <cstring>
#include <vector>

#include <league/copy.hpp>

#include "support/catch.hpp"
#include "support/numbers.hpp"

namespace league::test {

struct layout {
  bool last_is_fastest;
  index_t step;  // between neighbours along the fastest dimension
  bool aligned;  // every line starts on 16 bytes; otherwise the start and the pitch are odd
};

inline constexpr layout rows_aligned{true, 1, true};
inline constexpr layout cols_aligned{false, 1, true};
inline constexpr layout rows_odd{true, 1, false};
inline constexpr layout cols_odd{false, 1, false};
inline constexpr layout rows_spread{true, 3, false};
inline constexpr layout cols_spread{false, 2, false};

template <class T, int Rank>
class operand {
 public:
  using shape = std::array<index_t, Rank>;

  operand(const shape& extents, layout order, device where = device::preferred())
      : extents_(extents), start_(order.aligned ? unit : 1) {
    index_t step = order.step;
    for (int i = Rank - 1; i >= 0; --i) {
      const bool turned = Rank > 1 && i >= Rank - 2 && !order.last_is_fastest;
      const auto d = static_cast<std::size_t>(turned ? 2 * Rank - 3 - i : i);
      strides_[d] = step;
      step = order.aligned ? detail::round_up<index_t>(step * extents[d] + 1, unit) : (step * extents[d] + 1) | 1;
    }
    const index_t span = detail::span_of(view<T, Rank>(detail::unchecked, {}, nullptr, extents_, strides_));
    host_.assign(static_cast<std::size_t>(start_ + span), not_a_number<T>());
    device_ = tensor<T, 1>(where, host_.size());
    set([] { return random_number<T>(); });
  }

  // What it held when it was last set.
  view<T, Rank> here() { return strided(device::host(), host_.data() + start_, extents_, strides_); }
  view<T, Rank> there() { return strided(device_.where(), device_.data() + start_, extents_, strides_); }

  template <class Draw>
  void set(Draw draw) {
    for_each_offset([&](std::size_t offset) { host_[offset] = draw(); });
    copy(view_of(host_), device_);
  }

  void poison() {
    set([] { return not_a_number<T>(); });
  }

  // What the device holds now, in row-major order. Fails the test if anything else in its memory changed.
  std::vector<T> result() {
    std::vector<T> now = to_vector(device_);
    std::vector<T> elements;
    for_each_offset([&](std::size_t offset) { elements.push_back(std::exchange(now[offset], host_[offset])); });
    const bool gaps_untouched = std::memcmp(now.data(), host_.data(), now.size() * sizeof(T)) == 0;
    REQUIRE(gaps_untouched);
    return elements;
  }

 private:
  template <class Visit>
  void for_each_offset(Visit visit, std::size_t d = 0, index_t offset = 0) const {
    for (index_t i = 0; i < extents_[d]; ++i) {
      if (d < Rank - 1) {
        for_each_offset(visit, d + 1, offset + i * strides_[d]);
      } else {
        visit(static_cast<std::size_t>(start_ + offset + i * strides_[d]));
      }
    }
  }

  static constexpr index_t unit = sizeof(T) == 1 ? 16 : 8;

  shape extents_;
  shape strides_{};
  index_t start_;
  std::vector<T> host_;
  tensor<T, 1> device_;
};

// Fails the test, once, at the first element that is out of tolerance or NaN.
template <class T>
void require_close(T got, exact want, long double tolerance, std::size_t index) {
  if (distance(widen(got), want) <= tolerance) return;
  FAIL("element " << index << " is " << widen(got).re << " + " << widen(got).im << "i, not " << want.re << " + "
                  << want.im << "i, within " << tolerance);
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

}  // namespace league::test
