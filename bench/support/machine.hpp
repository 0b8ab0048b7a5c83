// What a figure was measured on.
#pragma once

#include <string>

namespace bench {

/// The CPU, the ISA in use and the compiler.
std::string describe_machine();

}  // namespace bench
