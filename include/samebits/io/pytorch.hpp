// Layers from the tensors of a PyTorch state_dict.
//
// `module` is the module's name in the model, such as "encoder", or "" if it was saved alone. A tensor of the
// module that the layer would not use is a file_error, and so is one that is missing or has the wrong shape.
#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "samebits/gru.hpp"
#include "samebits/io/safetensors_reader.hpp"
#include "samebits/linear.hpp"

namespace samebits {
namespace detail::inline SAMEBITS_BUILD {

/// Reads one module's tensors, and keeps them alive until the layer has packed them.
template <class T>
class module_reader {
 public:
  module_reader(const io::safetensors& file, const std::string& module)
      : file_(file), prefix_(module.empty() || module.ends_with('.') ? module : module + ".") {}

  bool has(const std::string& name) const { return file_.contains(prefix_ + name); }

  /// The size of a matrix along `axis`.
  index_t size(const std::string& name, std::size_t axis) const {
    const std::vector<index_t>& shape = file_.shape(prefix_ + name);
    if (shape.size() != 2) refuse_shape(name, "a matrix");
    return shape[axis];
  }

  const io::array<T>& take(const std::string& name, const std::vector<index_t>& shape, const char* meaning) {
    if (file_.shape(prefix_ + name) != shape) refuse_shape(name, shape_text(shape) + " (" + meaning + ")");
    taken_.insert(prefix_ + name);
    return arrays_.emplace_back(file_.read<T>(prefix_ + name));
  }

  gru_weights<T> take_gru(const std::string& suffix, index_t input, index_t hidden, bool biased) {
    gru_weights<T> weights;
    weights.weight_hh = take("weight_hh" + suffix, {3 * hidden, hidden}, "3 hidden x hidden").matrix();
    weights.weight_ih = take("weight_ih" + suffix, {3 * hidden, input}, "3 hidden x the layer's input").matrix();
    if (biased) weights.bias_ih = take("bias_ih" + suffix, {3 * hidden}, "3 hidden");
    if (biased) weights.bias_hh = take("bias_hh" + suffix, {3 * hidden}, "3 hidden");
    return weights;
  }

  void require_all_taken(const char* layer) const {
    for (const std::string& name : file_.names()) {
      const bool own = name.starts_with(prefix_) && name.find('.', prefix_.size()) == std::string::npos;
      if (own && !taken_.contains(name))
        refuse_file(file_.path(),
                    "tensor \"" + name + "\" does not belong to " + layer + " with the module's other tensors");
    }
  }

 private:
  [[noreturn]] void refuse_shape(const std::string& name, const std::string& wanted) const {
    refuse_file(file_.path(), "tensor \"" + prefix_ + name + "\" is " + shape_text(file_.shape(prefix_ + name)) +
                                  ", but must be " + wanted);
  }

  const io::safetensors& file_;
  std::string prefix_;
  std::set<std::string> taken_;
  std::deque<io::array<T>> arrays_;
};

}  // namespace detail::inline SAMEBITS_BUILD

namespace io {

/// An nn.Linear, with its bias if it has one.
template <detail::real T>
SAMEBITS_PER_BUILD linear<T> load_linear(const safetensors& file, const std::string& module = "") {
  detail::module_reader<T> reader(file, module);
  const index_t outputs = reader.size("weight", 0);
  const auto weight = reader.take("weight", {outputs, reader.size("weight", 1)}, "outputs x inputs").matrix();
  vector_view<const T> bias;
  if (reader.has("bias")) bias = reader.take("bias", {outputs}, "one for each row of the weight");
  reader.require_all_taken("a linear layer");
  return linear<T>(weight, bias);
}

/// An nn.GRU. The names tell its layers, its directions and whether it has biases.
template <detail::real T>
SAMEBITS_PER_BUILD gru<T> load_gru(const safetensors& file, const std::string& module = "") {
  detail::module_reader<T> reader(file, module);
  index_t input = reader.size("weight_ih_l0", 1);
  const index_t hidden = reader.size("weight_hh_l0", 1);
  const bool bidirectional = reader.has("weight_ih_l0_reverse");
  const bool biased = reader.has("bias_ih_l0") || reader.has("bias_hh_l0");
  std::vector<gru_weights<T>> passes;
  for (int layer = 0;; ++layer) {
    const std::string suffix = std::string("_l").append(std::to_string(layer));
    if (!reader.has("weight_ih" + suffix)) break;
    passes.push_back(reader.take_gru(suffix, input, hidden, biased));
    if (bidirectional) passes.push_back(reader.take_gru(suffix + "_reverse", input, hidden, biased));
    input = bidirectional ? 2 * hidden : hidden;
  }
  reader.require_all_taken("a GRU");
  return gru<T>(passes, {.bidirectional = bidirectional});
}

/// An nn.GRUCell, or an nn.GRU of one layer and one direction.
template <detail::real T>
SAMEBITS_PER_BUILD gru_cell<T> load_gru_cell(const safetensors& file, const std::string& module = "") {
  detail::module_reader<T> reader(file, module);
  const std::string suffix = reader.has("weight_ih_l0") ? "_l0" : "";
  const index_t input = reader.size("weight_ih" + suffix, 1);
  const index_t hidden = reader.size("weight_hh" + suffix, 1);
  const gru_weights<T> weights =
      reader.take_gru(suffix, input, hidden, reader.has("bias_ih" + suffix) || reader.has("bias_hh" + suffix));
  reader.require_all_taken("a GRU cell");
  return gru_cell<T>(weights);
}

}  // namespace io
}  // namespace samebits
