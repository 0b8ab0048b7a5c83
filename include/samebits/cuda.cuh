// The CUDA back end, in samebits::gpu: the operations of the other headers, with their bits.
//
// A call takes a gpu::context and views of device memory. It checks its arguments, queues its work on the context's
// stream, and returns without waiting. It can be captured in a graph. docs/cuda.md names the exceptions.
#pragma once

#include "samebits/gpu/attention.cuh"
#include "samebits/gpu/channel_norms.cuh"
#include "samebits/gpu/context.cuh"
#include "samebits/gpu/convert.cuh"
#include "samebits/gpu/convolution.cuh"
#include "samebits/gpu/gru.cuh"
#include "samebits/gpu/key_value_cache.cuh"
#include "samebits/gpu/lstm.cuh"
#include "samebits/gpu/math.cuh"
#include "samebits/gpu/pooling.cuh"
#include "samebits/gpu/products.cuh"
#include "samebits/gpu/random.cuh"
#include "samebits/gpu/rows.cuh"
#include "samebits/gpu/scans.cuh"
#include "samebits/gpu/sum.cuh"
