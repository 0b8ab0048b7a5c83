// What the C forms' handles point to.
#pragma once

#include "samebits/gradient_accumulator.hpp"
#include "samebits/interop/gradient.h"

struct samebits_sgradient {
  samebits::gradient_accumulator<float> sums;
};

struct samebits_dgradient {
  samebits::gradient_accumulator<double> sums;
};
