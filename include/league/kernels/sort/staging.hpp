// Moves elements around a sort: into and out of contiguous scratch, and into the order that the sort found.
#pragma once

#include <league/kernels/sort/run.hpp>

namespace league::detail {

// A view's elements, contiguous and aligned for Word: where they are, or else in scratch until put_back.
template <class Word, class Unit, class T>
class staged {
 public:
  staged(const site<Unit>& at, const view<T, 1>& home)
      : at_(at),
        home_(home),
        room_(at, home.stride(0) == 1 && reinterpret_cast<std::uintptr_t>(home.data()) % alignof(Word) == 0
                      ? 0
                      : home.size()) {}

  view<T, 1> elements() const {
    return room_.data() != nullptr ? detail::sequence_at(at_.where, room_.data(), home_.size()).elements : home_;
  }
  Word* words() const { return reinterpret_cast<Word*>(elements().data()); }

  void take() const {
    if (room_.data() != nullptr) detail::move_elements(at_, home_, elements());
  }

  void put_back() const {
    if (room_.data() != nullptr) detail::move_elements(at_, elements(), home_);
  }

 private:
  const site<Unit>& at_;
  view<T, 1> home_;
  scratch<T> room_;
};

// Puts any views into one order. All its scratch is taken before the sort starts, so running out leaves them whole.
template <class Unit, class Sequence>
class permuter {
 public:
  permuter(const site<Unit>& at, const Sequence& items)
      : at_(at), items_(items), order_(at, checked_size(at, items)), room_(at, items.size() * widest(items)) {}

  std::uint32_t* order() const { return order_.data(); }

  void apply() const {
    items_.for_each_view([&](const auto& home) {
      const auto copy =
          detail::sequence_at(at_.where, reinterpret_cast<decltype(home.data())>(room_.data()), home.size()).elements;
      detail::move_elements(at_, home, copy);
      detail::move_elements(at_, copy, home, order());
    });
  }

 private:
  static index_t checked_size(const site<Unit>& at, const Sequence& items) {
    if (items.size() > index_t{1} << 32) {
      fail(at.operation, ": there are ", items.size(),
           " elements, but those that are sorted through their indices are limited to 2^32");
    }
    return items.size();
  }

  static index_t widest(const Sequence& items) {
    std::size_t bytes = 0;
    items.for_each_view([&](const auto& v) { bytes = max(bytes, sizeof(*v.data())); });
    return static_cast<index_t>(bytes);
  }

  const site<Unit>& at_;
  Sequence items_;
  scratch<std::uint32_t> order_;
  scratch<unsigned char> room_;
};

}  // namespace league::detail
