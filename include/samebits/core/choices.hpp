// The choices that are part of a result's definition.
#pragma once

namespace samebits {

/// The order of matrix products: fused steps in ascending k, in blocks of 256.
struct blocked_t {
  explicit blocked_t() = default;
};
inline constexpr blocked_t blocked{};

/// Where a GRU applies its reset gate.
enum class reset : unsigned char {
  after,   ///< To the product with the state: PyTorch, cuDNN, and Keras with reset_after=True.
  before,  ///< To the state, before that product: ONNX's default, and Keras with reset_after=False.
};

}  // namespace samebits
