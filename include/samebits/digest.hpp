// A fingerprint of results, for comparing them between runs and machines.
#pragma once

#include <cstdint>

#include "samebits/detail/base/checks.hpp"
#include "samebits/detail/base/mix.hpp"
#include "samebits/detail/base/tensor_checks.hpp"
#include "samebits/detail/layouts/formula/axis_walk.hpp"
#include "samebits/detail/storage/sixteen_bits.hpp"

namespace samebits {

/// 64 bits that depend on every bit of a range or view and on its logical order: rows before columns, and steps
/// before rows. The layout in memory does not matter. It is not a cryptographic hash.
///
/// The digests of pieces add up, modulo 2^64, to that of the whole, if each is told the index that it starts at.
template <class Data>
  requires detail::number_format<detail::value_of<Data>>
SAMEBITS_PER_BUILD std::uint64_t digest(Data&& data, std::uint64_t first_index = 0) {
  const auto view = detail::view_of(data);
  detail::argument::validate("digest", "data", view);
  std::uint64_t total = 0;
  std::uint64_t index = first_index;
  detail::for_each_row(detail::as_sequence(view), [&](const auto& row) {
    for (index_t j = 0; j < row.size(); ++j) total += detail::digest_term(index++, detail::to_bits(row[j]));
  });
  return total;
}

template <class T>
  requires detail::number_format<std::remove_const_t<T>>
SAMEBITS_PER_BUILD std::uint64_t digest(const tensor_view<T>& data, std::uint64_t first_index = 0) {
  [[maybe_unused]] const detail::tensor_argument checked("digest", "data", data);
  detail::axis_walk<1> rows;
  for (int i = 0; i < data.rank(); ++i) rows.append(detail::walk_axis<1>{data.size(i), {data.step(i)}});
  rows.merge();
  const detail::walk_axis<1> along = rows.remove(rows.rank() - 1);
  std::uint64_t total = 0;
  for (index_t i = 0; i < rows.size() && along.size > 0; ++i)
    total += samebits::digest(strided(data.data() + rows.at(i).offset[0], along.size, along.step[0]),
                              first_index + static_cast<std::uint64_t>(i * along.size));
  return total;
}

}  // namespace samebits
