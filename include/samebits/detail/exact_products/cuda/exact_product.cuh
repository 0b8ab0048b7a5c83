// The kernel and the driver of `exact` products: estimate each element with a bound on its error, keep those whose
// rounding that settles, and let a warp redo each of the others without error.
#pragma once

#include "samebits/detail/exact_products/formula/settle.hpp"
#include "samebits/detail/products/cuda/blocked_product.cuh"
#include "samebits/detail/sums/cuda/exact_sums.cuh"
#include "samebits/detail/sums/formula/sum_orders.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A dot product in more than its own precision, and M, the sum of its terms' magnitudes. With u = 2^-53:
///
/// Floats: the terms are exact in double, and K additions err by at most K u M, to first order.
/// Doubles: the `kahan` steps on one lane err by at most (K u)^2 M (Ogita, Rump and Oishi, Dot2), unless terms
/// underflow. For K < 2^40, twice that covers the higher orders, and the rounding of M and of the bound.
template <class T>
class dot_estimate {
 public:
  using D = double_lane;

  SAMEBITS_DEVICE void add(D a, D b) {
    sum_ = order::template add<false>(sum_, a, b);
    magnitudes_ = fused(magnitude(a), magnitude(b), magnitudes_);
  }

  /// The element's value, or NaN if it is not settled.
  SAMEBITS_DEVICE one_lane<T> settle(index_t depth, D alpha, D beta, D start) const {
    const D growth = statistics::count_of<D>(depth) * D{0x1p-53};
    two_parts<D> estimate = {sum_.part[0], D::zero()};
    D bound = D{2} * growth * magnitudes_;
    if constexpr (sizeof(T) == 8) {
      estimate = two_sum(sum_.part[0], sum_.part[1]);
      // Above this, the bound dwarfs whatever underflowed.
      bound = less(D{0x1p-600}, magnitudes_) ? bound * growth : D::broadcast_bits(format<double>::nan);
    }
    return settled_value<one_lane<T>>(enclose_affine<T>(estimate, bound, alpha, beta, start));
  }

 private:
  using order = sum_order<std::conditional_t<sizeof(T) == 4, pairwise_t, kahan_t>>;

  typename order::template partial<D> sum_ = {};
  D magnitudes_ = {};
};

/// A product's elements, as the lines of a sum.
template <class T>
struct product_dots {
  using element = T;
  using terms = typename product_source<T>::terms;
  static constexpr bool has_products = true;
  product<T> whole;

  SAMEBITS_HD index_t lines() const { return whole.elements(); }
  SAMEBITS_HD index_t length() const { return whole.depth(); }
  SAMEBITS_DEVICE terms line(index_t i) const {
    const product_element<T> own = whole.element(i);
    return {own.a, own.b};
  }
};

template <class T>
struct product_sink {
  /// On the stack, the driver would reserve this for every thread that the device can hold.
  static constexpr index_t room_bytes = size_of<long_sum<T, 3>>;

  product<T> whole;

  __device__ __attribute__((noinline)) void write(index_t line, long_sum<T>& sum) const {
    const product_element<T> own = whole.element(line);
    *own.c = rounded_affine(sum, whole.alpha, whole.beta, own.start, *reinterpret_cast<long_sum<T, 3>*>(&sum + 1));
  }
};

template <class T>
struct exact_tile_kernel {
  using shape = tuning::estimate_tile<T>;
  using stream = tile_stream<T, shape>;
  static constexpr int most_threads = shape::threads;
  static constexpr int least_blocks = shape::blocks;
  static constexpr index_t warp_bytes = size_of<shared_sum<T>> + product_sink<T>::room_bytes;
  static constexpr index_t shared_bytes = stream::shared_bytes + shape::threads / warp_size * warp_bytes;

  product_sink<T> sink;

