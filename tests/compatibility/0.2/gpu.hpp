// Every call of release 0.2's cuda.cuh, in float.
#pragma once

#include <samebits/cuda.cuh>
#include <span>

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_2 {

inline void on_gpu(transcript& record) {
  namespace gpu = sb::gpu;
  const auto values = data<float>(1, 256, 1);
  void* memory = nullptr;
  NOTE(cudaMalloc(&memory, 2048));
  auto* const in = static_cast<float*>(memory);
  float* const out = in + 256;
  for (float* half : {in, out}) NOTE(cudaMemcpyAsync(half, values.data(), 1024, cudaMemcpyHostToDevice, nullptr));
  const auto fetched = [&] {
    std::vector<float> all(256);
    NOTE(cudaMemcpyAsync(all.data(), out, 1024, cudaMemcpyDeviceToHost, nullptr));
    NOTE(cudaStreamSynchronize(nullptr));
    return all;
  };
#define NOTE_GPU(...) NOTE_AFTER(fetched(), __VA_ARGS__)
  gpu::workspace space(1 << 22);
  const gpu::context ctx(gpu::context_options{.stream = nullptr, .scratch = &space});
  NOTE(space.bytes(), gpu::workspace(out, 1024).bytes(), ctx.stream() == nullptr, ctx.device() >= 0);
  NOTE(gpu::cuda_error("text", cudaErrorInvalidValue).code());

  const auto v = sb::strided(in, 200, 1);
  const auto x = sb::row_major(in, 4, 9);
  const auto w = sb::row_major(in + 36, 9, 9);
  const auto y = sb::row_major(out, 4, 9);
  NOTE_GPU(gpu::sum(ctx, v, out), gpu::dot(ctx, v, v, out + 1, sb::kahan), gpu::mean(ctx, v, out + 2, sb::exact));
  NOTE_GPU(gpu::variance(ctx, v, out, {.correction = 1}), gpu::norm2(ctx, v, out + 1));
  NOTE_GPU(gpu::row_sums(ctx, x, y.col(0)), gpu::col_sums(ctx, x, y.row(1)));
  NOTE_GPU(gpu::gemm(ctx, x, w, y, sb::exact, {.alpha = 3, .beta = 5}));
  NOTE_GPU(gpu::linear_forward(ctx, x, w, w.row(0), y));
  const gpu::linear<float> layer(ctx, w, w.row(1));
  NOTE_GPU(layer(ctx, x, y));
  NOTE(layer.input_size(), layer.output_size());
  NOTE_GPU(gpu::exp(ctx, x, y), gpu::log(ctx, y, y), gpu::tanh(ctx, y, y), gpu::sigmoid(ctx, y, y),
           gpu::sqrt(ctx, y, y));
  NOTE_GPU(gpu::erf(ctx, x, y), gpu::gelu(ctx, y, y), gpu::gelu_tanh(ctx, y, y), gpu::silu(ctx, y, y),
           gpu::relu(ctx, y, y));
  NOTE_GPU(gpu::add(ctx, x, y, y), gpu::subtract(ctx, 1, y, y), gpu::multiply(ctx, x, y, y), gpu::divide(ctx, y, 3, y));
  NOTE_GPU(gpu::fma(ctx, x, x, y, y), gpu::lerp(ctx, x, y, 0.75, y));
  NOTE_GPU(gpu::softmax(ctx, x, y), gpu::log_softmax(ctx, y, y), gpu::layer_norm(ctx, y, y), gpu::rms_norm(ctx, y, y));
  NOTE_GPU(gpu::logsumexp(ctx, x, y.col(0)));
  NOTE_GPU(gpu::argmax(ctx, x, std::span(static_cast<std::int64_t*>(memory) + 128, 4)));
  NOTE_GPU(gpu::attention(ctx, x, w, w, y, {.heads = 3, .causal = true}));
  NOTE_GPU(gpu::random_uniform(ctx, {7, "noise", 1}, 0, y));
  NOTE_GPU(gpu::random_normal(ctx, {7, "noise", 1}, 0, y), gpu::dropout(ctx, {7, "mask", 1}, 0, y, y));

  const sb::gru_weights<float> weights = {w, w.slice_cols(0, 3)};
  const auto s = sb::time_major(in, 5, 4, 9);
  const auto h = sb::time_major(out, 1, 4, 3);
  const gpu::gru_cell<float> cell(ctx, weights);
  gpu::workspace for_cell = cell.prepare(ctx, 4);
  NOTE_GPU(cell.step(ctx, x, h.step(0), gpu::gru_step_options{.scratch = &for_cell}));
  const gpu::gru<float> net(ctx, weights, {.reverse = true});
  gpu::workspace for_net = net.prepare(ctx, 4, 5);
  const int lengths[] = {5, 0, 2, 3};
  NOTE_GPU(net(ctx, s, h, sb::time_major(out + 12, 5, 4, 3), gpu::gru_call_options{lengths, &for_net}));
  NOTE_GPU(gpu::gru_forward(ctx, s, weights, h));
  NOTE(cell.input_size(), cell.hidden_size(), net.input_size(), net.hidden_size(), net.layers(), net.directions());
#undef NOTE_GPU
  NOTE(cudaFree(memory));
}

}  // namespace test::compatibility::release_0_2
