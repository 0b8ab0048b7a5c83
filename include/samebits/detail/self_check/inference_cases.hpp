// The self-check's cases of sums, products, functions, rows, attention, sorting and QR. The sizes cross a block of the
// contract, and leave a tail at every vector width. tests/generators/self_check.cpp has the same cases in plain loops.
#pragma once

#include "samebits/accumulators.hpp"
#include "samebits/attention.hpp"
#include "samebits/detail/self_check/values.hpp"
#include "samebits/exact_matrix.hpp"
#include "samebits/gemm.hpp"
#include "samebits/gemm_plan.hpp"
#include "samebits/linear.hpp"
#include "samebits/math.hpp"
#include "samebits/qr.hpp"
#include "samebits/rows.hpp"
#include "samebits/sort.hpp"
#include "samebits/statistics.hpp"
#include "samebits/sum.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::self_checks {

template <class T, class Record>
void check_sums(const context& ctx, Record record) {
  const auto x = data<T>(1, 1100);
  const auto y = data<T>(2, 1100);
  const auto one = [&](const char* operation, T result) { record(operation, digest_of(std::vector{result})); };
  one("sum, pairwise", samebits::sum(ctx, x, pairwise));
  one("sum, kahan", samebits::sum(ctx, x, kahan));
  one("sum, exact", samebits::sum(ctx, x, exact));
  one("dot, pairwise", samebits::dot(ctx, x, y, pairwise));
  one("dot, kahan", samebits::dot(ctx, x, y, kahan));
  one("dot, exact", samebits::dot(ctx, x, y, exact));
  one("dot, blocked", samebits::dot(ctx, x, y, blocked));
  one("mean", samebits::mean(ctx, x));
  one("variance", samebits::variance(ctx, x, {.correction = 1}));
  one("norm2", samebits::norm2(ctx, x));
  exact_accumulator<T> sums;
  sums.add(ctx, x);
  one("exact_accumulator", exact_accumulator<T>::from_bytes(sums.to_bytes()).value());
  std::vector<T> each(20);
  samebits::row_sums(ctx, row_major(x.data(), 20, 55), each);
  record("row_sums", digest_of(each));
  samebits::col_sums(ctx, row_major(x.data(), 55, 20), each);
  record("col_sums", digest_of(each));
}

template <class T, class Record>
void check_products(const context& ctx, Record record) {
  const auto a = data<T>(3, 1820);
  const auto b = data<T>(4, 4940);
  const auto product = [&](index_t m, index_t n, index_t k, auto method) {
    auto c = data<T>(5, m * n);
    samebits::gemm(ctx, row_major(a.data(), m, k), row_major(b.data(), k, n), row_major(c.data(), m, n), method,
                   {.alpha = -1.375F, .beta = 0.75F});
    return digest_of(c);
  };
  record("gemm, blocked", product(7, 19, 260, blocked));
  record("gemm, blocked, few columns", product(7, 2, 260, blocked));
  record("gemm, exact", product(3, 5, 70, exact));
  std::vector<T> y(15);
  const linear<T> layer(row_major(b.data(), 5, 260), data<T>(5, 5));
  layer(ctx, row_major(a.data(), 3, 260), row_major(y.data(), 3, 5));
  record("linear", digest_of(y));
  exact_matrix<T> sums(3, 5);
  sums.add_product(ctx, row_major(a.data(), 3, 70), row_major(b.data(), 70, 5));
  sums.round_to(row_major(y.data(), 3, 5));
  record("exact_matrix", digest_of(y));
  const gemm_plan<T> plan(ctx, row_major(a.data(), 3, 7), row_major(b.data(), 7, 5), row_major(y.data(), 3, 5));
  plan(a.data(), b.data(), y.data());
  record("gemm_plan", digest_of(y));
}

