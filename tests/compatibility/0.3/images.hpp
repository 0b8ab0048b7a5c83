// Convolution, pooling, the norms of channels and resampling, with their backward passes.
#pragma once

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_3 {

template <class T>
void images_in(transcript& record, const sb::context& ctx) {
  const std::vector<T> values = data<T>(1, 600);
  std::vector<T> all(600);
  const sb::tensor_view x(values.data(), {2, 4, 5, 6});
  const sb::tensor_view dy(values.data() + 240, {2, 4, 3, 3});
  const sb::tensor_view w(values.data() + 320, {4, 2, 3, 2});
  const sb::tensor_view grid(values.data() + 400, {2, 3, 3, 2});
  const auto four = sb::strided(values.data() + 500, 4, 1);
  const sb::tensor_view dx(all.data(), {2, 4, 5, 6});
  const sb::tensor_view y(all.data() + 240, {2, 4, 3, 3});
  const sb::tensor_view dw(all.data() + 320, {4, 2, 3, 2});
  const sb::tensor_view d_grid(all.data() + 400, {2, 3, 3, 2});
  const auto mean = sb::strided(all.data() + 500, 4, 1);
  const auto variance = sb::strided(all.data() + 504, 4, 1);
  sb::gradient_accumulator<T> sums[] = {{4, 12}, {1, 4}, {1, 4, sb::ordered{1}}};
  const auto rounded = [&] {
    sums[0].round_to(sb::strided(dw.data(), 48, 1));
    sums[1].round_to(sb::strided(all.data() + 510, 4, 1));
    sums[2].round_to(sb::strided(all.data() + 514, 4, 1));
    sums[2].clear();
    return all;
  };

  NOTE_OUTPUT(all, sb::batch_statistics, x, mean, variance);
  const sb::batch_norm_parameters<T> norm = {
      .mean = mean, .variance = variance, .weight = four, .bias = four, .epsilon = 0.5};
  const sb::group_norm_options<T> affine = {.weight = four, .bias = four, .epsilon = 0.5};
  const sb::layer_gradients<T> to = {&sums[1], &sums[2]};
  NOTE_OUTPUT(all, sb::batch_norm, x, norm, dx);
  NOTE_OUTPUT(all, sb::group_norm, x, 2, dx, affine);
  NOTE_OUTPUT(all, sb::instance_norm, x, dx);
  NOTE_OUTPUT(rounded(), sb::batch_norm_backward, x, norm, x, dx, to);
  NOTE_OUTPUT(rounded(), sb::frozen_batch_norm_backward, x, norm, x, dx, to);
  NOTE_OUTPUT(rounded(), sb::group_norm_backward, x, 2, x, dx, affine, to);
  NOTE_OUTPUT(rounded(), sb::instance_norm_backward, x, x, dx, affine, to);

  const sb::convolution_options options = {.stride = 2,
                                           .padding = sb::per_axis(1, 0),
                                           .padding_after = {1, 0},
                                           .dilation = 1,
                                           .groups = 2,
                                           .transposed = false};
  const sb::convolution<T> layer(w, four, options,
                                 sb::convolution_ending<T>{.norm = norm, .activation = sb::activation::gelu});
  NOTE(layer.output_size(2, 5), sb::convolved_size(w, options, -1, 6));
  NOTE_OUTPUT(all, layer, x, y);
  NOTE_OUTPUT(all, layer, x, dy, y, sb::exact);
  NOTE_OUTPUT(all, sb::convolution_forward, x, w, four, y, options);
  NOTE_OUTPUT(all, sb::convolution_forward, x, w, four, y, sb::exact, options);
  NOTE_OUTPUT(all, sb::convolution_input_gradient, w, dy, dx, options);
  NOTE_OUTPUT(all, sb::convolution_weight_gradient, x, dy, dw, mean, options);
  NOTE_OUTPUT(rounded(), sb::convolution_backward, x, w, dy, dx, options, {&sums[0], &sums[2]});

  const sb::pooling_options window = {.size = {2, 3},
                                      .stride = 2,
                                      .padding = 0,
                                      .padding_after = {},
                                      .dilation = 1,
                                      .round_up = true,
                                      .count_padding = false};
  NOTE(sb::pooled_size(window, 4, 2, 5));
  NOTE_OUTPUT(all, sb::max_pool, x, y, window);
  NOTE_OUTPUT(all, sb::average_pool, x, y, window);
  NOTE_OUTPUT(all, sb::adaptive_max_pool, x, y);
  NOTE_OUTPUT(all, sb::adaptive_average_pool, x, y);
  NOTE_OUTPUT(all, sb::max_pool_backward, x, dy, dx, window);
  NOTE_OUTPUT(all, sb::average_pool_backward, dy, dx, window);
  NOTE_OUTPUT(all, sb::adaptive_max_pool_backward, x, dy, dx);
  NOTE_OUTPUT(all, sb::adaptive_average_pool_backward, dy, dx);

  const sb::resize_options filter = {
      .mode = sb::interpolation::cubic, .align_corners = false, .antialias = true, .scale = {0.625, 0}};
  const sb::grid_sample_options sampling = {
      .mode = sb::interpolation::linear, .padding = sb::outside::border, .align_corners = true};
  NOTE_OUTPUT(all, sb::resize, x, y, filter);
  NOTE_OUTPUT(all, sb::resize_backward, dy, dx, filter);
  NOTE_OUTPUT(all, sb::grid_sample, x, grid, y, sampling);
  NOTE_OUTPUT(all, sb::grid_sample_backward, x, grid, dy, sb::grid_sample_gradients<T>{.x = dx, .grid = d_grid},
              sampling);
}

inline void images(transcript& record, const sb::context& ctx) {
  images_in<float>(record, ctx);
  images_in<double>(record, ctx);
}

}  // namespace test::compatibility::release_0_3
