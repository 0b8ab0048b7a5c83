// Sums of outer products of floats, without any error.
//
// The product of two floats is exact in double. Each element is summed in a few doubles, its levels. The first starts
// at an anchor that the norms of its two lines decide, so adding to it rounds to a fixed unit, and a second fused
// operation recovers what was rounded off. That goes to the next level, and the last one holds all the rest. The range
// of the lines decides the number of levels for each small tile: two take 4 operations for a term, and three take 7.
#pragma once

#include "samebits/detail/dispatch/targets.hpp"
#include "samebits/detail/lanes/error_free.hpp"
#include "samebits/detail/training/cpu/exact_interface.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

template <class T, class Target>
struct implementation<exact_outer_kernels<T>, Target> {
  using V = lanes_of<Target, T>;
  using D = lanes_of<Target, double>;
  using wide = decltype(widen(V{}));
  static constexpr index_t width = factor_panel::width;
  static constexpr index_t rows = exact_outer_kernels<T>::rows;
  static constexpr int most_levels = exact_outer_kernels<T>::most_levels;
  static constexpr int registers = Target::tiles.vectors[5] == 4 ? 32 : 16;

  /// The first level holds 51 bits below the product of the scales. What 256 terms leave over is at most 2^7 of a
  /// level's unit, and so a plain sum holds 46 more bits, and an anchored one 43.
  static constexpr int first_level_bits = 51;
  static constexpr int last_level_bits = 46;
  static constexpr int level_bits = 43;
  static_assert(factor_panel::depth == 256);

  static void pack(const T* from, index_t row_step, index_t depth, index_t lines, factor_panel& to) {
    alignas(line_bytes) T below_smallest[width];
    for (index_t j = 0; j < width; j += V::width) {
      const index_t count = least(lines - j, V::width);
      V smallest = V::broadcast_bits(format<T>::infinity);
      wide squares = wide::zero();
      for (index_t k = 0; k < depth; ++k) {
        const V values = count <= 0          ? V::zero()
                         : count == V::width ? V::load(from + k * row_step + j)
                                             : V::load_first(from + k * row_step + j, count);
        // One step down turns 0 into a NaN, which `smaller` passes over.
        smallest = smaller(add_bits(magnitude(values), V::broadcast_bits(~bits_of<T>{0})), smallest);
        const wide doubles = widen(values);
        squares = squares + doubles * doubles;
        doubles.store(to.values + k * width + j);
      }
      smallest.store(below_smallest + j);
      (square_root(squares) * wide::broadcast(1 + 0x1p-20)).store(to.scales + j);
    }
    to.most_bits = 0;
    for (index_t j = 0; j < width; ++j) {
      const bool is_special = !is_finite_value(to.scales[j]);
      const int top = is_special || is_zero(to.scales[j]) ? 0 : exponent_above(to.scales[j]);
      const auto bottom = greatest(exponent_above(below_smallest[j]) - format<T>::precision, format<T>::least_exponent);
      to.bits[j] = is_special ? factor_panel::special : is_zero(to.scales[j]) ? 0 : top - static_cast<int>(bottom);
      to.scales[j] = power_of_two<double>(top);
      to.most_bits = widest(to.most_bits, to.bits[j]);
    }
  }

  /// Of two entries of `factor_panel::bits`.
  SAMEBITS_INLINE static int widest(int a, int b) {
    constexpr int special = factor_panel::special;
    return static_cast<int>(greatest(a % special, b % special)) | ((a | b) & special);
  }

  SAMEBITS_INLINE static int levels_for(int a_bits, int b_bits) {
    if (a_bits == 0 && b_bits == 0) return 0;
    const int bits = a_bits % factor_panel::special + b_bits % factor_panel::special;
    return 2 + static_cast<int>(divide_up(greatest(bits - first_level_bits - last_level_bits, 0), level_bits));
  }

  SAMEBITS_INLINE static D anchor_of(const double* a_scale, const double* b_scales, int level) {
    return D::load_broadcast(a_scale) * D::load(b_scales) *
           D::broadcast(anchor_for_unit(-first_level_bits - level * level_bits));
  }

  SAMEBITS_INLINE static D plus_product(D sum, D a, D b) {
    if constexpr (D::has_fma) {
      return fused_over(a, b, sum);
    } else {
      return a * b + sum;
    }
  }

  SAMEBITS_INLINE static void add_term(D* sums, int levels, D a, D b) {
    const D first = plus_product(sums[0], a, b);
    D rest = D::has_fma ? fused(a, b, sums[0] - first) : a * b + (sums[0] - first);
    sums[0] = first;
    for (int l = 1; l + 1 < levels; ++l) {
      const D sum = sums[l] + rest;
      // Some processors have as many multipliers as adders, which would idle.
      rest = plus_product(rest, sums[l] - sum, D::broadcast(1));
      sums[l] = sum;
    }
    sums[levels - 1] = sums[levels - 1] + rest;
  }

