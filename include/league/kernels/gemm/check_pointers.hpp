// Checks the pointers of a product's pointer_batch operands, on the host.
#pragma once

#include <league/core/scratch.hpp>
#include <league/kernels/gemm/apart.hpp>
#include <league/kernels/gemm/checks.hpp>

namespace league::detail {

// Where each item of an operand is.
template <class T>
class item_addresses {
 public:
  // Throws at a pointer that is null or not aligned.
  item_addresses(const char* operation, char name, const gemm_operand<T>& operand)
      : operand_(operand),
        name_(name),
        copy_(operation, device::host(), operand.pointers != nullptr && !operand.shape.where().is_host() ? count() : 0),
        pointers_(copy_.data() != nullptr ? copy_.data() : operand.pointers),
        bytes_(static_cast<std::size_t>(detail::span_of(detail::first_item(operand.shape))) * sizeof(T)) {
    if (copy_.data() != nullptr) {
      detail::transfer(operation, operand.shape.where(), static_cast<const void*>(operand.pointers), device::host(),
                       static_cast<void*>(copy_.data()), static_cast<std::size_t>(count()) * sizeof(T*));
    }
    for (index_t item = 0; item < count(); ++item) {
      const auto address = reinterpret_cast<std::uintptr_t>(at(item));
      if (address == 0 || address % alignof(T) != 0) {
        fail(operation, ": pointer ", item, " of ", name, address == 0 ? " is null" : " is not aligned for its type");
      }
      rises_ = rises_ && address >= end_;
      begin_ = min(begin_, address);
      end_ = max(end_, address + bytes_);
    }
  }

  // Each item starts beyond the one before.
  bool rises() const { return rises_; }

  template <class U>
  bool meets(const item_addresses<U>& other) const {
    return max(begin_, other.begin_) < min(end_, other.end_);
  }

  void list(std::vector<placed_matrix>& all) const {
    const view<T, 2> shape = detail::first_item(operand_.shape);
    for (index_t item = 0; item < count(); ++item) {
      if (name_ != 'c' && item > 0 && at(item) == at(item - 1)) continue;
      all.push_back(placed_matrix::of(detail::rebased(shape, shape.where(), at(item)), name_, item));
    }
  }

 private:
  template <class U>
  friend class item_addresses;

  index_t count() const { return operand_.shape.extent(0); }

  T* at(index_t item) const {
    return pointers_ != nullptr ? pointers_[item] : operand_.shape.data() + item * operand_.shape.stride(0);
  }

  const gemm_operand<T>& operand_;
  char name_;
  scratch<T*> copy_;
  T* const* pointers_;
  std::size_t bytes_;
  std::uintptr_t begin_ = ~std::uintptr_t{0};
  std::uintptr_t end_ = 0;
  bool rises_ = true;
};

// Nothing is sorted if c's items are in the order of their addresses, and all lie apart from a's and b's.
template <class T, class C>
void check_pointers(const char* operation, const gemm_operand<const T>& a, const gemm_operand<const T>& b,
                    const gemm_operand<C>& c, bool reads_inputs) {
  const item_addresses<C> outputs(operation, 'c', c);
  std::vector<placed_matrix> all;
  const auto check_input = [&](char name, const gemm_operand<const T>& input) {
    if (input.pointers == nullptr && c.pointers == nullptr) return;
    if (const item_addresses<const T> inputs(operation, name, input); inputs.meets(outputs)) inputs.list(all);
  };
  if (reads_inputs) {
    check_input('a', a);
    check_input('b', b);
  }
  if (all.empty() && (outputs.rises() || c.pointers == nullptr)) return;
  outputs.list(all);
  detail::check_apart(operation, "item", all);
}

}  // namespace league::detail
