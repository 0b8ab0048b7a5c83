// The loops of `pairwise` and `kahan`. The contract's 32 lanes are as many vectors as they take.
#pragma once

#include "samebits/detail/dispatch/targets.hpp"
#include "samebits/detail/sums/cpu/interface.hpp"
#include "samebits/detail/sums/cpu/partial_sums.hpp"

namespace samebits::detail::inline SAMEBITS_BUILD {

/// Terms come from an array, or from a type that overloads these two and acts as a pointer.
template <class V, class T>
SAMEBITS_INLINE V read_terms(const T* from) {
  return V::load(from);
}
template <class V, class T>
SAMEBITS_INLINE V read_first_terms(const T* from, index_t count) {
  return V::load_first(from, count);
}

template <class T, class Method, class Target>
struct ordered_loops {
  using V = lanes_of<Target, T>;
  using order = sum_order<Method>;
  using state_type = ordered_state<T, Method>;
  static constexpr int parts = order::parts;
  using partial = partial_sum<V, parts>;
  static constexpr int vectors = sum_lanes / V::width;
  /// Where the registers cannot hold all the lanes, a block is read in several passes.
  static constexpr int per_pass = static_cast<int>(least(vectors, tuning::sums_in_registers / parts));
  static constexpr bool rotates = std::is_same_v<Method, pairwise_t> && sizeof(V) >= 32 && per_pass == vectors;

  /// Adds `count` terms to `per_pass` vectors of lanes. `in` points to the first term of the first of them.
  template <bool Careful, bool Prefetch, class... In>
  SAMEBITS_INLINE static void add_pass(partial* lanes, index_t count, In... in) {
    index_t i = 0;
    SAMEBITS_UNROLL_BY(2)
    for (; i + index_t{per_pass} * V::width <= count; i += sum_lanes) {
      if constexpr (Prefetch) (prefetch_stream<per_pass * V::width * size_of<T>, order::may_spoil>(in + i), ...);
      SAMEBITS_UNROLL
      for (index_t v = 0; v < per_pass; ++v)
        lanes[v] = order::template add<Careful>(lanes[v], read_terms<V>(in + (i + v * V::width))...);
    }
    SAMEBITS_UNROLL
    for (index_t v = 0; v < per_pass; ++v, i += V::width) {
      if (i >= count) continue;  // With `break`, Clang 14 warns that it cannot unroll.
      lanes[v] = order::template add<Careful>(lanes[v], read_first_terms<V>(in + i, least(count - i, V::width))...);
    }
  }

  template <class... In>
  SAMEBITS_COLD static void redo_carefully(partial* lanes, index_t count, In... in) {
    add_pass<true, false>(lanes, count, in...);
  }

  /// Adds terms from lane 0 on, up to the end of a block at most.
  template <bool Prefetch, class... In>
  SAMEBITS_INLINE static void add_terms(partial (&lanes)[vectors], index_t count, In... in) {
    SAMEBITS_UNROLL_BY(2)
    for (index_t first = 0; first < vectors; first += per_pass) {
      const index_t skipped = first == 0 ? 0 : least(first * V::width, count);
      partial before[per_pass];
      partial after[per_pass];
      SAMEBITS_UNROLL
      for (int v = 0; v < per_pass; ++v) before[v] = after[v] = lanes[first + v];
      add_pass<false, Prefetch>(after, count - skipped, (in + skipped)...);
      if constexpr (order::may_spoil) {
        bool spoiled = false;
        SAMEBITS_UNROLL
        for (int v = 0; v < per_pass; ++v) spoiled |= order::is_spoiled(after[v]);
        if (spoiled) {
          redo_carefully(before, count - skipped, (in + skipped)...);
          SAMEBITS_UNROLL
          for (int v = 0; v < per_pass; ++v) after[v] = before[v];
        }
      }
      SAMEBITS_UNROLL
      for (int v = 0; v < per_pass; ++v) lanes[first + v] = after[v];
    }
  }

  /// Every lane of the result holds the block's value.
  template <int Distance = sum_lanes / 2>
  SAMEBITS_INLINE static partial fold(partial (&lanes)[vectors]) {
    if constexpr (Distance >= V::width) {
      SAMEBITS_UNROLL_BY(4)
      for (int v = 0; v < Distance / V::width; ++v) lanes[v] = order::join(lanes[v], lanes[v + Distance / V::width]);
    } else {
      lanes[0] = order::join(lanes[0], partial_from<parts>([&](int i) SAMEBITS_INLINE_LAMBDA {
                               return lanes[0].part[i].template swapped<Distance>();
                             }));
    }
    if constexpr (Distance > 1) return fold<Distance / 2>(lanes);
    return lanes[0];
  }

