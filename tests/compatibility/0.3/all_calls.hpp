// The programs of release 0.3 that need no other library.
#pragma once

#include "compatibility/0.3/calls.hpp"
#include "compatibility/0.3/functions.hpp"
#include "compatibility/0.3/gradients.hpp"
#include "compatibility/0.3/images.hpp"
#include "compatibility/0.3/language.hpp"
#include "compatibility/0.3/lstm.hpp"
#include "compatibility/0.3/options.hpp"
#include "compatibility/0.3/plans.hpp"
#include "compatibility/0.3/qr.hpp"
#include "compatibility/0.3/sampling.hpp"
#include "compatibility/0.3/scans.hpp"
#include "compatibility/0.3/sixteen_bits.hpp"
#include "compatibility/0.3/sorting.hpp"

namespace test::compatibility::release_0_3 {

inline constexpr std::pair<const char*, void (*)(transcript&, const sb::context&)> all_calls[] = {
    {"0.3/calls", calls},       {"0.3/functions", functions}, {"0.3/gradients", gradients},
    {"0.3/images", images},     {"0.3/language", language},   {"0.3/lstm", lstm},
    {"0.3/options", options},   {"0.3/plans", plans},         {"0.3/qr", qr},
    {"0.3/sampling", sampling}, {"0.3/scans", scans},         {"0.3/sixteen_bits", sixteen_bits},
    {"0.3/sorting", sorting}};

}  // namespace test::compatibility::release_0_3
