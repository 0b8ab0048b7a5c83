// The g2p-en pronunciation model: a GRU that reads a word's letters, and one that writes its phonemes.
#pragma once

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <samebits/io/safetensors.hpp>
#include <samebits/samebits.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace example {

namespace sb = samebits;

/// The lines of a text file, without carriage returns, a byte-order mark or empty lines at the end.
inline std::vector<std::string> read_lines(const std::filesystem::path& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error(path.string() + ": cannot be opened");
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(lines.empty() && line.starts_with("\xef\xbb\xbf") ? line.substr(3) : line);
  }
  while (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

/// Symbols, one a line, and the embedding of each.
class alphabet {
 public:
  alphabet(std::filesystem::path path, sb::io::array<float> embeddings, sb::index_t width)
      : path_(std::move(path)), symbols_(read_lines(path_)), embeddings_(std::move(embeddings)) {
    if (embeddings_.shape() != std::vector<sb::index_t>{size(), width}) {
      throw std::runtime_error(path_.string() + ": has " + std::to_string(size()) +
                               " symbols, which does not match the model's embedding");
    }
  }

  sb::index_t size() const { return static_cast<sb::index_t>(symbols_.size()); }
  const std::string& operator[](sb::index_t index) const { return symbols_[static_cast<std::size_t>(index)]; }

  sb::index_t find(const std::string& symbol, const std::string& context = "") const {
    const auto found = std::find(symbols_.begin(), symbols_.end(), symbol);
    if (found == symbols_.end())
      throw std::runtime_error(path_.string() + ": has no symbol \"" + symbol + "\"" + context);
    return found - symbols_.begin();
  }

  void embed(sb::index_t index, sb::vector_view<float> to) const {
    std::copy_n(embeddings_.matrix().row(index).data(), to.size(), to.data());
  }

 private:
  std::filesystem::path path_;
  std::vector<std::string> symbols_;
  sb::io::array<float> embeddings_;
};

struct pronunciation {
  std::string phonemes;
  /// Of every score that the decoder gave the word.
  std::uint64_t digest = 0;

  bool operator==(const pronunciation&) const = default;
};

class pronouncer {
 public:
  /// `folder` holds model.safetensors, graphemes.txt and phonemes.txt.
  explicit pronouncer(const std::filesystem::path& folder)
      : pronouncer(folder, sb::io::safetensors(folder / "model.safetensors")) {}

  /// All the words as one batch.
  std::vector<pronunciation> operator()(const sb::context& ctx, std::span<const std::string> words) const {
    std::vector<float> state(words.size() * static_cast<std::size_t>(encoder_.hidden_size()), 0.0F);
    const auto h = sb::time_major(state.data(), 1, words.size(), encoder_.hidden_size());
    encode(ctx, words, h);
    return decode(ctx, h.step(0));
  }

 private:
  static constexpr int most_phonemes = 20;

  pronouncer(const std::filesystem::path& folder, const sb::io::safetensors& file)
      : encoder_(sb::io::load_gru<float>(file, "encoder")),
        decoder_(sb::io::load_gru_cell<float>(file, "decoder")),
        scorer_(sb::io::load_linear<float>(file, "fc")),
        letters_(folder / "graphemes.txt", file.read<float>("encoder_embedding.weight"), encoder_.input_size()),
        phonemes_(folder / "phonemes.txt", file.read<float>("decoder_embedding.weight"), decoder_.input_size()) {}

  /// The words differ in length, so each row has its own.
  void encode(const sb::context& ctx, std::span<const std::string> words, sb::sequence_view<float> h) const {
    std::vector<std::size_t> lengths;
    std::size_t steps = 0;
    for (const std::string& word : words) steps = std::max(steps, lengths.emplace_back(word.size() + 1));
    std::vector<float> embedded(words.size() * steps * static_cast<std::size_t>(encoder_.input_size()));
    const auto x = sb::batch_major(embedded.data(), words.size(), steps, encoder_.input_size());
    for (std::size_t row = 0; row < words.size(); ++row) {
      const std::string& word = words[row];
      for (std::size_t t = 0; t < word.size(); ++t) {
        const auto byte = static_cast<unsigned char>(word[t]);
        const std::string letter = byte < 128 ? std::string(1, static_cast<char>(std::tolower(byte))) : word.substr(t);
        letters_.embed(letters_.find(letter, ", which is in \"" + word + "\""), x.step(t).row(row));
      }
      letters_.embed(letters_.find("</s>"), x.step(word.size()).row(row));
    }
    encoder_(ctx, x, h, {.lengths = lengths});
  }

  /// Each step's best phoneme is the next step's input.
  std::vector<pronunciation> decode(const sb::context& ctx, sb::matrix_view<float> h) const {
    const auto batch = static_cast<std::size_t>(h.rows());
    const sb::index_t end = phonemes_.find("</s>");
    std::vector<sb::index_t> latest(batch, phonemes_.find("<s>"));
    std::vector<pronunciation> results(batch);
    sb::io::array<float> x({h.rows(), decoder_.input_size()});
    sb::io::array<float> scores({h.rows(), phonemes_.size()});
    for (int step = 0; step < most_phonemes && std::count(latest.begin(), latest.end(), end) < h.rows(); ++step) {
      for (std::size_t row = 0; row < batch; ++row) phonemes_.embed(latest[row], x.matrix().row(row));
      decoder_.step(ctx, x.matrix(), h);
      scorer_(ctx, h, scores.matrix());
      for (std::size_t row = 0; row < batch; ++row) {
        if (latest[row] == end) continue;
        const auto own = scores.matrix().row(row);
        latest[row] = std::max_element(own.data(), own.data() + own.size()) - own.data();
        results[row].digest += sb::digest(own, static_cast<std::uint64_t>(step * own.size()));
        if (latest[row] != end) results[row].phonemes.append(step > 0 ? " " : "").append(phonemes_[latest[row]]);
      }
    }
    return results;
  }

  sb::gru<float> encoder_;
  sb::gru_cell<float> decoder_;
  sb::linear<float> scorer_;
  alphabet letters_;
  alphabet phonemes_;
};

}  // namespace example
