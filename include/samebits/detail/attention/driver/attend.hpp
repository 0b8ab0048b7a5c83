// The driver of attention on views: a task takes one head of keys, and some blocks of the queries that share it.
#pragma once

#include "samebits/detail/attention/arguments/attention_checks.hpp"
#include "samebits/detail/attention/driver/query_block.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// One head of one row of the batch.
template <class E>
grid<E> head_of(const sequence_view<E>& all, index_t row, index_t head, index_t width) {
  return {all.empty() ? all.data() : all.data() + (row * all.row_step() + head * width * all.col_step()),
          all.time_step(), all.col_step()};
}

template <class E>
struct attention_call {
  using T = computed_as<E>;

  const sequence_view<const E>& q;
  const sequence_view<const E>& k;
  const sequence_view<const E>& v;
  const sequence_view<E>& out;
  const attention_options<T>& options;

  index_t key_heads = options.key_heads.value_or(options.heads);
  index_t group = options.heads / key_heads;
  head_widths widths = {k.width() / key_heads, v.width() / key_heads};
  query_cut cut = {q.steps(), group* options.batch_group};

  // The members of a group are the heads and the rows of the batch whose queries share one head of keys.
  index_t row_of(index_t key_row, index_t member) const { return key_row * options.batch_group + member / group; }
  index_t head_of_member(index_t key_head, index_t member) const { return key_head * group + member % group; }

  grid<const T> bias_of(index_t key_row, index_t key_head, index_t member) const {
    const sequence_view<const T>& planes = options.bias.planes;
    if (planes.empty()) return {};
    const index_t plane = row_of(key_row, member) * options.heads + head_of_member(key_head, member);
    return grid_of(planes.step(plane % planes.steps()));
  }

  key_reach reach() const {
    return {options.causal, k.steps() - q.steps(), least(options.window.value_or(k.steps()), k.steps())};
  }

  bool has_bias() const { return !options.bias.planes.empty(); }
  bool hides_keys() const { return has_bias() || options.key_mask.given(); }
  bool reads_in_place() const { return cut.queries == 1 || cut.queries * cut.members <= tuning::queries_in_place; }
};

template <class E>
class attention_task {
  using T = computed_as<E>;

 public:
  attention_task(const team& threads, const attention_call<E>& call, T scale, scratch_layout& pieces)
      : call_(call),
        keys_(call.k.steps()),
        out_of_cache_(keys_ * greatest(call.widths.key, call.widths.value) * size_of<T> >
                      threads.sizes().small_b_bytes),
        block_(threads.target(),
               {call.cut.rows(), keys_, call.widths, call.has_bias(), call.options.window.has_value()}, scale, pieces),
        source_(threads.target(), call.widths, keys_, pieces),
        list_(pieces.take<index_t>(call.hides_keys() ? keys_ : 0)) {
    if (call.reads_in_place()) return;
    packed_keys_ = pieces.take<T>(round_up(keys_, panel_width<T>) * call.widths.key + 2 * panel_width<T>);
    packed_values_ = pieces.take<T>(keys_ * call.widths.template value_step<T>() + 2 * panel_width<T>);
  }

  void run(index_t key_row, index_t key_head, index_t share, index_t shares) {
    key_row_ = key_row;
    key_head_ = key_head;
    source_.keys = head_of(call_.k, key_row, key_head, call_.widths.key);
    source_.values = head_of(call_.v, key_row, key_head, call_.widths.value);
    source_.kept = keys_that_are_seen();
    call_.reads_in_place() ? run_on(source_, share, shares)
                           : run_on(source_.pack(packed_keys_, packed_values_, out_of_cache_), share, shares);
  }

 private:
  grid<const T> bias_of(index_t member) const { return call_.bias_of(key_row_, key_head_, member); }

  /// The last query of the first member is the likeliest to see it.
  bool is_seen(index_t key, const grid<const T>& first_bias) const {
    const integers_view& mask = call_.options.key_mask;
    if (mask.given() && mask[key_row_ * keys_ + key] == 0) return false;
    if (first_bias.data == nullptr) return true;
    for (index_t member = 0; member < call_.cut.members; ++member) {
      const grid<const T> bias = member == 0 ? first_bias : bias_of(member);
      for (index_t i = bias.row_step == 0 ? 0 : call_.cut.queries - 1; i >= 0; --i) {
        if (!is_minus_infinity(*bias.from(i, key).data)) return true;
      }
    }
    return false;
  }

  /// Dropping the others spares their products, and whatever padding holds. Few queries find their own by the bias.
  kept_keys keys_that_are_seen() const {
    const index_t first = call_.options.causal ? greatest(call_.reach().level + 1 - call_.reach().window, 0) : 0;
    const grid<const T> bias = call_.reads_in_place() ? grid<const T>{} : bias_of(0);
    if (bias.data == nullptr && !call_.options.key_mask.given()) return {keys_ - first, first};
    index_t count = 0;
    for (index_t key = first; key < keys_; ++key) {
      if (is_seen(key, bias)) list_[count++] = key;
    }
    if (count == 0) return {0};
    return {count, list_[0], list_[count - 1] - list_[0] == count - 1 ? nullptr : list_};
  }

  template <class Source>
  void run_on(const Source& source, index_t share, index_t shares) {
    const auto add = [&](index_t member, index_t first, index_t count) {
      const index_t row = call_.row_of(key_row_, member);
      const index_t head = call_.head_of_member(key_head_, member);
      block_.add(head_of(call_.q, row, head, call_.widths.key), bias_of(member),
                 head_of(call_.out, row, head, call_.widths.value), first, count);
    };
    call_.cut.for_share(share, shares, add, [&] { block_.run(source, call_.reach()); });
  }

  const attention_call<E>& call_;
  index_t keys_;
  bool out_of_cache_;
  query_block<E> block_;
  keys_in_place<E> source_;
  index_t* list_;
  T* packed_keys_ = nullptr;
  T* packed_values_ = nullptr;
  index_t key_row_ = 0;
  index_t key_head_ = 0;
};

template <class E>
void attend(const context& ctx, const sequence_view<const E>& q, const sequence_view<const E>& k,
            const sequence_view<const E>& v, const sequence_view<E>& out,
            const attention_options<computed_as<E>>& options) {
  if (out.empty()) return;
  const fp_mode_guard mode;
  const attention_call<E> call = {q, k, v, out, options};
  const auto scale = scale_or_default(ctx.target(), options.scale, call.widths.key);
  const index_t all_heads = k.batch() * call.key_heads;
  const team threads = attention_team(ctx, all_heads, q.steps() * call.cut.members, k.steps(), call.widths);
  // Each share packs the head again, so there are just enough for the threads to end together.
  const index_t wanted = all_heads % threads.threads() == 0 || all_heads >= 8 * threads.threads()
                             ? 1
                             : divide_up(2 * threads.threads(), all_heads);
  const index_t shares = least(wanted, call.cut.blocks());
  threads.run_with_scratch(
      all_heads * shares, [&](scratch_layout& pieces) { return attention_task<E>(threads, call, scale, pieces); },
      [&](attention_task<E>& task, index_t i) {
        task.run(i / shares / call.key_heads, i / shares % call.key_heads, i % shares, shares);
      });
}

}  // namespace samebits::detail::inline SAMEBITS_BUILD
