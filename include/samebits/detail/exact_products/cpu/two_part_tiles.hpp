// A product of doubles in about twice their precision.
//
// Each sum starts at an anchor that no partial sum moves by more than a quarter, so a second fused operation recovers
// what each step rounds off. That takes two multiplications and two additions, which many processors do side by side.
#pragma once

#include "samebits/detail/dispatch/targets.hpp"
#include "samebits/detail/exact_products/cpu/interface.hpp"
#include "samebits/detail/lanes/cpu/addresses.hpp"
#include "samebits/detail/lanes/error_free.hpp"
#include "samebits/detail/products/cpu/interface.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class Target>
class two_part_tiles {
  using D = lanes_of<Target, double>;
  static constexpr index_t panel = panel_width<double>;
  static constexpr int tall = has_one_kernel_shape<Target> ? 1 : 4;
  /// Each sum takes two registers.
  static constexpr int vectors = Target::tiles.vectors[5] == 4 ? 2 : 1;

 public:
  static void multiply(const two_part_block& block) {
    index_t i = 0;
    for (; i + tall <= block.rows; i += tall) cover_strip<tall, vectors>(block, i);
    for (; i < block.rows; ++i) cover_strip<1, least(4, exact_product_padding / D::width)>(block, i);
  }

 private:
  template <int Rows, int Vectors>
  SAMEBITS_INLINE static void cover_strip(const two_part_block& block, index_t i) {
    for (index_t j = 0; j < block.cols; j += index_t{Vectors} * D::width) tile<Rows, Vectors>(block, i, j);
  }

  template <int Rows, int Vectors>
  __attribute__((noinline)) static void tile(const two_part_block& block, index_t i, index_t j) {
    const auto each = [](auto visit) SAMEBITS_INLINE_LAMBDA {
      SAMEBITS_UNROLL
      for (index_t r = 0; r < Rows; ++r) {
        SAMEBITS_UNROLL
        for (index_t v = 0; v < Vectors; ++v) visit(r, v);
      }
    };
    const auto anchor = [&](index_t r, index_t v) SAMEBITS_INLINE_LAMBDA {
      return D::broadcast(anchor_over_norms) * D::load_broadcast(block.a_norms + i + r) *
             D::load(block.b_norms + j + v * D::width);
    };
    two_parts<D> sums[Rows][Vectors];
    each([&](index_t r, index_t v) SAMEBITS_INLINE_LAMBDA { sums[r][v] = {anchor(r, v), D::zero()}; });
    const index_t depth = block.depth;
    const index_t a_step = block.a_step;
    const double* const a = block.a + i * a_step;
    const double* const b = block.b + j / panel * panel * depth + j % panel;
    SAMEBITS_UNROLL_BY(2)
    for (index_t k = 0; k < depth; ++k) {
      D columns[Vectors];
      SAMEBITS_UNROLL
      for (index_t v = 0; v < Vectors; ++v)
        columns[v] = D::load(b + (v * D::width / panel * depth + k) * panel + v * D::width % panel);
      each([&](index_t r, index_t v) SAMEBITS_INLINE_LAMBDA {
        const two_parts<D> step =
            fused_in_two_parts(D::load_broadcast(a + r * a_step + k), columns[v], sums[r][v].high);
        sums[r][v] = {step.high, sums[r][v].low + step.low};
      });
    }
    each([&](index_t r, index_t v) SAMEBITS_INLINE_LAMBDA {
      const index_t place = (i + r) * block.sum_step + j + v * D::width;
      two_parts<D> total = {sums[r][v].high - anchor(r, v), sums[r][v].low};
      if (block.goes_on) {
        const two_parts<D> joined = two_sum(D::load(block.high + place), total.high);
        total = {joined.high, D::load(block.low + place) + (total.low + joined.low)};
      }
      total.high.store(block.high + place);
      total.low.store(block.low + place);
    });
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
