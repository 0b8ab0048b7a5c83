// The gradients of attention. The weights are computed again, 256 queries at a time, so memory grows with the length
// and not with its square.
#pragma once

#include "samebits/attention.hpp"
#include "samebits/gemm.hpp"
#include "samebits/math.hpp"
#include "samebits/math_backward.hpp"
#include "samebits/rows.hpp"
#include "samebits/sum.hpp"

namespace samebits {
namespace detail::inline SAMEBITS_BUILD {

/// Each has the shape of what it is the gradient of.
template <class T>
struct attention_gradients {
  sequence_view<T> q;
  sequence_view<T> k;
  sequence_view<T> v;
};

/// It is made of public calls, on one head of some rows of the batch at a time. Their blocks of queries are the blocks
/// of k of the products that give dK and dV, which therefore add up to the bits of one product.
template <class T>
class attention_backward_run {
 public:
  attention_backward_run(const context& ctx, const attention_call<T>& call, const sequence_view<const T>& d_out,
                         const attention_gradients<T>& d)
      : ctx_(ctx),
        call_(call),
        d_out_(d_out),
        d_(d),
        keys_(call.k.steps()),
        queries_(least(call.q.steps(), blocked_order::depth)),
        rows_(least(call.k.batch(), greatest(tuning::attention_backward_scores / greatest(queries_ * keys_, 1), 1))),
        copies_(call.cut.members > 1 ? rows_ * call.cut.members * keys_ : 0),
        memory_((rows_ * queries_ * (2 * keys_ + 1) + copies_ * (call.widths.key + call.widths.value)) * size_of<T>) {
    const fp_mode_guard mode;
    scale_ = scale_or_default(ctx.target(), call.options.scale, call.widths.key);
  }

  void run() const {
    for (index_t head = 0; head < call_.key_heads; ++head) {
      for (index_t row = 0; row < call_.k.batch(); row += rows_)
        run_key_head({row, least(rows_, call_.k.batch() - row), head, 0});
    }
  }

 private:
  using tensor = tensor_view<T>;

  struct part {
    index_t first_row;
    index_t rows;
    index_t key_head;
    /// Of the heads and rows of queries that share those keys.
    index_t member;
  };

  template <class Element>
  static tensor_view<Element> planes(const sequence_view<Element>& all, index_t row, index_t rows, index_t row_stride,
                                     index_t head, index_t width) {
    return {head_of(all, row, head, width).data,
            {rows, all.steps(), width},
            {row_stride * all.row_step(), all.time_step(), all.col_step()}};
  }

  template <class Element>
  tensor_view<Element> of_keys(const part& at, const sequence_view<Element>& all, index_t width) const {
    return planes(all, at.first_row, at.rows, 1, at.key_head, width);
  }

  template <class Element>
  tensor_view<Element> of_queries(const part& at, const sequence_view<Element>& all, index_t width) const {
    return planes(all, call_.row_of(at.first_row, at.member), at.rows, call_.options.batch_group,
                  call_.head_of_member(at.key_head, at.member), width);
  }

  template <class Element>
  static tensor_view<Element> turned(const tensor_view<Element>& view) {
    return view.permuted({0, 2, 1});
  }

  void run_key_head(part at) const {
    const tensor dk = of_keys(at, d_.k, call_.widths.key);
    const tensor dv = of_keys(at, d_.v, call_.widths.value);
    const index_t members = call_.cut.members;
    if (members == 1) return run_member(at, dk, dv);
    T* const room = static_cast<T*>(memory_.data()) + rows_ * queries_ * (2 * keys_ + 1);
    const auto copy_of = [&](const tensor& like, T* data) {
      return tensor(data + at.member * at.rows * keys_ * like.size(2), {at.rows, keys_, like.size(2)});
    };
    T* const value_room = room + copies_ * call_.widths.key;
    for (; at.member < members; ++at.member) run_member(at, copy_of(dk, room), copy_of(dv, value_room));
    samebits::sum(ctx_, tensor(room, {members, at.rows, keys_, dk.size(2)}), 0, dk, exact);
    samebits::sum(ctx_, tensor(value_room, {members, at.rows, keys_, dv.size(2)}), 0, dv, exact);
  }

