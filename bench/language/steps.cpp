// Times the language example once for each line of standard input: "prompt|decode THREADS TOKENS", or "read THREADS 0".
// It answers in tokens, or in bytes of the weights, for each second. Keys and values are float16, as in llama.cpp.
#include <chrono>
#include <iostream>
#include <numeric>
#include <samebits/sum.hpp>

#include "../../examples/language/llama.hpp"

namespace {

using namespace language;

template <class Work>
double seconds_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Of a buffer as large as the weights, which no cache holds either.
double bytes_per_second(const sb::context& ctx, const std::filesystem::path& folder) {
  const std::vector<float> all(std::filesystem::file_size(folder / "model.safetensors") / sizeof(float), 1);
  double best = 0;
  for (int turn = 0; turn < 5; ++turn)
    best = std::max(best, static_cast<double>(all.size() * sizeof(float)) / seconds_of([&] { sb::sum(ctx, all); }));
  return best;
}

double tokens_per_second(const llama& model, const sb::context& ctx, bool decodes, index_t count) {
  constexpr index_t steps = 32;
  constexpr index_t chunk = 512;
  std::vector<index_t> tokens(static_cast<std::size_t>(count));
  std::iota(tokens.begin(), tokens.end(), 100);
  decoder<sb::float16> run(model, ctx, 1, count + steps);
  const auto feed_prompt = [&] {
    run.truncate(0, 0);
    for (index_t first = 0; first < count; first += chunk)
      run.feed({tokens.data() + first, static_cast<std::size_t>(std::min(chunk, count - first))}, 1);
  };
  feed_prompt();
  if (!decodes) return static_cast<double>(count) / seconds_of(feed_prompt);
  return steps / seconds_of([&] {
           for (index_t step = 0; step < steps; ++step) run.feed(std::array{step}, 1);
         });
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: language_steps FOLDER");
  const llama model(argv[1]);
  std::string work;
  int threads = 0;
  for (index_t count = 0; std::cin >> work >> threads >> count;) {
    const sb::context ctx({.threads = threads});
    std::cout << (work == "read" ? bytes_per_second(ctx, argv[1])
                                 : tokens_per_second(model, ctx, work == "decode", count))
              << '\n'
              << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
