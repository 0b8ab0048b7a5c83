// The layout of a GRU's packed weights.
#pragma once

#include "samebits/core/gru_shape.hpp"
#include "samebits/ops/packed_linear.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// The linear layers of one pass. With the reset before the product, the new part of W_hh is a layer of its own.
template <class T>
struct packed_pass {
  packed_linear<T> from_input;
  packed_linear<T> from_state;
  packed_linear<T> from_reset_state;

  packed_pass(const gru_shape& shape, index_t pass, T* data) {
    const index_t apart = shape.reset_form == reset::before ? shape.hidden : 0;
    from_input = {nullptr, shape.input_of(pass), 3 * shape.hidden};
    from_state = {nullptr, shape.hidden, 3 * shape.hidden - apart};
    from_reset_state = {nullptr, shape.hidden, apart};
    if (data == nullptr) return;
    from_input.data = data;
    from_state.data = data + from_input.size();
    from_reset_state.data = from_state.data + from_state.size();
  }

  index_t size() const { return from_input.size() + from_state.size() + from_reset_state.size(); }

  void pack(const product_kernels<T>& kernels, const gru_weights<T>& weights) const {
    pack_rows(kernels, from_input, weights.weight_ih, weights.bias_ih, 0);
    pack_rows(kernels, from_state, weights.weight_hh, weights.bias_hh, 0);
    pack_rows(kernels, from_reset_state, weights.weight_hh, weights.bias_hh, from_state.outputs);
  }

 private:
  static void pack_rows(const product_kernels<T>& kernels, const packed_linear<T>& layer,
                        const matrix_view<const T>& weight, const vector_view<const T>& bias, index_t first) {
    layer.pack(kernels, weight.slice_rows(first, layer.outputs),
               bias.size() == 0 ? bias : bias.slice(first, layer.outputs));
  }
};

/// Out of line, since its many copies were slow to compile.
template <class T>
__attribute__((noinline)) index_t packed_size_of(const gru_shape& shape, index_t pass) {
  return packed_pass<T>(shape, pass, nullptr).size();
}

/// The elements that the passes before `pass` take. With `shape.passes()`, those of the whole network.
template <class T>
index_t packed_size_before(const gru_shape& shape, index_t pass) {
  const index_t first_layer = least(pass, shape.directions);
  return first_layer * packed_size_of<T>(shape, 0) + (pass - first_layer) * packed_size_of<T>(shape, shape.directions);
}

template <class T>
packed_pass<T> pass_of(const gru_shape& shape, T* packed, index_t pass) {
  return {shape, pass, packed + (pass == 0 ? 0 : packed_size_before<T>(shape, pass))};
}

/// `passes` is a range of gru_weights<T>.
template <class T, class Passes>
void pack_gru(isa target, const gru_shape& shape, const Passes& passes, T* packed) {
  const auto& kernels = kernels_for<product_kernels<T>>(target);
  index_t pass = 0;
  for (const gru_weights<T>& weights : passes) pass_of(shape, packed, pass++).pack(kernels, weights);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
