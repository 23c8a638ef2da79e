// What a filter owns, and the way from a bulk call's arguments to its device's kernel.
#pragma once

#include <league/kernels/copy/run.hpp>
#include <league/kernels/filter/checks.hpp>
#include <league/kernels/filter/cpu/filter.hpp>
#include <league/kernels/filter/gpu/filter.hpp>
#include <league/kernels/hash/ref_link.hpp>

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

template <class Table, class Key, class Hash>
class filter_storage {
  static_assert(is_hash_key<Key>, "league: a key is a 32- or 64-bit integer or enum");

 public:
  // The memory is not cleared. `more` goes to Table::over.
  template <class... More>
  filter_storage(const char* operation, device where, index_t blocks, const Hash& hasher, More... more)
      : memory_(allocate(operation, where, Table::words_for(blocks), sizeof(std::uint64_t))),
        table_(Table::over({static_cast<std::uint64_t*>(memory_.data()), static_cast<std::uint32_t>(blocks)}, more...)),
        hasher_(hasher),
        refs_(where) {
    check_callable<Hash>();
    refs_.update(operation, {table_, hasher});
  }

  device where() const { return memory_.where(); }
  index_t bytes() const { return static_cast<index_t>(memory_.size()); }
  index_t block_count() const { return bytes() > 0 ? table_.blocks.count : 0; }
  const Table& table() const { return table_; }

  auto lend(const char* operation) const {
    require_memory(operation);
    return refs_.lend(operation);
  }

  template <class Unit>
  void clear(const char* operation) {
    const usage::guard guard(operation, usage_, true);
    detail::run_fill<Unit>(league::view_of(where(), static_cast<std::uint64_t*>(memory_.data()), bytes() / 8), 0);
  }

  // Returns how many answers are yes.
  template <filter_call Call, class Unit, class Keys, class Answers = no_output>
  index_t run(const char* operation, Keys& keys, const char* name = "", Answers&& answers = {}) const {
    require_memory(operation);
    const auto in = detail::checked_keys<Key>(operation, keys, "the filter", where());
    const filter_problem<Table, derived_sequence<decltype(in.items), hashing_step<Key, Hash>>> p{
        table_, {in.items, {hasher_}}, detail::checked_flags(operation, in, name, answers)};
    if (in.size() == 0) return 0;
    const usage::guard guard(operation, usage_, Call != filter_call::contains);
    const site<Unit> at(operation, where());
    return at.is_gpu() ? gpu::run_filter<Call>(at, p) : detail::cpu_run_filter<Call>(at, p);
  }

 private:
  void require_memory(const char* operation) const {
    if (bytes() == 0) fail(operation, ": the filter was moved from");
  }

  buffer memory_;
  Table table_;
  Hash hasher_;
  usage usage_;
  ref_anchor<lent_filter<Table, Key, Hash>> refs_;
};

}  // namespace league::detail
