// The kernels of exact products, or with samebits::dispatch just their interface.
#pragma once

#include "samebits/cpu/interface/exact_product.hpp"
#include "samebits/dispatch/table.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/cpu/exact_product_kernels.hpp"
#endif
