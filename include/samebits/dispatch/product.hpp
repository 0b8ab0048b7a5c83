// The product kernels, or with samebits::dispatch just their interface.
#pragma once

#include "samebits/cpu/interface/product.hpp"
#include "samebits/dispatch/table.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/cpu/product_kernels.hpp"
#endif
