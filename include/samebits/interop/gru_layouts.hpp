// GRU weights in the layouts of Keras and ONNX. One set of weights gives the same bits through these and PyTorch's.
// An option that samebits does not implement is refused.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "samebits/gru.hpp"

namespace samebits {
namespace detail {
struct gru_importer;
}

/// Owns a copy of one layer's weights in PyTorch's layout, with the options that go with them.
template <detail::real T>
class imported_gru {
 public:
  /// Views of this object, for `gru_forward`, `gru_cell`, the GPU or a network of several layers.
  std::vector<gru_weights<T>> weights() const& {
    std::vector<gru_weights<T>> all;
    all.reserve(passes_.size());
    for (const pass& own : passes_)
      all.push_back({row_major(own[0].data(), 3 * hidden_, input_), row_major(own[1].data(), 3 * hidden_, hidden_),
                     own[2], own[3]});
    return all;
  }
  std::vector<gru_weights<T>> weights() const&& = delete;

  const gru_options& options() const { return options_; }
  SAMEBITS_PER_BUILD gru<T> network() const { return gru<T>(weights(), options_); }

  /// The view to give a network as its output, so that `out` gets the steps in the order of the weights' library.
  /// Keras's `go_backwards` returns them last first, where samebits keeps each at its input's step.
  sequence_view<T> arranged(sequence_view<T> out) const {
    if (!last_step_first_ || out.empty()) return out;
    return {&out(out.steps() - 1, 0, 0),
            out.steps(),
            out.batch(),
            out.width(),
            -out.time_step(),
            out.row_step(),
            out.col_step()};
  }

 private:
  friend struct detail::gru_importer;
  using pass = std::array<std::vector<T>, 4>;

  index_t input_ = 0;
  index_t hidden_ = 0;
  gru_options options_;
  bool last_step_first_ = false;
  std::vector<pass> passes_;
};

/// A layer's `get_weights()`. The columns are the update, reset and new parts.
template <class T>
struct keras_gru_weights {
  matrix_view<const T> kernel = {};            ///< input x 3 units.
  matrix_view<const T> recurrent_kernel = {};  ///< units x 3 units.
  vector_view<const T> bias = {};  ///< With `reset_after` its two rows, one after the other; else one. Or empty.
};

/// With Keras's names and defaults.
struct keras_gru_options {
  bool reset_after = true;
  bool go_backwards = false;
  std::string activation = "tanh";
  std::string recurrent_activation = "sigmoid";
  /// For `Bidirectional`.
  std::string merge_mode = "concat";
};

/// A GRU node's inputs. The rows are the update, reset and new parts.
template <class T>
struct onnx_gru_weights {
  sequence_view<const T> w = {};  ///< directions x 3 hidden x input.
  sequence_view<const T> r = {};  ///< directions x 3 hidden x hidden.
  matrix_view<const T> b = {};    ///< directions x 6 hidden, or `{}`.
};

/// The node's attributes, with ONNX's names and defaults. `layout` concerns the data alone, which views describe.
struct onnx_gru_options {
  std::string direction = "forward";
  bool linear_before_reset = false;
  std::vector<std::string> activations = {};
  std::optional<double> clip = {};
};

struct detail::gru_importer {
  /// The rows of each are the update, reset and new parts.
  template <class T>
  SAMEBITS_PER_BUILD static void add_pass(imported_gru<T>& to, matrix_view<const T> of_input,
                                          matrix_view<const T> of_state, vector_view<const T> biases) {
    to.input_ = of_input.cols();
    to.hidden_ = of_state.cols();
    const index_t rows = 3 * to.hidden_;
    const auto bias = [&](index_t i) {
      return biases.size() > i * rows ? strided(&biases[i * rows], rows, 1, biases.step(), 1) : matrix_view<const T>();
    };
    to.passes_.push_back({reordered(of_input), reordered(of_state), reordered(bias(0)), reordered(bias(1))});
  }

