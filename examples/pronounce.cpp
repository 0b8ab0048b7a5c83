// Pronounces words with a trained model, one at a time and in ragged batches.
// Exits with 1 if any score differs in any bit.
#include <cinttypes>
#include <cstdio>

#include "pronouncer.hpp"

namespace {

int pronounce(const std::filesystem::path& folder, const std::vector<std::string>& words) {
  const example::pronouncer model(folder);
  const samebits::context ctx;
  const auto in_batches_of = [&](std::size_t batch) {
    std::vector<example::pronunciation> all;
    for (std::size_t first = 0; first < words.size(); first += batch) {
      const auto some = model(ctx, std::span(words).subspan(first, std::min(batch, words.size() - first)));
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  };

  const auto alone = in_batches_of(1);
  std::printf("%-20s %-16s  %s\n", "word", "digest of scores", "phonemes");
  for (std::size_t i = 0; i < words.size(); ++i)
    std::printf("%-20s %016" PRIx64 "  %s\n", words[i].c_str(), alone[i].digest, alone[i].phonemes.c_str());
  std::printf("\n");

  int total = 0;
  for (const std::size_t batch : {std::size_t{2}, std::size_t{7}, words.size()}) {
    const auto batched = in_batches_of(batch);
    int differing = 0;
    for (std::size_t i = 0; i < words.size(); ++i) differing += batched[i] == alone[i] ? 0 : 1;
    std::printf("in batches of %zu: %d of %zu words have a score that differs\n", batch, differing, words.size());
    total += differing;
  }
  return total == 0 ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) {
    std::fprintf(stderr,
                 "usage: examples/run pronounce FOLDER [WORD...]\nFOLDER holds model.safetensors, graphemes.txt and "
                 "phonemes.txt: see docs/weights.md\n");
    return 2;
  }
  std::vector<std::string> words(argv + 2, argv + argc);
  if (words.empty())
    words = {"a", "same", "bits", "everywhere", "reproducible", "ox", "kernel", "invariance", "arithmetic"};
  return pronounce(argv[1], words);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
