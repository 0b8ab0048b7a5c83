// The sizes that decide a convolution's speed and its scratch memory. None of them reaches a result.
#pragma once

#include "samebits/detail/runtime/tuning.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::tuning {

/// The most outputs of a box, which share each block of weights, and the most channels that it computes at once.
inline constexpr index_t box_outputs = 448;
inline constexpr index_t box_channels = 256;
/// The most that a box's inputs take, unless a single patch is larger.
inline constexpr index_t box_bytes = 1 << 20;
/// A depthwise layer uses each input just a few times, so a copy or a table of pointers stays in a nearer cache.
inline constexpr index_t depthwise_box_bytes = 64 << 10;
/// The channels that it takes at once from a copy, and in place.
inline constexpr index_t copied_depthwise_channels = 64;
inline constexpr index_t depthwise_channels = 512;
/// With at most this many outputs in a group, the vectors run across the patches.
inline constexpr index_t narrow_convolution_outputs = 4;
/// The most sets of taps that the outputs of a box may have, for the padding to be left out.
inline constexpr index_t most_patch_classes = 32;
/// The most that each factor of an exact product takes, unless a patch or a panel is larger.
inline constexpr index_t exact_patch_bytes = 512 << 10;

/// The most elements of a patch that a task of a weight gradient takes, and for a depthwise layer the taps and
/// channels.
inline constexpr index_t gradient_rows = 192;
inline constexpr index_t gradient_row_unit = 12;
inline constexpr index_t depthwise_gradient_taps = 25;
inline constexpr index_t depthwise_gradient_channels = 64;
/// An exact gradient copies this much of its factors at a time, but enough terms to repay a pass over the accumulator.
inline constexpr index_t exact_terms_bytes = 2 << 20;

}  // namespace samebits::detail::inline SAMEBITS_BUILD::tuning
