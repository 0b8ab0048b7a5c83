// A language model on token numbers. chat.py and compress_text.py turn text into those.
//
//   language write FOLDER COUNT LOGITS.npy TOKEN...   prints the likeliest tokens, and then a digest for each schedule
//   language predict FOLDER ISA THREADS CAPACITY      answers tokens on standard input with probabilities
#include <cinttypes>
#include <cstdio>
#include <samebits/digest.hpp>
#include <samebits/io/npy.hpp>

#include "schedules.hpp"

namespace language {
namespace {

std::vector<index_t> write_text(const llama& model, std::vector<index_t> text, index_t count) {
  const sb::context ctx({.threads = 2});
  decoder<> run(model, ctx, 1, std::ssize(text) + count);
  for (bool ended = false; count > 0 && !ended; --count) {
    text.push_back(sb::argmax(ctx, run.feed(at_most(text, run.length(), std::ssize(text)), 1).row(0)));
    ended = model.settings.end_tokens.contains(text.back());
    std::printf("token %" PRId64 "\n", text.back());
    std::fflush(stdout);
  }
  return text;
}

bool compare_schedules(const llama& model, tokens_view text, index_t prompt, const std::string& logits_path) {
  const std::vector<float> whole = in_chunks(model, sb::context({.threads = 2}), text, std::ssize(text));
  sb::io::write_npy(logits_path, sb::row_major(whole.data(), std::ssize(text), model.settings.vocabulary));
  bool agree = true;
  for (const sb::isa target : sb::usable_isas()) {
    const auto report = [&](const char* name, const std::vector<float>& logits) {
      const bool is_same = sb::digest(logits) == sb::digest(std::span(whole).first(logits.size()));
      agree = agree && is_same;
      std::printf("%-8s  %-16s  %3" PRId64 " tokens  digest %016" PRIx64 "%s\n", sb::name(target), name,
                  std::ssize(logits) / model.settings.vocabulary, sb::digest(logits), is_same ? "" : "  DIFFERS");
      std::fflush(stdout);
    };
    const sb::context one({.target = target});
    const sb::context two({.target = target, .threads = 2});
    // Without a fused multiply-add in hardware, a token takes about a second.
    if (target == sb::isa::portable && target != sb::context().target()) {
      report("token by token", in_chunks(model, two, at_most(text, 0, 2), 1));
      continue;
    }
    report("all at once", in_chunks(model, one, text, std::ssize(text)));
    report("in chunks of 7", in_chunks(model, two, text, 7));
    report("token by token", in_chunks(model, two, text, 1));
    report("in a ragged batch", in_ragged_batch(model, one, text));
    report("speculatively", speculatively(model, two, at_most(text, 0, prompt), std::ssize(text)));
  }
  std::printf(agree ? "the same logits every way\n" : "THE LOGITS DIFFER\n");
  return agree;
}

/// A request is a count and so many tokens, all of 64 bits. A count of 0 starts a new text.
void predict(const llama& model, const sb::context& ctx, index_t capacity) {
  decoder<> run(model, ctx, 1, capacity);
  for (index_t count = 0; std::fread(&count, sizeof count, 1, stdin) == 1;) {
    if (count < 0 || count > capacity) throw std::invalid_argument("a request has a wrong count of tokens");
    if (count == 0) run.truncate(0, 0);
    std::vector<index_t> tokens(static_cast<std::size_t>(count));
    if (std::fread(tokens.data(), sizeof count, tokens.size(), stdin) != tokens.size())
      throw std::invalid_argument("a request ends early");
    std::vector<float> chances(static_cast<std::size_t>(count * model.settings.vocabulary));
    sb::softmax(ctx, run.feed(tokens, count), sb::row_major(chances.data(), count, model.settings.vocabulary));
    std::fwrite(chances.data(), sizeof(float), chances.size(), stdout);
    std::fflush(stdout);
  }
}

/// Also "best", and "second" for the next best.
sb::isa isa_named(const std::string& name) {
  const auto all = sb::usable_isas();
  if (name == "best" || name == "second") return all[name == "second" && all.size() > 1 ? 1 : 0];
  for (const sb::isa each : all) {
    if (name == sb::name(each)) return each;
  }
  throw std::invalid_argument("this processor has no ISA \"" + name + "\"");
}

int run(const std::vector<std::string>& words) {
  if (words.size() == 5 && words[0] == "predict") {
    const sb::context ctx({.target = isa_named(words[2]), .threads = std::stoi(words[3])});
    std::fprintf(stderr, "on %s\n", sb::name(ctx.target()));
    predict(llama(words[1]), ctx, std::stoll(words[4]));
    return 0;
  }
  if (words.size() < 5 || words[0] != "write" || std::stoll(words[2]) < 0)
    throw std::invalid_argument(
        "usage: language write FOLDER COUNT LOGITS.npy TOKEN... | predict FOLDER ISA THREADS CAPACITY");
  const llama model(words[1]);
  std::vector<index_t> prompt;
  for (const std::string& word : std::span(words).subspan(4)) prompt.push_back(std::stoll(word));
  return compare_schedules(model, write_text(model, prompt, std::stoll(words[2])), std::ssize(prompt), words[3]) ? 0
                                                                                                                 : 1;
}

}  // namespace
}  // namespace language

int main(int argc, char** argv) try {
  return language::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
