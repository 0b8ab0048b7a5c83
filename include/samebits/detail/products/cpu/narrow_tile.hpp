// The micro-kernel for few columns. The lanes run down the rows of A, which is transposed in registers as it is read.
#pragma once

#include "samebits/detail/lanes/cpu/addresses.hpp"
#include "samebits/detail/lanes/stored_lanes.hpp"
#include "samebits/detail/products/cpu/interface.hpp"
#include "samebits/detail/products/formula/blocked_order.hpp"
#include "samebits/detail/runtime/tuning.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Each column of a group of lanes is one chain of dependent steps, so for a single column two groups take turns.
///
/// Adjacent lanes take `Spread` consecutive blocks of one row. Rows that are a page apart share a set of the cache, and
/// there would be more of them than it has ways.
///
/// A `Far` tile waits for memory, which is fastest with few streams that each run in order. So it has the rows of a
/// single group, where that keeps up, and fetches them from end to end.
template <class V, int Cols, int Spread, class A, bool Far>
class narrow_tile {
  using T = typename V::element;
  static constexpr int groups = Cols == 1 && !(Far && V::width >= 8) ? 2 : 1;
  using stored = stored_lanes<V, A>;
  /// The vectors that a group reads at once, and the columns of A in them.
  static constexpr int vectors = static_cast<int>(greatest(V::width / (Cols == 1 ? 2 : 1), V::columns_at_once));
  static constexpr int per_vector = stored_per_lane<A>;
  static constexpr int span = vectors * per_vector;

 public:
  static constexpr index_t rows = index_t{groups} * V::width / Spread;

  /// One block for each lane, from element `first` of the rows `a`. `next` is the distance to what the next call will
  /// read, or without `Spread` that to the next tile's rows, or 0 for no prefetching. A single column of B is dense,
  /// with the values of spread blocks side by side.
  __attribute__((noinline)) static void sum(const A* const* a, index_t first, index_t depth, index_t next,
                                            const T* const* b, index_t b_step, T* sums, index_t sum_step) {
    const index_t step = Cols == 1 ? Spread : b_step;
    V p[Cols][groups];
    const T* columns[Cols];
    SAMEBITS_UNROLL
    for (int j = 0; j < Cols; ++j) {
      columns[j] = b[j] + first * (Cols == 1 ? 1 : b_step);
      SAMEBITS_UNROLL
      for (int g = 0; g < groups; ++g) p[j][g] = V::zero();
    }
    index_t k = 0;
    index_t offset = 0;
    for (; k + span <= depth; k += span) {
      const index_t here = hidden_sum(first, k);
      // The rows are loaded again each time, which is cheaper than the spills of keeping them.
      a = hidden_sum(a, 0);
      if (Spread > 1 && !Far) fetch_ahead(a, first, k, next);
      if (Spread == 1 && next != 0) fetch_next_tile(a, first, k, next);
      V loaded[groups][vectors];
      SAMEBITS_UNROLL
      for (int g = 0; g < groups; ++g)
        stored::template load_columns<vectors>(
            [&](int lane) SAMEBITS_INLINE_LAMBDA { return line(a, g * V::width + lane) + here; }, loaded[g]);
      SAMEBITS_UNROLL
      for (int v = 0; v < vectors; ++v) {
        if constexpr (Far) fetch_in_order(a, first + next + k * Spread, v);
        V values[groups][per_vector];
        SAMEBITS_UNROLL
        for (int g = 0; g < groups; ++g) stored::part(loaded[g][v], values[g]);
        SAMEBITS_UNROLL
        for (int i = 0; i < per_vector; ++i, offset = Cols == 1 ? offset + step : hidden_sum(offset, step))
          take_step(p, values, i, columns, offset);
      }
    }
    for (; Spread == 1 && k < depth; ++k, offset += step) {
      A lanes[groups][V::width];
      for (int lane = 0; lane < groups * V::width; ++lane) lanes[lane / V::width][lane % V::width] = a[lane][first + k];
      V values[groups][per_vector];
      SAMEBITS_UNROLL
      for (int g = 0; g < groups; ++g) values[g][0] = stored::load(lanes[g]);
      take_step(p, values, 0, columns, offset);
    }
    SAMEBITS_UNROLL
    for (int j = 0; j < Cols; ++j) {
      SAMEBITS_UNROLL
      for (index_t g = 0; g < groups; ++g) p[j][g].store(sums + j * sum_step + g * V::width);
    }
  }

 private:
  SAMEBITS_INLINE static const A* line(const A* const* a, int lane) {
    return a[lane / Spread] + lane % Spread * blocked_order::depth;
  }

  /// A cache line takes several spans, and each of them fetches for its share of the lanes.
  SAMEBITS_INLINE static void fetch_ahead(const A* const* a, index_t first, index_t k, index_t next) {
    constexpr index_t depth = blocked_order::depth;
    constexpr index_t lead = tuning::a_lines_ahead * panel_width<A>;
    constexpr int share = static_cast<int>(greatest(rows * span / panel_width<A>, 1));
    const index_t ahead = first + k + (k + lead < depth ? lead : next + lead - depth);
    const A* const* const own = a + static_cast<std::size_t>(k) / span % (rows / share) * share;
    SAMEBITS_UNROLL
    for (int lane = 0; lane < share * Spread; ++lane) prefetch_past(line(own, lane), ahead * size_of<A>);
  }

  /// One line for each vector of a span. A burst of them would stall.
  SAMEBITS_INLINE static void fetch_in_order(const A* const* a, index_t ahead, int v) {
    constexpr int lines = static_cast<int>(greatest(span * Spread / panel_width<A>, 1));
    constexpr int share = static_cast<int>(divide_up(rows * lines, vectors));
    SAMEBITS_UNROLL
    for (int i = 0; i < share; ++i) {
      if (const int n = v * share + i; n < rows * lines)
        prefetch_past(a[n / lines], ahead * size_of<A> + n % lines * line_bytes);
    }
    // Or the compiler gathers them.
    __asm__ volatile("");
  }

  /// Short rows end before the processor has noticed their streams. The next tile is one run, and is fetched in order.
  SAMEBITS_INLINE static void fetch_next_tile(const A* const* a, index_t first, index_t k, index_t next) {
    constexpr index_t share = greatest(rows * span / panel_width<A>, 1);
    const index_t ahead = (next + (first + k) * rows) * size_of<A>;
    SAMEBITS_UNROLL
    for (index_t i = 0; i < share; ++i) prefetch_past<false>(a[0], ahead + i * line_bytes);
  }

  SAMEBITS_INLINE static void take_step(V (&p)[Cols][groups], const V (&values)[groups][per_vector], int i,
                                        const T* const (&columns)[Cols], index_t offset) {
    SAMEBITS_UNROLL
    for (int j = 0; j < Cols; ++j) {
      const V factor = Spread == 1 ? V::load_broadcast(columns[j] + offset) : V::load_repeated(columns[j] + offset);
      SAMEBITS_UNROLL
      for (int g = 0; g < groups; ++g) p[j][g] = blocked_order::step(p[j][g], values[g][i], factor);
    }
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
