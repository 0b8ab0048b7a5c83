// What drivers may ask of the product kernels. Plain data, the same under any flags.
#pragma once

#include "samebits/core/memory.hpp"

namespace samebits::detail {

/// A packed matrix is cut into panels one cache line wide, whatever the ISA.
template <class T>
inline constexpr index_t panel_width = line_bytes / size_of<T>;

/// Element (k, j) is at `data[j / panel_width * panel_step + k * row_step + j % panel_width]`. That describes
/// packed panels, and also a row-major matrix where it lies.
template <class T>
struct panels {
  T* data;
  index_t row_step;
  index_t panel_step;
};

/// Element (i, j) is at `data[i * row_step + j * col_step]`.
template <class T>
struct grid {
  T* data;
  index_t row_step;
  index_t col_step;

  SAMEBITS_INLINE grid from(index_t i, index_t j) const {
    return {data + i * row_step + j * col_step, row_step, col_step};
  }
  SAMEBITS_INLINE grid flipped() const { return {data, col_step, row_step}; }
};

/// One block of k of a product: `c = join(start, alpha, a * b)` in the terms of arith/blocked.hpp.
template <class T>
struct block_product {
  index_t rows;
  index_t cols;
  /// At most the contract's block. If 0, nothing is joined.
  index_t depth;
  grid<const T> a;
  /// If not null, row `i` of A starts at `a.data + a_rows[i]`.
  const index_t* a_rows;
  /// Whole panels must be readable.
  panels<const T> b;
  /// If its data is null, the sums start at +0. Otherwise at `beta` times this, which may be `c`.
  grid<const T> start;
  grid<T> c;
  T alpha;
  T beta;
  /// Whether to finish the sums.
  bool last;
};

template <class T>
struct product_kernels {
  /// Fills the last panel up with zeros.
  void (*pack)(const grid<const T>& from, index_t rows, index_t cols, const panels<T>& to);
  void (*multiply)(const block_product<T>& block);
};

}  // namespace samebits::detail
