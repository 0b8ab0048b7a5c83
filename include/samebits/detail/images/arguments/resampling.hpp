// The options of resizing and of sampling on a grid, and the checks on their arguments, for any back end.
#pragma once

#include "samebits/detail/images/arguments/windows.hpp"

namespace samebits {

/// With PyTorch's meanings. `linear` is also its bilinear and trilinear, and `cubic` its bicubic.
enum class interpolation : unsigned char { nearest, nearest_exact, linear, cubic };

/// What a grid finds outside the image.
enum class outside : unsigned char { zeros, border, reflection };

struct resize_options {
  interpolation mode = interpolation::nearest;
  /// Whether the centres of the first and the last values of X and Y coincide, and not their outer edges.
  bool align_corners = false;
  /// Widens the filter where it shrinks an axis.
  bool antialias = false;
  /// One factor for all the axes of positions, or a braced list with one for each. None, or 0, stands for the ratio of
  /// the sizes.
  detail::values_per_axis<double, double> scale = {};
};

struct grid_sample_options {
  interpolation mode = interpolation::linear;
  outside padding = outside::zeros;
  bool align_corners = false;
};

namespace detail::inline SAMEBITS_BUILD {

/// Positions up to this convert to float and back.
inline constexpr index_t most_sampled_size = index_t{1} << 22;
inline constexpr index_t most_resized_size = index_t{1} << 26;

inline void check_resampled_sizes(const tensor_argument& x, index_t least_size, index_t most_size) {
  if (x.rank() < 3 || x.rank() > 2 + per_axis::most)
    x.refuse_alone("it must have samples, channels, and then 1, 2 or 3 axes of positions");
  for (int axis = 2; axis < x.rank(); ++axis) {
    if (x.size(axis) < least_size) x.refuse_alone("it must have at least one position on each axis");
    if (x.size(axis) > most_size)
      x.refuse_alone(most_size == most_sampled_size ? "an axis may have up to 2^22 positions"
                                                    : "an axis may have up to 2^26 positions");
  }
}

inline void check_resize(const char* call, const tensor_argument& x, const tensor_argument& y,
                         const resize_options& options) {
  check_resampled_sizes(x, 1, most_resized_size);
  x.require(y.rank() == x.rank() && y.size(0) == x.size(0) && y.size(1) == x.size(1), y,
            "they must have the same number of axes, of samples and of channels");
  check_resampled_sizes(y, 0, most_resized_size);
  if (options.mode > interpolation::cubic) refuse(call, "the mode is not one of sb::interpolation");
  if (options.mode < interpolation::linear && (options.align_corners || options.antialias))
    refuse(call, "align_corners and antialias need the mode linear or cubic");
  if (options.scale.size() > 0) check_count_per_axis(call, "scale", options.scale.size(), x.rank() - 2);
  for (int i = 0; i < options.scale.size(); ++i) {
    if (is_zero(options.scale[i])) continue;
    if (rank_of_value(options.scale[i]) < rank_of_value(0x1p-26) ||
        rank_of_value(options.scale[i]) > rank_of_value(0x1p26) || !is_finite_value(options.scale[i]))
      refuse(call, "a scale must be 0, or from 2^-26 to 2^26");
  }
}

inline void check_grid_sample(const char* call, const tensor_argument& x, const tensor_argument& grid,
                              const tensor_argument& y, const grid_sample_options& options) {
  check_resampled_sizes(x, 1, most_sampled_size);
  const int last = x.rank() - 1;
  x.require(grid.rank() == x.rank() && grid.size(0) == x.size(0) && grid.size(last) == last - 1, grid,
            "the grid must have the same samples, as many axes of positions, and then a coordinate for each of those");
  bool fits = y.rank() == x.rank() && y.size(0) == x.size(0) && y.size(1) == x.size(1);
  for (int axis = 2; fits && axis <= last; ++axis) fits = y.size(axis) == grid.size(axis - 1);
  y.require(fits, grid, "the result must have the samples and the channels of X, and the positions of the grid");
  if (options.mode == interpolation::nearest_exact || options.mode > interpolation::cubic)
    refuse(call, "the mode must be nearest, linear or cubic");
  if (options.padding > outside::reflection) refuse(call, "the padding is not one of sb::outside");
}

}  // namespace detail::inline SAMEBITS_BUILD
}  // namespace samebits
