// Reading and writing through a sequence of indices.
#pragma once

#include <league/core/sequence.hpp>

namespace league::detail {

template <class From>
struct read_step {
  From from;

  template <class Access, class Index>
  typename From::value_type operator()(Access a, index_t /*i*/, Index index) const {
    return detail::read(from, a, static_cast<index_t>(index));
  }
};

template <class Indices, class From>
struct gathered_sequence : derived_sequence<Indices, read_step<From>> {
  template <class Visit>
  void for_each_view(Visit visit) const {
    this->in.for_each_view(visit);
    this->step.from.for_each_view(visit);
  }
};

template <class Indices, class From>
gathered_sequence<Indices, From> gathered(const Indices& indices, const From& from) {
  return {{indices, {from}}};
}

template <class Out>
struct shifted_output : Out {
  index_t shift;

  template <class Access, class T>
  void store(Access a, index_t i, const T& x) const {
    Out::store(a, shift + i, x);
  }
};

// Takes pairs of an index and an element.
template <class To>
struct scattered_output : To {
  template <class Access, class Pair>
  void store(Access a, index_t /*i*/, const Pair& pair) const {
    To::store(a, static_cast<index_t>(std::get<0>(pair)), std::get<1>(pair));
  }
};

// Takes triples of an index, an element and whether it is wanted.
template <class To>
struct scattered_if_output : To {
  template <class Access, class Triple>
  void store(Access a, index_t /*i*/, const Triple& triple) const {
    if (std::get<2>(triple)) To::store(a, static_cast<index_t>(std::get<0>(triple)), std::get<1>(triple));
  }
};

}  // namespace league::detail
