// A Llama-family model with bfloat16 weights and float activations, on the public headers.
#pragma once

#include <samebits/io/safetensors.hpp>
#include <samebits/key_value_cache.hpp>
#include <samebits/linear.hpp>
#include <samebits/math.hpp>
#include <samebits/rotary.hpp>
#include <samebits/rows.hpp>
#include <span>

#include "llama_settings.hpp"

namespace language {

namespace sb = samebits;
using weight = sb::bfloat16;

class llama {
 public:
  struct layer {
    sb::io::array<float> attention_norm;
    /// The queries, keys and values in one product, and likewise the gates and what they multiply.
    sb::linear<weight> into_heads;
    sb::linear<weight> from_heads;
    sb::io::array<float> inner_norm;
    sb::linear<weight> into_inner;
    sb::linear<weight> from_inner;
  };

  explicit llama(const std::filesystem::path& folder) : settings(read_llama_settings(folder / "config.json")) {
    const llama_settings& s = settings;
    const sb::io::safetensors file(folder);
    std::set<std::string> unread;
    for (const std::string& name : file.names()) unread.insert(name);
    const auto checked = [&](const std::string& name, const std::vector<index_t>& shape) {
      if (file.shape(name) != shape) throw std::invalid_argument(name + " has another shape than config.json gives it");
      unread.erase(name);
      return name;
    };
    const auto norm = [&](const std::string& name) { return file.read<float>(checked(name + ".weight", {s.width})); };
    const auto matrix = [&](const std::string& name, index_t rows, index_t cols) {
      return file.read<weight>(checked(name + ".weight", {rows, cols}));
    };
    const auto stacked = [&](const std::string& prefix, std::initializer_list<std::pair<const char*, index_t>> parts,
                             index_t cols) {
      std::vector<weight> all;
      for (const auto& [name, rows] : parts) {
        const auto part = matrix(prefix + name, rows, cols);
        all.insert(all.end(), part.begin(), part.end());
      }
      return sb::linear<weight>(sb::row_major(all.data(), std::ssize(all) / cols, cols));
    };

    // The largest go first, while there is room for their unpacked copies.
    embeddings = sb::linear<weight>(matrix("model.embed_tokens", s.vocabulary, s.width).matrix());
    head = s.ties_embeddings ? embeddings : sb::linear<weight>(matrix("lm_head", s.vocabulary, s.width).matrix());
    const index_t queries = s.heads * s.head_width;
    const index_t keys = s.key_heads * s.head_width;
    for (index_t i = 0; i < s.layers; ++i) {
      const std::string at = "model.layers." + std::to_string(i) + ".";
      layers.push_back({norm(at + "input_layernorm"),
                        stacked(at + "self_attn.", {{"q_proj", queries}, {"k_proj", keys}, {"v_proj", keys}}, s.width),
                        stacked(at + "self_attn.", {{"o_proj", s.width}}, queries),
                        norm(at + "post_attention_layernorm"),
                        stacked(at + "mlp.", {{"gate_proj", s.inner_width}, {"up_proj", s.inner_width}}, s.width),
                        stacked(at + "mlp.", {{"down_proj", s.width}}, s.inner_width)});
    }
    last_norm = norm("model.norm");
    unread.erase("lm_head.weight");
    if (!unread.empty())
      throw std::invalid_argument("the weights hold " + *unread.begin() + ", which is not implemented");
    frequencies.resize(static_cast<std::size_t>(s.head_width / 2));
    sb::rotary_frequencies(s.rotary_base, frequencies);
  }

  const llama_settings settings;
  std::vector<layer> layers;
  /// Where they are tied, the two share their memory.
  sb::linear<weight> embeddings{sb::matrix_view<const weight>()};
  sb::linear<weight> head = embeddings;
  sb::io::array<float> last_norm{std::vector<index_t>{0}};
  std::vector<float> frequencies;
};

/// A batch of texts under way, whose keys and values are kept as `Stored`.
template <class Stored = float>
class decoder {
 public:
  decoder(const llama& model, const sb::context& ctx, index_t batch, index_t capacity) : model_(model), ctx_(ctx) {
    const llama_settings& s = model.settings;
    if (capacity > s.most_tokens) {
      throw std::invalid_argument("the text needs " + std::to_string(capacity) + " tokens, but the model takes " +
                                  std::to_string(s.most_tokens));
    }
    for (index_t i = 0; i < s.layers; ++i)
      caches_.emplace_back(sb::key_value_cache_options{batch, capacity, s.key_heads, s.head_width});
  }

  index_t length(index_t text = 0) const { return caches_[0].length(text); }

