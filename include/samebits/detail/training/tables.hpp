// The kernels of the losses, the optimisers and exact gradients, or with samebits::dispatch just their interface.
#pragma once

#include "samebits/detail/dispatch/table.hpp"
#include "samebits/detail/training/cpu/exact_interface.hpp"
#include "samebits/detail/training/cpu/interface.hpp"

#if !defined(SAMEBITS_DISPATCH)
#include "samebits/detail/training/cpu/exact_outer_kernels.hpp"
#include "samebits/detail/training/cpu/limb_kernels.hpp"
#include "samebits/detail/training/cpu/loss_kernels.hpp"
#include "samebits/detail/training/cpu/optimizer_kernels.hpp"
#endif

#if defined(SAMEBITS_PREBUILT_ISA)
#include "samebits/detail/recurrent/tape_tables.hpp"
#endif

namespace samebits::detail {

SAMEBITS_TABLE(training, loss_kernels)
SAMEBITS_TABLE(training, optimizer_kernels)

SAMEBITS_PREBUILD(limb_kernels<float>)
SAMEBITS_PREBUILD(exact_outer_kernels<float>)
template <>
struct family_of<limb_kernels<float>> : family_of<loss_kernels<float>> {};
template <>
struct family_of<exact_outer_kernels<float>> : family_of<loss_kernels<float>> {};

}  // namespace samebits::detail
