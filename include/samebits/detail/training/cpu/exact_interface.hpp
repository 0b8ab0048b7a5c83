// What drivers may ask of the kernels of exact gradients.
#pragma once

#include "samebits/detail/runtime/memory.hpp"
#include "samebits/detail/training/arguments/limb_tile.hpp"

namespace samebits::detail {

/// Numbers that are each the real sum of a few doubles. Level `l` of number `j` is at `data[l * step + j]`.
struct leveled_run {
  const double* data;
  index_t step;
  int levels;
};

/// Only `add` serves double too. Arrays of digits are whole planes.
template <class T>
struct limb_kernels {
  /// x[j], or x[j] * y[j], which is exact. It writes whole cache lines of T.
  void (*widen_terms)(const T* x, const T* y, index_t count, double* terms);
  /// Cuts `count` numbers, which are a tile's elements from `first` on, into a plane for each limb. Returns a bit for
  /// each plane that it has written.
  unsigned (*cut)(const leveled_run& numbers, index_t first, index_t count, std::int64_t* planes);
  /// `to` starts at zero if it is new. Returns whether it must carry.
  bool (*add)(std::int64_t* to, const std::int64_t* from, bool is_new);
  /// `planes` has an entry for each limb, or null. Those outside [first, end) are null, but for the counts of
  /// infinities. Returns false if a plane must carry, and `out` then means nothing.
  bool (*round)(const std::int64_t* const* planes, int first, int end, T* out);
};

/// One factor of up to `depth` terms for each of `width` rows or columns of a gradient, which are called lines.
struct alignas(line_bytes) factor_panel {
  static constexpr index_t width = 16;
  static constexpr index_t depth = 256;

  double values[depth * width];
  /// A power of two that is well above each line's Euclidean norm.
  double scales[width];
  /// The values are multiples of scale * 2^-bits. It is 0 for a line of zeros, and `special` is added for one with an
  /// infinity or a NaN.
  int bits[width];
  int most_bits;

  static constexpr int special = 1 << 12;
};

template <class T>
struct exact_outer_kernels {
  /// Rows that one call of `multiply` takes.
  static constexpr index_t rows = 4;
  /// What the whole range of floats needs.
  static constexpr int most_levels = 13;

  /// Line `j` is column `j` of `from`. Lines from `lines` on are zeros.
  void (*pack)(const T* from, index_t row_step, index_t depth, index_t lines, factor_panel& to);
  /// The dot products of some lines of `a` with all the lines of `b`, with no error. Row `r` is at
  /// `out + r * row_step`, with its levels `rows * row_step` apart. Returns the number of levels.
  int (*multiply)(const factor_panel& a, index_t first_line, const factor_panel* b, index_t panels, index_t depth,
                  double* out, index_t row_step);
};

}  // namespace samebits::detail
