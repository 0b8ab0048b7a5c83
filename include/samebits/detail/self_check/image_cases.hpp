// The self-check's cases on images. tests/generators/self_check.cpp has the same cases in plain loops.
#pragma once

#include "samebits/channel_norms_backward.hpp"
#include "samebits/convolution_backward.hpp"
#include "samebits/detail/self_check/values.hpp"
#include "samebits/pooling_backward.hpp"
#include "samebits/resampling.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::self_checks {

/// Each case takes 18 channels of 3 x 5 to or from 18 of 2 x 3. Each view is made once, since every temporary one
/// would have its own place on the stack.
template <class T>
struct images {
  images() = default;
  images(const images&) = delete;

  const std::vector<T> given[4] = {data<T>(30, 270), data<T>(31, 108), data<T>(32, 324), data<T>(33, 18)};
  std::vector<T> fine = given[0];
  std::vector<T> coarse = given[1];
  const tensor_view<const T> x{given[0].data(), {1, 18, 3, 5}};
  const tensor_view<const T> dy{given[1].data(), {1, 18, 2, 3}};
  const tensor_view<T> dx{fine.data(), {1, 18, 3, 5}};
  const tensor_view<T> y{coarse.data(), {1, 18, 2, 3}};
};

template <class T, class Record>
__attribute__((noinline)) void check_windows(const context& ctx, images<T>& all, Record record) {
  auto& [given, fine, coarse, x, dy, dx, y] = all;
  for (const index_t inputs : {2, 1}) {
    const tensor_view<const T> weight(given[2].data(), {18, inputs, 3, 3});
    const convolution_options options = {.stride = 2, .padding = 1, .groups = 18 / inputs};
    std::vector<T> d_weight(static_cast<std::size_t>(162 * inputs));
    convolution_forward(ctx, x, weight, given[3], y, options);
    convolution_input_gradient(ctx, weight, dy, dx, options);
    convolution_weight_gradient(ctx, x, dy, tensor_view<T>(d_weight.data(), {18, inputs, 3, 3}), {}, options);
    record(inputs == 1 ? "convolution, depthwise" : "convolution", digest_of(coarse, fine, d_weight));
  }
  const convolution<T> layer(tensor_view<const T>(given[2].data(), {18, 18, 1, 1}), given[3], {.stride = 2},
                             {.activation = activation::relu});
  layer(ctx, x, y);
  record("convolution, packed", digest_of(coarse));

  adaptive_max_pool(ctx, x, y);
  adaptive_max_pool_backward(ctx, x, dy, dx);
  record("adaptive_max_pool", digest_of(coarse, fine));
  adaptive_average_pool(ctx, x, y);
  adaptive_average_pool_backward(ctx, dy, dx);
  record("adaptive_average_pool", digest_of(coarse, fine));
  const pooling_options window = {.size = 3, .stride = 2, .padding = 1};
  max_pool(ctx, x, y, window);
  max_pool_backward(ctx, x, dy, dx, window);
  record("max_pool", digest_of(coarse, fine));
  average_pool(ctx, x, y, window);
  average_pool_backward(ctx, dy, dx, window);
  record("average_pool", digest_of(coarse, fine));
}

template <class T, class Record>
__attribute__((noinline)) void check_channel_norms(const context& ctx, images<T>& all, Record record) {
  auto& [given, fine, coarse, x, dy, dx, y] = all;
  const tensor_view<const T> gradient(given[2].data(), {1, 18, 3, 5});
  std::vector<T> mean(18);
  std::vector<T> variance(18);
  batch_statistics(ctx, x, mean, variance);
  const batch_norm_parameters<T> norm = {.mean = mean, .variance = variance, .weight = given[3]};
  batch_norm(ctx, x, norm, dx);
  record("batch_norm", digest_of(fine));
  batch_norm_backward(ctx, x, norm, gradient, dx);
  record("batch_norm_backward", digest_of(fine));
  group_norm(ctx, x, 6, dx, {.weight = given[3]});
  record("group_norm", digest_of(fine));
  group_norm_backward(ctx, x, 6, gradient, dx, {.weight = given[3]});
  record("group_norm_backward", digest_of(fine));
}

template <class T, class Record>
__attribute__((noinline)) void check_resampling(const context& ctx, images<T>& all, Record record) {
  auto& [given, fine, coarse, x, dy, dx, y] = all;
  const resize_options filter = {.mode = interpolation::cubic, .antialias = true};
  resize(ctx, x, y, filter);
  record("resize", digest_of(coarse));
  resize_backward(ctx, dy, dx, filter);
  record("resize_backward", digest_of(fine));

  const tensor_view<const T> grid(given[3].data(), {1, 2, 3, 2});
  const grid_sample_options sampling = {.mode = interpolation::cubic, .padding = outside::reflection};
  grid_sample(ctx, x, grid, y, sampling);
  record("grid_sample", digest_of(coarse));
  std::vector<T> d_grid(12);
  grid_sample_backward(ctx, x, grid, dy, {dx, tensor_view<T>(d_grid.data(), {1, 2, 3, 2})}, sampling);
  record("grid_sample_backward", digest_of(fine, d_grid));
}

/// Calls `record(operation, digest)` for each case.
template <class T, class Record>
__attribute__((noinline)) void check_images(const context& ctx, Record record) {
  images<T> all;
  check_windows(ctx, all, record);
  check_channel_norms(ctx, all, record);
  check_resampling(ctx, all, record);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::self_checks
