// Five ways to get the logits of every token of one text. Each returns them row after row.
#pragma once

#include "llama.hpp"

namespace language {

using tokens_view = std::span<const index_t>;

inline void append_rows(std::vector<float>& all, sb::matrix_view<const float> rows) {
  for (index_t i = 0; i < rows.rows(); ++i) all.insert(all.end(), &rows(i, 0), &rows(i, 0) + rows.cols());
}

inline tokens_view at_most(tokens_view text, index_t first, index_t count) {
  return text.subspan(static_cast<std::size_t>(first),
                      static_cast<std::size_t>(std::min(count, std::ssize(text) - first)));
}

inline std::vector<float> in_chunks(const llama& model, const sb::context& ctx, tokens_view text, index_t chunk) {
  decoder<> run(model, ctx, 1, std::ssize(text));
  std::vector<float> all;
  while (run.length() < std::ssize(text)) {
    const tokens_view next = at_most(text, run.length(), chunk);
    append_rows(all, run.feed(next, std::ssize(next)));
  }
  return all;
}

/// The text comes after two others, which advance at their own pace.
inline std::vector<float> in_ragged_batch(const llama& model, const sb::context& ctx, tokens_view text) {
  const std::vector<index_t> other(text.rbegin(), text.rend());
  decoder<> run(model, ctx, 3, std::ssize(text));
  std::vector<float> all;
  for (index_t round = 0; run.length(2) < std::ssize(text); ++round) {
    std::vector<index_t> tokens;
    std::vector<index_t> counts;
    for (const tokens_view next : {at_most(other, run.length(0), 1), at_most(other, run.length(1), round % 3 * 2),
                                   at_most(text, run.length(2), 3 + round * 5 % 11)}) {
      tokens.insert(tokens.end(), next.begin(), next.end());
      counts.push_back(std::ssize(next));
    }
    append_rows(all, run.feed(tokens, counts, counts.back()));
  }
  return all;
}

/// Guesses that the last token goes on as it did the time before, or else that it repeats.
inline std::vector<index_t> with_guesses(const std::vector<index_t>& known, index_t count) {
  const auto earlier = std::find(known.rbegin() + 1, known.rend(), known.back());
  std::vector<index_t> all = {known.back()};
  for (auto next = earlier == known.rend() ? known.end() : earlier.base(); std::ssize(all) < count;)
    all.push_back(next == known.end() ? all.back() : *next++);
  return all;
}

/// Writes the likeliest text of `length` tokens anew from its prompt. Each step checks three guesses at once, and the
/// cache forgets those that were wrong.
inline std::vector<float> speculatively(const llama& model, const sb::context& ctx, tokens_view prompt,
                                        index_t length) {
  decoder<> run(model, ctx, 1, length);
  std::vector<float> all;
  std::vector<index_t> known(prompt.begin(), prompt.end());
  append_rows(all, run.feed(prompt.first(prompt.size() - 1), std::ssize(prompt) - 1));
  while (run.length() < length) {
    const std::vector<index_t> tried = with_guesses(known, std::min<index_t>(4, length - run.length()));
    const auto logits = run.feed(tried, std::ssize(tried));
    for (index_t i = 0; i < logits.rows() && tried.data()[i] == known.back(); ++i) {
      append_rows(all, logits.slice_rows(i, 1));
      known.push_back(sb::argmax(ctx, logits.row(i)));
    }
    run.truncate(0, std::ssize(known) - 1);
  }
  return all;
}

}  // namespace language
