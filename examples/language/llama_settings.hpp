// The config.json of a Llama-family model from Hugging Face.
#pragma once

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>
#include <samebits/context.hpp>
#include <set>

namespace language {

using samebits::index_t;

struct llama_settings {
  index_t vocabulary;
  index_t width;
  index_t inner_width;
  index_t layers;
  index_t heads;
  index_t key_heads;
  index_t head_width;
  index_t most_tokens;
  std::optional<index_t> window;
  float epsilon;
  float rotary_base;
  bool ties_embeddings;
  std::set<index_t> end_tokens;
};

/// An option that would change the logits, and that the model lacks, is refused by name.
inline llama_settings read_llama_settings(const std::filesystem::path& path) try {
  using nlohmann::json;
  std::ifstream file(path);
  if (!file) throw std::invalid_argument("it cannot be opened");
  json config = json::parse(file);
  const auto require_among = [](const json& all, const char* name, const json& allowed) {
    if (all.contains(name) && !all[name].is_null() && std::ranges::find(allowed, all[name]) == allowed.end())
      throw std::invalid_argument(std::string(name) + " is " + all[name].dump() + ", which is not implemented");
  };
  require_among(config, "model_type", {"llama", "mistral"});
  require_among(config, "hidden_act", json::array({"silu"}));
  for (const char* name : {"attention_bias", "mlp_bias", "rope_interleaved", "rope_scaling", "quantization_config"})
    require_among(config, name, json::array({false}));
  // Newer files gather the rotary options here.
  const json rotary = config["rope_parameters"].is_object() ? config["rope_parameters"] : config;
  require_among(rotary, "rope_type", json::array({"default"}));
  require_among(rotary, "partial_rotary_factor", json::array({1}));

  const auto size = [&](const char* name, std::optional<index_t> otherwise = {}) {
    if (config[name].is_null() && otherwise) return *otherwise;
    if (!config[name].is_number_integer() || config[name] < 1 || config[name] > 1 << 24)
      throw std::invalid_argument(std::string(name) + " is " + config[name].dump() + ", but must be from 1 to 2^24");
    return config[name].get<index_t>();
  };
  const index_t heads = size("num_attention_heads");
  const bool has_window = config["model_type"] == "mistral" && !config["sliding_window"].is_null();
  const json ends = config["eos_token_id"];
  llama_settings settings = {size("vocab_size"),
                             size("hidden_size"),
                             size("intermediate_size"),
                             size("num_hidden_layers"),
                             heads,
                             size("num_key_value_heads", heads),
                             size("head_dim", size("hidden_size") / heads),
                             size("max_position_embeddings"),
                             has_window ? std::optional(size("sliding_window")) : std::nullopt,
                             config.value("rms_norm_eps", 1e-6F),
                             rotary.value("rope_theta", 10000.0F),
                             config.value("tie_word_embeddings", false),
                             (ends.is_number() ? json::array({ends})
                              : ends.is_null() ? json::array()
                                               : ends)
                                 .get<std::set<index_t>>()};
  if (heads % settings.key_heads != 0)
    throw std::invalid_argument("num_key_value_heads must divide num_attention_heads");
  return settings;
} catch (const std::exception& error) {
  throw std::invalid_argument(path.string() + ": " + error.what());
}

}  // namespace language
