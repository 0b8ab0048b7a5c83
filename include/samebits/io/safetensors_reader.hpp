// Reading safetensors files.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "samebits/io/safetensors_header.hpp"

namespace samebits::detail {

template <class Map>
std::string listed_keys(const Map& all) {
  constexpr std::size_t most_listed = 40;
  std::string listed = all.empty() ? "none" : "";
  std::size_t count = 0;
  for (auto at = all.begin(); at != all.end() && count < most_listed; ++at)
    listed.append(count++ > 0 ? ", " : "").append(at->first);
  return all.size() > most_listed ? listed + " and " + std::to_string(all.size() - most_listed) + " more" : listed;
}

}  // namespace samebits::detail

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

  /// `T` is the stored integer type, or float or double. A narrower floating-point type widens exactly.
  template <detail::storable T>
  array<T> read(const std::string& name, read_options options = {}) const {
    const entry& stored = find(name);
    return detail::read_elements<T>(
        file_, {"tensor \"" + name + "\" ", stored.dtype, stored.shape, header_.data_start + stored.begin}, options);
  }

 private:
  using entry = detail::safetensors_format::tensor_entry;

  const entry& find(const std::string& name) const {
    const auto found = header_.tensors.find(name);
    if (found != header_.tensors.end()) return found->second;
    file_.refuse("has no tensor \"" + name + "\"; it has " + detail::listed_keys(header_.tensors));
  }

  detail::input_file file_;
  detail::safetensors_format::header header_;
};

}  // namespace samebits::io
