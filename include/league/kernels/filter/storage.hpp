// A filter's memory and hash, and the way from a bulk call's arguments to its device's kernel.
#pragma once

#include <league/kernels/algorithm/checks.hpp>
#include <league/kernels/copy/run.hpp>
#include <league/kernels/filter/cpu/filter.hpp>
#include <league/kernels/filter/gpu/filter.hpp>
#include <league/kernels/hash/lossless.hpp>
#include <league/kernels/hash/ref_link.hpp>
#include <league/kernels/hash/usage.hpp>

namespace league::detail {
LEAGUE_BEGIN_INLINE

// What a filter's refs use.
template <class Table, class Key, class Hash>
struct lent_filter {
  Table table;
  Hash hasher;

  template <class Given>
  std::uint64_t hash_of(const Given& key) const {
    return detail::hash_bits(hasher, detail::as_key<Key>(key));
  }
};

LEAGUE_END_INLINE

template <class Key, class Hash>
class filter_storage {
  static_assert(is_hash_key<Key>, "league: a key is a 32- or 64-bit integer or enum");

 public:
  // The blocks, and then the spare words. They are not cleared.
  filter_storage(const char* operation, device where, index_t blocks, index_t spare_words, const Hash& hasher)
      : memory_(allocate(operation, where, blocks * filter_block_words + spare_words, sizeof(std::uint64_t))),
        blocks_(blocks),
        hasher_(hasher) {
    check_callable<Hash>();
  }

  device where() const { return memory_.where(); }
  index_t bytes() const { return static_cast<index_t>(memory_.size()); }
  index_t block_count() const { return bytes() > 0 ? blocks_ : 0; }

  void require_memory(const char* operation) const {
    if (bytes() == 0) fail(operation, ": the filter was moved from");
  }

  filter_blocks blocks(const char* operation) const {
    require_memory(operation);
    return {words(), static_cast<std::uint32_t>(blocks_)};
  }

  template <class Unit>
  void clear(const char* operation) {
    const usage::guard guard(operation, usage_, true);
    detail::run_fill<Unit>(league::view_of(where(), words(), bytes() / 8), 0);
  }

  // Returns how many answers are yes.
  template <filter_call Call, class Unit, class Table, class Keys>
  index_t run(const char* operation, const Table& table, Keys& keys) const {
    return launch<Call, Unit>(operation, table, checked_keys(operation, keys), {});
  }

  template <filter_call Call, class Unit, class Table, class Keys, class Answers>
  index_t run(const char* operation, const Table& table, Keys& keys, const char* name, Answers& answers) const {
    const auto in = checked_keys(operation, keys);
    const auto out = detail::output(operation, name, answers);
    static_assert(std::is_same_v<typename decltype(out)::value_type, std::uint8_t>,
                  "league: a filter's answers go to a view of std::uint8_t");
    detail::check_same_size(operation, in, out);
    detail::check_aliasing(operation, out, in, aliasing::none);
    return launch<Call, Unit>(operation, table, in, out.items);
  }

 private:
  std::uint64_t* words() const { return static_cast<std::uint64_t*>(memory_.data()); }

  template <class Keys>
  auto checked_keys(const char* operation, Keys& keys) const {
    check_key_type<input_element_t<Keys>, Key>();
    const auto in = detail::input(operation, "keys", keys);
    if (in.size() > 0) check_same_device(operation, "keys", in.where(), "the filter", where());
    return in;
  }

  template <filter_call Call, class Unit, class Table, class In>
  index_t launch(const char* operation, const Table& table, const argument<In>& keys,
                 const stored_sequence<std::uint8_t>& answers) const {
    if (keys.size() == 0) return 0;
    const usage::guard guard(operation, usage_, Call != filter_call::contains);
    const site<Unit> at(operation, where());
    const filter_problem<Table, derived_sequence<In, hashing_step<Key, Hash>>> p{
        table, {keys.items, {hasher_}}, answers};
    return at.is_gpu() ? gpu::run_filter<Call>(at, p) : detail::cpu_run_filter<Call>(at, p);
  }

  buffer memory_;
  index_t blocks_;
  Hash hasher_;
  usage usage_;
};

}  // namespace league::detail
