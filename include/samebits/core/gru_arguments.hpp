// The checks on a GRU's weights and data, for any back end.
#pragma once

#include <cinttypes>

#include "samebits/core/checks.hpp"
#include "samebits/core/gru_shape.hpp"
#include "samebits/core/integers_view.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// A range of gru_weights<T>.
template <class Passes, class T>
concept gru_passes = requires(const Passes& passes) {
  { *std::begin(passes) } -> std::convertible_to<gru_weights<T>>;
};

template <class Passes, class T>
concept gru_layers = real<T> && (gru_passes<Passes, T> || std::same_as<Passes, gru_weights<T>>);

template <class View>
__attribute__((noinline)) argument checked_weight(const char* call, argument_name name, const View& view) {
  return {call, name, view};
}

/// Calls `visit(pass, weight_ih, weight_hh, bias_ih, bias_hh)` with the arguments of each pass.
template <class T, class Passes, class Visit>
void for_each_pass(const char* call, const Passes& passes, Visit visit) {
  index_t pass = 0;
  for (const gru_weights<T>& w : passes) {
    visit(pass, checked_weight(call, {"weight_ih", pass}, w.weight_ih),
          checked_weight(call, {"weight_hh", pass}, w.weight_hh), checked_weight(call, {"bias_ih", pass}, w.bias_ih),
          checked_weight(call, {"bias_hh", pass}, w.bias_hh));
    ++pass;
  }
}

template <class T, class Passes>
gru_shape check_gru_weights(const char* call, const Passes& passes, bool bidirectional, bool reverse, reset form) {
  if (bidirectional && reverse)
    refuse(call, "bidirectional and reverse are both set, but a bidirectional network has both directions already");
  if (form != reset::after && form != reset::before)
    refuse(call, "reset is %d, but must be reset::after or reset::before", static_cast<int>(form));
  gru_shape shape = {0, 0, 0, bidirectional ? 2 : 1, reverse, form};
  index_t count = 0;
  for (const gru_weights<T>& weights : passes) {
    if (count++ > 0) continue;
    shape.input = weights.weight_ih.cols();
    shape.hidden = weights.weight_hh.cols();
  }
  if (count == 0 || count % shape.directions != 0) {
    refuse(call, "layers holds %" PRId64 " sets of weights, but needs %s for each of at least one layer", count,
           bidirectional ? "two, forward and reverse," : "one");
  }
  shape.layers = count / shape.directions;
  for_each_pass<T>(
      call, passes,
      [&](index_t pass, const argument& ih, const argument& hh, const argument& bias_ih, const argument& bias_hh) {
        hh.require_shape(3 * shape.hidden, shape.hidden, "3 hidden x hidden");
        ih.require_shape(3 * shape.hidden, shape.input_of(pass),
                         pass < shape.directions ? "3 hidden x input" : "3 hidden x the width of the layer below");
        bias_ih.require_size_or_empty(3 * shape.hidden, "3 hidden, or empty for none");
        bias_hh.require_size_or_empty(3 * shape.hidden, "3 hidden, or empty for none");
      });
  return shape;
}

/// `output` is null if only the last state is wanted.
template <class T>
void check_gru_data(const char* call, const gru_shape& shape, const sequence_view<const T>& input,
                    const sequence_view<T>& state, const sequence_view<T>* output, const integers_view& lengths) {
  const argument in(call, "input", input);
  const argument h(call, "state", state);
  in.require_shape(input.steps(), input.batch(), shape.input, "steps x batch x input");
  h.require_shape(shape.passes(), input.batch(), shape.hidden, "layers times directions x batch x hidden");
  require_lengths(call, lengths, input.batch(), input.steps());
  const argument row_lengths(call, "lengths in bytes", bytes_of(lengths));
  h.require_apart(in, row_lengths);
  if (output == nullptr) return;
  const argument out(call, "output", *output);
  out.require_shape(input.steps(), input.batch(), shape.output(), "steps x batch x hidden times directions");
  out.require_apart(in, h, row_lengths);
}

template <class T>
void check_gru_step(const char* call, const gru_shape& shape, const matrix_view<const T>& input,
                    const matrix_view<T>& state) {
  const argument x(call, "input", input);
  const argument h(call, "state", state);
  x.require_shape(input.rows(), shape.input, "batch x input");
  h.require_shape(input.rows(), shape.hidden, "batch x hidden");
  h.require_apart(x);
}

template <class T, class Passes>
gru_shape check_gru_forward(const sequence_view<const T>& input, const Passes& passes, const sequence_view<T>& state,
                            const sequence_view<T>* output, const gru_forward_options& options) {
  const char* const call = "gru_forward";
  const gru_shape shape = check_gru_weights<T>(call, passes, options.bidirectional, options.reverse, options.reset);
  check_gru_data<T>(call, shape, input, state, output, options.lengths);
  for_each_pass<T>(call, passes, [&](index_t /*pass*/, const auto&... weights) {
    argument(call, "state", state).require_apart(weights...);
    if (output != nullptr) argument(call, "output", *output).require_apart(weights...);
  });
  return shape;
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
