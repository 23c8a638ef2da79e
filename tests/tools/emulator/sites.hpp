// Finds the library's line that asks for a fence, a barrier or an ordered atomic, so that check_fences.py can take each
// away without a rebuild. It needs line tables, frame pointers and llvm-symbolizer.
//
//   LEAGUE_EMULATOR_REMOVE=gpu/last_team.hpp:18    that line orders nothing; at a barrier the threads still meet
//   LEAGUE_EMULATOR_SITES=1                        prints the lines that each test reaches
#pragma once

#include <string>

namespace league::emulator {

bool is_caller_removed();

// After a test.
void print_sites(const std::string& test);

// For a message: the file and line of a return address.
std::string source_of(const void* address);

}  // namespace league::emulator
