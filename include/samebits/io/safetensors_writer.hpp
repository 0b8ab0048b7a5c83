// Writing safetensors files.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "samebits/io/element_source.hpp"
#include "samebits/io/safetensors_header.hpp"

namespace samebits {
namespace detail {
class safetensors_writer;
}

namespace io {

/// A name for data that is to be written. It views the data, and does not copy it.
class named_tensor {
 public:
  /// `data` is a contiguous range, a view of any strides, or an io::array, and gives the shape.
  template <class Data>
    requires detail::storable<detail::value_of<const Data>>
  named_tensor(std::string name, const Data& data)
      : name_(std::move(name)), source_("io::named_tensor", name_.c_str(), data) {}

  /// The same elements, in their logical order, under another shape.
  template <class Data>
  named_tensor(std::string name, const Data& data, std::vector<index_t> shape) : named_tensor(std::move(name), data) {
    source_.reshape("io::named_tensor", name_.c_str(), std::move(shape));
  }

 private:
  friend class detail::safetensors_writer;

  std::string name_;
  detail::element_source source_;
};

}  // namespace io

class detail::safetensors_writer {
 public:
  safetensors_writer(const std::vector<io::named_tensor>& tensors, const std::map<std::string, std::string>& metadata) {
    order_.reserve(tensors.size());
    for (const io::named_tensor& tensor : tensors) order_.push_back(&tensor);
    // The widest first, so that every tensor is aligned. Then by name, so that equal contents give equal files.
    std::sort(order_.begin(), order_.end(), [](const io::named_tensor* a, const io::named_tensor* b) {
      return a->source_.element_bytes != b->source_.element_bytes ? a->source_.element_bytes > b->source_.element_bytes
                                                                  : a->name_ < b->name_;
    });
    describe(metadata);
  }

  void write(const std::filesystem::path& path) const {
    replacing_file file(path);
    std::uint64_t length = header_.size();
    swap_unless_native(false, &length, 1, sizeof length);
    file.write(&length, sizeof length);
    file.write(header_.data(), header_.size());
    for (const io::named_tensor* tensor : order_) tensor->source_.write(file);
    file.commit();
  }

 private:
  static constexpr const char* call = "io::write_safetensors";

  void describe(const std::map<std::string, std::string>& metadata) {
    using nlohmann::json;
    json root = json::object();
    if (!metadata.empty()) root[safetensors_format::metadata_key] = metadata;
    std::uint64_t offset = 0;
    for (const io::named_tensor* tensor : order_) {
      const char* const name = tensor->name_.c_str();
      if (tensor->name_ == safetensors_format::metadata_key) refuse(call, "the format reserves the name %s", name);
      if (root.contains(tensor->name_)) refuse(call, "two tensors are named \"%s\"", name);
      if (tensor->source_.shape.size() > safetensors_format::most_axes)
        refuse(call, "\"%s\" has more than %zu axes", name, safetensors_format::most_axes);
      const std::uint64_t end =
          offset + static_cast<std::uint64_t>(element_count(tensor->source_.shape)) * tensor->source_.element_bytes;
      root[tensor->name_] = {
          {"dtype", tensor->source_.dtype}, {"shape", tensor->source_.shape}, {"data_offsets", {offset, end}}};
      offset = end;
    }
    // The two ways to mend bad UTF-8 agree only if there is none.
    header_ = root.dump(-1, ' ', false, json::error_handler_t::replace);
    if (header_ != root.dump(-1, ' ', false, json::error_handler_t::ignore))
      refuse(call, "a name or the metadata is not valid UTF-8");
    header_.append((8 - header_.size() % 8) % 8, ' ');
    if (header_.size() > safetensors_format::most_header_bytes)
      refuse(call, "the names and metadata take %zu bytes, above the format's limit of 100 MB", header_.size());
  }

  std::vector<const io::named_tensor*> order_;
  std::string header_;
};

namespace io {

/// Afterwards `path` holds the whole new file or, after an error or a crash, what it held before.
inline void write_safetensors(const std::filesystem::path& path, const std::vector<named_tensor>& tensors,
                              const std::map<std::string, std::string>& metadata = {}) {
  detail::safetensors_writer(tensors, metadata).write(path);
}

}  // namespace io
}  // namespace samebits
