// The kernels of sums, or with samebits::dispatch just their interface.
#pragma once

#include "samebits/cpu/interface/sums.hpp"
#include "samebits/dispatch/table.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/cpu/column_sum_kernels.hpp"
#include "samebits/cpu/exact_sum_kernels.hpp"
#include "samebits/cpu/ordered_sum_kernels.hpp"
#include "samebits/cpu/vector_kernels.hpp"
#endif
