// The tile of the usual depthwise layers. Neighbouring outputs of a line share most of their inputs, so it loads each
// once.
#pragma once

#include "samebits/detail/convolution/cpu/interface.hpp"
#include "samebits/detail/lanes/cpu/addresses.hpp"
#include "samebits/detail/products/formula/blocked_order.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class V, int Taps>
class sliding_tile {
  using T = typename V::element;
  static constexpr int outputs = sliding_outputs;
  static constexpr int most_vectors = V::width == panel_width<T> ? 2 : 1;

 public:
  static void cover(const block_product<T>& given, const T* const* places, const patch_run* taps, index_t line) {
    const block_product<T> block = given;
    for (index_t first = 0; first < block.rows; first += line) {
      for (index_t next = 0; next < line; next += outputs) {
        // The last strip of a line overlaps the one before.
        const index_t i = first + least(next, line - outputs);
        const T* const* const inputs = places + block.a_rows[i];
        index_t j = 0;
        for (; j + most_vectors * V::width <= block.cols; j += most_vectors * V::width)
          tile<most_vectors, false>(block, taps, inputs, i, j);
        for (; j < block.cols; j += V::width) tile<1, true>(block, taps, inputs, i, j);
      }
    }
  }

 private:
  template <int Vectors, bool Masked>
  SAMEBITS_INLINE static void tile(const block_product<T>& block, const patch_run* taps, const T* const* inputs,
                                   index_t i, index_t j) {
    const index_t lanes = Masked ? least(block.cols - j, V::width) : V::width;
    const auto load = [=](const T* from)
                          SAMEBITS_INLINE_LAMBDA { return Masked ? V::load_first(from, lanes) : V::load(from); };
    const auto each = [](int count, auto visit) SAMEBITS_INLINE_LAMBDA {
      SAMEBITS_UNROLL
      for (int n = 0; n < count; ++n) {
        SAMEBITS_UNROLL
        for (int v = 0; v < Vectors; ++v) visit(n, v, index_t{v} * V::width);
      }
    };
    constexpr index_t width = panel_width<T>;
    V sums[outputs][Vectors];
    each(outputs, [&](int r, int v, index_t /*col*/) SAMEBITS_INLINE_LAMBDA { sums[r][v] = V::zero(); });
    const T* b = block.b.data + (j >> __builtin_ctz(width)) * block.b.panel_step + (j & (width - 1));
    for (index_t k = 0; k < block.depth; k += Taps, b += Taps * width) {
      V weights[Taps][Vectors];
      each(Taps, [&](int t, int v, index_t /*col*/)
                     SAMEBITS_INLINE_LAMBDA { weights[t][v] = V::load(b + t * width + v * block.b.panel_step); });
      const T* const* const line = inputs + taps[k].offset;
      each(outputs + Taps - 1, [&](int p, int v, index_t col) SAMEBITS_INLINE_LAMBDA {
        const V input = load(line[p] + j + col);
        SAMEBITS_UNROLL
        for (int t = 0; t < Taps; ++t) {
          const int r = p - t;
          if (r >= 0 && r < outputs) sums[r][v] = blocked_order::step(sums[r][v], input, weights[t][v]);
        }
      });
    }
    V starts[Vectors];
    each(1,
         [&](int /*row*/, int v, index_t col) SAMEBITS_INLINE_LAMBDA { starts[v] = load(block.start.data + j + col); });
    T* c = block.c.from(i, j).data;
    each(outputs, [&](int r, int v, index_t col) SAMEBITS_INLINE_LAMBDA {
      if (r > 0 && v == 0) c = hidden_sum(c, block.c.row_step);
      store_some(finish(blocked_order::join(starts[v], sums[r][v])), c + col, lanes);
    });
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
