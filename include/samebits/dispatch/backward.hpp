// The kernels of the backward passes, or with samebits::dispatch just their interface.
#pragma once

#include "samebits/cpu/interface/backward.hpp"
#include "samebits/dispatch/table.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/cpu/backward_kernels.hpp"
#include "samebits/cpu/gru_tape_kernels.hpp"
#endif
