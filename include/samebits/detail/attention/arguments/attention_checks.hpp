// The options of attention and the checks on its arguments, for any back end.
#pragma once

#include <optional>

#include "samebits/detail/base/checks.hpp"
#include "samebits/detail/base/integers_view.hpp"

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
  /// The heads of K and V, if they are fewer. Each serves a run of adjacent heads of Q.
  std::optional<index_t> key_heads = {};
  /// With `causal`, a query sees at most so many keys, its own included.
  std::optional<index_t> window = {};
  /// So many adjacent rows of Q's batch share one row of K, V and `key_mask`, as the beams of one prompt do.
  detail::any_index batch_group = 1;
};

namespace detail::inline SAMEBITS_BUILD {

inline void check_window(const char* call, const std::optional<index_t>& window) {
  if (window && *window < 1) refuse(call, "window is %" PRId64 ", but must be positive", *window);
}

inline void check_key_heads(const char* call, index_t heads, index_t key_heads) {
  if (key_heads < 1 || heads % key_heads != 0)
    refuse(call, "key_heads is %" PRId64 ", but must be positive and divide heads, %" PRId64, key_heads, heads);
}

/// `View` is matrix_view or sequence_view.
template <class E, template <class> class View, class T>
void check_attention_shapes(const char* call, const argument (&arguments)[4], const View<const E>& q,
                            const View<const E>& v, const attention_options<T>& options, index_t queries, index_t keys,
                            index_t batch) {
  const index_t query_cols = as_sequence(q).width();
  const index_t value_cols = as_sequence(v).width();
  const index_t heads = options.heads;
  const index_t key_heads = options.key_heads.value_or(heads);
  if (heads > 0) check_key_heads(call, heads, key_heads);
  if (heads < 1 || query_cols % heads != 0 || value_cols % key_heads != 0) {
    refuse(call,
           "heads is %" PRId64 ", but must be positive and divide the widths of Q and V, %" PRId64 " and %" PRId64 "%s",
           heads, query_cols, value_cols, options.key_heads ? ", where key_heads counts for V" : "");
  }
  const index_t batch_group = options.batch_group;
  if (batch_group < 1 || batch % batch_group != 0)
    refuse(call, "batch_group is %" PRId64 ", but must be positive and divide the batch, %" PRId64, batch_group, batch);
  check_window(call, options.window);
  if (options.window && !options.causal) refuse(call, "window needs causal, which says where each query lies");
  const index_t key_batch = batch / batch_group;
  const index_t group = heads / key_heads;
  const auto require_shape = [&](const argument& checked, index_t length, index_t rows, index_t cols,
                                 const char* meaning) {
    rank_of<View<E>> == 2 ? checked.require_shape(length, cols, meaning)
                          : checked.require_shape(length, rows, cols, meaning);
  };
  const bool is_grouped = group > 1 || batch_group > 1;
  require_shape(arguments[1], keys, key_batch, query_cols / group,
                is_grouped ? "the batch and width of Q, each over the size of its group" : "the batch and width of Q");
  require_shape(arguments[2], keys, key_batch, value_cols, "the length and batch of K");
  index_t out_cols = 0;
  if (__builtin_mul_overflow(value_cols, group, &out_cols))
    refuse(call, "heads is %" PRId64 ", which is too many", heads);
  require_shape(arguments[3], queries, batch, out_cols,
                group > 1 ? "the length and batch of Q, and a head of V for each of its heads"
                          : "the length and batch of Q, and the width of V");
  const integers_view& mask = options.key_mask;
  if (mask.given() && mask.size() != key_batch * keys) {
    refuse(call, "key_mask is %" PRId64 " long, but must be %" PRId64 " long (batch x keys)", mask.size(),
           key_batch * keys);
  }
  const argument bias(call, "bias", options.bias.planes);
  const index_t planes = options.bias.planes.steps();
  if (options.bias.given)
    bias.require_shape(planes == 1 || planes == batch * heads ? planes : heads, queries, keys,
                       "1, heads, or batch times heads x queries x keys");
}

template <class T, class... Inputs>
void require_apart_from_inputs(const char* call, const argument& out, const attention_options<T>& options,
                               const Inputs&... inputs) {
  out.require_apart(inputs..., argument(call, "bias", options.bias.planes),
                    argument(call, "key_mask in bytes", bytes_of(options.key_mask)));
}

template <class E, template <class> class View, class T>
void check_attention(const View<const E>& q, const View<const E>& k, const View<const E>& v, const View<E>& out,
                     const attention_options<T>& options, index_t queries, index_t keys, index_t batch) {
  const char* const call = "attention";
  const argument all[] = {{call, "Q", q}, {call, "K", k}, {call, "V", v}, {call, "out", out}};
  check_attention_shapes<E, View>(call, all, q, v, options, queries, keys, batch);
  require_apart_from_inputs(call, all[3], options, all[0], all[1], all[2]);
}

template <class T>
void check_attention_backward(const sequence_view<const T>& q, const sequence_view<const T>& k,
                              const sequence_view<const T>& v, const sequence_view<const T>& d_out,
                              const sequence_view<T>& dq, const sequence_view<T>& dk, const sequence_view<T>& dv,
                              const attention_options<T>& options) {
  const char* const call = "attention_backward";
  const argument in[] = {{call, "Q", q}, {call, "K", k}, {call, "V", v}, {call, "d_out", d_out}};
  const argument out[] = {{call, "dQ", dq}, {call, "dK", dk}, {call, "dV", dv}};
  check_attention_shapes<T, sequence_view>(call, in, q, v, options, q.steps(), k.steps(), q.batch());
  out[0].require_shape(q.steps(), q.batch(), q.width(), "the shape of Q");
  out[1].require_shape(k.steps(), k.batch(), k.width(), "the shape of K");
  out[2].require_shape(v.steps(), v.batch(), v.width(), "the shape of V");
  for (int i = 0; i < 3; ++i)
    require_apart_from_inputs(call, out[i], options, in[0], in[1], in[2], in[3], out[(i + 1) % 3]);
}

/// The rows become the steps, of a batch of one.
template <class T>
SAMEBITS_INLINE sequence_view<T> as_steps(const matrix_view<T>& m) {
  return {m.data(), m.rows(), 1, m.cols(), m.row_step(), 0, m.col_step()};
}

}  // namespace detail::inline SAMEBITS_BUILD
}  // namespace samebits
