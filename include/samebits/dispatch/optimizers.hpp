// The kernels of the optimisers, or with samebits::dispatch just their interface.
#pragma once

#include "samebits/cpu/interface/optimizers.hpp"
#include "samebits/dispatch/table.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/cpu/optimizer_kernels.hpp"
#endif
