// tensor: row-major elements on a device, owned.
#pragma once

#include <league/core/lifetime.hpp>
#include <league/core/make_view.hpp>
#include <league/core/scratch.hpp>
#include <league/core/view.hpp>

namespace league {

// Move-only, and not initialised. A const tensor gives const elements. One that was moved from is empty.
template <class T, int Rank>
class tensor {
  static_assert(detail::copies_as_bytes<T> && !std::is_const_v<T>,
                "league: a tensor's elements must be trivially copyable, and not const");
  static_assert(alignof(T) <= detail::memory_alignment, "league: a tensor's elements are aligned to at most 64 bytes");

 public:
  using element_type = T;
  using value_type = T;
  using shape_type = std::array<index_t, Rank>;

  // Empty, on the host.
  tensor() = default;

  // Throws memory_error if the device has no room.
  tensor(device where, const shape_type& extents) {
    const shape_type strides = detail::row_major_strides("tensor", extents);
    const index_t count = league::view<T, Rank>(detail::unchecked, where, nullptr, extents, strides).size();
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    if (index_t bytes = 0; __builtin_mul_overflow(count, sizeof(T), &bytes)) {
      detail::fail("tensor: the bytes of ", detail::shape_text(extents.data(), Rank), " elements overflow 64 bits");
    }
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer
    memory_ = detail::listed_buffer::adopt(detail::allocate("tensor", where, count, sizeof(T)));
    view_ = {detail::unchecked, where, memory_ ? static_cast<T*>(memory_->data()) : nullptr, extents, strides};
  }

  template <class... Extents, std::enable_if_t<sizeof...(Extents) == Rank && detail::all_integers<Extents...>, int> = 0>
  tensor(device where, Extents... extents) : tensor(where, detail::shape_of(extents...)) {}

  tensor(tensor&& other) noexcept : memory_(std::move(other.memory_)), view_(std::exchange(other.view_, {})) {}

  tensor& operator=(tensor&& other) noexcept {
    memory_ = std::move(other.memory_);
    view_ = std::exchange(other.view_, {});
    return *this;
  }

  // Of a temporary, `view` and `slice` give a view that owns the elements.
  league::view<T, Rank> view() & { return view_; }
  league::view<const T, Rank> view() const& { return view_; }
  detail::owning<league::view<T, Rank>> view() && { return {std::exchange(view_, {}), std::move(memory_)}; }
  detail::owning<league::view<const T, Rank>> view() const&& { return {view_, memory_}; }

  operator league::view<T, Rank>() & { return view_; }
  operator league::view<const T, Rank>() const& { return view_; }
  operator league::view<const T, Rank>() const&& = delete;  // it would outlive a temporary tensor: give that a name

  template <class... Index>
  T& operator()(Index... i) {
    return view_(i...);
  }

  template <class... Index>
  const T& operator()(Index... i) const {
    return view_(i...);
  }

  T* data() { return view_.data(); }
  const T* data() const { return view_.data(); }
  device where() const { return view_.where(); }
  static constexpr int rank() { return Rank; }
  index_t extent(int d) const { return view_.extent(d); }
  index_t stride(int d) const { return view_.stride(d); }
  shape_type extents() const { return view_.extents(); }
  shape_type strides() const { return view_.strides(); }
  index_t size() const { return view_.size(); }
  league::view<T, Rank> slice(int d, index_t first, index_t last) & { return view_.slice(d, first, last); }
  league::view<const T, Rank> slice(int d, index_t first, index_t last) const& { return view_.slice(d, first, last); }

  detail::owning<league::view<T, Rank>> slice(int d, index_t first, index_t last) && {
    const league::view<T, Rank> part = view_.slice(d, first, last);
    view_ = {};
    return {part, std::move(memory_)};
  }

  detail::owning<league::view<const T, Rank>> slice(int d, index_t first, index_t last) const&& {
    return {view_.slice(d, first, last), memory_};
  }

 private:
  std::shared_ptr<const detail::listed_buffer> memory_;
  league::view<T, Rank> view_;
};

}  // namespace league
