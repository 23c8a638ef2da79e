// A rank-1 operand of any type on the preferred device. It starts one element into its memory and ends where that does,
// and nothing around or between its elements may change.
#pragma once

#include <cstring>
#include <vector>

#include <league/copy.hpp>

#include "support/catch.hpp"
#include "support/numbers.hpp"

namespace league::test {

template <class T>
class line {
 public:
  // Every byte is the guard's.
  explicit line(index_t size, index_t stride = 1)
      : size_(size), stride_(stride), bytes_(offset(size > 0 ? size - 1 : 0) + (size > 0 ? sizeof(T) : 0), guard) {
    upload();
  }

  explicit line(const std::vector<T>& elements, index_t stride = 1)
      : line(static_cast<index_t>(elements.size()), stride) {
    for (index_t i = 0; i < size_; ++i)
      std::memcpy(&bytes_[offset(i)], static_cast<const void*>(&elements[i]), sizeof(T));
    upload();
  }

  explicit line(std::initializer_list<T> elements) : line(std::vector<T>(elements)) {}

  view<T, 1> there() {
    return strided(memory_.where(), reinterpret_cast<T*>(memory_.data() + offset(0)), {size_}, {stride_});
  }

  // The first `count` elements. The others must be as they were.
  std::vector<T> result(index_t count) {
    std::vector<unsigned char> now(bytes_.size());
    detail::transfer("test", memory_.where(), memory_.data(), device::host(), now.data(), now.size());
    std::vector<T> elements;
    for (index_t i = 0; i < count; ++i) {
      elements.push_back(*reinterpret_cast<const T*>(&now[offset(i)]));
      std::memcpy(&now[offset(i)], &bytes_[offset(i)], sizeof(T));
    }
    const bool the_rest_is_untouched = now == bytes_;
    REQUIRE(the_rest_is_untouched);
    return elements;
  }

  std::vector<T> result() { return result(size_); }
  void require_untouched() { result(0); }

 private:
  static constexpr unsigned char guard = 0xA5;

  // Only as aligned as T needs.
  std::size_t offset(index_t i) const { return alignof(T) + static_cast<std::size_t>(i * stride_) * sizeof(T); }

  void upload() {
    memory_ = tensor<unsigned char, 1>(device::preferred(), bytes_.size());
    detail::transfer("test", device::host(), bytes_.data(), memory_.where(), memory_.data(), bytes_.size());
  }

  index_t size_;
  index_t stride_;
  std::vector<unsigned char> bytes_;
  tensor<unsigned char, 1> memory_;
};

template <class Make>
auto generate(index_t count, Make make) {
  std::vector<decltype(make(index_t{}))> elements;
  elements.reserve(static_cast<std::size_t>(count));
  for (index_t i = 0; i < count; ++i) elements.push_back(make(i));
  return elements;
}

inline std::uint64_t random_word() {
  const std::uint64_t high = random_bits()();
  return high << 32 | random_bits()();
}

inline int random_below(int limit) { return static_cast<int>(random_word() % static_cast<unsigned>(limit)); }

// The index of the first element whose bytes differ, or -1. T has no padding.
template <class T>
index_t first_difference(const std::vector<T>& a, const std::vector<T>& b) {
  for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    if (i == a.size() || i == b.size() ||
        std::memcmp(static_cast<const void*>(&a[i]), static_cast<const void*>(&b[i]), sizeof(T)) != 0) {
      return static_cast<index_t>(i);
    }
  }
  return -1;
}

// Offsets from `first` of segments of every kind: runs of empty, tiny, short and long ones.
inline std::vector<int> mixed_offsets(int first) {
  std::vector<int> offsets{first, first};
  const auto add = [&](int count, int least, int most) {
    for (int i = 0; i < count; ++i) offsets.push_back(offsets.back() + least + random_below(most - least + 1));
  };
  add(700, 0, 6);
  add(1, 9000, 9000);
  add(30, 40, 200);
  add(4000, 0, 0);
  add(3, 1100, 1900);
  add(60, 20, 48);
  add(1, 7168, 7168);
  add(2, 0, 0);
  return offsets;
}

}  // namespace league::test