  template <class T>
  SAMEBITS_PER_BUILD static imported_gru<T> from_keras(std::initializer_list<keras_gru_weights<T>> passes,
                                                       const keras_gru_options& options) {
    const char* const call = "gru_from_keras";
    require_word(call, "activation", options.activation, "tanh");
    require_word(call, "recurrent_activation", options.recurrent_activation, "sigmoid");
    require_word(call, "merge_mode", options.merge_mode, "concat");
    if (passes.size() == 2 && options.go_backwards)
      refuse(call, "go_backwards inside Bidirectional is not implemented");
    imported_gru<T> made;
    made.options_ = {passes.size() == 2, options.go_backwards, options.reset_after ? reset::after : reset::before};
    made.last_step_first_ = options.go_backwards;
    const index_t units = passes.begin()->recurrent_kernel.rows();
    for (const keras_gru_weights<T>& own : passes) {
      argument(call, "recurrent_kernel", own.recurrent_kernel).require_shape(units, 3 * units, "units x 3 units");
      argument(call, "kernel", own.kernel).require_shape(passes.begin()->kernel.rows(), 3 * units, "input x 3 units");
      argument(call, "bias", own.bias)
          .require_size_or_empty((options.reset_after ? 6 : 3) * units, options.reset_after
                                                                            ? "2 x 3 units, since reset_after is set"
                                                                            : "3 units, since reset_after is not set");
      add_pass(made, transposed(own.kernel), transposed(own.recurrent_kernel), own.bias);
    }
    return made;
  }

  template <class T>
  SAMEBITS_PER_BUILD static imported_gru<T> from_onnx(const onnx_gru_weights<T>& given,
                                                      const onnx_gru_options& options) {
    const char* const call = "gru_from_onnx";
    imported_gru<T> made;
    made.options_ = {options.direction == "bidirectional", options.direction == "reverse",
                     options.linear_before_reset ? reset::after : reset::before};
    if (!made.options_.bidirectional && !made.options_.reverse && options.direction != "forward")
      refuse(call, R"(direction is "%s", but must be "forward", "reverse" or "bidirectional")",
             options.direction.c_str());
    const index_t directions = made.options_.bidirectional ? 2 : 1;
    if (options.clip) refuse(call, "clip is not implemented");
    if (!options.activations.empty() && std::ssize(options.activations) != 2 * directions)
      refuse(call, "activations must have two for each direction");
    for (std::size_t i = 0; i < options.activations.size(); ++i)
      require_word(call, "an activation", options.activations[i], i % 2 == 0 ? "Sigmoid" : "Tanh");
    const index_t hidden = given.r.width();
    argument(call, "R", given.r).require_shape(directions, 3 * hidden, hidden, "directions x 3 hidden x hidden");
    argument(call, "W", given.w)
        .require_shape(directions, 3 * hidden, given.w.width(), "directions x 3 hidden x input");
    if (!is_absent(given.b))
      argument(call, "B", given.b).require_shape(directions, 6 * hidden, "directions x 6 hidden");
    for (index_t i = 0; i < directions; ++i)
      add_pass(made, given.w.step(i), given.r.step(i), is_absent(given.b) ? vector_view<const T>() : given.b.row(i));
    return made;
  }

 private:
  template <class T>
  SAMEBITS_PER_BUILD static std::vector<T> reordered(const matrix_view<const T>& from) {
    const index_t hidden = from.rows() / 3;
    std::vector<T> values(static_cast<std::size_t>(from.rows() * from.cols()));
    for (index_t part = 0; part < 3 && !from.empty(); ++part) {
      const index_t source = part == 2 ? 2 : 1 - part;
      copy_sequence(as_sequence(from.slice_rows(source * hidden, hidden)),
                    time_major(values.data() + part * hidden * from.cols(), 1, hidden, from.cols()));
    }
    return values;
  }

  /// ONNX's runtimes take the names in any case.
  SAMEBITS_PER_BUILD static void require_word(const char* call, const char* name, const std::string& given,
                                              const char* implemented) {
    if (given.size() != std::strlen(implemented) ||
        !std::equal(given.begin(), given.end(), implemented, [](char a, char b) { return (a | ' ') == (b | ' '); }))
      refuse(call, R"(%s is "%s", which is not implemented; "%s" is)", name, given.c_str(), implemented);
  }
};

template <detail::real T>
SAMEBITS_PER_BUILD imported_gru<T> gru_from_keras(const keras_gru_weights<T>& weights,
                                                  const keras_gru_options& options = {}) {
  return detail::gru_importer::from_keras<T>({weights}, options);
}

/// The two layers of a `Bidirectional`, with the options of the forward one.
template <detail::real T>
SAMEBITS_PER_BUILD imported_gru<T> gru_from_keras_bidirectional(const keras_gru_weights<T>& forward,
                                                                const keras_gru_weights<T>& backward,
                                                                const keras_gru_options& options = {}) {
  return detail::gru_importer::from_keras<T>({forward, backward}, options);
}

template <detail::real T>
SAMEBITS_PER_BUILD imported_gru<T> gru_from_onnx(const onnx_gru_weights<T>& weights,
                                                 const onnx_gru_options& options = {}) {
  return detail::gru_importer::from_onnx(weights, options);
}

}  // namespace samebits
