// Attention in bfloat16.
#include "attention_of_type.hpp"

template void league::c::attend<league::bfloat16>(const attention_request&);
