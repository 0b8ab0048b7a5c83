// The driver of products straight from views, where any array may be 16-bit.
//
// A large 16-bit factor of a `blocked` product is read where it lies. Any other 16-bit array has a float stand-in for
// the length of the call.
#pragma once

#include "samebits/detail/exact_products/driver/exact_batch.hpp"
#include "samebits/detail/layouts/driver/stand_ins.hpp"
#include "samebits/detail/mixed_products/driver/widening_tiles.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Whether a copy of a factor would leave the cache, and float has no kernel for the shape that these lack.
template <class Any>
bool keeps_16_bits(const block_sizes& sizes, const mixed_product<Any>& p) {
  const auto is_large = [&](const grid<const Any>& factor, index_t lines) {
    return !is_computed(factor.data) && lines * p.whole.depth * size_of<computed_as<Any>> > sizes.small_b_bytes;
  };
  return !is_trivial(p.whole) && !has_few_outputs(p.whole) &&
         greatest(least(p.whole.rows, p.whole.cols), p.whole.depth) > tuning::tall_side &&
         (is_large(p.a, p.whole.rows) || is_large(p.b, p.whole.cols));
}

/// Does a product with few rows and a 16-bit B, if a kernel of its own suits it.
template <class Any, class T = computed_as<Any>>
bool multiply_few_rows(const team& threads, mixed_product<Any> p) {
  const product<T>& whole = p.whole;
  const bool is_narrow = suits_narrow<T>(whole.cols, whole.rows, whole.depth, p.b.row_step);
  if (is_computed(p.b.data) ||
      !(is_narrow || suits_streaming<T>(threads.sizes(), whole.rows, whole.cols, whole.depth, p.b.col_step)))
    return false;
  const tensor_view<const Any> a(p.a.data, {whole.rows, whole.depth}, {p.a.row_step, p.a.col_step});
  stand_ins<Any> floats(threads, a);
  const grid<const T> rows = grid_of(first_matrix(floats.read(a)));
  with_16_bit_grid(p.b, [&]<class H>(const grid<const H>& b) {
    if (is_narrow) {
      p.transpose();
      run_narrow<T, H>(threads, kernels_for<thin_widening_kernels<H>>(threads.target()).multiply_narrow,
                       whole.with_factors(b.flipped(), whole.b), rows.flipped());
    } else {
      p.whole.a = rows;
      run_streaming<T, thin_widening_kernels<H>>(threads, whole, b);
    }
  });
  return true;
}

/// For a product that `keeps_16_bits`.
template <class Any, class T = computed_as<Any>>
void multiply_widening(const team& allowed, mixed_product<Any> p) {
  const fp_mode_guard mode;
  const team threads = product_team(allowed, p.whole);
  mixed_product<Any> turned = p;
  turned.transpose();
  if (multiply_few_rows(threads, p) || multiply_few_rows(threads, turned)) return;
  if (prefers_transposed(p.whole)) p = turned;
  const product_cut cut(threads, p.whole, block_columns<T>(threads.sizes(), p.whole.cols, p.whole.depth));
  threads.run_with_scratch(
      cut.tasks(), [&](scratch_layout& pieces) { return widening_tiles<Any>(threads, cut.part(p.whole, 0), pieces); },
      [&](const widening_tiles<Any>& tiles, index_t task) {
        tiles.run({cut.part(p.whole, task), p.a.from(cut.first_row(task), 0), p.b.from(0, cut.first_col(task))});
      });
}

/// As multiply_batch.
template <mixed Any, class Method, class T = computed_as<Any>>
void multiply_mixed_batch(const team& allowed, const tensor_view<const Any>& a, const tensor_view<const Any>& b,
                          const tensor_view<Any>& c, T alpha, T beta, Method method) {
  using of = batch_operand;
  if (c.empty()) return;
  stand_ins<Any> output(allowed, c);
  const tensor_view<T> sums = output.written(c, !is_zero(beta));
  mixed_product<Any> first = {
      gemm_product<T>({nullptr, a.size(-2), a.size(-1), a.step(-2), 0}, first_matrix(sums), alpha, beta),
      grid_of(first_matrix(a)), grid_of(first_matrix(b))};
  product_batch batch;
  find_batch_axes(batch, first.whole, a, b, sums);
  first.a.row_step = first.whole.a.row_step;
  first.whole.a = {};
  if (is_trivial(first.whole)) {
    // A and B are not read.
    const auto unread = [](const tensor_view<const Any>& t) {
      return shaped_like<const T>(t, nullptr, [](int /*axis*/) { return 0; });
    };
    multiply_batch<T>(allowed, unread(a), unread(b), sums, alpha, beta, method);
  } else if (std::same_as<Method, blocked_t> && keeps_16_bits(allowed.sizes(), first)) {
    for (index_t i = 0; i < batch.size(); ++i) {
      const auto place = batch.at(i);
      mixed_product<Any> p = first;
      p.a.data += place.offset[of::a];
      p.b.data += place.offset[of::b];
      p.whole.c.data += place.offset[of::c];
      if (p.whole.start.data != nullptr) p.whole.start.data = p.whole.c.data;
      multiply_widening(allowed, p);
    }
  } else {
    stand_ins<Any> factors(allowed, a, b);
    multiply_batch<T>(allowed, factors.read(a), factors.read(b), sums, alpha, beta, method);
  }
  output.write_back(sums, c);
}

/// y = x * W^T + bias.
template <mixed Any, class Method, class T = computed_as<Any>>
void mixed_linear_forward(const team& allowed, const matrix_view<const Any>& x, const matrix_view<const Any>& weight,
                          const vector_view<const Any>& bias, const matrix_view<Any>& y, Method method) {
  if (y.empty()) return;
  stand_ins<Any> output(allowed, y, bias);
  const tensor_view<T> sums = output.written(y, false);
  mixed_product<Any> p = {
      affine_product<T>({nullptr, x.rows(), x.cols(), 0, 0}, only_vector(output.read(bias)), first_matrix(sums)),
      grid_of(x), grid_of(weight).flipped()};
  if (std::same_as<Method, blocked_t> && keeps_16_bits(allowed.sizes(), p)) {
    multiply_widening(allowed, p);
  } else {
    stand_ins<Any> factors(allowed, x, weight);
    p.whole.a = grid_of(first_matrix(factors.read(x)));
    multiply_unpacked<T>(allowed, p.whole, grid_of(first_matrix(factors.read(weight))).flipped(), method);
  }
  output.write_back(sums, y);
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