  SAMEBITS_DEVICE void operator()() const {
    const matrix_view<T>& c = sink.whole.c;
    const index_t tiles = stream::tiles(c.rows(), c.cols());
    for (index_t task = block_index(); task < tiles * sink.whole.batch.count(); task += grid_blocks()) {
      const index_t member = task / tiles;
      const tile_corner at = stream::corner(task - member * tiles, c.rows(), c.cols());
      const unsigned unsettled = estimate(member, at);
      SAMEBITS_UNROLL_BY(1)
      for (int own = 0; own < shape::thread_rows * shape::thread_cols; ++own) {
        const index_t line = (member * c.rows() + at.row + stream::row_of(own / shape::thread_cols)) * c.cols() +
                             at.col + stream::col_of(own % shape::thread_cols);
        for (unsigned lanes = ballot((unsettled >> own & 1) != 0); lanes != 0; lanes &= lanes - 1)
          redo(value_of_lane(line, place_of_bit(lanes, 0)));
      }
    }
  }

 private:
  using D = double_lane;

  SAMEBITS_DEVICE static D wide(one_lane<T> x) {
    if constexpr (sizeof(T) == 4) {
      return widen(x);
    } else {
      return x;
    }
  }

  /// Returns a bit for each of the thread's elements that is not settled. Those keep their starting values.
  SAMEBITS_DEVICE unsigned estimate(index_t member, tile_corner at) const {
    const product<T>& whole = sink.whole;
    dot_estimate<T> dots[shape::thread_rows][shape::thread_cols];
    stream operands(whole.a, whole.b, at, whole.batch.at(member), 0, whole.a.cols());
    while (operands.remaining() > 0) {
      operands.template advance<1>([&](const auto& a, const auto& b) {
        SAMEBITS_UNROLL
        for (int i = 0; i < shape::thread_rows; ++i) {
          SAMEBITS_UNROLL
          for (int j = 0; j < shape::thread_cols; ++j) dots[i][j].add(wide(a[i]), wide(b[j]));
        }
      });
    }
    unsigned unsettled = 0;
    SAMEBITS_UNROLL
    for (int own = 0; own < shape::thread_rows * shape::thread_cols; ++own) {
      const index_t i = at.row + stream::row_of(own / shape::thread_cols);
      const index_t j = at.col + stream::col_of(own % shape::thread_cols);
      if (i < whole.c.rows() && j < whole.c.cols() &&
          !settle(dots[own / shape::thread_cols][own % shape::thread_cols],
                  (member * whole.c.rows() + i) * whole.c.cols() + j))
        unsettled |= 1U << own;
    }
    return unsettled;
  }

  __device__ __attribute__((noinline)) bool settle(dot_estimate<T> dot, index_t line) const {
    const product<T>& whole = sink.whole;
    const product_element<T> own = whole.element(line);
    const T* const start = own.start;
    const one_lane<T> value =
        dot.settle(whole.a.cols(), wide({whole.alpha}), start == nullptr ? D::zero() : wide({whole.beta}),
                   start == nullptr ? D::zero() : wide({*start}));
    if (is_nan(value) || !can_settle_with(whole.alpha)) return false;
    value.store(own.c);
    return true;
  }

  SAMEBITS_DEVICE void redo(index_t line) const {
    auto& sum = *reinterpret_cast<shared_sum<T>*>(static_cast<char*>(shared_memory()) + stream::shared_bytes +
                                                  warp_index() * warp_bytes);
    const product_element<T> element = sink.whole.element(line);
    const typename product_dots<T>::terms terms = {element.a, element.b};
    sum.clear(lane_index(), warp_size);
    warp_barrier();
    thread_sum<T> own(sum);
    for_each_term<4>(terms, lane_index(), terms.size(), warp_size, [&](term<T> next) { own.template add<true>(next); });
    own.flush();
    warp_barrier();
    if (lane_index() == 0) sink.write(line, sum.plain());
    warp_barrier();
  }
};

template <class T>
void multiply(queue& q, const product<T>& whole, exact_t /*method*/) {
  // beta * c alone has one rounding under `blocked` too.
  if (whole.elements() == 0 || whole.depth() == 0) return join_blocks<T>(q, whole, {});
  const product_dots<T> dots = {whole};
  if (dots.lines() < q.limits().processors * tuning::exact_dots_per_processor || whole.depth() > most_shared_terms)
    return sum_lines_exactly(q, dots, product_sink<T>{whole});
  using kernel = exact_tile_kernel<T>;
  q.launch(kernel{{whole}}, {kernel::stream::tiles(whole.c.rows(), whole.c.cols()) * whole.batch.count(),
                             kernel::most_threads, kernel::shared_bytes});
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
