// A linear layer's weights in packed form, and products with them.
#pragma once

#include "samebits/core/fp_mode.hpp"
#include "samebits/ops/product.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A view of: the bias, or zeros; then for each block of k, the panels of W transposed. The columns are padded
/// with zeros to whole panels. The layout is the same for every ISA.
template <class T>
struct packed_linear {
  T* data;
  index_t inputs;
  index_t outputs;

  SAMEBITS_INLINE index_t padded_outputs() const { return round_up(outputs, panel_width<T>); }
  SAMEBITS_INLINE index_t size() const { return (1 + inputs) * padded_outputs(); }

  /// The panels from column `j` on, of the block that starts at `k`.
  template <class Element>
  SAMEBITS_INLINE panels<Element> block(index_t k, index_t j) const {
    const index_t depth = least(inputs - k, blocked_order::depth);
    return {data + (1 + k) * padded_outputs() + j * depth, panel_width<T>, depth * panel_width<T>};
  }

  /// Only copies, so it needs no fp_mode_guard.
  void pack(const product_kernels<T>& kernels, const matrix_view<const T>& weight,
            const vector_view<const T>& bias) const {
    if (outputs == 0) return;
    for (index_t j = 0; j < padded_outputs(); ++j) data[j] = j < bias.size() ? bias[j] : from_bits<T>(0);
    for (index_t k = 0; k < inputs; k += blocked_order::depth) {
      kernels.pack(grid_of(weight).flipped().from(k, 0), least(inputs - k, blocked_order::depth), outputs,
                   block<T>(k, 0));
    }
  }

  /// Columns [j, j + cols) of W transposed, in whole panels, as rows that are `step` apart.
  void unpack(index_t j, index_t cols, T* to, index_t step) const {
    for (index_t k = 0; k < inputs; ++k) {
      const index_t within = k % blocked_order::depth;
      const panels<const T> from = block<const T>(k - within, j);
      for (index_t p = 0; p * panel_width<T> < cols; ++p) {
        __builtin_memcpy(to + k * step + p * panel_width<T>, from.data + p * from.panel_step + within * from.row_step,
                         line_bytes);
      }
    }
  }

  /// y = x * W^T + bias. `y` may include the padding. If `x_rows` is not null, it has the offset of each row of x.
  SAMEBITS_INLINE void apply(const product_kernels<T>& kernels, const matrix_view<const T>& x, const matrix_view<T>& y,
                             const index_t* x_rows = nullptr) const {
    product<T> whole = affine_product<T>(x, {data, outputs, 1}, y);
    whole.a_rows = x_rows;
    if (inputs == 0) return finish_without_product<T>(kernels, whole);
    const index_t cols = block_columns<T>(whole.cols, inputs);
    for (index_t j = 0; j < whole.cols; j += cols) {
      for (index_t k = 0; k < inputs; k += blocked_order::depth) {
        kernels.multiply(whole.block(k, j, least(cols, whole.cols - j), block<const T>(k, j)));
      }
    }
  }
};

template <class T>
void multiply_packed(isa target, const packed_linear<T>& layer, const matrix_view<const T>& x, const matrix_view<T>& y,
                     blocked_t /*method*/) {
  const auto& kernels = kernels_for<product_kernels<T>>(target);
  const fp_mode_guard mode;
  layer.apply(kernels, x, y);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
