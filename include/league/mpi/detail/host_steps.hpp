// Sums and gathers of numbers on the host. No message is longer than the channel's limit, so counts fit MPI's int.
#pragma once

#include <initializer_list>
#include <numeric>
#include <vector>

#include <league/core/number.hpp>
#include <league/mpi/detail/collective.hpp>

namespace league::detail::net {

// Calls visit(first, length) for the pieces of a count.
template <class Visit>
void for_each_piece(index_t count, index_t most, const Visit& visit) {
  for (index_t first = 0; first < count; first += most) visit(first, static_cast<int>(min(most, count - first)));
}

// In place. The values may be on a device if MPI knows that device.
inline void sum(const call& c, double* values, index_t count, bool is_on_host = true) {
  if (count <= call::most_carried && is_on_host)
    return c.reduce_status(step::small_sum, values, static_cast<int>(count));
  c.reduce_status(step::sum);
  for_each_piece(count, c.on.message_bytes / index_t{sizeof(double)}, [&](index_t first, int length) {
    MPI_Allreduce(MPI_IN_PLACE, values + first, length, MPI_DOUBLE, MPI_SUM, c.on.comm.handle);
  });
}

// Of counts, which are below 2^53.
inline index_t total(const call& c, index_t mine) {
  auto value = static_cast<double>(mine);
  sum(c, &value, 1);
  return static_cast<index_t>(value);
}

// One small value from each rank.
template <class T>
std::vector<T> gather(const call& c, const T& mine) {
  std::vector<T> all(static_cast<std::size_t>(c.on.size));
  c.reduce_status(step::gather);
  MPI_Allgather(&mine, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, c.on.comm.handle);
  return all;
}

// Where each of these parts starts, and then where the last ends.
inline std::vector<index_t> starts_of(const std::vector<index_t>& counts) {
  std::vector<index_t> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  return starts;
}

inline std::vector<index_t> gather_starts(const call& c, index_t count) { return starts_of(net::gather(c, count)); }

// Those starts, seen from within [first, last).
inline std::vector<index_t> clipped(std::vector<index_t> starts, index_t first, index_t last) {
  for (index_t& start : starts) start = std::clamp(start, first, last) - first;
  return starts;
}

// The ranks' lists, one after another.
template <class T>
std::vector<T> concatenate(const call& c, const std::vector<T>& mine) {
  const std::vector<index_t> starts = gather_starts(c, static_cast<index_t>(mine.size() * sizeof(T)));
  std::vector<T> all(static_cast<std::size_t>(starts.back()) / sizeof(T));
  std::copy(mine.begin(), mine.end(), all.begin() + starts[c.on.rank] / index_t{sizeof(T)});
  std::vector<int> counts(static_cast<std::size_t>(c.on.size));
  std::vector<int> places(counts.size());
  c.reduce_status(step::gather);
  for_each_piece(starts.back(), c.on.message_bytes, [&](index_t first, int length) {
    const auto within = [&](std::size_t rank) {
      return static_cast<int>(std::clamp<index_t>(starts[rank] - first, 0, length));
    };
    for (std::size_t rank = 0; rank < counts.size(); ++rank) {
      places[rank] = within(rank);
      counts[rank] = within(rank + 1) - places[rank];
    }
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, reinterpret_cast<char*>(all.data()) + first, counts.data(), places.data(),
                   MPI_BYTE, c.on.comm.handle);
  });
  return all;
}

// What must be the same on every rank.
struct setting {
  template <class T>
  setting(const char* its_name, T value) : name(its_name) {
    if constexpr (std::is_floating_point_v<T>) {
      bits = bit_cast<std::uint64_t>(double{value});
    } else {
      bits = static_cast<std::uint64_t>(value);
    }
  }

  const char* name;
  std::uint64_t bits;
};

// Tells apart types whose bytes mean different things, as far as a number can. Structs differ only by their size.
template <class T>
inline constexpr std::size_t type_code = sizeof(T) << 3 | (is_complex<T>                 ? 1
                                                           : std::is_floating_point_v<T> ? 2
                                                           : std::is_same_v<T, half>     ? 3
                                                           : std::is_same_v<T, bfloat16> ? 4
                                                           : std::is_signed_v<T>         ? 5
                                                                                         : 0);

inline void check_agreed(const call& c, std::initializer_list<setting> settings) {
  std::vector<std::uint64_t> seen;  // bits that some rank has set, and bits that some rank has clear
  for (const setting& one : settings) seen.insert(seen.end(), {one.bits, ~one.bits});
  c.reduce_status(step::sum);
  MPI_Allreduce(MPI_IN_PLACE, seen.data(), static_cast<int>(seen.size()), MPI_UINT64_T, MPI_BOR, c.on.comm.handle);
  for (std::size_t i = 0; i < settings.size(); ++i) {
    if ((seen[2 * i] & seen[2 * i + 1]) != 0)
      fail(c.operation, ": ", settings.begin()[i].name, " differs between ranks");
  }
}

}  // namespace league::detail::net
