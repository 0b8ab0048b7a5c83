// Which keys a query sees, and their scores.
#pragma once

#include "samebits/detail/attention/arguments/attention_checks.hpp"
#include "samebits/detail/attention/formula/attention_formulas.hpp"
#include "samebits/detail/gpu/primitives.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// The options of a call, with the mask on the device.
template <class T>
struct attention_rules {
  using V = one_lane<T>;

  attention_rules(const attention_options<T>& options, index_t keys)
      : bias(options.bias.planes),
        mask(options.key_mask),
        heads(options.heads),
        group(heads / options.key_heads.value_or(heads)),
        batch_group(options.batch_group),
        causal(options.causal),
        window(least(options.window.value_or(keys), keys)),
        has_scale(options.scale.has_value()),
        given_scale(options.scale.value_or(0)) {}

  sequence_view<const T> bias;
  integers_view mask;
  index_t heads;
  /// The heads and the rows of the batch that share their keys.
  index_t group;
  index_t batch_group;
  bool causal;
  index_t window;
  bool has_scale;
  T given_scale;

  SAMEBITS_DEVICE V scale(index_t key_width) const {
    return has_scale ? V{given_scale}
                     : attention_formulas::default_scale(statistics::count_of<V>(greatest(key_width, 1)));
  }

  /// `level` is the key that lies level with a query. It reaches the keys from the first to before the end.
  SAMEBITS_DEVICE index_t first_key(index_t level) const { return greatest(level - window + 1, 0); }
  SAMEBITS_DEVICE index_t end_of_keys(index_t level, index_t keys) const {
    return causal ? least(keys, level + 1) : keys;
  }

  SAMEBITS_DEVICE bool shows(index_t key_row, index_t key, index_t keys) const {
    return !mask.given() || mask[key_row * keys + key] != 0;
  }

  /// `plane` counts the heads of all rows.
  SAMEBITS_DEVICE index_t bias_plane(index_t plane) const { return bias.empty() ? 0 : plane % bias.steps(); }
  SAMEBITS_DEVICE V added(index_t own_plane, index_t query, index_t key) const {
    return bias.empty() ? V::zero() : V{bias(own_plane, query, key)};
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
