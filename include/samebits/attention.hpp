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

#include <optional>

#include "samebits/context.hpp"
#include "samebits/core/checks.hpp"
#include "samebits/ops/attention.hpp"

namespace samebits {
namespace detail {

/// A matrix, a stack of matrices, or nothing.
template <class T>
struct bias_planes {
  SAMEBITS_INLINE bias_planes() {}  // NOLINT(modernize-use-equals-default): a body can be always inlined.
  template <adds_const<const T> U>
  SAMEBITS_INLINE bias_planes(const matrix_view<U>& plane) : planes(as_sequence(plane)), given(true) {}
  template <adds_const<const T> U>
  SAMEBITS_INLINE bias_planes(const sequence_view<U>& stack) : planes(stack), given(true) {}

  sequence_view<const T> planes;
  bool given = false;
};

}  // namespace detail

template <class T>
struct attention_options {
  /// The heads' columns are side by side.
  detail::any_index heads = 1;
  /// A query sees the keys up to its own place, where the last query is level with the last key.
  bool causal = false;
  /// Batch x keys, row by row. A key whose entry is 0 or false is hidden.
  integers_view key_mask = {};
  /// Added to the scores; minus infinity hides that key from that query. A queries x keys matrix, or a sequence
  /// view of one for each head, or of one for each head of each row of the batch.
  detail::bias_planes<T> bias = {};
  /// By default 1 / sqrt(key width).
  std::optional<T> scale = {};
};

namespace detail::inline SAMEBITS_BUILD {

/// `View` is matrix_view or sequence_view.
template <class T, template <class> class View>
void check_attention(const View<const T>& q, const View<const T>& k, const View<const T>& v, const View<T>& out,
                     const attention_options<T>& options, index_t queries, index_t keys, index_t batch) {
  const char* const call = "attention";
  const argument arguments[] = {{call, "Q", q}, {call, "K", k}, {call, "V", v}, {call, "out", out}};
  const index_t key_cols = as_sequence(q).width();
  const index_t value_cols = as_sequence(v).width();
  const auto require_shape = [&](const argument& checked, index_t length, index_t cols, const char* meaning) {
    rank_of<View<T>> == 2 ? checked.require_shape(length, cols, meaning)
                          : checked.require_shape(length, batch, cols, meaning);
  };
  require_shape(arguments[1], keys, key_cols, "the batch and width of Q");
  require_shape(arguments[2], keys, value_cols, "the length and batch of K");
  require_shape(arguments[3], queries, value_cols, "the length and batch of Q, and the width of V");
  const index_t heads = options.heads;
  if (heads < 1 || key_cols % heads != 0 || value_cols % heads != 0) {
    refuse(call,
           "heads is %" PRId64 ", but must be positive and divide the widths of Q and V, %" PRId64 " and %" PRId64,
           heads, key_cols, value_cols);
  }
  const integers_view& mask = options.key_mask;
  if (mask.given() && mask.size() != batch * keys) {
    refuse(call, "key_mask is %" PRId64 " long, but must be %" PRId64 " long (batch x keys)", mask.size(),
           batch * keys);
  }
  const argument bias(call, "bias", options.bias.planes);
  const index_t planes = options.bias.planes.steps();
  if (options.bias.given)
    bias.require_shape(planes == 1 || planes == batch * heads ? planes : heads, queries, keys,
                       "1, heads, or batch times heads x queries x keys");
  arguments[3].require_apart(arguments[0], arguments[1], arguments[2], bias,
                             argument(call, "key_mask in bytes", strided(mask.bytes(), mask.size_bytes(), 1)));
}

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

/// The rows become the steps, of a batch of one.
template <class T>
SAMEBITS_INLINE sequence_view<T> as_steps(const matrix_view<T>& m) {
  return {m.data(), m.rows(), 1, m.cols(), m.row_step(), 0, m.col_step()};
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
