// Bad input to the calls on tensors, images and caches, to the LSTM and to the scans.
#pragma once

#include "either_side.cuh"

namespace test {

TEST_CASE("bad input to the calls on tensors is refused by name, and nothing is written") {
  namespace gpu = sb::gpu;
  auto values = data<float>(1, 4000);
  auto halves = filled<sb::float16>(1000, sb::float16(1));
  const auto before = values;
  const std::vector<int> indices = {0, 1, 1, 0, -1, 2};
  mirror on(whole_device);
  const gpu::context& ctx = on.ctx;
  float* const device = on(values).data();
  const auto at = [&](int first, const shape& sizes) { return sb::tensor_view(device + first, sizes); };
  const auto host = [&](const shape& sizes) { return sb::tensor_view(values.data(), sizes); };
  const auto matrix = [&](int first, int rows, int cols) { return sb::row_major(device + first, rows, cols); };
  const auto x = at(0, {2, 3, 4});
  const auto y = at(100, {2, 3, 4});
  const sb::tensor_view narrow(on(halves).data(), {2, 3, 4});
  const auto three = sb::strided(device + 200, 3, 1);
  const auto three_on_host = sb::strided(values.data(), 3, 1);
  const std::string in_host = ": it is in host memory";

  CHECK_REFUSED(gpu::add(ctx, x, host({4}), y), "add: b is 4 long" + in_host);
  CHECK_REFUSED(gpu::add(ctx, x, at(0, {3}), y), "an input's axes must be the output's last ones");
  CHECK_REFUSED(gpu::add(ctx, 1, 2, sb::tensor_view(device, {2, 2}, {1, 1})), "overlap or interleave with itself");
  CHECK_REFUSED(gpu::exp(ctx, narrow, host({2, 3, 4})), "y is 2 x 3 x 4" + in_host);
  CHECK_REFUSED(gpu::convert(ctx, narrow, at(0, {24})), "their shapes must be equal");
  CHECK_REFUSED(gpu::softmax(ctx, x, {1, 1}, y), "axis 1 is named twice");
  CHECK_REFUSED(gpu::layer_norm(ctx, x, 1, y, {.weight = three_on_host}), "weight is 3 long" + in_host);
  CHECK_REFUSED(gpu::sum(ctx, x, {0, 2}, three_on_host), "out is 3 long" + in_host);
  CHECK_REFUSED(gpu::dot(ctx, x, host({2, 3, 4}), {0, 2}, three), "y is 2 x 3 x 4" + in_host);
  CHECK_REFUSED(gpu::gemm(ctx, x, host({4, 4}), y), "B is 4 x 4" + in_host);
  CHECK_REFUSED(gpu::gemm(ctx, narrow, at(0, {3, 4, 4}), y), "an input's axes must be");
  CHECK_REFUSED(gpu::cumsum(ctx, x, 3, y), "there is no axis 3 among 3 axes");
  CHECK_REFUSED(gpu::cumsum(ctx, x, 0, at(1, {2, 3, 4})), "they overlap");

  const auto named = on(indices);
  CHECK_REFUSED(gpu::scatter_add(ctx, x, 0, part(indices, 0, 2), y), "indices is 2 long" + in_host);
  CHECK_REFUSED(gpu::scatter_add(ctx, x, 1, named.slice(3, 3), y),
                "indices[1] is -1, but must be at least 0 and below 3");
  CHECK_REFUSED(gpu::scatter_add(ctx, x, 0, sb::strided(named.data() + 5, 2, -2), y), "indices[0] is 2");
  const index_t too_many = (index_t{1} << 30) + 1;
  CHECK_REFUSED(
      gpu::scatter_add(ctx, sb::strided(device, too_many, 0), 0, sb::strided(named.data(), too_many, 0), three),
      "a GPU takes at most 2^30");
  require_cuda(cudaGraphExecDestroy(captured(
      [&] { CHECK_REFUSED(gpu::scatter_add(ctx, x, 0, named.slice(0, 2), y), "cannot be captured in a graph"); })));

  const auto weight = at(300, {3, 3, 3});
  CHECK_REFUSED(gpu::convolution_forward(ctx, x, weight, {}, y), "axis 2 of Y has the size 4, but must have 2");
  CHECK_REFUSED(gpu::convolution_forward(ctx, x, host({3, 3, 1}), {}, y), "the weight is 3 x 3 x 1" + in_host);
  CHECK_REFUSED(gpu::convolution<float>(ctx, weight, {}, {}, {.norm = {three, three_on_host}}),
                "the variance is 3 long" + in_host);
  const gpu::convolution<float> layer(ctx, weight, three, {.padding = 1});
  CHECK_REFUSED(layer(ctx, x, host({2, 3, 4}), y), "the residual is 2 x 3 x 4" + in_host);
  CHECK_REFUSED(gpu::max_pool(ctx, x, y, {.size = 2}), "axis 2 of Y has the size 4, but must have 2");
  CHECK_REFUSED(gpu::adaptive_average_pool(ctx, host({2, 3, 4}), y), "X is 2 x 3 x 4" + in_host);
  CHECK_REFUSED(gpu::batch_norm(ctx, x, {three}, y), "the variance is 0 long, but must be 3 long");
  CHECK_REFUSED(gpu::group_norm(ctx, x, 2, y), "3 channels, which 2 groups do not divide");

  const sb::lstm_weights<float> weights = {matrix(400, 8, 4), matrix(500, 8, 2)};
  const auto input = sb::time_major(device, 2, 3, 4);
  const auto h = sb::time_major(device + 100, 1, 3, 2);
  const auto c = sb::time_major(device + 110, 1, 3, 2);
  CHECK_REFUSED(gpu::lstm_forward(ctx, input, weights, h, sb::time_major(values.data(), 1, 3, 2)),
                "cell_state is 1 x 3 x 2" + in_host);
  CHECK_REFUSED(gpu::lstm_forward(ctx, input, weights, h, c, {.lengths = std::span(named.data(), 3)}),
                "lengths is in device");
  CHECK_REFUSED(gpu::lstm<float>(ctx, weights).prepare(ctx, 1, -1), "negative or too large");

  CHECK_REFUSED(gpu::key_value_cache<float>(ctx, {.key_width = 4}), "capacity is 0");
  gpu::key_value_cache<sb::bfloat16> cache(ctx, {.batch = 2, .capacity = 40, .key_width = 4});
  CHECK_REFUSED(cache.append(ctx, matrix(0, 82, 4), matrix(0, 82, 4)), "the cache is full");
  CHECK_REFUSED(cache.append(ctx, matrix(0, 1, 4), matrix(0, 1, 4), std::span(named.data(), 2)), "counts is in device");
  CHECK_REFUSED(cache.attend(ctx, matrix(0, 2, 4), matrix(100, 2, 4)), "append them first");
  CHECK(cache.length(1) == 0);
  const std::vector counts = {1, 30};
  cache.append(ctx, matrix(0, 31, 4), matrix(0, 31, 4), counts);

  // There is room for the first step of each call, but not for all.
  gpu::workspace space(384);
  const gpu::context cramped({.stream = stream(), .scratch = &space});
  const std::string too_small = "the workspace holds 384 bytes";
  CHECK_REFUSED(cache.attend(cramped, matrix(0, 31, 4), matrix(1000, 31, 4), {.counts = counts}), too_small);
  CHECK_REFUSED(gpu::lstm_forward(cramped, input, weights, h, c), too_small);
  CHECK_REFUSED(gpu::convolution_forward(cramped, x, at(300, {3, 3, 10}), {}, at(1000, {2, 3, 3}), {.padding = 4}),
                too_small);
  CHECK_REFUSED(gpu::add(cramped, sb::tensor_view(narrow.data(), {500}), 1, at(1000, {500})), too_small);

  const auto moved = std::move(cache);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  CHECK_REFUSED(cache.append(ctx, matrix(0, 2, 4), matrix(0, 2, 4)), "the cache was moved from");
  CHECK(moved.length(1) == 30);
  on.fetch();
  REQUIRE_SAME_BITS(bits(values), before);
}

}  // namespace test
