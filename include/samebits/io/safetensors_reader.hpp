// Reading safetensors files.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "samebits/io/safetensors_header.hpp"

namespace samebits::io {

/// An open file. Opening checks the whole header against the file's size, and tensors are read when asked for.
/// Threads may share it. Every fault is a file_error.
///
/// Limits: a header of 100 MB, and 64 axes a tensor.
class safetensors {
 public:
  explicit safetensors(const std::filesystem::path& path)
      : file_(path), header_(detail::safetensors_format::read_header(file_)) {}

  const std::filesystem::path& path() const { return file_.path(); }
  const std::map<std::string, std::string>& metadata() const { return header_.metadata; }
  bool contains(const std::string& name) const { return header_.tensors.contains(name); }
  const std::vector<index_t>& shape(const std::string& name) const { return find(name).shape; }
  /// As the format spells it: "F32", "I64", and so on.
  const std::string& dtype(const std::string& name) const { return find(name).dtype; }

  /// Sorted.
  std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(header_.tensors.size());
    for (const auto& tensor : header_.tensors) all.push_back(tensor.first);
    return all;
  }

  /// `T` is float, double or an integer type, and must be the stored type: nothing is converted.
  template <detail::safetensors_format::storable T>
  array<T> read(const std::string& name) const {
    const entry& stored = find(name);
    const std::string wanted = detail::safetensors_format::dtype_of<T>();
    if (stored.dtype != wanted)
      file_.refuse("tensor \"" + name + "\" is " + stored.dtype + ", but was read as " + wanted);
    array<T> values(stored.shape);
    file_.read(header_.data_start + stored.begin, values.data(), values.size() * sizeof(T));
    detail::swap_if_big_endian(values.data(), values.size(), sizeof(T));
    return values;
  }

 private:
  using entry = detail::safetensors_format::tensor_entry;

  const entry& find(const std::string& name) const {
    const auto found = header_.tensors.find(name);
    if (found != header_.tensors.end()) return found->second;
    constexpr std::size_t most_listed = 40;
    const std::vector<std::string> all = names();
    std::string listed = all.empty() ? "none" : "";
    for (std::size_t i = 0; i < all.size() && i < most_listed; ++i) listed.append(i > 0 ? ", " : "").append(all[i]);
    if (all.size() > most_listed) listed += " and " + std::to_string(all.size() - most_listed) + " more";
    file_.refuse("has no tensor \"" + name + "\"; it has " + listed);
  }

  detail::input_file file_;
  detail::safetensors_format::header header_;
};

}  // namespace samebits::io
