// The unit in which exact gradients are stored.
#pragma once

#include <cstdint>

#include "samebits/detail/base/index.hpp"

namespace samebits::detail {

/// A tile is so many consecutive elements. A plane holds one limb of each of them.
inline constexpr index_t limb_tile = 64;
inline constexpr int digit_bits = 48;
/// A plane carries once a digit is not from -digit_bound on and below it. Up to there, a double holds it exactly.
inline constexpr std::int64_t digit_bound = std::int64_t{1} << 50;
/// The digits of so many accumulators can be added in 64 bits, and merged once more.
inline constexpr index_t most_merged_windows = 4096;

}  // namespace samebits::detail
