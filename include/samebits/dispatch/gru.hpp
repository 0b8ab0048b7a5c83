// The GRU kernels, or with samebits::dispatch just their interface.
#pragma once

#include "samebits/cpu/interface/gru.hpp"
#include "samebits/dispatch/table.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/cpu/gru_kernels.hpp"
#endif
