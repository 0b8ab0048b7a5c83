// Writing safetensors files.
#pragma once

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "samebits/core/checks.hpp"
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
    requires detail::safetensors_format::storable<detail::value_of<const Data>>
  named_tensor(std::string name, const Data& data)
      : name_(std::move(name)),
        dtype_(detail::safetensors_format::dtype_of<detail::value_of<const Data>>()),
        element_bytes_(sizeof(detail::value_of<const Data>)) {
    const auto view = detail::view_of(data);
    detail::argument::check("io::named_tensor", name_.c_str(), view);
    const auto s = detail::as_sequence(view);
    const auto bytes = static_cast<index_t>(element_bytes_);
    const auto in_bytes = [&](index_t size, index_t step) { return size > 1 && !s.empty() ? step * bytes : 0; };
    starts_ = strided(reinterpret_cast<const unsigned char*>(s.data()), s.steps(), s.batch(), s.width(),
                      in_bytes(s.steps(), s.time_step()), in_bytes(s.batch(), s.row_step()),
                      in_bytes(s.width(), s.col_step()));
    if constexpr (std::same_as<Data, array<detail::value_of<const Data>>>) {
      shape_ = data.shape();
    } else {
      const index_t sizes[] = {s.steps(), s.batch(), s.width()};
      shape_.assign(std::end(sizes) - detail::rank_of<detail::view_type<const Data>>, std::end(sizes));
    }
  }

  /// The same elements, in their logical order, under another shape.
  template <class Data>
  named_tensor(std::string name, const Data& data, std::vector<index_t> shape) : named_tensor(std::move(name), data) {
    if (detail::element_count(shape) != detail::element_count(shape_)) {
      detail::refuse("io::named_tensor", "%s has the shape %s, which cannot be written as %s", name_.c_str(),
                     detail::shape_text(shape_).c_str(), detail::shape_text(shape).c_str());
    }
    shape_ = std::move(shape);
  }

 private:
  friend class detail::safetensors_writer;

  std::string name_;
  std::string dtype_;
  std::size_t element_bytes_;
  std::vector<index_t> shape_;
  /// The first byte of each element.
  sequence_view<const unsigned char> starts_;
};

}  // namespace io

class detail::safetensors_writer {
 public:
  safetensors_writer(const std::vector<io::named_tensor>& tensors, const std::map<std::string, std::string>& metadata) {
    order_.reserve(tensors.size());
    for (const io::named_tensor& tensor : tensors) order_.push_back(&tensor);
    // The widest first, so that every tensor is aligned. Then by name, so that equal contents give equal files.
    std::sort(order_.begin(), order_.end(), [](const io::named_tensor* a, const io::named_tensor* b) {
      return a->element_bytes_ != b->element_bytes_ ? a->element_bytes_ > b->element_bytes_ : a->name_ < b->name_;
    });
    describe(metadata);
  }

  void write(const std::filesystem::path& path) const {
    replacing_file file(path);
    std::uint64_t length = header_.size();
    swap_if_big_endian(&length, 1, sizeof length);
    file.write(&length, sizeof length);
    file.write(header_.data(), header_.size());
    for (const io::named_tensor* tensor : order_) write_data(file, *tensor);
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
      if (tensor->shape_.size() > safetensors_format::most_axes)
        refuse(call, "\"%s\" has more than %zu axes", name, safetensors_format::most_axes);
      const std::uint64_t end =
          offset + static_cast<std::uint64_t>(element_count(tensor->shape_)) * tensor->element_bytes_;
      root[tensor->name_] = {{"dtype", tensor->dtype_}, {"shape", tensor->shape_}, {"data_offsets", {offset, end}}};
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

  static void write_data(replacing_file& file, const io::named_tensor& tensor) {
    const std::size_t bytes = tensor.element_bytes_;
    std::vector<unsigned char> buffer(bytes * static_cast<std::size_t>(least(element_count(tensor.shape_), 1 << 16)));
    std::size_t used = 0;
    const auto flush = [&] {
      swap_if_big_endian(buffer.data(), used / bytes, bytes);
      file.write(buffer.data(), std::exchange(used, 0));
    };
    for_each_row(tensor.starts_, [&](const vector_view<const unsigned char>& row) {
      const bool adjacent = row.step() == static_cast<index_t>(bytes);
      for (index_t j = 0; j < row.size();) {
        const index_t count =
            adjacent ? least(row.size() - j, static_cast<index_t>((buffer.size() - used) / bytes)) : 1;
        std::memcpy(&buffer[used], &row[j], static_cast<std::size_t>(count) * bytes);
        used += static_cast<std::size_t>(count) * bytes;
        j += count;
        if (used == buffer.size()) flush();
      }
    });
    flush();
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
