// Lets an object that borrows memory for long, such as a plan, learn that the tensor which owned it is gone.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include <league/core/memory.hpp>

namespace league::detail {

// A tensor's memory. While it lives it is listed by its address, because a view does not know its owner.
class listed_buffer {
 public:
  explicit listed_buffer(buffer block) : block_(std::move(block)) {}
  listed_buffer(const listed_buffer&) = delete;
  listed_buffer& operator=(const listed_buffer&) = delete;

  ~listed_buffer() {
    const std::lock_guard lock(list_.mutex);
    list_.by_end.erase(end());
  }

  // Null for an empty block.
  static std::shared_ptr<const listed_buffer> adopt(buffer block) {
    if (block.size() == 0) return nullptr;
    auto owner = std::make_shared<const listed_buffer>(std::move(block));
    const std::lock_guard lock(owner->list_.mutex);
    owner->list_.by_end[owner->end()] = {owner->block_.size(), owner};
    return owner;
  }

  // Nothing if no tensor holds that address.
  static std::optional<std::weak_ptr<const void>> holding(device where, const void* pointer) {
    const place wanted = place_of(where, pointer, 0);
    const std::lock_guard lock(the_list().mutex);
    const auto found = the_list().by_end.upper_bound(wanted);
    if (found == the_list().by_end.end() || found->first.first != wanted.first ||
        found->first.second - wanted.second > found->second.bytes) {
      return std::nullopt;
    }
    return found->second.owner;
  }

  void* data() const { return block_.data(); }

 private:
  using place = std::pair<int, std::uintptr_t>;  // a device's number and an address

  struct entry {
    std::size_t bytes;
    std::weak_ptr<const void> owner;
  };

  struct list {
    std::mutex mutex;
    std::map<place, entry> by_end;
  };

  // Never destroyed: a static tensor may outlive it otherwise.
  static list& the_list() {
    static auto& instance = *new list;
    return instance;
  }

  static place place_of(device where, const void* pointer, std::size_t offset) {
    return {where.is_host() ? host_number : where.number(), reinterpret_cast<std::uintptr_t>(pointer) + offset};
  }

  place end() const { return place_of(block_.where(), block_.data(), block_.size()); }

  buffer block_;
  list& list_ = the_list();  // a shared library with hidden symbols has a list of its own
};

// Watches the tensor under a view. Memory that league did not allocate never expires.
class loan {
 public:
  loan() = default;

  template <class View>
  explicit loan(const View& v)
      : owner_(v.size() > 0 ? listed_buffer::holding(v.where(), static_cast<const void*>(v.data())) : std::nullopt) {}

  bool has_expired() const { return owner_ && owner_->expired(); }

 private:
  std::optional<std::weak_ptr<const void>> owner_;
};

}  // namespace league::detail
