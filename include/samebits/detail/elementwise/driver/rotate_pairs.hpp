// The driver of rotary embeddings, which is made of the elementwise kernels.
#pragma once

#include "samebits/detail/base/integers_view.hpp"
#include "samebits/detail/elementwise/tables.hpp"
#include "samebits/detail/layouts/driver/copier.hpp"
#include "samebits/detail/tasks/team.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Up to here every whole number is a float.
inline constexpr index_t most_rotary_position = index_t{1} << 24;

template <operation_id Id, class T, class... Inputs>
void apply_kernel(isa target, T* out, index_t count, const Inputs*... inputs) {
  const T* const all[] = {inputs...};
  kernels_for<elementwise_kernels<T, Id>>(target).apply(all, out, count);
}

template <class T>
void find_rotary_frequencies(isa target, T base, const vector_view<T>& out) {
  const fp_mode_guard mode;
  const auto width = static_cast<T>(2 * out.size());
  const T one = 1;
  for (index_t i = 0; i < out.size(); ++i) {
    auto value = static_cast<T>(2 * i);
    apply_kernel<operation_id::divide>(target, &value, 1, &value, &width);
    apply_kernel<operation_id::pow>(target, &value, 1, &base, &value);
    apply_kernel<operation_id::divide>(target, &out[i], 1, &one, &value);
  }
}

struct rotary_layout {
  index_t heads;
  index_t width;
  index_t pairs;
  bool adjacent;
  bool backward;
};

/// Turns one token at a time. Each array has the pairs of all its heads.
template <class T>
class pair_rotator {
 public:
  pair_rotator(isa target, const rotary_layout& layout, scratch_layout& pieces)
      : target_(target), mover_(target), layout_(layout), count_(layout.heads * layout.pairs) {
    for (T** each : {&a_, &b_, &cosines_, &sines_, &straight_, &crossed_}) *each = pieces.take<T>(count_);
  }

  void run(const vector_view<const T>& x, index_t position, const vector_view<const T>& frequencies,
           const vector_view<T>& y) const {
    using id = operation_id;
    find_turns(position, frequencies);
    mover_.copy(members(x, 0), dense(a_), layout_.heads, layout_.pairs);
    mover_.copy(members(x, 1), dense(b_), layout_.heads, layout_.pairs);
    for (const int member : {0, 1}) {
      apply_kernel<id::multiply>(target_, straight_, count_, member == 0 ? a_ : b_, cosines_);
      apply_kernel<id::multiply>(target_, crossed_, count_, member == 0 ? b_ : a_, sines_);
      (member == 0) != layout_.backward ? apply_kernel<id::subtract>(target_, straight_, count_, straight_, crossed_)
                                        : apply_kernel<id::add>(target_, straight_, count_, straight_, crossed_);
      mover_.copy({straight_, layout_.pairs, 1}, members(y, member), layout_.heads, layout_.pairs);
    }
  }

 private:
  grid<T> dense(T* data) const { return {data, layout_.pairs, 1}; }

  /// The first or the second of each pair, as heads x pairs.
  template <class Element>
  grid<Element> members(const vector_view<Element>& token, int member) const {
    return {&token[member * (layout_.adjacent ? 1 : layout_.pairs)], layout_.width * token.step(),
            (layout_.adjacent ? 2 : 1) * token.step()};
  }

  void find_turns(index_t position, const vector_view<const T>& frequencies) const {
    const index_t pairs = layout_.pairs;
    for (index_t i = 0; i < pairs; ++i) {
      a_[i] = static_cast<T>(position);
      b_[i] = frequencies[i];
    }
    apply_kernel<operation_id::multiply>(target_, a_, pairs, a_, b_);
    apply_kernel<operation_id::cos>(target_, cosines_, pairs, a_);
    apply_kernel<operation_id::sin>(target_, sines_, pairs, a_);
    for (T* each : {cosines_, sines_}) mover_.copy({each, 0, 1}, dense(each + pairs), layout_.heads - 1, pairs);
  }

  isa target_;
  copier<T> mover_;
  rotary_layout layout_;
  index_t count_;
  T* a_ = nullptr;
  T* b_ = nullptr;
  T* cosines_ = nullptr;
  T* sines_ = nullptr;
  T* straight_ = nullptr;
  T* crossed_ = nullptr;
};

template <class T>
void rotate_pairs(const team& allowed, const matrix_view<const T>& x, const integers_view& positions,
                  const vector_view<const T>& frequencies, const matrix_view<T>& y, const rotary_layout& layout) {
  if (y.empty()) return;
  const fp_mode_guard mode;
  const team threads = allowed.for_work(x.rows(), x.cols(), tuning::function_cost / 2);
  const even_cut cut = threads.cut(x.rows());
  const index_t turned = 2 * layout.pairs;
  threads.run_with_scratch(
      cut.parts, [&](scratch_layout& pieces) { return pair_rotator<T>(threads.target(), layout, pieces); },
      [&](const pair_rotator<T>& rotator, index_t part) {
        for (index_t t = cut.first(part); t < cut.first(part) + cut.length(part); ++t) {
          if (turned > 0) rotator.run(x.row(t), positions[t], frequencies, y.row(t));
          if (turned == layout.width || x.data() == y.data()) continue;
          copier<T>(threads.target())
              .copy({&x(t, turned), layout.width * x.col_step(), x.col_step()},
                    {&y(t, turned), layout.width * y.col_step(), y.col_step()}, layout.heads, layout.width - turned);
        }
      });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
