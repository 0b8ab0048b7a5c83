// What a packed convolution does to its outputs while they are still in the cache.
#pragma once

#include "samebits/detail/convolution/driver/convolution_weights.hpp"
#include "samebits/detail/convolution/formula/activations.hpp"
#include "samebits/detail/elementwise/tables.hpp"
#include "samebits/detail/images/driver/normalize_channels.hpp"

namespace samebits::detail {

/// A function of one argument, or none. A file compiles the kernels of just those that it names.
template <class T>
class any_activation {
 public:
  SAMEBITS_INLINE any_activation() {}  // NOLINT(modernize-use-equals-default): a body can be always inlined.

  template <operation_id Id>
  SAMEBITS_PER_BUILD any_activation(activation_tag<Id> /*function*/) : is_relu_(Id == operation_id::relu) {
    if constexpr (Id != operation_id::relu)
      kernel_for_ = [](isa target) { return kernels_for<elementwise_kernels<T, Id>>(target).apply; };
  }

  /// That one is part of the norm's kernel.
  SAMEBITS_INLINE bool is_relu() const { return is_relu_; }
  /// Null for none, and for `relu`.
  SAMEBITS_INLINE array_kernel<T> kernel(isa target) const {
    return kernel_for_ == nullptr ? nullptr : kernel_for_(target);
  }

 private:
  bool is_relu_ = false;
  array_kernel<T> (*kernel_for_)(isa) = nullptr;
};

inline namespace SAMEBITS_BUILD {

template <class T>
struct ending {
  /// In the order of the products and their columns. Null for no norm.
  channel_scales<T> scales = {};
  /// Null for none. It may be Y.
  const tensor_view<const T>* residual = nullptr;
  any_activation<T> activation = {};
};

template <class T>
void pack_scales(const convolution_form& form, const batch_norm_parameters<T>& norm, index_t channels, T* to) {
  const channel_plan plan(form);
  write_scales(best_isa(), norm, channels, [&](index_t i) { return plan.channel(i / plan.cols, i % plan.cols); }, to);
}

/// Leaves the result in `job.y`.
template <class T>
void apply_ending(isa target, const any_activation<T>& activation, const channel_rows<T>& job) {
  if (job.scales.data != nullptr || job.residual.data != nullptr || job.ends_with_relu)
    kernels_for<channel_kernels<T>>(target).map_columns(job);
  const array_kernel<T> kernel = activation.kernel(target);
  const index_t joined = job.y.row_step == job.cols ? job.rows : 1;
  for (index_t i = 0; kernel != nullptr && i < job.rows; i += joined) {
    T* const row = job.y.from(i, 0).data;
    kernel(&row, row, joined * job.cols);
  }
}

}  // namespace SAMEBITS_BUILD
}  // namespace samebits::detail
