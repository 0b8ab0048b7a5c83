// The inputs of one call to attention, dense and row-major.
#pragma once

#include <string>

#include "support/data.hpp"

namespace test {

template <class T>
struct attention_case {
  index_t queries, keys, heads, key_width, value_width;
  bool causal = false;
  std::vector<T> q, k, v;
  /// Each is empty, or has an entry for each key; for each head, query and key.
  std::vector<unsigned char> mask;
  std::vector<T> bias;

  /// As an `attention` line of tests/vectors describes it.
  attention_case(index_t query_count, index_t key_count, index_t head_count, index_t dk, index_t dv,
                 const std::string& kind)
      : queries(query_count),
        keys(key_count),
        heads(head_count),
        key_width(dk),
        value_width(dv),
        causal(kind == "causal"),
        q(data<T>(16, queries * heads * dk, 2)),
        k(data<T>(17, keys * heads * dk, 2)),
        v(data<T>(18, keys * heads * dv, 2)) {
    for (index_t j = 0; kind == "masked" && j < keys; ++j) mask.push_back(j % 3 == 1 ? 0 : 1);
    if (kind == "biased") bias = data<T>(19, heads * queries * keys);
    for (std::size_t i = 2; i < bias.size(); i += 7) bias[i] = from_bits<T>(~std::uint64_t{0} << (precision<T> - 1));
  }
};

}  // namespace test
