// Made by tests/generators/exp_ratio.cpp. The largest relative error of odd / even is 2^-43.83.
#pragma once

#include "samebits/core/build_name.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::exp_ratio_constants {

inline constexpr double log2_e = 0x1.71547652b82fep+0;
inline constexpr double odd_3 = 0x1.cdf86edf8bedcp+4;
inline constexpr double odd_1 = 0x1.3b97b8a3287ap+11;
inline constexpr double even_2 = 0x1.76fad80bdb677p+8;
inline constexpr double even_0 = 0x1.c74dd0c9abc59p+12;

}  // namespace samebits::detail::inline SAMEBITS_BUILD::exp_ratio_constants
