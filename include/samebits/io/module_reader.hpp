// The tensors of one module of a safetensors file.
#pragma once

#include <deque>
#include <set>

#include "samebits/io/safetensors_reader.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Reads one module's tensors, and keeps them alive until the layer has packed them.
template <class T>
class module_reader {
 public:
  module_reader(const io::safetensors& file, const std::string& module, io::read_options options)
      : file_(file), options_(options), prefix_(module.empty() || module.ends_with('.') ? module : module + ".") {}

  bool has(const std::string& name) const { return file_.contains(prefix_ + name); }

  index_t size(const std::string& name, std::size_t axis, std::size_t rank = 2) const {
    const std::vector<index_t>& shape = file_.shape(prefix_ + name);
    if (shape.size() != rank) refuse_shape(name, rank == 2 ? "a matrix" : "of " + std::to_string(rank) + " axes");
    return shape[axis];
  }

  const io::array<T>& take(const std::string& name, const std::vector<index_t>& shape, const char* meaning) {
    if (file_.shape(prefix_ + name) != shape) refuse_shape(name, shape_text(shape) + " (" + meaning + ")");
    taken_.insert(prefix_ + name);
    return arrays_.emplace_back(file_.read<T>(prefix_ + name, options_));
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
  io::read_options options_;
  std::string prefix_;
  std::set<std::string> taken_;
  std::deque<io::array<T>> arrays_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
