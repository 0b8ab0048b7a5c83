// A linear layer whose packed weights are 16-bit, and any packed layer on 16-bit rows.
#pragma once

#include "samebits/detail/exact_products/driver/exact_gemm.hpp"
#include "samebits/detail/layouts/driver/stand_ins.hpp"
#include "samebits/detail/mixed_products/tables.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Each panel is transposed as floats, and narrowed again, which is exact.
template <class T, sixteen_bit H>
__attribute__((noinline)) void pack_16_bit_weights(isa target, const packed_linear<T, H>& layer,
                                                   const matrix_view<const H>& weight) {
  const fp_mode_guard mode;
  const auto& packer = kernels_for<widening_product_kernels<H>>(target);
  const auto& converter = kernels_for<conversion_kernels<H>>(target);
  alignas(line_bytes) T panel[blocked_order::depth * panel_width<T>];
  for (index_t j = 0; j < layer.outputs; j += panel_width<T>) {
    for (index_t k = 0; k < layer.inputs; k += blocked_order::depth) {
      const index_t depth = least(layer.inputs - k, blocked_order::depth);
      const panels<H> to = layer.template block<H>(k, j);
      packer.pack(grid_of(weight).flipped().from(k, j), depth, least(layer.outputs - j, panel_width<T>),
                  {panel, panel_width<T>, 0});
      converter.narrow(panel, panel_width<T>, to.data, to.row_step, depth, panel_width<T>);
    }
  }
}

template <class T, sixteen_bit H, mixed Any>
void pack_16_bits(const team& threads, const packed_linear<T, H>& layer, const matrix_view<const H>& weight,
                  const vector_view<const Any>& bias) {
  if (layer.outputs == 0) return;
  layer.pack_bias_and_padding(only_vector(stand_ins<Any>(threads, bias).read(bias)));
  pack_16_bit_weights(threads.target(), layer, weight);
}

/// Many rows share the cost of widening a block of the weights once. Few widen them in registers.
template <class T, sixteen_bit H>
void multiply_packed(const team& allowed, const packed_linear<T, H>& layer, const matrix_view<const T>& x,
                     const matrix_view<T>& y, blocked_t /*method*/) {
  const fp_mode_guard mode;
  const auto& floats = kernels_for<product_kernels<T>>(allowed.target());
  const product<T> whole = layer.product_with(allowed, x, y);
  if (layer.inputs == 0) return finish_without_product<T>(floats, whole);
  const team threads = product_team(allowed, whole);
  if (suits_narrow<T>(whole.rows, whole.cols, whole.depth, x.col_step())) {
    const thread_scratch scratch(layer.inputs * line_bytes);
    T* const weights = static_cast<T*>(scratch.data());
    unpack_weights(allowed.target(), layer, 0, whole.cols, weights, panel_width<T>);
    return run_narrow<T, T>(threads, kernels_for<product_kernels<T>>(threads.target()).multiply_narrow, whole,
                            {weights, panel_width<T>, 1});
  }
  const auto& kernels = kernels_for<widening_product_kernels<H>>(allowed.target());
  const auto widen = kernels_for<conversion_kernels<H>>(allowed.target()).widen;
  const product_cut cut = layer.cut_for(threads, whole);
  const product<T> largest = cut.part(whole, 0);
  const bool widens_once = largest.rows > tuning::rows_widening_in_registers;
  const index_t room =
      widens_once ? least(whole.depth, blocked_order::depth) * round_up(largest.cols, panel_width<T>) : 0;
  threads.run_with_scratch(
      cut.tasks(), [&](scratch_layout& pieces) { return pieces.take<T>(room); },
      [&](T* widened_block, index_t task) {
        const product<T> part = cut.part(whole, task);
        for (index_t k = 0; k < layer.inputs; k += blocked_order::depth) {
          const panels<const H> stored = layer.template block<const H>(k, cut.first_col(task));
          block_product<T> block = part.block(k, {});
          if (!widens_once) {
            kernels.multiply(block.with_factors(block.a, stored));
            continue;
          }
          const index_t cols = round_up(part.cols, panel_width<T>);
          if (layer.has_plain_rows()) {
            widen(stored.data, stored.row_step, widened_block, cols, block.depth, cols);
            block.b = {widened_block, cols, panel_width<T>};
          } else {
            widen(stored.data, 0, widened_block, 0, 1, block.depth * cols);
            block.b = {widened_block, stored.row_step, stored.panel_step};
          }
          floats.multiply(block);
        }
      });
}

template <mixed Any, class T, class W, class Method>
void multiply_packed_mixed(const team& allowed, const packed_linear<T, W>& layer, const matrix_view<const Any>& x,
                           const matrix_view<Any>& y, Method method) {
  stand_ins<Any> floats(allowed, x, y);
  const tensor_view<T> sums = floats.written(y, false);
  multiply_packed(allowed, layer, first_matrix(floats.read(x)), first_matrix(sums), method);
  floats.write_back(sums, y);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
