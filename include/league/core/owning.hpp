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

// A view, a conjugated view, a lazy input or a preconditioner, and shared ownership of what it reads. Operations take
// it as they take V. It is not trivially copyable, and does not become a plain view unless it has a name.
template <class V>
class owning : public V {
 public:
  owning(const V& v, std::shared_ptr<const void> owner) : V(v), owner_(std::move(owner)) {}

  template <class Base = V>
  auto slice(int d, index_t first, index_t last) const {
    return owning<Base>(Base::slice(d, first, last), owner_);
  }

  template <class M, std::enable_if_t<is_mdspan<M> && std::is_convertible_v<V, M>, int> = 0>
  operator M() const& {
    return static_cast<const V&>(*this);
  }

  template <class M, std::enable_if_t<is_mdspan<M> && std::is_convertible_v<V, M>, int> = 0>
  operator M() const&& = delete;  // it would outlive a temporary: give that a name

 private:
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
