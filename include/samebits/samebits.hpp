// Everything that needs only xsimd. The headers in io/ are included apart.
#pragma once

#include "samebits/accumulators.hpp"
#include "samebits/attention.hpp"
#include "samebits/compare.hpp"
#include "samebits/context.hpp"
#include "samebits/digest.hpp"
#include "samebits/exact_matrix.hpp"
#include "samebits/gemm.hpp"
#include "samebits/gru.hpp"
#include "samebits/linear.hpp"
#include "samebits/math.hpp"
#include "samebits/rows.hpp"
#include "samebits/self_check.hpp"
#include "samebits/statistics.hpp"
#include "samebits/sum.hpp"
#include "samebits/training.hpp"
#include "samebits/version.hpp"
