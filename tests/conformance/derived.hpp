// The lines of tests/vectors/derived-v1.txt, through the public calls.
#pragma once

#include <samebits/samebits.hpp>

#include "conformance/attention_case.hpp"

namespace test::conformance {

namespace sb = samebits;
using words = std::vector<std::uint64_t>;

template <class T>
words run_elementwise(const auto& ctx, index_t n, int scale) {
  const auto a = data<T>(13, n, scale);
  const auto b = data<T>(14, n);
  const auto c = data<T>(15, n);
  auto y = a;
  return {(gelu(ctx, a, y), sb::digest(y)),        (gelu_tanh(ctx, a, y), sb::digest(y)),
          (silu(ctx, a, y), sb::digest(y)),        (relu(ctx, a, y), sb::digest(y)),
          (sqrt(ctx, a, y), sb::digest(y)),        (add(ctx, a, b, y), sb::digest(y)),
          (subtract(ctx, a, b, y), sb::digest(y)), (multiply(ctx, a, b, y), sb::digest(y)),
          (divide(ctx, a, b, y), sb::digest(y)),   (fma(ctx, a, b, c, y), sb::digest(y)),
          (lerp(ctx, a, b, c, y), sb::digest(y))};
}

template <class T>
words run_rows(const auto& ctx, index_t rows, index_t cols, int scale) {
  const auto values = data<T>(13, rows * cols, scale);
  const auto weight = data<T>(14, cols);
  const auto bias = data<T>(15, cols);
  auto results = values;
  std::vector<T> each(static_cast<std::size_t>(rows));
  std::vector<index_t> indices(each.size());
  const auto x = sb::row_major(values.data(), rows, cols);
  const auto y = sb::row_major(results.data(), rows, cols);
  argmax(ctx, x, indices);
  std::uint64_t places = 0;
  for (std::size_t i = 0; i < indices.size(); ++i) places += (i + 1) * static_cast<std::uint64_t>(indices[i]);
  return {(softmax(ctx, x, y), sb::digest(y)),
          (log_softmax(ctx, x, y), sb::digest(y)),
          (logsumexp(ctx, x, each), sb::digest(each)),
          (layer_norm(ctx, x, y, {.weight = weight, .bias = bias, .epsilon = 0x1p-16}), sb::digest(y)),
          (rms_norm(ctx, x, y, {.weight = weight, .epsilon = 0x1p-16}), sb::digest(y)),
          places};
}

template <class T>
words run_statistics(const auto& ctx, index_t n, int scale) {
  const auto x = data<T>(13, n, scale);
  const auto under = [&](auto method) {
    return sb::digest(
        std::vector{mean(ctx, x, method), variance(ctx, x, method, {.correction = 1}), norm2(ctx, x, method)});
  };
  return {under(sb::pairwise), under(sb::kahan), under(sb::exact)};
}

template <class T>
sb::attention_options<T> options_of(const attention_case<T>& c) {
  sb::attention_options<T> options = {.heads = c.heads, .causal = c.causal};
  if (!c.mask.empty()) options.key_mask = c.mask;
  if (!c.bias.empty()) options.bias = sb::time_major(c.bias.data(), c.heads, c.queries, c.keys);
  return options;
}

template <class T>
std::uint64_t run_attention(const auto& ctx, const attention_case<T>& c) {
  std::vector<T> out(static_cast<std::size_t>(c.queries * c.heads * c.value_width));
  attention(ctx, sb::row_major(c.q.data(), c.queries, c.heads * c.key_width),
            sb::row_major(c.k.data(), c.keys, c.heads * c.key_width),
            sb::row_major(c.v.data(), c.keys, c.heads * c.value_width),
            sb::row_major(out.data(), c.queries, c.heads * c.value_width), options_of(c));
  return sb::digest(out);
}

}  // namespace test::conformance
