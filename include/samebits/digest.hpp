// A fingerprint of results, for comparing them between runs and machines.
#pragma once

#include <cstdint>

#include "samebits/core/checks.hpp"

namespace samebits {
namespace detail::inline SAMEBITS_BUILD {

/// SplitMix64.
SAMEBITS_HD constexpr std::uint64_t mix(std::uint64_t z) {
  z += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

}  // namespace detail::inline SAMEBITS_BUILD

/// 64 bits that depend on every bit of a range or view and on its logical order: rows before columns, and steps
/// before rows. The layout in memory does not matter. It is not a cryptographic hash.
///
/// The digests of pieces add up, modulo 2^64, to that of the whole, if each is told the index that it starts at.
template <detail::readable Data>
SAMEBITS_PER_BUILD std::uint64_t digest(Data&& data, std::uint64_t first_index = 0) {
  const auto view = detail::view_of(data);
  const detail::argument checked("digest", "data", view);
  std::uint64_t total = 0;
  std::uint64_t index = first_index;
  detail::for_each_row(detail::as_sequence(view), [&](const auto& row) {
    for (index_t j = 0; j < row.size(); ++j) total += detail::mix(detail::mix(index++) ^ detail::to_bits(row[j]));
  });
  return total;
}

}  // namespace samebits
