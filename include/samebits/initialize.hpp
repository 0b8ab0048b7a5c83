// Initial weights, by the usual schemes. Give each parameter its name as the stream's purpose: its values then do not
// depend on which other parameters there are.
#pragma once

#include "samebits/random.hpp"

namespace samebits {

/// Each with its bound or deviation, before the gain.
enum class initializer : unsigned char {
  fan_in_uniform,   ///< sqrt(1 / fan_in): PyTorch's Linear, and with fan_in set to the hidden size, its GRU.
  xavier_uniform,   ///< sqrt(6 / (fan_in + fan_out)).
  xavier_normal,    ///< sqrt(2 / (fan_in + fan_out)).
  kaiming_uniform,  ///< sqrt(6 / fan_in).
  kaiming_normal,   ///< sqrt(2 / fan_in).
};

struct initialize_options {
  /// 0 stands for the number of columns, and of rows.
  detail::any_index fan_in = 0;
  detail::any_index fan_out = 0;
  double gain = 1;
};

/// `weight` is outputs x inputs, or one row, as a range or a vector view. Row i is sample i.
template <detail::writable W>
  requires(detail::rank_of<detail::view_type<W>> < 3)
SAMEBITS_PER_BUILD void initialize(const context& ctx, const random_stream& stream, W&& weight, initializer scheme,
                                   initialize_options options = {}) {
  using T = detail::value_of<W>;
  const char* const call = "initialize";
  detail::argument(call, "weight", detail::view_of(weight)).require_apart();
  detail::require_not_negative(call, "gain", options.gain);
  if (scheme > initializer::kaiming_normal)
    detail::refuse(call, "the scheme %d is not an initializer", static_cast<int>(scheme));
  if (detail::least(options.fan_in, options.fan_out) < 0 ||
      detail::greatest(options.fan_in, options.fan_out) > index_t{1} << 56)
    detail::refuse(call, "fan_in and fan_out must be from 0 to 2^56");
  const sequence_view<T> y = detail::as_sequence(detail::view_of(weight));
  if (y.empty()) return;
  index_t fan = options.fan_in == 0 ? y.width() : options.fan_in.value;
  if (scheme == initializer::xavier_uniform || scheme == initializer::xavier_normal)
    fan += options.fan_out == 0 ? y.batch() : options.fan_out.value;
  const bool normal = scheme == initializer::xavier_normal || scheme == initializer::kaiming_normal;
  const index_t numerator = scheme == initializer::fan_in_uniform ? 1 : normal ? 2 : 6;
  const detail::fp_mode_guard mode;
  const T scale =
      detail::kernels_for<detail::random_kernels<T>>(ctx.target()).initial_scale(options.gain, numerator, fan);
  if (normal) return detail::draw(call, ctx, stream, 0, y, normal_options<T>{0, scale});
  detail::draw(call, ctx, stream, 0, y, uniform_options<T>{detail::negated_value(scale), scale});
}

template <detail::writable W>
SAMEBITS_PER_BUILD void initialize(const random_stream& stream, W&& weight, initializer scheme,
                                   initialize_options options = {}) {
  samebits::initialize(context(), stream, weight, scheme, options);
}

}  // namespace samebits
