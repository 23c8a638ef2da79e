// Moves arrays between the ranks' devices. A move starts when it is constructed, so work can run until `finish`.
#pragma once

#include <list>

#include <league/core/check.hpp>
#include <league/mpi/detail/host_steps.hpp>

namespace league::detail::net {

// Scratch on the ranks' device, as a view.
template <class T>
class work_array {
 public:
  work_array(const call& c, index_t count)
      : memory_(c.operation, c.on.where, count), view_(view_of(c.on.where, memory_.data(), count)) {}

  const view<T, 1>& operator*() const { return view_; }
  T* data() const { return view_.data(); }

 private:
  scratch<T> memory_;
  view<T, 1> view_;
};

template <class V>
void check_here(const call& c, const char* name, const V& v) {
  if (v.size() > 0) check_same_device(c.operation, name, v.where(), "this rank", c.on.where);
}

// Messages in flight, and the host's copies of their bytes.
class transit {
 public:
  transit(const transit&) = delete;
  transit& operator=(const transit&) = delete;

  // Its peers are past the status all-reduce too, so this ends even while an exception leaves.
  ~transit() { wait(); }

  void finish() {
    wait();
    for (const landing& one : landings_) transfer(c_.operation, one.source, one.from, c_.on.where, one.to, one.bytes);
  }

 protected:
  explicit transit(const call& c) : c_(c) {}

  // These two give the address that MPI is to use for some bytes on the device.
  char* outgoing(const void* from, index_t bytes) {
    if (!c_.on.stages) return static_cast<char*>(const_cast<void*>(from));
    char* const copy = copies_.emplace_back(c_.operation, device::host(), bytes).data();
    transfer(c_.operation, c_.on.where, from, device::host(), copy, static_cast<std::size_t>(bytes));
    return copy;
  }

  char* incoming(void* to, index_t bytes) {
    if (!c_.on.stages) return static_cast<char*>(to);
    char* const copy = copies_.emplace_back(c_.operation, device::host(), bytes).data();
    land(device::host(), copy, to, bytes);
    return copy;
  }

  void land(device source, const void* from, void* to, index_t bytes) {
    landings_.push_back({source, from, to, static_cast<std::size_t>(bytes)});
  }

  enum class action { send, receive, broadcast };

  void add(action what, MPI_Comm comm, int peer, char* data, index_t bytes) {
    for_each_piece(bytes, c_.on.message_bytes,
                   [&](index_t first, int length) { messages_.push_back({what, comm, peer, data + first, length}); });
  }

  void start(step kind) {
    requests_.assign(messages_.size(), MPI_REQUEST_NULL);
    c_.reduce_status(kind);
    MPI_Request* request = requests_.data();
    for (const message& m : messages_) {
      if (m.what == action::send) MPI_Isend(m.data, m.bytes, MPI_BYTE, m.peer, 0, m.comm, request);
      if (m.what == action::receive) MPI_Irecv(m.data, m.bytes, MPI_BYTE, m.peer, 0, m.comm, request);
      if (m.what == action::broadcast) MPI_Ibcast(m.data, m.bytes, MPI_BYTE, m.peer, m.comm, request);
      ++request;
    }
  }

 private:
  struct message {
    action what;
    MPI_Comm comm;
    int peer;
    char* data;
    int bytes;
  };

  struct landing {
    device source;
    const void* from;
    void* to;
    std::size_t bytes;
  };

  void wait() { MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE); }

  const call& c_;
  std::list<scratch<char>> copies_;
  std::vector<message> messages_;
  std::vector<MPI_Request> requests_;
  std::vector<landing> landings_;
};

// Elements sent[r] up to sent[r + 1] go to rank r, and those from rank r arrive from received[r].
struct route {
  std::vector<index_t> sent;
  std::vector<index_t> received;

  static route from_sent(const call& c, std::vector<index_t> sent) {
    std::vector<index_t> counts(static_cast<std::size_t>(c.on.size));
    for (std::size_t rank = 0; rank < counts.size(); ++rank) counts[rank] = sent[rank + 1] - sent[rank];
    c.reduce_status(step::route);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_INT64_T, counts.data(), 1, MPI_INT64_T, c.on.comm.handle);
    return {std::move(sent), starts_of(counts)};
  }

  route reversed() const { return {received, sent}; }
};

struct cargo {
  template <class T>
  cargo(const T* source, T* target)
      : from(reinterpret_cast<const char*>(source)), to(reinterpret_cast<char*>(target)), width(sizeof(T)) {}

  const char* from;
  char* to;
  index_t width;
};

// Several arrays take one route together.
class exchange : public transit {
 public:
  exchange(const call& c, const route& way, const std::vector<cargo>& arrays) : transit(c) {
    const int me = c.on.rank;
    for (const cargo& array : arrays) {
      const index_t width = array.width;
      // The lower ranks' part, and the higher ones': each is one transfer to the host, and one from it.
      for (const auto& [first, last] : {std::pair{0, me}, std::pair{me + 1, c.on.size}}) {
        const auto bytes = [&](const std::vector<index_t>& starts, int from, int to) {
          return (starts[to] - starts[from]) * width;
        };
        char* const in = incoming(array.to + bytes(way.received, 0, first), bytes(way.received, first, last));
        char* const out = outgoing(array.from + bytes(way.sent, 0, first), bytes(way.sent, first, last));
        for (int rank = first; rank < last; ++rank) {
          add(action::receive, c.on.comm.handle, rank, in + bytes(way.received, first, rank),
              bytes(way.received, rank, rank + 1));
          add(action::send, c.on.comm.handle, rank, out + bytes(way.sent, first, rank),
              bytes(way.sent, rank, rank + 1));
        }
      }
      land(c.on.where, array.from + way.sent[me] * width, array.to + way.received[me] * width,
           (way.sent[me + 1] - way.sent[me]) * width);
    }
    start(step::exchange);
  }
};

// An array that one rank has, and that the others of a part of the ranks are to get.
struct announcement {
  MPI_Comm part;
  int root;
  bool is_root;
  void* data;
  index_t bytes;
};

class broadcast : public transit {
 public:
  broadcast(const call& c, const std::vector<announcement>& arrays) : transit(c) {
    for (const announcement& a : arrays) {
      add(action::broadcast, a.part, a.root, a.is_root ? outgoing(a.data, a.bytes) : incoming(a.data, a.bytes),
          a.bytes);
    }
    start(step::broadcast);
  }
};

inline void sum_on_device(const call& c, double* values, index_t count) {
  const scratch<double> copy(c.operation, device::host(), c.on.stages ? count : 0);
  const std::size_t bytes = c.on.stages ? static_cast<std::size_t>(count) * sizeof(double) : 0;
  transfer(c.operation, c.on.where, values, device::host(), copy.data(), bytes);
  sum(c, c.on.stages ? copy.data() : values, count, false);
  transfer(c.operation, device::host(), copy.data(), c.on.where, values, bytes);
}

}  // namespace league::detail::net
