// The tensors of a model, whether it is given as one safetensors file, as an index of shards, or as a folder.
#pragma once

#include <deque>
#include <mutex>

#include "samebits/io/shard_index.hpp"

namespace samebits::detail {

/// The keys of a map, for an error.
template <class Map>
std::string listed_keys(const Map& all) {
  constexpr std::size_t most_listed = 40;
  std::string listed = all.empty() ? "none" : "";
  std::size_t count = 0;
  for (auto at = all.begin(); at != all.end() && count < most_listed; ++at)
    listed.append(count++ > 0 ? ", " : "").append(at->first);
  return all.size() > most_listed ? listed + " and " + std::to_string(all.size() - most_listed) + " more" : listed;
}

/// Threads may share it.
class stored_model {
 public:
  using texts = std::map<std::string, std::string>;

  struct tensor {
    const input_file* file;
    stored_array stored;
  };

  /// What the rest of a model holds, when one of its shards was opened alone.
  struct other_shards {
    /// Each tensor's shard.
    texts shard_of;
    texts metadata;
    /// What to open for the whole model.
    std::string whole;
    /// A shard that is not there, if no index tells what it holds.
    std::string missing;
  };

  /// A file, an index or a folder.
  explicit stored_model(const std::filesystem::path& path) : path_(path) {
    // libstdc++ multiplies by 1.5 to grow a path, which would spring a caller's trap on inexact results.
    const fp_mode_guard mode;
    std::error_code unknown;
    if (std::filesystem::is_directory(path, unknown)) {
      add_folder();
    } else if (input_file file(path); safetensors_format::is_index(file)) {
      add_indexed(safetensors_format::read_index(file), file.path());
    } else {
      add(std::move(file));
      lone_file_ = std::filesystem::absolute(path, unknown);
    }
  }

  /// That file, and no other.
  explicit stored_model(input_file file) : path_(file.path()) { add(std::move(file)); }

  const std::filesystem::path& path() const { return path_; }
  const texts& metadata() const { return metadata_; }
  const std::map<std::string, tensor>& tensors() const { return tensors_; }

  const tensor& find(const std::string& name) const {
    const auto found = tensors_.find(name);
    if (found == tensors_.end()) refuse_file(path_, "has no tensor \"" + name + "\"; it has " + listed_keys(tensors_));
    return found->second;
  }

  /// It is looked for on first use, because reading tensors by their names does not depend on it.
  const other_shards& rest() const {
    const std::scoped_lock lock(mutex_);
    if (!rest_) rest_ = find_rest();
    return *rest_;
  }

 private:
  static bool is_absent(const std::filesystem::path& path) {
    std::error_code error;
    return !std::filesystem::exists(path, error);
  }

  void add(input_file opened) {
    const input_file& file = files_.emplace_back(std::move(opened));
    safetensors_format::header header = safetensors_format::read_header(file);
    for (auto& [name, entry] : header.tensors) {
      stored_array stored = {"tensor \"" + name + "\" ", entry.dtype, std::move(entry.shape),
                             header.data_start + entry.begin};
      const auto [place, is_new] = tensors_.emplace(name, tensor{&file, std::move(stored)});
      if (!is_new) {
        refuse_file(path_, "has tensor \"" + name + "\" twice: in " +
                               text_of_path(place->second.file->path().filename()) + " and in " +
                               text_of_path(file.path().filename()));
      }
    }
    add_metadata(header.metadata);
  }

  /// A key on which the shards disagree describes a shard and not the model, and is left out.
  void add_metadata(const texts& more) {
    for (const auto& [key, value] : more) {
      if (disputed_.contains(key) || metadata_.emplace(key, value).first->second == value) continue;
      metadata_.erase(key);
      disputed_.insert(key);
    }
  }

  void add_indexed(const safetensors_format::shard_index& index, const std::filesystem::path& index_path) {
    std::map<std::string, const input_file*> opened;
    for (const std::string& shard : index.shards) {
      add(input_file(index_path.parent_path() / path_of_text(shard)));
      opened[shard] = &files_.back();
    }
    for (const auto& [name, shard] : index.shard_of) {
      const auto found = tensors_.find(name);
      if (found == tensors_.end() || found->second.file != opened[shard])
        refuse_file(index_path,
                    std::string("places tensor \"").append(name + "\" in ").append(shard + ", which lacks it"));
    }
    add_metadata(index.metadata);
  }

