// The calls of cuda.cuh that have been added since release 0.2, in float.
#pragma once

#include <samebits/cuda.cuh>

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_3 {

inline void on_gpu(transcript& record) {
  namespace gpu = sb::gpu;
  const auto values = data<float>(1, 64, 1);
  void* memory = nullptr;
  NOTE(cudaMalloc(&memory, 512));
  auto* const in = static_cast<float*>(memory);
  NOTE(cudaMemcpyAsync(in, values.data(), 256, cudaMemcpyHostToDevice, nullptr));
  const auto x = sb::strided(in, 32, 1);
  const auto b = sb::strided(in + 32, 32, 1);
  const auto y = sb::strided(in + 64, 32, 1);
  const auto fetched = [&] {
    std::vector<float> all(32);
    NOTE(cudaMemcpyAsync(all.data(), y.data(), 128, cudaMemcpyDeviceToHost, nullptr));
    NOTE(cudaStreamSynchronize(nullptr));
    return all;
  };
#define NOTE_GPU(...) NOTE_AFTER(fetched(), __VA_ARGS__)
  const gpu::context ctx(gpu::context_options{.stream = nullptr});
  NOTE_GPU(gpu::sin(ctx, x, y), gpu::cos(ctx, y, y), gpu::erfc(ctx, y, y), gpu::exp2(ctx, y, y));
  NOTE_GPU(gpu::log2(ctx, y, y), gpu::log1p(ctx, y, y), gpu::expm1(ctx, y, y));
  NOTE_GPU(gpu::pow(ctx, y, b, y), gpu::atan2(ctx, y, x, y));
  NOTE_GPU(gpu::selu(ctx, x, y), gpu::mish(ctx, y, y), gpu::hardswish(ctx, y, y), gpu::log_sigmoid(ctx, y, y));
  NOTE_GPU(gpu::leaky_relu(ctx, x, 0.2, y), gpu::elu(ctx, y, 0.5, y), gpu::softplus(ctx, y, y));
  NOTE_GPU(gpu::leaky_relu_backward(ctx, x, 0.2, b, y), gpu::elu_backward(ctx, x, 0.5, y, y));
  NOTE_GPU(gpu::hardsigmoid(ctx, x, y), gpu::binary_cross_entropy(ctx, y, 0.2, y));
  NOTE_GPU(gpu::hardsigmoid(ctx, x, y), gpu::binary_cross_entropy_backward(ctx, y, 0.2, b, y));
  NOTE_GPU(gpu::binary_cross_entropy_with_logits(ctx, x, 0.2, y));
  NOTE_GPU(gpu::binary_cross_entropy_with_logits_backward(ctx, x, 0.2, b, y));
  NOTE(cudaFree(memory));
}

inline void on_gpu_with_tensors(transcript& record) {
  namespace gpu = sb::gpu;
  const auto values = data<float>(2, 96, 1);
  const gpu::context ctx;
  void* block = nullptr;
  NOTE(cudaMalloc(&block, 512));
  auto* const in = static_cast<float*>(block);
  NOTE(cudaMemcpyAsync(in, values.data(), 384, cudaMemcpyHostToDevice, ctx.stream()));
  const auto x = sb::strided(in, 32, 1);
  const auto b = sb::strided(in + 32, 32, 1);
  const auto y = sb::strided(in + 64, 32, 1);
  const auto fetched = [&] {
    std::vector<float> all(32);
    NOTE(cudaMemcpyAsync(all.data(), y.data(), 128, cudaMemcpyDeviceToHost, ctx.stream()));
    NOTE(cudaStreamSynchronize(ctx.stream()));
    return all;
  };
  const sb::tensor_view image(in, {1, 2, 4, 4});
  const sb::tensor_view result(in + 64, {1, 2, 4, 4});
  const sb::tensor_view weight(in + 32, {2, 2, 1, 3});
  const auto two = b.slice(20, 2);
  const auto rows = sb::row_major(in, 8, 4);
  const auto out = sb::row_major(in + 64, 8, 4);
  NOTE_GPU(gpu::add(ctx, image, b.slice(0, 4), result), gpu::softmax(ctx, result, {1, 3}, result));
  NOTE_GPU(gpu::sum(ctx, image, {0, 1, 3}, y.slice(0, 4)), gpu::gemm(ctx, image, image, result, {.beta = 1}));
  NOTE_GPU(gpu::cumsum(ctx, x, y, {.reverse = true}));
  NOTE_GPU(gpu::convolution_forward(ctx, image, weight, two, result, {.padding = {0, 1}}));
  const gpu::convolution_ending<float> ending = {.activation = sb::activation::relu};
  NOTE_GPU(gpu::convolution<float>(ctx, weight, two, {.padding = {0, 1}}, ending)(ctx, image, result, result));
  NOTE_GPU(gpu::max_pool(ctx, image, result, {.size = 3, .stride = 1, .padding = 1}));
  NOTE_GPU(gpu::average_pool(ctx, image, result, {.size = 3, .stride = 1, .padding = 1}));
  NOTE_GPU(gpu::adaptive_max_pool(ctx, image, result.slice(2, 0, 3)),
           gpu::adaptive_average_pool(ctx, image, result.slice(3, 0, 2)));
  NOTE_GPU(gpu::group_norm(ctx, image, 1, result), gpu::instance_norm(ctx, result, result, {.weight = two}));
  NOTE_GPU(gpu::batch_norm(ctx, image, {.mean = two, .variance = two, .epsilon = 9}, result));

  const sb::tensor_view halves(static_cast<sb::bfloat16*>(block) + 192, {4, 4});
  NOTE_GPU(gpu::convert(ctx, rows.slice_rows(0, 4), halves), gpu::gemm(ctx, rows, halves, out));
  const std::vector<int> places = {1, 0, 1, 7, 1, 2, 2, 0};
  auto* const indices = static_cast<int*>(block) + 112;
  NOTE(cudaMemcpyAsync(indices, places.data(), 32, cudaMemcpyHostToDevice, nullptr));
  NOTE_GPU(gpu::scatter_add(ctx, rows, 0, sb::strided(indices, 8, 1), out));
  gpu::key_value_cache<sb::float16> cache(ctx, {.capacity = 8, .key_width = 4});
  NOTE_GPU(cache.append(ctx, rows, rows),
           cache.attend(ctx, rows, out, gpu::cached_attention_options<float>{.window = 3}));

  const sb::lstm_weights<float> weights = {sb::row_major(in + 32, 8, 2), sb::row_major(in + 48, 8, 2)};
  const auto input = sb::time_major(in, 3, 2, 2);
  const auto h = sb::time_major(in + 64, 1, 2, 2);
  const auto c = sb::time_major(in + 68, 1, 2, 2);
  NOTE_GPU(gpu::lstm_forward(ctx, input, weights, h, c, sb::time_major(in + 72, 3, 2, 2)));
  NOTE_GPU(gpu::lstm<float>(ctx, weights)(ctx, input, h, c, gpu::lstm_call_options{}));
  NOTE_GPU(
      gpu::lstm_cell<float>(ctx, weights).step(ctx, input.step(0), h.step(0), c.step(0), gpu::lstm_step_options{}));

  struct one_block : gpu::allocator {
    void* data = nullptr;
    void* allocate(sb::index_t /*bytes*/, cudaStream_t /*stream*/) override { return data; }
    void release(void* /*data*/, cudaStream_t /*stream*/) noexcept override {}
  } pool;
  NOTE(cudaMalloc(&pool.data, 4096));
  NOTE_GPU(gpu::variance(gpu::context({.allocator = &pool}), rows, 1, y.slice(0, 8)));
  NOTE(cudaFree(pool.data));
#undef NOTE_GPU
  NOTE(cudaFree(block));
}

}  // namespace test::compatibility::release_0_3
