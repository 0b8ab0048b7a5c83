// Scaled dot-product attention.
//
// A query's output depends on that query and on the keys and values that it sees, in their order, and on nothing
// else. So padding on either side changes no bit, whatever it holds, and decoding token by token equals the call
// on the whole sequence. A query that sees no key gives zeros. Memory grows with the number of keys alone.
//
//   Q     queries x heads times key width          V     keys x key heads times value width
//   K     keys x key heads times key width         out   queries x heads times value width
//
// The four are matrices, or sequence views with a batch between those two axes. They are all of double, or each of
// float, bfloat16 or float16.
#pragma once

#include "samebits/context.hpp"
#include "samebits/detail/attention/arguments/attention_checks.hpp"
#include "samebits/detail/attention/driver/attend.hpp"
#include "samebits/detail/base/mixed_types.hpp"

namespace samebits {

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

// Where some array is 16-bit.

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void attention(const context& ctx, detail::sequence_in<Any> q, detail::sequence_in<Any> k,
                                  detail::sequence_in<Any> v, std::type_identity_t<sequence_view<Any>> out,
                                  const attention_options<float>& options = {}) {
  detail::check_attention<Any, sequence_view>(q, k, v, out, options, q.steps(), k.steps(), q.batch());
  detail::attend<Any>(ctx, q, k, v, out, options);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void attention(const context& ctx, detail::matrix_in<Any> q, detail::matrix_in<Any> k,
                                  detail::matrix_in<Any> v, detail::matrix_out<Any> out,
                                  const attention_options<float>& options = {}) {
  detail::check_attention<Any, matrix_view>(q, k, v, out, options, q.rows(), k.rows(), 1);
  detail::attend<Any>(ctx, detail::as_steps(q), detail::as_steps(k), detail::as_steps(v), detail::as_steps(out),
                      options);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void attention(detail::sequence_in<Any> q, detail::sequence_in<Any> k, detail::sequence_in<Any> v,
                                  std::type_identity_t<sequence_view<Any>> out,
                                  const attention_options<float>& options = {}) {
  samebits::attention<Any>(context(), q, k, v, out, options);
}

template <detail::mixed Any = any_float>
SAMEBITS_PER_BUILD void attention(detail::matrix_in<Any> q, detail::matrix_in<Any> k, detail::matrix_in<Any> v,
                                  detail::matrix_out<Any> out, const attention_options<float>& options = {}) {
  samebits::attention<Any>(context(), q, k, v, out, options);
}

SAMEBITS_REFUSE_MIXED_TYPES(attention)

}  // namespace samebits