  void truncate(index_t text, index_t length) {
    for (auto& cache : caches_) cache.truncate(text, length);
  }

  /// Takes `counts[i]` more tokens of text `i`, text after text. It returns the logits of the last `wanted` of them.
  sb::matrix_view<const float> feed(std::span<const index_t> tokens, std::span<const index_t> counts, index_t wanted) {
    const llama_settings& s = model_.settings;
    const auto x = rows_in(states_, std::ssize(tokens), s.width);
    for (index_t i = 0; const index_t token : tokens) {
      if (token < 0 || token >= s.vocabulary) {
        throw std::invalid_argument("token " + std::to_string(token) + " is out of range: the vocabulary has " +
                                    std::to_string(s.vocabulary));
      }
      model_.embeddings.copy_row(token, x.row(i++));
    }
    positions_.clear();
    for (index_t text = 0; const index_t count : counts) {
      for (index_t i = 0; i < count; ++i) positions_.push_back(length(text) + i);
      ++text;
    }
    for (std::size_t i = 0; i < caches_.size(); ++i) {
      add_attention(model_.layers[i], caches_[i], counts, x);
      add_inner(model_.layers[i], x);
    }
    const auto logits = rows_in(logits_, wanted, s.vocabulary);
    model_.head(ctx_, normalized(x.slice_rows(x.rows() - wanted, wanted), model_.last_norm), logits);
    return logits;
  }

  /// For a batch of one.
  sb::matrix_view<const float> feed(std::span<const index_t> tokens, index_t wanted) {
    return feed(tokens, std::array{std::ssize(tokens)}, wanted);
  }

 private:
  using matrix = sb::matrix_view<float>;

  /// A stride of whole cache lines, and of an odd number of them, spreads the rows over the cache's sets.
  static matrix rows_in(std::vector<float>& memory, index_t rows, index_t cols) {
    const index_t step = ((cols + 15) / 16 | 1) * 16;
    memory.resize(std::max(memory.size(), static_cast<std::size_t>(rows * step + 16)));
    const auto misalignment = reinterpret_cast<std::uintptr_t>(memory.data()) / sizeof(float) % 16;
    return sb::strided(memory.data() + (16 - misalignment), rows, cols, step, 1);
  }

  matrix normalized(matrix x, const sb::io::array<float>& scales) {
    const matrix y = rows_in(narrow_, x.rows(), x.cols());
    sb::rms_norm(ctx_, x, y, {.weight = scales, .epsilon = model_.settings.epsilon});
    return y;
  }

  void add_product(const sb::linear<weight>& layer, matrix from, matrix x) {
    const matrix change = rows_in(narrow_, x.rows(), x.cols());
    layer(ctx_, from, change);
    sb::add(ctx_, x, change, x);
  }

  void add_attention(const llama::layer& layer, sb::key_value_cache<Stored>& cache, std::span<const index_t> counts,
                     matrix x) {
    const llama_settings& s = model_.settings;
    const index_t queries = s.heads * s.head_width;
    const index_t keys = s.key_heads * s.head_width;
    const matrix room = rows_in(wide_, x.rows(), 2 * (queries + keys));
    const matrix turned = room.slice_cols(0, queries + keys);
    const matrix attended = room.slice_cols(queries + 2 * keys, queries);
    layer.into_heads(ctx_, normalized(x, layer.attention_norm), room.slice_cols(0, queries + 2 * keys));
    sb::rotary(ctx_, turned, positions_, model_.frequencies, turned, {.heads = s.heads + s.key_heads});
    cache.append(ctx_, room.slice_cols(queries, keys), room.slice_cols(queries + keys, keys), counts);
    cache.attend(ctx_, room.slice_cols(0, queries), attended, {.counts = counts, .window = s.window});
    add_product(layer.from_heads, attended, x);
  }

  void add_inner(const llama::layer& layer, matrix x) {
    const index_t inner = model_.settings.inner_width;
    const matrix both = rows_in(wide_, x.rows(), 2 * inner);
    const matrix gates = both.slice_cols(0, inner);
    layer.into_inner(ctx_, normalized(x, layer.inner_norm), both);
    sb::silu(ctx_, gates, gates);
    sb::multiply(ctx_, gates, both.slice_cols(inner, inner), gates);
    add_product(layer.from_inner, gates, x);
  }

  const llama& model_;
  sb::context ctx_;
  std::vector<sb::key_value_cache<Stored>> caches_;
  std::vector<index_t> positions_;
  std::vector<float> states_;
  std::vector<float> narrow_;
  std::vector<float> wide_;
  std::vector<float> logits_;
};

}  // namespace language
