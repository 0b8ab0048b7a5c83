// Everything for training that needs only xsimd. interop/mpi.hpp and io/checkpoint.hpp are included apart.
#pragma once

#include "samebits/attention_backward.hpp"
#include "samebits/channel_norms_backward.hpp"
#include "samebits/convolution_backward.hpp"
#include "samebits/embedding.hpp"
#include "samebits/gradient_accumulator.hpp"
#include "samebits/gru_backward.hpp"
#include "samebits/initialize.hpp"
#include "samebits/layers_backward.hpp"
#include "samebits/losses.hpp"
#include "samebits/lstm_backward.hpp"
#include "samebits/math_backward.hpp"
#include "samebits/optimizers.hpp"
#include "samebits/permutation.hpp"
#include "samebits/pooling_backward.hpp"
#include "samebits/random.hpp"
