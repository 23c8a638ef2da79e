// Atomics on 32- and 64-bit integers, in device or shared memory, seen by the whole device. There are none on floats:
// their sums would depend on the order of arrival.
#pragma once

#include <type_traits>

#include <league/gpu/team.hpp>

namespace league::detail::gpu {

template <class Word, class Arch = current_arch>
class atomic_ref {
  static_assert(std::is_integral_v<Word> && sizeof(Word) >= 4, "league: atomics work on 32- and 64-bit integers");

 public:
  explicit atomic_ref(Word* word) : word_(word) {}

  // These order nothing else, and return the old value.
  Word fetch_add(Word value) const { return Arch::fetch_add(word_, value); }
  Word fetch_or(Word value) const { return Arch::fetch_or(word_, value); }

  // For a word of device memory that is the whole message.
  Word load_relaxed() const { return Arch::load_relaxed(word_); }
  void store_relaxed(Word value) const { Arch::store_relaxed(word_, value); }

  Word load_acquire() const { return Arch::load_acquire(word_); }

  // Acquires and releases. Returns the old value, which is `expected` if the swap was made.
  Word compare_and_swap(Word expected, Word desired) const { return Arch::compare_and_swap(word_, expected, desired); }

  // The same, but it orders nothing else, which saves a fence on each side.
  Word compare_and_swap_relaxed(Word expected, Word desired) const {
    return Arch::compare_and_swap_relaxed(word_, expected, desired);
  }

  // A maximum, for a value that seldom rises.
  void raise_to(Word value) const {
    for (Word seen = load_relaxed(); seen < value;) {
      const Word old = compare_and_swap_relaxed(seen, value);
      seen = old == seen ? value : old;
    }
  }

 private:
  Word* word_;
};

// Acquires and releases around an atomic that orders nothing itself.
template <class Arch = current_arch>
void fence() {
  Arch::fence();
}

}  // namespace league::detail::gpu
