// A call of attention or of its backward pass. Each type is compiled apart, since a large image links slowly.
#pragma once

#include "call.hpp"

namespace league::c {

struct attention_request {
  device where;
  league_attention_shape shape;
  league_attention_options options;
  const void* q;
  const void* k;
  const void* v;
  void* out;
  bool is_backward;  // it then only reads `out`
  const void* d_out;
  void* dq;
  void* dk;
  void* dv;
};

// attention_of_type.hpp defines it.
template <class T>
void attend(const attention_request& r);

}  // namespace league::c
