// The function kernels, or with samebits::dispatch just their interface.
#pragma once

#include "samebits/cpu/interface/functions.hpp"
#include "samebits/dispatch/table.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/cpu/function_kernels.hpp"
#endif
