// How a model is spread over several safetensors files: the index that lists them, and their numbered names.
#pragma once

#include <charconv>
#include <optional>

#include "samebits/io/safetensors_header.hpp"

namespace samebits::detail::safetensors_format {

inline constexpr std::string_view extension = ".safetensors";

/// As in model.safetensors.index.json, and in model.safetensors.index.fp16.json.
inline bool is_index_name(std::string_view name) {
  return name.ends_with(".json") && name.find(".safetensors.index.") != std::string_view::npos;
}

/// Whatever its name, a safetensors file has a zero among the bytes of its header's length, and JSON has none.
inline bool is_index(const input_file& file) {
  return file.path().extension() == ".json" && file.text(0, 8).find('\0') == std::string::npos;
}

struct shard_index {
  /// Each tensor's shard, as a path within the index's folder.
  std::map<std::string, std::string> shard_of;
  std::set<std::string> shards;
  /// Those of its notes that are text.
  std::map<std::string, std::string> metadata;
};

/// Only the name is judged. A link that the folder's owner has put there is followed, because Hugging Face's cache has
/// nothing else.
inline std::string shard_within_folder(const input_file& index, const std::string& name) {
  const std::filesystem::path given = path_of_text(name);
  const std::filesystem::path path = given.lexically_normal();
  const bool climbs = std::count(given.begin(), given.end(), "..") > 0;
  if (name.empty() || name.find('\0') != std::string::npos || path.has_root_path() || climbs)
    index.refuse("names the shard " + nlohmann::json(name).dump() + ", which is not a file within its folder");
  return text_of_path(path);
}

inline shard_index read_index(const input_file& file) {
  if (file.size() > most_header_bytes)
    file.refuse("is too large for an index of shards, whose limit is " + std::to_string(most_header_bytes) + " bytes");
  const nlohmann::json root = parse_object(file, "the index ", file.text(0, file.size()),
                                           {.depth = 64, .items = SIZE_MAX}, likely_mistake(file));
  const auto listed = root.find("weight_map");
  if (listed == root.end() || !listed->is_object())
    file.refuse("is not an index of shards: it has no object \"weight_map\"");
  shard_index index;
  for (const auto& item : listed->items()) {
    if (!item.value().is_string()) file.refuse("gives tensor \"" + item.key() + "\" no file name");
    index.shard_of[item.key()] = *index.shards.insert(shard_within_folder(file, item.value().get<std::string>())).first;
  }
  if (const auto notes = root.find("metadata"); notes != root.end() && notes->is_object()) {
    for (const auto& note : notes->items()) {
      if (note.value().is_string()) index.metadata.emplace(note.key(), note.value().get<std::string>());
    }
  }
  return index;
}

/// A name such as model-00002-of-00005.safetensors.
class numbered_name {
 public:
  static std::optional<numbered_name> of(std::string_view name) {
    if (!name.ends_with(extension)) return {};
    name.remove_suffix(extension.size());
    const auto take_digits_after = [&](std::string_view mark) {
      const std::string_view digits = name.substr(name.find_last_not_of("0123456789") + 1);
      name.remove_suffix(digits.size());
      // With fewer digits, as in fold-1-of-5, the files are more likely to be models of their own.
      if (digits.size() < 5 || digits.size() > 9 || !name.ends_with(mark)) return std::string_view();
      name.remove_suffix(mark.size());
      return digits;
    };
    const std::string_view total = take_digits_after("-of-");
    const std::string_view own = total.empty() ? total : take_digits_after("-");
    if (own.empty()) return {};
    numbered_name found;
    found.stem_ = name;
    found.digits_ = own.size();
    found.ending_.append("-of-").append(total).append(extension);
    std::from_chars(total.data(), total.data() + total.size(), found.total_);
    return found;
  }

  int total() const { return total_; }

  std::string with_number(int number) const {
    std::string digits = std::to_string(number);
    if (digits.size() < digits_) digits.insert(0, digits_ - digits.size(), '0');
    return stem_ + "-" + digits + ending_;
  }

  /// What the writers of such shards call their index. The stem may end in a variant, as model.fp16 does.
  std::vector<std::string> index_names() const {
    const std::filesystem::path stem = path_of_text(stem_);
    return {stem_ + ".safetensors.index.json",
            text_of_path(stem.stem()) + ".safetensors.index" + text_of_path(stem.extension()) + ".json"};
  }

 private:
  std::string stem_;
  std::string ending_;
  std::size_t digits_ = 0;
  int total_ = 0;
};

}  // namespace samebits::detail::safetensors_format
