// Arrays of pointers to the items of a batch.
#pragma once

#include <vector>

#include <league/copy.hpp>

namespace league::test {

// On the batch's device. Item `missing` gets a null pointer.
template <class T, int Rank>
tensor<T*, 1> pointers_to(view<T, Rank> batch, index_t missing = -1) {
  std::vector<T*> all;
  all.reserve(static_cast<std::size_t>(batch.extent(0)));
  for (index_t item = 0; item < batch.extent(0); ++item)
    all.push_back(item == missing ? nullptr : batch.data() + item * batch.stride(0));
  tensor<T*, 1> there(batch.where(), all.size());
  detail::transfer("test", device::host(), static_cast<const void*>(all.data()), batch.where(),
                   static_cast<void*>(there.data()), all.size() * sizeof(T*));
  return there;
}

template <class T>
pointer_batch<T> by_pointers(view<T, 3> batch, index_t missing = -1) {
  return {pointers_to(batch, missing), batch.extent(1), batch.extent(2), batch.stride(1), batch.stride(2)};
}

}  // namespace league::test
