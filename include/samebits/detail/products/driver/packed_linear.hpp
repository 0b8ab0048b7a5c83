// A linear layer's weights in packed form, and products with them.
#pragma once

#include "samebits/detail/products/driver/product_by_shape.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A view of: the bias, or zeros; then W transposed, with its columns padded with zeros to whole panels; then two lines
/// of zeros that kernels may read. A narrow W is kept as plain rows, and a wide one as the panels of each block of k.
/// The layout is the same for every ISA. `W` is the type of the weights, for which mixed_products/ has the 16-bit ones.
template <class T, class W = T>
struct packed_linear {
  T* data;
  index_t inputs;
  index_t outputs;

  SAMEBITS_INLINE index_t padded_outputs() const { return round_up(outputs, panel_width<T>); }
  SAMEBITS_INLINE index_t size() const {
    return outputs == 0 ? 0
                        : padded_outputs() + inputs * (padded_outputs() * size_of<W> / size_of<T>)+2 * panel_width<T>;
  }
  SAMEBITS_INLINE bool has_plain_rows() const { return outputs <= tuning::plain_row_panels * panel_width<T>; }

  /// The panels from column `j` on, of the block that starts at `k`.
  template <class Element>
  SAMEBITS_INLINE panels<Element> block(index_t k, index_t j) const {
    W* const first = reinterpret_cast<W*>(data + padded_outputs()) + k * padded_outputs();
    if (has_plain_rows()) return {first + j, padded_outputs(), panel_width<T>};
    const index_t depth = least(inputs - k, blocked_order::depth);
    return {first + j * depth, panel_width<T>, depth * panel_width<T>};
  }

  void pack_bias_and_padding(const vector_view<const T>& bias) const {
    for (index_t j = 0; j < padded_outputs(); ++j) data[j] = j < bias.size() ? bias[j] : from_bits<T>(0);
    __builtin_memset(data + size() - 2 * panel_width<T>, 0, 2 * line_bytes);
  }

  /// Only copies, so it needs no fp_mode_guard.
  void pack(const product_kernels<T>& kernels, const matrix_view<const T>& weight,
            const vector_view<const T>& bias) const {
    if (outputs == 0) return;
    pack_bias_and_padding(bias);
    for (index_t k = 0; k < inputs; k += blocked_order::depth) {
      kernels.pack(grid_of(weight).flipped().from(k, 0), least(inputs - k, blocked_order::depth), outputs,
                   block<T>(k, 0));
    }
  }

  void copy_row(index_t output, const vector_view<T>& row) const {
    const index_t lane = output % panel_width<T>;
    for (index_t k = 0; k < inputs; k += blocked_order::depth) {
      const panels<const W> from = block<const W>(k, output - lane);
      for (index_t i = 0; i < least(inputs - k, blocked_order::depth); ++i)
        row[k + i] = widened(from.data[i * from.row_step + lane]);
    }
  }

  SAMEBITS_INLINE product<T> product_with(const team& allowed, const matrix_view<const T>& x,
                                          const matrix_view<T>& y) const {
    product<T> whole = affine_product<T>(x, {data, outputs, 1}, y);
    whole.out_of_cache = inputs * outputs * size_of<W> > allowed.sizes().small_b_bytes;
    return whole;
  }

  SAMEBITS_INLINE product_cut cut_for(const team& threads, const product<T>& whole) const {
    // A single strip of rows uses each weight once, so it reads them in the order that they lie in.
    const bool in_order = whole.rows <= tiles_for(threads.target()).rows && inputs > blocked_order::depth;
    return {threads, whole, in_order ? whole.cols : block_columns<T>(threads.sizes(), whole.cols, inputs)};
  }

  /// y = x * W^T + bias. `y` may include the padding, which is then unspecified. If `x_rows` is not null, it has the
  /// offset of each row of x. `backwards` takes the blocks of columns from the last. It needs no scratch.
  void apply(const team& allowed, const matrix_view<const T>& x, const matrix_view<T>& y,
             const index_t* x_rows = nullptr, bool backwards = false) const {
    const auto& kernels = kernels_for<product_kernels<T>>(allowed.target());
    product<T> whole = product_with(allowed, x, y);
    whole.a_rows = x_rows;
    if (inputs == 0) return finish_without_product<T>(kernels, whole);
    const team threads = product_team(allowed, whole);
    if (suits_narrow<T>(whole.rows, outputs, inputs, x.col_step())) {
      whole.cols = outputs;
      return run_narrow<T, T>(threads, kernels.multiply_narrow, whole,
                              {block<const T>(0, 0).data, padded_outputs(), 1});
    }
    const product_cut cut = cut_for(threads, whole);
    threads.run(cut.tasks(), [&](index_t turn, index_t /*worker*/) {
      const index_t task = backwards ? cut.tasks() - 1 - turn : turn;
      const product<T> part = cut.part(whole, task);
      for (index_t k = 0; k < inputs; k += blocked_order::depth)
        kernels.multiply(part.block(k, block<const T>(k, cut.first_col(task))));
    });
  }
};

/// Columns [j, j + cols) of W transposed, in whole panels, as rows of `T` that are `step` apart.
template <class T, class W>
void unpack_weights(isa target, const packed_linear<T, W>& layer, index_t j, index_t cols, T* to, index_t step) {
  const copier<driven_as<W>> mover(target);
  for (index_t k = 0; k < layer.inputs; k += blocked_order::depth) {
    const panels<const W> from = layer.template block<const W>(k, j);
    for (index_t p = 0; p * panel_width<T> < cols; ++p) {
      mover.copy(grid<const driven_as<W>>{from.data + p * from.panel_step, from.row_step, 1},
                 grid<T>{to + k * step + p * panel_width<T>, step, 1}, least(layer.inputs - k, blocked_order::depth),
                 panel_width<T>);
    }
  }
}

template <class T>
void multiply_packed(const team& allowed, const packed_linear<T>& layer, const matrix_view<const T>& x,
                     const matrix_view<T>& y, blocked_t /*method*/) {
  const fp_mode_guard mode;
  layer.apply(allowed, x, y);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
