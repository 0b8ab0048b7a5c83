// The kernel of elementwise operations.
#pragma once

#include "samebits/detail/elementwise/formula/operation_list.hpp"
#include "samebits/detail/gpu/queue.cuh"
#include "samebits/detail/gpu/tuning.cuh"

namespace samebits::detail::inline SAMEBITS_BUILD::device {

/// A view, or else one number for every element.
template <class T>
struct elementwise_input {
  sequence_view<const T> view;
  T number = 0;

  SAMEBITS_DEVICE one_lane<T> at(index_t t, index_t i, index_t j) const {
    return {view.data() == nullptr ? number : view(t, i, j)};
  }
};

struct element_place {
  index_t t;
  index_t i;
  index_t j;

  template <class T>
  SAMEBITS_HD static element_place of(index_t place, const sequence_view<T>& in) {
    const index_t row = place / in.width();
    const index_t t = row / in.batch();
    return {t, row - t * in.batch(), place - row * in.width()};
  }

  /// Carrying is much cheaper than the divisions of `of`.
  template <class T>
  SAMEBITS_DEVICE void advance(const element_place& by, const sequence_view<T>& in) {
    const bool ends_row = j + by.j >= in.width();
    j += by.j - (ends_row ? in.width() : 0);
    i += by.i + (ends_row ? 1 : 0);
    const bool ends_step = i >= in.batch();
    i -= ends_step ? in.batch() : 0;
    t += by.t + (ends_step ? 1 : 0);
  }
};

template <class Formula, class T, int Inputs>
struct elementwise_kernel {
  static constexpr int most_threads = tuning::elementwise.threads;
  static constexpr int least_blocks = tuning::elementwise.blocks;
  /// A thread's loads that are in flight together.
  static constexpr int batch = tuning::elementwise_bytes_in_flight / sizeof(T);

  elementwise_input<T> in[Inputs];
  sequence_view<T> out;
  /// Every view is one run.
  bool flat;
  /// From one of a thread's elements to its next.
  element_place stride;

  SAMEBITS_DEVICE void operator()() const {
    const index_t size = out.steps() * out.batch() * out.width();
    constexpr index_t per_block = index_t{batch} * most_threads;
    for (index_t first = block_index() * per_block; first < size; first += grid_blocks() * per_block) {
      V x[batch][Inputs];
      T* to[batch];
      flat&& first + per_block <= size ? load_flat(x, to, first + thread_index())
                                       : load_anywhere(x, to, first + thread_index());
      SAMEBITS_UNROLL
      for (int e = 0; e < batch; ++e) {
        if (to[e] != nullptr) apply(x[e]).store(to[e]);
      }
    }
  }

 private:
  using V = one_lane<T>;

  SAMEBITS_DEVICE static V apply(const V (&x)[Inputs]) {
    if constexpr (Inputs == 1) {
      return evaluate<Formula>(x[0]);
    } else if constexpr (Inputs == 2) {
      return evaluate<Formula>(x[0], x[1]);
    } else {
      return evaluate<Formula>(x[0], x[1], x[2]);
    }
  }

  /// Returns where the result goes.
  SAMEBITS_DEVICE T* load(V (&x)[Inputs], const element_place& at) const {
    SAMEBITS_UNROLL
    for (int n = 0; n < Inputs; ++n) x[n] = in[n].at(at.t, at.i, at.j);
    return &out(at.t, at.i, at.j);
  }

  SAMEBITS_DEVICE void load_flat(V (&x)[batch][Inputs], T* (&to)[batch], index_t first) const {
    SAMEBITS_UNROLL
    for (int e = 0; e < batch; ++e) to[e] = load(x[e], {0, 0, first + e * most_threads});
  }

  SAMEBITS_DEVICE void load_anywhere(V (&x)[batch][Inputs], T* (&to)[batch], index_t first) const {
    auto at = element_place::of(first, out);
    SAMEBITS_UNROLL
    for (int e = 0; e < batch; ++e, at.advance(stride, out)) to[e] = at.t < out.steps() ? load(x[e], at) : nullptr;
  }
};

/// The inputs are element sources with the shape of `out`.
template <class Formula, class T, class... Sources>
void map_elements(const queue& q, const sequence_view<T>& out, const Sources&... in) {
  using kernel = elementwise_kernel<Formula, T, sizeof...(in)>;
  if (out.empty()) return;
  const bool flat = is_one_run(out) && (is_one_run(in.view) && ...);
  q.launch(
      kernel{{in...}, out, flat, element_place::of(kernel::most_threads, out)},
      {divide_up(out.steps() * out.batch() * out.width(), kernel::batch * kernel::most_threads), kernel::most_threads});
}

struct canonical_formula {
  static constexpr const char* inputs[] = {"x"};

  template <class V>
  SAMEBITS_HD static V apply(V x) {
    return canonical(x);
  }
};

/// Between views of one shape and any strides, or in place. NaNs become the contract's.
template <class From, class To>
void copy_canonical(const queue& q, const From& from, const To& to) {
  map_elements<canonical_formula>(q, as_sequence(to), elementwise_input<value_of<To>>{as_sequence(from)});
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD::device
