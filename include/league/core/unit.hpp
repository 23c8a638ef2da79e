// Keeps each source file's kernels its own.
//
// No macro tells a host pass whether, or for what, its file is offloaded. So every function on the way from a public
// call to a target region is a template over `this_unit`, a type private to the file, and the linker cannot swap it
// for another file's copy. A region's own symbols are weak and exported even so, and the linker and the loader merge
// those of one name: the hash in the type keeps them apart.
//
// The host finds a kernel by the mangled name of the function around its region. A lambda's mangled name differs
// between the passes of one file, and may be the same in two files. `named` stands in for such a type under a name
// that the passes agree on and no other file shares.
#pragma once

#include <string_view>
#include <type_traits>

#include <league/core/config.hpp>
#include <league/core/error.hpp>
#include <league/core/users_code.hpp>

// Tells apart two compilations of one source file in one program: -DLEAGUE_UNIT=2.
#ifndef LEAGUE_UNIT
#define LEAGUE_UNIT 0
#endif

namespace league::detail {

constexpr std::uint64_t hash_text(std::string_view text, std::uint64_t hash) {
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3U;  // FNV-1a
  return hash;
}

namespace {  // NOLINT(cert-dcl59-cpp): a distinct type in each file is the purpose
template <std::uint64_t Hash>
struct unit {
  static constexpr const char* file = __BASE_FILE__;
  static constexpr std::uint64_t hash = Hash;
};

using this_unit = unit<hash_text(__BASE_FILE__, 0xcbf29ce484222325U + (LEAGUE_UNIT))>;
}  // namespace

// std::is_trivially_copyable is unreliable for lambdas under g++.
template <class T>
inline constexpr bool copies_as_bytes =
    std::is_trivially_copy_constructible_v<T> && std::is_trivially_destructible_v<T>;

template <class F>
constexpr void check_callable() {
  static_assert(std::is_class_v<F>,
                "league: a function pointer has no meaning on a device; pass a lambda or a function object");
  static_assert(copies_as_bytes<F>,
                "league: a callable is copied to the device as bytes; capture views and numbers by value, and no "
                "tensor, container or std::function");
}

#if LEAGUE_TARGET_REGIONS

// A name's slot is filled by defining its friend, which lets `named` get the type back from the number alone.
template <class Unit, std::uint64_t Name>
struct name_slot {
  friend constexpr auto occupant(name_slot);
};

template <class Slot, class T>
struct fill_slot {
  friend constexpr auto occupant(Slot /*slot*/) { return type_tag<T>{}; }
};

// Asker makes the question a new one for each type.
template <class Slot, class Asker, class = void>
inline constexpr bool slot_is_filled = false;

template <class Slot, class Asker>
inline constexpr bool slot_is_filled<Slot, Asker, std::void_t<decltype(occupant(Slot{}))>> = true;

// This spells a lambda by file, line and column, and leaves out inline namespaces.
template <class T>
constexpr std::uint64_t hash_type(std::uint64_t seed) {
  return hash_text(__PRETTY_FUNCTION__, seed);
}

// Lambdas from one template or one macro are spelled alike. They take the next free name.
template <class Unit, class T, std::uint64_t Name = hash_type<T>(Unit::hash)>
constexpr std::uint64_t claim_name() {
  if constexpr (slot_is_filled<name_slot<Unit, Name>, T>) {
    return claim_name<Unit, T, Name + 1>();
  } else {
    static_cast<void>(sizeof(fill_slot<name_slot<Unit, Name>, T>));
    return Name;
  }
}

// How many files claimed a name. Hidden, because each shared library has its own device image.
template <std::uint64_t Name>
[[gnu::visibility("hidden")]] inline int name_claims = 0;

// Origin keeps what may_hold_users_code said of the type.
template <class Unit, std::uint64_t Name, class Origin>
struct named {
  typename decltype(occupant(name_slot<Unit, Name>{}))::type value;

  static inline const bool claimed = ++name_claims<Name> > 0;

  // Call before a launch on a device.
  static void check_unique(const char* operation) {
    if (claimed && name_claims<Name> > 1) {
      fail<device_error>(operation, ": this program holds two source files called ", Unit::file,
                         ", and the device cannot tell their kernels apart; compile one with -DLEAGUE_UNIT=2");
    }
  }
};

template <class Unit, class T>
using named_t = named<Unit, claim_name<Unit, T>(), std::conditional_t<may_hold_users_code<T>, users_type, void>>;

#else

template <class Unit, class T>
struct named_t {
  T value;

  static void check_unique(const char* /*operation*/) {}
};

#endif

}  // namespace league::detail
