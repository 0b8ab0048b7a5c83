// The kernels of the row operations, or with samebits::dispatch just their interface.
#pragma once

#include "samebits/cpu/interface/rows.hpp"
#include "samebits/dispatch/table.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/cpu/row_kernels.hpp"
#endif
