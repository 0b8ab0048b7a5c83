// The back end for the CPU, which is compiled once.
#pragma once

#include "common_calls.hpp"

namespace binding {

extern template class common_calls<sb::context>;

using cpu_calls = common_calls<sb::context>;

}  // namespace binding