  /// Calls `visit` with the path of each shard of the set, until one is absent. Returns the name of that one, or "".
  template <class Visit>
  static std::string for_each_shard(const std::filesystem::path& folder, const safetensors_format::numbered_name& set,
                                    Visit visit) {
    // Some models count from 0, up to the same total.
    for (int number = is_absent(folder / path_of_text(set.with_number(0))) ? 1 : 0; number <= set.total(); ++number) {
      if (is_absent(folder / path_of_text(set.with_number(number)))) return set.with_number(number);
      visit(folder / path_of_text(set.with_number(number)));
    }
    return "";
  }

  /// The folder's indexes, the files that they do not list, and the first shard of each set that they do not list.
  std::map<std::string, std::optional<safetensors_format::shard_index>> models_in_folder() const {
    std::map<std::string, std::optional<safetensors_format::shard_index>> models;
    std::set<std::string> unlisted;
    std::error_code error;
    for (std::filesystem::directory_iterator at(path_, error), end; !error && at != end; at.increment(error)) {
      const std::string name = text_of_path(at->path().filename());
      // Such as the ._model.safetensors that macOS leaves on other file systems.
      if (name.starts_with('.')) continue;
      if (name.ends_with(safetensors_format::extension)) unlisted.insert(name);
      if (safetensors_format::is_index_name(name))
        models[name] = safetensors_format::read_index(input_file(at->path()));
    }
    if (error) refuse_file(path_, "cannot be listed: " + error.message());
    for (const auto& [name, index] : models) {
      if (index) std::erase_if(unlisted, [&shards = index->shards](const auto& file) { return shards.contains(file); });
    }
    for (const std::string& name : unlisted) {
      const auto set = safetensors_format::numbered_name::of(name);
      models[set ? set->with_number(1) : name];
    }
    return models;
  }

  void add_folder() {
    const auto models = models_in_folder();
    if (models.empty()) refuse_file(path_, "is a folder with no .safetensors file, and no index of such files");
    if (models.size() > 1)
      refuse_file(path_, "is a folder with more than one model, so name the one to open: " + listed_keys(models));
    const auto& [name, index] = *models.begin();
    if (index) return add_indexed(*index, path_ / path_of_text(name));
    const auto set = safetensors_format::numbered_name::of(name);
    if (!set) return add(input_file(path_ / path_of_text(name)));
    const std::string missing = for_each_shard(path_, *set, [&](const auto& shard) { add(input_file(shard)); });
    if (!missing.empty()) refuse_file(path_, "lacks the shard " + missing);
  }

  other_shards find_rest() const {
    if (lone_file_.empty()) return {};
    const fp_mode_guard mode;
    other_shards incomplete;
    // A link may have the shard's name, as in Hugging Face's cache, or may lead to the file that has it.
    for (const std::filesystem::path& place : chain_of_links(lone_file_)) {
      other_shards found = rest_beside(place);
      if (found.whole.empty()) continue;
      if (found.missing.empty()) return found;
      incomplete = std::move(found);
    }
    return incomplete;
  }

  /// It goes by names. Listing the folder for each file that is opened would take quadratic time.
  static other_shards rest_beside(const std::filesystem::path& shard) {
    const std::string name = text_of_path(shard.filename());
    const auto set = safetensors_format::numbered_name::of(name);
    std::vector<std::string> indexes = set ? set->index_names() : std::vector<std::string>();
    indexes.emplace_back("model.safetensors.index.json");
    for (const std::string& index_name : indexes) {
      const std::filesystem::path index_path = shard.parent_path() / path_of_text(index_name);
      if (is_absent(index_path)) continue;
      safetensors_format::shard_index index = safetensors_format::read_index(input_file(index_path));
      if (!index.shards.contains(name)) continue;
      std::erase_if(index.shard_of, [&](const auto& placed) { return placed.second == name; });
      return {std::move(index.shard_of), std::move(index.metadata), text_of_path(index_path), ""};
    }
    other_shards rest;
    if (!set) return rest;
    rest.whole = text_of_path(shard.parent_path());
    rest.missing = for_each_shard(shard.parent_path(), *set, [&](const std::filesystem::path& other) {
      if (text_of_path(other.filename()) == name) return;
      const safetensors_format::header header = safetensors_format::read_header(input_file(other));
      for (const auto& entry : header.tensors) rest.shard_of[entry.first] = text_of_path(other.filename());
    });
    return rest;
  }

  std::filesystem::path path_;
  /// Absolute, so that it outlasts a change of the working folder. Empty if the whole model is known to be open.
  std::filesystem::path lone_file_;
  std::deque<input_file> files_;
  std::map<std::string, tensor> tensors_;
  texts metadata_;
  std::set<std::string> disputed_;
  mutable std::mutex mutex_;
  mutable std::optional<other_shards> rest_;
};

}  // namespace samebits::detail
