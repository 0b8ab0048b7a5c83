// The names of the options and choices that the other programs of this release do not spell.
#pragma once

#include "compatibility/transcript.hpp"

namespace test::compatibility::release_0_3 {

inline void options(transcript& record, const sb::context& ctx) {
  NOTE(sb::isa::wasm128, std::string(sb::name(sb::isa::wasm128)), sb::per_axis::most);
  NOTE(sb::sort_options{.descending = true}.descending, sb::topk_options{.smallest = true}.smallest,
       sb::qr_options{.positive_diagonal = true}.positive_diagonal);

  const std::vector<float> values = data<float>(1, 30, 3);
  std::vector<float> out(6);
  const sb::tensor_view x(values.data(), {1, 1, 5, 6});
  const sb::tensor_view grid(values.data(), {1, 2, 3, 2});
  const sb::tensor_view y(out.data(), {1, 1, 2, 3});
  for (const sb::interpolation mode : {sb::interpolation::nearest, sb::interpolation::nearest_exact})
    NOTE_AFTER(out, sb::resize(ctx, x, y, {.mode = mode}));
  for (const sb::outside padding : {sb::outside::zeros, sb::outside::reflection})
    NOTE_AFTER(out, sb::grid_sample(ctx, x, grid, y, {.padding = padding}));
}

}  // namespace test::compatibility::release_0_3
