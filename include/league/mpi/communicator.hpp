// The ranks that an operation spans, and the device of each.
//
// Every operation of league::mpi is collective: all ranks call it, in the same order, one call at a time for each
// communicator. Its views are on the rank's device, and any rank's may be empty. If it throws on one rank it throws on
// all. That rank keeps its exception, and the others get a league::error of the same kind that names the rank. Only a
// call that MPI's thread level forbids throws on its own rank alone, since it cannot communicate.
#pragma once

#include <cmath>
#include <memory>
#include <optional>

#include <league/mpi/detail/device_steps.hpp>
#include <league/mpi/detail/gpu_support.hpp>

namespace league {
namespace detail::net {
struct access;
}

namespace mpi {

struct communicator_options {
  // By default the ranks of a node take its OpenMP devices in turn, or the host if there is none.
  std::optional<device> where = std::nullopt;

  // MPI is given device addresses, and must report that it supports the GPU. Otherwise data goes through the host.
  bool gpu_aware = false;

  // Longer messages are split. From 8 to 2^31 - 1, and the same on every rank.
  index_t message_bytes = index_t{1} << 30;
};

// Indices from `first` up to `last`.
struct range {
  index_t first = 0;
  index_t last = 0;

  index_t size() const { return last - first; }
};

// One of the nearly equal parts of `count` things.
inline range share_of(index_t count, int part, int parts) {
  if (count < 0 || part < 0 || part >= parts) {
    detail::fail("mpi::share_of: there is no part ", part, " of ", parts, " of ", count, " things");
  }
  const auto start = [&](int i) { return count / parts * i + detail::min<index_t>(i, count % parts); };
  return {start(part), start(part + 1)};
}

// It has its own duplicate of the MPI communicator, which copies of it share. It may outlive MPI_Finalize.
class communicator {
 public:
  template <class Unit = detail::this_unit>
  explicit communicator(MPI_Comm ranks = MPI_COMM_WORLD, const communicator_options& options = {}) {
    const detail::net::turn mine;
    mine.require("mpi::communicator");
    if (ranks == MPI_COMM_NULL) detail::fail("mpi::communicator: the MPI communicator is null");
    int joins_two_groups = 0;
    MPI_Comm_test_inter(ranks, &joins_two_groups);
    if (joins_two_groups != 0)
      detail::fail("mpi::communicator: this is an intercommunicator; merge it with MPI_Intercomm_merge");
    detail::net::channel on;  // not yet on the heap: until the ranks can share errors, nothing may fail on one alone
    MPI_Comm_dup(ranks, &on.comm.handle);
    MPI_Comm_set_errhandler(on.comm.handle, MPI_ERRORS_ARE_FATAL);  // after MPI's own faults nothing can be agreed
    MPI_Comm_rank(on.comm.handle, &on.rank);
    MPI_Comm_size(on.comm.handle, &on.size);
    const int place = place_on_node(on.comm.handle);
    detail::net::collective(on, "mpi::communicator", [&](const detail::net::call& c) {
      if (options.message_bytes < 8 || options.message_bytes > std::numeric_limits<int>::max()) {
        detail::fail(c.operation, ": message_bytes is ", options.message_bytes, ", but must be from 8 to 2^31 - 1");
      }
      detail::net::check_agreed(c, {{"message_bytes", options.message_bytes}});
      const int devices = detail::usable_devices();
      const device where = options.where.value_or(devices > 0 ? device(place % devices) : device::host());
      if (options.gpu_aware) detail::net::check_gpu_support<Unit>(c.operation, where);
      channel_ = std::make_shared<detail::net::channel>();
      channel_->rank = on.rank;
      channel_->size = on.size;
      channel_->where = where;
      channel_->stages = !where.is_host() && !options.gpu_aware;
      channel_->message_bytes = options.message_bytes;
    });
    std::swap(channel_->comm.handle, on.comm.handle);
  }

  // A move copies, so that none is ever without its ranks.
  communicator(const communicator&) = default;
  communicator& operator=(const communicator&) = default;

  int rank() const { return channel_->rank; }
  int size() const { return channel_->size; }
  device where() const { return channel_->where; }

  // This rank's part of `count` things.
  range share_of(index_t count) const { return mpi::share_of(count, rank(), size()); }

  // Runs your own code on every rank, and returns its result. If it throws on one, it throws on all. It may call
  // league::mpi with this communicator, but any other communication in it can wait for ever on a rank that has failed.
  template <class F>
  auto together(F&& f) const {
    const std::shared_ptr<detail::net::channel> kept = channel_;  // f may assign to this communicator
    return detail::net::collective(*kept, "mpi::together", [&](const detail::net::call& /*c*/) { return f(); });
  }

  // The sum over the ranks. An integer so large that a double might round the sum is refused.
  template <class Number = double>
  double sum(Number mine) const {
    auto total = static_cast<double>(mine);
    const detail::net::call c(*channel_, "mpi::sum");
    try {
      if constexpr (std::is_integral_v<Number>) {
        if (std::abs(total) * size() >= 0x1p53) {
          detail::fail(c.operation, ": a double may not hold the sum of ", mine, " over ", size(),
                       " ranks; convert it first if it may be rounded");
        }
      }
      detail::net::sum(c, &total, 1);
    } catch (...) {
      c.share_failure();
      throw;
    }
    return total;
  }

 private:
  friend struct detail::net::access;

  static int place_on_node(MPI_Comm ranks) {
    detail::net::owned_comm node;
    int place = 0;
    MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node.handle);
    MPI_Comm_rank(node.handle, &place);
    return place;
  }

  std::shared_ptr<detail::net::channel> channel_;
};

}  // namespace mpi

namespace detail::net {

struct access {
  static channel& of(const mpi::communicator& ranks) { return *ranks.channel_; }

  template <class Owner>
  static auto& state(Owner& owner) {
    return owner.s_;
  }
};

template <class Body>
auto collective(const mpi::communicator& ranks, const char* operation, const Body& body, std::size_t variant = 0) {
  return net::collective(access::of(ranks), operation, body, variant);
}

}  // namespace detail::net
}  // namespace league
