// One head's keys and values as the products of attention read them: packed, or where they lie.
//
// A source numbers the keys that it keeps from 0. It has:
//
//   kept                                           which of the caller's keys those are
//   takes_zero_weights()                           whether a weight of 0 hides a value, as it does a finite one
//   multiply_keys(queries, first, end, products)   `first` starts a panel, and `products` has room for whole panels
//   multiply_values(block, first)                  it gives the block its B, from that key on
//   copy_value(key, to)                            as one row of `T`
#pragma once

#include "samebits/detail/attention/tables.hpp"
#include "samebits/detail/layouts/driver/copier.hpp"
#include "samebits/detail/mixed_products/tables.hpp"
#include "samebits/detail/products/driver/product.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Keys `first`, `first + 1` and so on, or else those of an ascending list.
struct kept_keys {
  index_t count;
  index_t first = 0;
  const index_t* list = nullptr;

  index_t operator[](index_t j) const { return list == nullptr ? first + j : list[j]; }

  index_t count_below(index_t key) const {
    if (list == nullptr) return least(greatest(key - first, 0), count);
    index_t low = 0;
    for (index_t high = count; low < high;) {
      const index_t middle = (low + high) / 2;
      list[middle] < key ? low = middle + 1 : high = middle;
    }
    return low;
  }
};

struct head_widths {
  index_t key;
  index_t value;

  template <class T>
  index_t value_step() const {
    return round_up(value, panel_width<T>);
  }
};

/// The keys are transposed in panels, each of all of a key's values. The values are rows of whole panels.
template <class T, class Stored = T>
struct packed_keys {
  isa target;
  head_widths widths;
  const Stored* keys;
  const Stored* values;
  kept_keys kept;
  bool values_are_finite;
  bool out_of_cache;

  bool takes_zero_weights() const { return values_are_finite; }

  void multiply_keys(const matrix_view<const T>& queries, index_t first, index_t end, const grid<T>& products) const {
    product<T> whole = affine_product<T>(
        queries, {}, {products.data, queries.rows(), round_up(end - first, panel_width<T>), products.row_step, 1});
    for (index_t k = 0; k < widths.key; k += blocked_order::depth) {
      multiply(whole.block(k, {}),
               {keys + first * widths.key + k * panel_width<T>, panel_width<T>, widths.key * panel_width<T>});
    }
  }

  void multiply_values(block_product<T> block, index_t first) const {
    block.cols = widths.value_step<T>();
    multiply(block, {values + first * block.cols, block.cols, panel_width<T>});
  }

  void copy_value(index_t key, T* to) const {
    const Stored* const from = values + key * widths.value_step<T>();
    for (index_t c = 0; c < widths.value; ++c) to[c] = widened(from[c]);
  }

 private:
  void multiply(block_product<T> block, const panels<const Stored>& b) const {
    using kernels = std::conditional_t<sixteen_bit<Stored>, widening_product_kernels<Stored>, product_kernels<T>>;
    block.out_of_cache = out_of_cache;
    kernels_for<kernels>(target).multiply(block.with_factors(block.a, b));
  }
};

/// The caller's keys and values. What a kernel cannot read there passes through a buffer, a block at a time.
template <class E>
class keys_in_place {
  using T = computed_as<E>;

 public:
  keys_in_place(isa target, head_widths widths, index_t most_keys, scratch_layout& pieces)
      : target_(target),
        widths_(widths),
        mover_(target),
        buffer_(pieces.take<T>(least(most_keys, blocked_order::depth) * greatest(widths.key, widths.value_step<T>()))) {
  }

  grid<const E> keys = {};
  grid<const E> values = {};
  kept_keys kept = {};

  /// Nothing is known of them.
  bool takes_zero_weights() const { return false; }

  void multiply_keys(const matrix_view<const T>& queries, index_t first, index_t end, const grid<T>& products) const {
    constexpr index_t at_once = least(tuning::few_columns, panel_width<T> / 2);
    const auto& kernels = kernels_for<product_kernels<T>>(target_);
    const index_t stretch = lies_in_rows(keys) && queries.rows() <= at_once ? end - first : blocked_order::depth;
    for (index_t j = first; j < end; j += stretch) {
      const index_t count = least(stretch, end - j);
      const grid<const T> rows = key_rows(j, count);
      for (index_t i = 0; i < queries.rows(); i += at_once) {
        const matrix_view<T> turned = {products.from(i, j - first).data, count, least(at_once, queries.rows() - i), 1,
                                       products.row_step};
        kernels.multiply_narrow(affine_product<T>({rows.data, count, widths_.key, rows.row_step, 1}, {}, turned),
                                grid_of(queries).from(i, 0).flipped());
      }
    }
  }

  void multiply_values(block_product<T> block, index_t first) const {
    const auto& kernels = kernels_for<product_kernels<T>>(target_);
    block.out_of_cache = lies_in_rows(values) && (kernels.masks_columns || widths_.value % panel_width<T> == 0);
    if (block.out_of_cache) {
      block.b = {as_computed(values.from(kept[first], 0).data), values.row_step, panel_width<T>};
    } else {
      block.cols = widths_.value_step<T>();
      copy_values_to(first, block.depth, buffer_);
      block.b = {buffer_, block.cols, panel_width<T>};
    }
    kernels.multiply(block);
  }

  void copy_value(index_t key, T* to) const { copy_rows(values, key, 1, widths_.value, {to, 0, 1}); }

  packed_keys<T> pack(T* key_room, T* value_room, bool out_of_cache) const {
    const auto& kernels = kernels_for<product_kernels<T>>(target_);
    for (index_t j = 0; j < kept.count && widths_.key > 0; j += blocked_order::depth) {
      const index_t count = least(blocked_order::depth, kept.count - j);
      const bool is_direct = is_computed(keys.data) && kept.list == nullptr;
      kernels.pack((is_direct ? computed_grid(keys.from(kept[j], 0)) : key_rows(j, count)).flipped(), widths_.key,
                   count, {key_room + j * widths_.key, panel_width<T>, widths_.key * panel_width<T>});
    }
    copy_values_to(0, kept.count, value_room);
    const bool are_finite =
        kernels_for<attention_kernels<T>>(target_).all_finite(value_room, kept.count * widths_.value_step<T>());
    return {target_, widths_, key_room, value_room, kept, are_finite, out_of_cache};
  }

 private:
  bool lies_in_rows(const grid<const E>& all) const {
    return is_computed(all.data) && all.col_step == 1 && kept.list == nullptr;
  }

  /// Run by run of neighbouring keys.
  void copy_rows(const grid<const E>& all, index_t first, index_t count, index_t width, const grid<T>& to) const {
    for (index_t j = 0, run = 0; j < count; j += run) {
      run = kept.list == nullptr ? count : 1;
      while (j + run < count && kept[first + j + run] == kept[first + j] + run) ++run;
      mover_.copy(all.from(kept[first + j], 0), to.from(j, 0), run, width);
    }
  }

  grid<const T> key_rows(index_t first, index_t count) const {
    if (lies_in_rows(keys)) return computed_grid(keys.from(kept[first], 0));
    copy_rows(keys, first, count, widths_.key, {buffer_, widths_.key, 1});
    return {buffer_, widths_.key, 1};
  }

  void copy_values_to(index_t first, index_t count, T* to) const {
    const index_t step = widths_.value_step<T>();
    if (step != widths_.value) __builtin_memset(to, 0, static_cast<std::size_t>(count * step) * sizeof(T));
    copy_rows(values, first, count, widths_.value, {to, step, 1});
  }

  isa target_;
  head_widths widths_;
  copier<E> mover_;
  T* buffer_;
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
