// Attention in double.
#include "attention_of_type.hpp"

template void league::c::attend<double>(const attention_request&);