  void run_member(const part& at, const tensor& dk, const tensor& dv) const {
    const auto k = of_keys(at, call_.k, call_.widths.key);
    const auto v = of_keys(at, call_.v, call_.widths.value);
    // Without queries, one empty block writes the zeros.
    for (index_t first = 0; first < greatest(call_.q.steps(), 1); first += blocked_order::depth) {
      const index_t count = least(queries_, call_.q.steps() - first);
      const auto q = of_queries(at, call_.q, call_.widths.key).slice(1, first, count);
      const auto g = of_queries(at, d_out_, call_.widths.value).slice(1, first, count);
      T* const room = static_cast<T*>(memory_.data());
      const tensor weights(room, {at.rows, count, keys_});
      const tensor d_scores(room + rows_ * queries_ * keys_, {at.rows, count, keys_});
      const tensor sees(room + 2 * rows_ * queries_ * keys_, {at.rows, count, 1});
      samebits::gemm<T>(ctx_, q, turned(k), weights);
      samebits::multiply(ctx_, weights, scale_, weights);
      find_weights(at, first, weights, d_scores, sees);
      samebits::gemm<T>(ctx_, g, turned(v), d_scores);
      const auto d_rows = row_major(d_scores.data(), at.rows * count, keys_);
      samebits::softmax_backward(ctx_, row_major(weights.data(), at.rows * count, keys_), d_rows, d_rows);
      samebits::multiply(ctx_, d_scores, scale_, d_scores);
      const gemm_options<T> adding = {.beta = first == 0 ? T{0} : T{1}};
      samebits::gemm<T>(ctx_, d_scores, k, of_queries(at, d_.q, call_.widths.key).slice(1, first, count));
      samebits::gemm<T>(ctx_, turned(d_scores), q, dk, adding);
      samebits::gemm<T>(ctx_, turned(weights), g, dv, adding);
    }
  }

  /// From the scaled scores, in place. `bias` and `sees` are scratch.
  void find_weights(const part& at, index_t first, const tensor& scores, const tensor& bias, const tensor& sees) const {
    if (scores.empty()) return;
    if (!call_.hides_keys() && !call_.options.causal) return samebits::softmax(ctx_, scores, 2, scores);
    for (index_t row = 0; row < at.rows; ++row) {
      for (index_t i = 0; i < scores.size(1); ++i)
        sees(row, i, 0) = write_bias(at, at.first_row + row, first + i, &bias(row, i, 0)) ? T{1} : T{0};
    }
    samebits::add(ctx_, scores, bias, scores);
    samebits::softmax(ctx_, scores, 2, scores);
    for (index_t row = 0; row < at.rows; ++row) {
      for (index_t i = 0; i < scores.size(1); ++i) {
        if (is_zero(sees(row, i, 0)))
          __builtin_memset(&scores(row, i, 0), 0, static_cast<std::size_t>(keys_) * sizeof(T));
      }
    }
  }

  /// Returns whether the query sees a key.
  bool write_bias(const part& at, index_t key_row, index_t query, T* to) const {
    const T hiding = from_bits<T>(format<T>::infinity | format<T>::sign);
    const key_reach reach = call_.reach();
    const index_t end = reach.causal ? greatest(query + reach.level + 1, 0) : keys_;
    const index_t begin = reach.causal ? greatest(end - reach.window, 0) : 0;
    const grid<const T> given = call_.bias_of(key_row, at.key_head, at.member);
    const integers_view& mask = call_.options.key_mask;
    for (index_t j = 0; j < keys_; ++j) to[j] = j < begin || j >= end ? hiding : T{0};
    for (index_t j = begin; given.data != nullptr && j < end; ++j) to[j] = *given.from(query, j).data;
    for (index_t j = begin; mask.given() && j < end; ++j) to[j] = mask[key_row * keys_ + j] == 0 ? hiding : to[j];
    for (index_t j = begin; j < end; ++j) {
      if (!is_minus_infinity(to[j])) return true;
    }
    return false;
  }

  const context& ctx_;
  const attention_call<T>& call_;
  sequence_view<const T> d_out_;
  attention_gradients<T> d_;
  index_t keys_;
  /// Those that are taken at once.
  index_t queries_;
  index_t rows_;
  /// The rows of dK and dV that the members of a group have before they are summed.
  index_t copies_;
  thread_scratch memory_;
  T scale_ = {};
};

}  // namespace detail::inline SAMEBITS_BUILD

/// `d_out` is the gradient of the result, and the options are those of the forward call. The bias gets no gradient.
/// Unlike the forward call, this multiplies hidden keys and values by zeros, so they must be finite.
template <detail::real T>
SAMEBITS_PER_BUILD void attention_backward(const context& ctx, detail::sequence_in<T> q, detail::sequence_in<T> k,
                                           detail::sequence_in<T> v, detail::sequence_in<T> d_out, sequence_view<T> dq,
                                           sequence_view<T> dk, sequence_view<T> dv,
                                           const std::type_identity_t<attention_options<T>>& options = {}) {
  detail::check_attention_backward<T>(q, k, v, d_out, dq, dk, dv, options);
  if (dq.empty() && dk.empty() && dv.empty()) return;
  const sequence_view<T> no_output;
  const detail::attention_call<T> call = {q, k, v, no_output, options};
  detail::attention_backward_run<T>(ctx, call, d_out, {dq, dk, dv}).run();
}

template <detail::real T>
SAMEBITS_PER_BUILD void attention_backward(detail::sequence_in<T> q, detail::sequence_in<T> k, detail::sequence_in<T> v,
                                           detail::sequence_in<T> d_out, sequence_view<T> dq, sequence_view<T> dk,
                                           sequence_view<T> dv,
                                           const std::type_identity_t<attention_options<T>>& options = {}) {
  samebits::attention_backward<T>(context(), q, k, v, d_out, dq, dk, dv, options);
}

}  // namespace samebits
