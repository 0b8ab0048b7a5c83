// A layer's settings from another library, as JSON in a safetensors file's metadata. Each must be read or excused.
#pragma once

#include <algorithm>

#include "samebits/io/safetensors_reader.hpp"

namespace samebits::detail {

class layer_settings {
 public:
  /// Those under the metadata's `key`.
  layer_settings(const io::safetensors& file, const std::string& key) : file_(&file), key_(key) {
    const auto found = file.metadata().find(key);
    if (found == file.metadata().end()) {
      refuse_file(file.path(), "has no metadata \"" + key +
                                   "\" with the layer's settings, as examples/weights/export.py writes them; it has " +
                                   listed_keys(file.metadata()));
    }
    // Deeper parts are of no interest, and copying them would recurse.
    values_ = nlohmann::json::parse(
        found->second, [](int depth, auto /*event*/, auto& /*value*/) { return depth < 8; }, false);
    require_object();
  }

  bool has(const char* name) const { return values_.contains(name); }

  /// `Value` is bool, index_t, a string or a vector of strings.
  template <class Value>
  Value take(const char* name, Value otherwise) {
    if (!has(name)) return otherwise;
    const nlohmann::json value = take_json(name);
    bool fits = value.is_array() &&
                std::all_of(value.begin(), value.end(), [](const nlohmann::json& each) { return each.is_string(); });
    if (std::same_as<Value, bool>) fits = value.is_boolean();
    if (std::same_as<Value, index_t>) fits = value.is_number_integer();
    if (std::same_as<Value, std::string>) fits = value.is_string();
    if (!fits) fail(std::string(name) + " is " + value.dump().substr(0, 80) + ", which is not implemented");
    return value.get<Value>();
  }

  /// The object under `name`.
  layer_settings take_inner(const char* name) {
    layer_settings inner = *this;
    inner.values_ = has(name) ? take_json(name) : nlohmann::json();
    inner.require_object();
    return inner;
  }

  bool has_object(const char* name) const { return has(name) && values_[name].is_object(); }

  /// Refuses whatever is left, but for the settings that do not change what a trained layer computes.
  template <class Harmless>
  void require_rest(Harmless harmless) const {
    for (const auto& item : values_.items()) {
      if (!harmless(item.key())) fail("the option " + item.key() + " is not implemented");
    }
  }

  [[noreturn]] void fail(const std::string& cause) const { refuse_file(file_->path(), "\"" + key_ + "\": " + cause); }

 private:
  nlohmann::json take_json(const char* name) {
    nlohmann::json value = std::move(values_[name]);
    values_.erase(name);
    return value;
  }

  void require_object() const {
    if (!values_.is_object()) fail("the settings are not a JSON object");
  }

  const io::safetensors* file_;
  std::string key_;
  nlohmann::json values_;
};

/// The import's refusal, as the file's fault.
template <class Import>
auto imported_from(const layer_settings& settings, Import import) {
#if defined(__cpp_exceptions)
  try {
    return import();
  } catch (const argument_error& error) {
    settings.fail(error.what());
  }
#else
  static_cast<void>(settings);
  return import();
#endif
}

}  // namespace samebits::detail
