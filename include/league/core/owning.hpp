// What is taken from a temporary tensor or container keeps it alive.
#pragma once

#include <memory>
#include <tuple>

#include <league/core/view.hpp>

namespace league::detail {

// An argument that frees its elements at the end of the statement.
template <class Argument>
inline constexpr bool is_temporary_owner =
    !std::is_lvalue_reference_v<Argument> && (is_tensor<plain_t<Argument>> || is_owning<plain_t<Argument>>);

template <class Argument>
auto take_if_temporary([[maybe_unused]] std::remove_reference_t<Argument>& argument) {
  if constexpr (is_temporary_owner<Argument> && is_tensor<plain_t<Argument>>) {
    return std::move(argument).view();
  } else if constexpr (is_temporary_owner<Argument>) {
    return std::move(argument);
  } else {
    return nullptr;
  }
}

// Null if none of the arguments, whose types are as they were deduced, is a temporary owner. Those that are, are moved.
template <class... Arguments>
std::shared_ptr<const void> owner_of([[maybe_unused]] std::remove_reference_t<Arguments>&... arguments) {
  if constexpr ((is_temporary_owner<Arguments> || ...)) {
    auto all = std::make_tuple(detail::take_if_temporary<Arguments>(arguments)...);
    return std::make_shared<const decltype(all)>(std::move(all));
  } else {
    return nullptr;
  }
}

// `v`, which borrows from the arguments. It owns those that are temporary.
template <class... Arguments, class V>
auto keeping(const V& v, [[maybe_unused]] std::remove_reference_t<Arguments>&... arguments) {
  if constexpr ((is_temporary_owner<Arguments> || ...)) {
    return owning<V>(v, detail::owner_of<Arguments...>(arguments...));
  } else {
    return v;
  }
}

// A conjugated view or a lazy input, and shared ownership of what it reads. Operations take it as they take V.
template <class V>
class owning : public V {
 public:
  owning(const V& v, std::shared_ptr<const void> owner) : V(v), owner_(std::move(owner)) {}

  template <class Base = V>
  auto slice(int d, index_t first, index_t last) const {
    return owning<Base>(Base::slice(d, first, last), owner_);
  }

  template <class Base = V>
  auto base() const {
    return owning<decltype(Base::base())>(Base::base(), owner_);
  }

 private:
  std::shared_ptr<const void> owner_;
};

// Like a tensor, it converts to a plain view only if it has a name. It does not derive from one, for a reference to the
// base would bind to a temporary.
template <class T, int Rank>
class owning<view<T, Rank>> {
  using plain = view<T, Rank>;

  template <class To>
  using if_view =
      std::enable_if_t<((is_view<To> && !is_owning<To>) || is_mdspan<To>) && std::is_convertible_v<plain, To>, int>;

 public:
  using element_type = T;
  using value_type = typename plain::value_type;
  using shape_type = typename plain::shape_type;

  owning(const plain& v, std::shared_ptr<const void> owner) : view_(v), owner_(std::move(owner)) {}

  template <class To, if_view<To> = 0>
  operator To() const& {
    return view_;
  }

  template <class To, if_view<To> = 0>
  operator To() const&& = delete;  // it would outlive a temporary: give that a name, or use auto

  template <class... Index>
  T& operator()(Index... i) const {
    return view_(i...);
  }

  T* data() const { return view_.data(); }
  device where() const { return view_.where(); }
  static constexpr int rank() { return Rank; }
  index_t extent(int d) const { return view_.extent(d); }
  index_t stride(int d) const { return view_.stride(d); }
  shape_type extents() const { return view_.extents(); }
  shape_type strides() const { return view_.strides(); }
  index_t size() const { return view_.size(); }
  owning slice(int d, index_t first, index_t last) const { return {view_.slice(d, first, last), owner_}; }

 private:
  plain view_;
  std::shared_ptr<const void> owner_;
};

// V, whether or not it owns its elements.
template <class V>
struct borrowed : type_tag<V> {};
template <class V>
struct borrowed<owning<V>> : type_tag<V> {};

template <class V>
using borrowed_t = typename borrowed<plain_t<V>>::type;

}  // namespace league::detail
