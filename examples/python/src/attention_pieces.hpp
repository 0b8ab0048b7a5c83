// Arrays of (..., heads, length, width) as the sequence views of attention, whose batch is then the heads.
#pragma once

#include <optional>

#include "pieces.hpp"

namespace binding {

struct attention_arguments {
  array q;
  array k;
  array v;
  array bias;
  /// Or in the backward pass its gradient.
  array out;
  bool causal;
  std::optional<double> scale;
  std::optional<index_t> window;
  /// Of q, k and v, in the backward pass.
  array gradients[3] = {};

  /// The heads of `out` for each head of k and v.
  index_t group() const {
    if (out.rank < 3 || k.rank < 3 || v.rank < 3 || k.back(3) != v.back(3) || k.back(3) == 0 || out.back(3) == 0)
      return 1;
    if (out.back(3) % k.back(3) != 0) k.refuse("its heads must divide those of q");
    return out.back(3) / k.back(3);
  }
};

/// Calls `visit(arrays, options)` for each piece. The arrays are out, q, k, v, the bias and the three gradients, each
/// as length x heads x width.
template <class T, class Visit>
void for_each_run_of_heads(const attention_arguments& given, Visit visit) {
  const array& out = given.out;
  for (const array* each : {&given.q, &given.k, &given.v, &out}) each->require_rank(2);
  if (is_16_bit(given.bias.type)) given.bias.refuse("it must be of float32, even beside 16-bit arrays");
  const int lead = out.rank - 2;
  const index_t group = given.group();
  array scores = out;
  scores.name = "the scores";
  scores.shape[out.rank - 1] = given.k.back(2);
  array key_heads = out;
  if (group > 1) key_heads.shape[lead - 1] /= group;
  const array q = given.q.broadcast(out, lead, 2);
  array all[] = {out,
                 q,
                 given.k.broadcast(key_heads, lead, 2),
                 given.v.broadcast(key_heads, lead, 2),
                 given.bias.given() ? given.bias.broadcast(scores, out.rank) : q,
                 given.gradients[0],
                 given.gradients[1],
                 given.gradients[2]};
  const bool is_backward = all[5].given();
  for (int i = 0; is_backward && i < 3; ++i) all[5 + i].require_leading(all[1 + i], out.rank);
  const std::span<array> used(all, is_backward ? 8 : 5);
  const auto is_of_queries = [](std::size_t i) { return i != 2 && i != 3 && i < 6; };

  // The group becomes an inner axis, so that all have the same leading ones.
  for (std::size_t i = 0; group > 1 && i < used.size(); ++i) {
    insert_axis(all[i], lead);
    if (!is_of_queries(i)) continue;
    all[i].shape[lead] = group;
    all[i].strides[lead] = all[i].strides[lead - 1];
    all[i].shape[lead - 1] /= group;
    all[i].strides[lead - 1] *= group;
  }
  // The first array must be an output.
  if (is_backward) std::swap(all[0], all[5]);
  // Only the heads of keys are sure to continue a group's stride.
  const int kept = group > 1 && key_heads.shape[lead - 1] == 1 ? 0 : 1;
  for_each_piece(used, lead, kept, [&] {
    array piece[std::size(all)];
    for (std::size_t i = 0; i < used.size(); ++i) {
      array& a = piece[i] = all[i];
      if (group > 1 && kept == 1) {
        a.shape[1] *= a.shape[0];
        if (!is_of_queries(i)) a.strides[1] = a.strides[0];
        remove_axis({&a, 1}, 0);
      }
      if (i != 4) a = swap_outer_axes(a);
    }
    if (is_backward) std::swap(piece[0], piece[5]);
    sb::attention_options<T> options = {.causal = given.causal, .window = given.window, .batch_group = group};
    if (given.bias.given()) options.bias = piece[4].template sequence<T>();
    if (given.scale) options.scale = number_as<T>(*given.scale);
    visit(std::span<const array>(piece), options);
  });
}

}  // namespace binding
