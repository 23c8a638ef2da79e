// Attention in float.
#include "attention_of_type.hpp"

template void league::c::attend<float>(const attention_request&);