  template <bool Prefetch, class... In>
  SAMEBITS_INLINE static partial block_value(index_t count, In... in) {
    partial lanes[vectors];
    SAMEBITS_UNROLL
    for (int v = 0; v < vectors; ++v) lanes[v] = zero_partial<V, parts>();
    add_terms<Prefetch>(lanes, count, in...);
    return fold(lanes);
  }

  /// The terms before the first aligned vector, or 0 if the loads need no aligning. One that crosses cache lines takes
  /// twice as long.
  template <class First, class... In>
  SAMEBITS_INLINE static index_t head_of([[maybe_unused]] First first, In... /*others*/) {
    if constexpr (rotates && std::is_pointer_v<First>)
      return static_cast<index_t>(-reinterpret_cast<std::uintptr_t>(first) % sizeof(V) / sizeof(T));
    return 0;
  }

  /// The same as `block_value`. The fold gives the same for any rotation of the lanes, so lane 0 may take the first
  /// aligned term. Unless the block `is_first`, a vector's worth of terms lies before it.
  template <class... In>
  SAMEBITS_INLINE static partial aligned_block_value(index_t head, bool is_first, index_t count, In... in) {
    if constexpr (rotates && (std::is_pointer_v<In> && ...)) {
      if (head > 0 && count > head) {
        static constexpr T steps[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        const auto at_top = [&](const T* from) SAMEBITS_INLINE_LAMBDA {
          T copy[2 * V::width];
          if (is_first) {
            V::zero().store(copy);
            V::load(from).store(copy + V::width);
            from = copy + V::width;
          }
          return V::select(less(V::load(steps), V::load_broadcast(steps + (V::width - head))), V::zero(),
                           V::load(from + head - V::width));
        };
        partial lanes[vectors];
        SAMEBITS_UNROLL
        for (int v = 0; v < vectors; ++v) lanes[v] = zero_partial<V, parts>();
        lanes[vectors - 1] = order::template add<false>(lanes[vectors - 1], at_top(in)...);
        add_pass<false, false>(lanes, count - head, (in + head)...);
        return fold(lanes);
      }
    }
    return block_value<false>(count, in...);
  }

  SAMEBITS_INLINE static partial join_waiting(const state_type& state, int level, partial value) {
    return order::join(
        partial_from<parts>([&](int i) SAMEBITS_INLINE_LAMBDA { return V::load_broadcast(&state.waiting[level][i]); }),
        value);
  }

  /// `value` is that of 2^base blocks, and `earlier` such groups came before it.
  SAMEBITS_INLINE static void push_block(state_type& state, index_t earlier, partial value, int base = 0) {
    const int top = base + climb_tree(earlier, [&](int level) SAMEBITS_INLINE_LAMBDA {
                      value = join_waiting(state, base + level, value);
                    });
    SAMEBITS_UNROLL
    for (int i = 0; i < parts; ++i) state.waiting[top][i] = value.part[i].first();
  }

  /// A last block of no terms has the value +0, and joining that changes nothing.
  SAMEBITS_INLINE static partial root(const state_type& state, index_t blocks, partial last) {
    close_tree(blocks, [&](int level) SAMEBITS_INLINE_LAMBDA { last = join_waiting(state, level, last); });
    return last;
  }

  template <bool Prefetch, class... In>
  static void add_whole_blocks(state_type& state, index_t blocks, In... in) {
    [[maybe_unused]] const index_t head = head_of(in...);
    for (index_t b = 0; b < blocks; ++b, state.count += sum_block) {
      if constexpr (Prefetch) {
        push_block(state, state.count / sum_block, block_value<true>(sum_block, (in + b * sum_block)...));
      } else {
        push_block(state, state.count / sum_block,
                   aligned_block_value(head, b == 0, sum_block, (in + b * sum_block)...));
      }
    }
  }

  template <class... In>
  SAMEBITS_INLINE static void add_blocks(state_type& state, index_t blocks, In... in) {
    if constexpr (!order::may_spoil) {
      if (blocks * sum_block * size_of<T> < tuning::streamed_bytes)
        return add_whole_blocks<false>(state, blocks, in...);
    }
    add_whole_blocks<true>(state, blocks, in...);
  }

  template <class... In>
  __attribute__((noinline)) static void tree_root(partial& result, index_t count, In... in) {
    state_type state;
    state.count = 0;
    const index_t blocks = (count - 1) / sum_block;
    add_blocks(state, blocks, in...);
    result =
        root(state, blocks, aligned_block_value(head_of(in...), false, count - state.count, (in + state.count)...));
  }

  /// Every lane holds the root of the tree.
  template <class... In>
  SAMEBITS_INLINE static partial root_of(index_t count, In... in) {
    if (count <= sum_block) return block_value<false>(count, in...);
    partial result;
    tree_root(result, count, in...);
    return result;
  }
};

}  // namespace samebits::detail::inline SAMEBITS_BUILD
