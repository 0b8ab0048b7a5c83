// The kernels of random numbers, or with samebits::dispatch just their interface.
#pragma once

#include "samebits/cpu/interface/random.hpp"
#include "samebits/dispatch/table.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/cpu/random_kernels.hpp"
#endif
