// Attention in half.
#include "attention_of_type.hpp"

template void league::c::attend<league::half>(const attention_request&);
