// Scaled dot-product attention.
//
// A query's output depends on that query and on the keys and values that it sees, in their order, and on nothing
// else. So padding on either side changes no bit, whatever it holds, and decoding token by token equals the call
// on the whole sequence. A query that sees no key gives zeros. Memory grows with the number of keys alone.
//
//   Q     queries x heads times key width          V     keys x heads times value width
//   K     keys x heads times key width             out   queries x heads times value width
//
// The four are matrices, or sequence views with a batch between those two axes.
#pragma once

#include "samebits/context.hpp"
#include "samebits/core/attention_arguments.hpp"
#include "samebits/ops/attention.hpp"

namespace samebits {
namespace detail::inline SAMEBITS_BUILD {

template <class T>
void attend(const context& ctx, const sequence_view<const T>& q, const sequence_view<const T>& k,
            const sequence_view<const T>& v, const sequence_view<T>& out, const attention_options<T>& options) {
  if (out.empty()) return;
  const index_t heads = options.heads;
  const fp_mode_guard mode;
  const T scale = options.scale ? *options.scale
                                : kernels_for<row_kernels<T>>(ctx.target()).default_attention_scale(q.width() / heads);
  const sequence_view<const T>& bias = options.bias.planes;
  const index_t all_heads = q.batch() * heads;
  const team threads = team(ctx).for_work(q.batch(), greatest(q.steps(), tuning::least_product_side), k.steps(),
                                          q.width() + v.width() + heads * tuning::function_cost);
  const index_t shares =
      least(divide_up(threads.threads(), all_heads), divide_up(q.steps(), tuning::attention_queries));
  const auto make = [&](carver& pieces) {
    return attention_run<T>(threads, q.steps(), k.steps(), q.width() / heads, v.width() / heads, options.causal, scale,
                            pieces);
  };
  threads.run_with_scratch(all_heads * shares, make, [&](attention_run<T>& runner, index_t task) {
    const index_t row = task / shares / heads;
    const index_t head = task / shares % heads;
    const auto part = [&](const auto& all) {
      const auto own = all.slice_rows(row, 1).slice_cols(head * (all.width() / heads), all.width() / heads);
      return strided(own.data(), own.steps(), own.width(), own.time_step(), own.col_step());
    };
    runner.run({part(q), part(k), part(v), part(out),
                bias.empty() ? matrix_view<const T>() : bias.step((row * heads + head) % bias.steps()),
                options.key_mask, row * k.steps()},
               task % shares, shares);
  });
}

}  // namespace detail::inline SAMEBITS_BUILD

template <detail::real T>
SAMEBITS_PER_BUILD void attention(const context& ctx, detail::sequence_in<T> q, detail::sequence_in<T> k,
                                  detail::sequence_in<T> v, sequence_view<T> out,
                                  const std::type_identity_t<attention_options<T>>& options = {}) {
  detail::check_attention<T, sequence_view>(q, k, v, out, options, q.steps(), k.steps(), q.batch());
  detail::attend<T>(ctx, q, k, v, out, options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void attention(const context& ctx, detail::matrix_in<T> q, detail::matrix_in<T> k,
                                  detail::matrix_in<T> v, matrix_view<T> out,
                                  const std::type_identity_t<attention_options<T>>& options = {}) {
  detail::check_attention<T, matrix_view>(q, k, v, out, options, q.rows(), k.rows(), 1);
  detail::attend<T>(ctx, detail::as_steps(q), detail::as_steps(k), detail::as_steps(v), detail::as_steps(out), options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void attention(detail::sequence_in<T> q, detail::sequence_in<T> k, detail::sequence_in<T> v,
                                  sequence_view<T> out,
                                  const std::type_identity_t<attention_options<T>>& options = {}) {
  samebits::attention<T>(context(), q, k, v, out, options);
}

template <detail::real T>
SAMEBITS_PER_BUILD void attention(detail::matrix_in<T> q, detail::matrix_in<T> k, detail::matrix_in<T> v,
                                  matrix_view<T> out, const std::type_identity_t<attention_options<T>>& options = {}) {
  samebits::attention<T>(context(), q, k, v, out, options);
}

}  // namespace samebits