/// The lines of the softmax are not adjacent in memory, and the products share their right factor.
template <class T, class Record>
__attribute__((noinline)) void check_axes(const context& ctx, Record record) {
  const auto values = data<T>(1, 1100);
  const tensor_view<const T> x(values.data(), {4, 5, 55});
  std::vector<T> y(5);
  samebits::sum(ctx, x, {0, 2}, y);
  record("sum, several axes", digest_of(y));
  y.resize(1100);
  samebits::softmax(ctx, x, 0, tensor_view<T>(y.data(), {4, 5, 55}));
  record("softmax, first axis", digest_of(y));
  y.resize(60);
  samebits::gemm(ctx, x, tensor_view<const T>(values.data(), {55, 3}), tensor_view<T>(y.data(), {4, 5, 3}));
  record("gemm, batched", digest_of(y));
}

// Records the digest of `y` after the call, under the function's name.
#define SAMEBITS_CHECK(function, ...) (samebits::function(ctx, __VA_ARGS__), record(#function, digest_of(y)))

template <class T, class Record>
void check_functions(const context& ctx, Record record) {
  const auto a = data<T>(13, 37, 4);
  const auto b = data<T>(14, 37);
  const auto c = data<T>(15, 37);
  auto y = a;
#define SAMEBITS_CHECK_OPERATION(f, arity)               \
  samebits::f(ctx, SAMEBITS_INPUTS_##arity(a, b, c), y); \
  record(#f, digest_of(y), &operations::f::digests);
  SAMEBITS_EACH_OPERATION(SAMEBITS_CHECK_OPERATION)
#undef SAMEBITS_CHECK_OPERATION
  SAMEBITS_CHECK(softmax, a, y);
  SAMEBITS_CHECK(log_softmax, a, y);
  SAMEBITS_CHECK(layer_norm, a, y, {.weight = b, .bias = c});
  SAMEBITS_CHECK(rms_norm, a, y, {.weight = b});
  record("logsumexp", digest_of(std::vector{samebits::logsumexp(ctx, a)}));
  record("argmax", digest_of(std::vector{samebits::argmax(ctx, a)}));
  // Linking with -ffast-math makes the whole process flush these to zero.
  const auto tiny = data<T>(13, 37, -format<T>::bias / 2);
  samebits::multiply(ctx, tiny, tiny, y);
  record("subnormal results", digest_of(y));
}

#undef SAMEBITS_CHECK

template <class T, class Record>
void check_heads(const context& ctx, Record record) {
  const auto q = data<T>(16, 60, 2);
  const auto k = data<T>(17, 84, 2);
  const auto v = data<T>(18, 56, 2);
  std::vector<T> out(40);
  samebits::attention(ctx, row_major(q.data(), 5, 12), row_major(k.data(), 7, 12), row_major(v.data(), 7, 8),
                      row_major(out.data(), 5, 8), {.heads = 2, .causal = true});
  record("attention", digest_of(out));
}

/// Longer than any ISA sorts in registers, and each value is there twice.
template <class T, class Record>
void check_sorting(const context& ctx, Record record) {
  auto x = data<T>(30, 302);
  for (std::size_t i = 0; i < 151; ++i) x[151 + i] = x[i];
  std::vector<T> values(302);
  std::vector<index_t> indices(302);
  samebits::sort(ctx, x, 0, values);
  record("sort", digest_of(values));
  samebits::argsort(ctx, x, 0, indices);
  record("argsort", digest_of(indices));
  indices.resize(7);
  samebits::topk(ctx, x, 7, 0, strided(values.data(), 7, 1), indices);
  record("topk", digest_of(indices));
}

/// A whole panel, and a short one.
template <class T, class Record>
void check_qr(const context& ctx, Record record) {
  auto q = data<T>(32, 1258);
  std::vector<T> r(1156);
  samebits::qr(ctx, row_major(q.data(), 37, 34), row_major(q.data(), 37, 34), row_major(r.data(), 34, 34));
  record("qr", digest_of(q, r));
}

/// Calls `record(operation, digest)` for each case.
template <class T, class Record>
void check_inference(const context& ctx, Record record) {
  check_sums<T>(ctx, record);
  check_products<T>(ctx, record);
  check_axes<T>(ctx, record);
  check_functions<T>(ctx, record);
  check_heads<T>(ctx, record);
  check_sorting<T>(ctx, record);
  check_qr<T>(ctx, record);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::self_checks
