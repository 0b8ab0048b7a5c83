// A square convolution in cuDNN, without TF32, by each of its algorithms.
#pragma once

#include <cudnn.h>

#include "race.cuh"

namespace bench {

/// The padding is half of the taps. Images and weights have their channels last.
struct convolution_sizes {
  int batch, inputs, outputs, side, taps, stride;

  int output_side() const { return (side - 1) / stride + 1; }
};

/// Those that take the sizes, with up to 1 GiB of scratch. The descriptors live as long as the program.
inline std::vector<task> cudnn_convolutions(const convolution_sizes& s, const float* x, const float* weight, float* y) {
  static cudnnHandle_t handle = [] {
    cudnnHandle_t made = nullptr;
    CHECKED(cudnnCreate(&made));
    return made;
  }();
  const auto image = [&](int channels, int side) {
    cudnnTensorDescriptor_t made = nullptr;
    CHECKED(cudnnCreateTensorDescriptor(&made));
    CHECKED(cudnnSetTensor4dDescriptor(made, CUDNN_TENSOR_NHWC, CUDNN_DATA_FLOAT, s.batch, channels, side, side));
    return made;
  };
  cudnnTensorDescriptor_t in = image(s.inputs, s.side);
  cudnnTensorDescriptor_t out = image(s.outputs, s.output_side());
  cudnnFilterDescriptor_t filter = nullptr;
  CHECKED(cudnnCreateFilterDescriptor(&filter));
  CHECKED(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NHWC, s.outputs, s.inputs, s.taps, s.taps));
  cudnnConvolutionDescriptor_t form = nullptr;
  CHECKED(cudnnCreateConvolutionDescriptor(&form));
  CHECKED(cudnnSetConvolution2dDescriptor(form, s.taps / 2, s.taps / 2, s.stride, s.stride, 1, 1,
                                          CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  CHECKED(cudnnSetConvolutionMathType(form, CUDNN_FMA_MATH));

  std::vector<task> ways;
  for (int number = 0; number < CUDNN_CONVOLUTION_FWD_ALGO_COUNT; ++number) {
    const auto algorithm = static_cast<cudnnConvolutionFwdAlgo_t>(number);
    std::size_t bytes = 0;
    if (cudnnGetConvolutionForwardWorkspaceSize(handle, in, filter, form, out, algorithm, &bytes) !=
            CUDNN_STATUS_SUCCESS ||
        bytes > 1 << 30)
      continue;
    ways.push_back([=, scratch = device_array<char>(static_cast<std::int64_t>(bytes))] {
      const float one = 1;
      const float zero = 0;
      CHECKED(cudnnConvolutionForward(handle, &one, in, x, filter, weight, form, algorithm, scratch.data(), bytes,
                                      &zero, out, y));
    });
  }
  return ways;
}

}  // namespace bench