  struct tile {
    const double* a;
    const double* a_scales;
    const factor_panel& b;
    index_t depth;
    double* out;
    index_t row_step;

    SAMEBITS_INLINE double* result(index_t r, index_t j, int level) const {
      return out + (level * rows + r) * row_step + j;
    }
  };

  template <int Levels>
  static void multiply_in_registers(const tile& at) {
    constexpr int vectors = 2;
    constexpr int height = Levels == 2 ? registers / 8 : registers / 16;
    const auto each = [](auto visit) SAMEBITS_INLINE_LAMBDA {
      SAMEBITS_UNROLL
      for (int r = 0; r < height; ++r) {
        SAMEBITS_UNROLL
        for (int v = 0; v < vectors; ++v) visit(r, v);
      }
    };
    for (index_t j = 0; j < width; j += vectors * D::width) {
      for (index_t i = 0; i < rows; i += height) {
        const auto anchor = [&](int r, int v, int l) SAMEBITS_INLINE_LAMBDA {
          return l + 1 < Levels ? anchor_of(at.a_scales + i + r, at.b.scales + j + v * D::width, l) : D::zero();
        };
        D sums[height][vectors][Levels];
        each([&](int r, int v) SAMEBITS_INLINE_LAMBDA {
          SAMEBITS_UNROLL
          for (int l = 0; l < Levels; ++l) sums[r][v][l] = anchor(r, v, l);
        });
        const double* a = at.a + i;
        const double* b = at.b.values + j;
        SAMEBITS_UNROLL_BY(2)
        for (index_t k = at.depth; k > 0; --k, a += width, b += width) {
          each([&](int r, int v) SAMEBITS_INLINE_LAMBDA {
            add_term(sums[r][v], Levels, D::load_broadcast(a + r), D::load(b + v * D::width));
          });
        }
        each([&](int r, int v) SAMEBITS_INLINE_LAMBDA {
          SAMEBITS_UNROLL
          for (int l = 0; l < Levels; ++l)
            (sums[r][v][l] - anchor(r, v, l)).store(at.result(i + r, j + v * D::width, l));
        });
      }
    }
  }

  /// For any range, and for infinities and NaNs. A plain sum of the terms finds those, since it cannot overflow.
  static void multiply_in_memory(const tile& at, int levels) {
    for (index_t j = 0; j < width; j += D::width) {
      const auto anchor = [&](index_t r, int l) SAMEBITS_INLINE_LAMBDA {
        return l + 1 < levels ? anchor_of(at.a_scales + r, at.b.scales + j, l) : D::zero();
      };
      D sums[rows][most_levels];
      D plain[rows];
      for (index_t r = 0; r < rows; ++r) {
        plain[r] = D::zero();
        for (int l = 0; l < levels; ++l) sums[r][l] = anchor(r, l);
      }
      for (index_t k = 0; k < at.depth; ++k) {
        const D b = D::load(at.b.values + k * width + j);
        for (index_t r = 0; r < rows; ++r) {
          const D a = D::load_broadcast(at.a + k * width + r);
          plain[r] = plus_product(plain[r], a, b);
          add_term(sums[r], levels, a, b);
        }
      }
      for (index_t r = 0; r < rows; ++r) {
        for (int l = 0; l < levels; ++l)
          D::select(is_finite(plain[r]), sums[r][l] - anchor(r, l), plain[r]).store(at.result(r, j, l));
      }
    }
  }

  static int multiply(const factor_panel& a, index_t first_line, const factor_panel* b, index_t panels, index_t depth,
                      double* out, index_t row_step) {
    int a_bits = 0;
    for (index_t r = 0; r < rows; ++r) a_bits = widest(a_bits, a.bits[first_line + r]);
    int b_bits = 0;
    for (index_t p = 0; p < panels; ++p) b_bits = widest(b_bits, b[p].most_bits);
    const int most = levels_for(a_bits, b_bits);
    for (index_t p = 0; p < panels; ++p) {
      const tile at = {a.values + first_line, a.scales + first_line, b[p], depth, out + p * width, row_step};
      const bool has_special = ((a_bits | b[p].most_bits) & factor_panel::special) != 0;
      const int levels = !has_special && (a_bits == 0 || b[p].most_bits == 0) ? 0 : levels_for(a_bits, b[p].most_bits);
      if (has_special || levels > 4 || (levels > 0 && has_one_kernel_shape<Target>)) {
        multiply_in_memory(at, levels);
      } else if constexpr (!has_one_kernel_shape<Target>) {
        if (levels == 2) multiply_in_registers<2>(at);
        if (levels == 3) multiply_in_registers<3>(at);
        if (levels == 4) multiply_in_registers<4>(at);
      }
      for (int l = levels; l < most; ++l) {
        for (index_t r = 0; r < rows; ++r) {
          for (index_t j = 0; j < width; j += D::width) D::zero().store(at.result(r, j, l));
        }
      }
    }
    return most;
  }

  static constexpr exact_outer_kernels<T> table = {pack, multiply};
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
