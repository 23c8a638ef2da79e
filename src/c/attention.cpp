// Attention and its backward pass.
#include "attention.hpp"

using namespace league;
using namespace league::c;

namespace {

void attend_in(league_type type, const attention_request& request) {
  with_type("type", type, float_types{}, [&](auto tag) { attend<typename decltype(tag)::type>(request); });
}

}  // namespace

league_attention_options league_attention_defaults() {
  return {0, LEAGUE_CAUSAL_NONE, 0, -1, -1, nullptr, nullptr, nullptr, 0, {}};
}

league_status league_attention(int device, league_type type, const league_attention_shape* shape, const void* q,
                               const void* k, const void* v, void* out, const league_attention_options* options) {
  return call(__func__, [&] {
    const league_attention_options given = options != nullptr ? *options : league_attention_defaults();
    attend_in(type, {device_of(device), required("shape", shape), given, q, k, v, out, false, nullptr, nullptr, nullptr,
                     nullptr});
  });
}

league_status league_attention_backward(int device, league_type type, const league_attention_shape* shape,
                                        const void* q, const void* k, const void* v, const void* out, const void* d_out,
                                        void* dq, void* dk, void* dv, const league_attention_options* options) {
  return call(__func__, [&] {
    attend_in(type, {device_of(device), required("shape", shape), required("options", options), q, k, v,
                     const_cast<void*>(out), true, d_out, dq, dk, dv});
  });
}
