// What the programs of all releases share: their inputs, and a record of what each call gave. Those programs and their
// records never change. They do no arithmetic of their own, so they give the same under any flags and in any mode.
#pragma once

#include <bit>
#include <cinttypes>
#include <cstdio>
#include <samebits/samebits.hpp>
#include <string>
#include <utility>
#include <vector>

#include "support/data.hpp"

namespace test::compatibility {

namespace sb = samebits;

class transcript {
 public:
  /// Numbers, or ranges of them. What is noted under the same words again, as for another type, joins their line.
  __attribute__((noinline)) void note(const char* words, const auto&... values) {
    std::uint64_t& digest = line(words);
    (join(digest, values), ...);
  }

  std::string text() const {
    std::string all;
    for (const auto& [words, digest] : lines_) {
      char digits[18];
      std::snprintf(digits, sizeof digits, "%016" PRIx64 " ", digest);
      all.append(digits).append(words).append("\n");
    }
    return all;
  }

 private:
  std::uint64_t& line(const char* words) {
    for (auto& [known, digest] : lines_) {
      if (known == words) return digest;
    }
    return lines_.emplace_back(words, 0).second;
  }

  template <class V>
  static void join(std::uint64_t& digest, const V& value) {
    if constexpr (std::is_floating_point_v<V>) {
      digest = mix(digest ^ bits(value));
    } else if constexpr (std::is_same_v<V, char>) {
      digest = mix(digest ^ static_cast<unsigned char>(value));
    } else if constexpr (std::is_scalar_v<V>) {
      digest = mix(digest ^ static_cast<std::uint64_t>(value));
    } else {
      for (const auto& each : value) join(digest, each);
    }
  }

  std::vector<std::pair<std::string, std::uint64_t>> lines_;
};

/// One pass of a GRU.
template <class T>
struct gru_values {
  gru_values(std::uint64_t seed, index_t inputs, index_t hidden)
      : all(data<T>(seed, 3 * hidden * (inputs + hidden + 2))),
        weights{.weight_ih = sb::row_major(all.data(), 3 * hidden, inputs),
                .weight_hh = sb::row_major(all.data() + 3 * hidden * inputs, 3 * hidden, hidden),
                .bias_ih = sb::strided(all.data(), 3 * hidden, 2),
                .bias_hh = sb::strided(all.data() + 1, 3 * hidden, 2)} {}
  gru_values(const gru_values&) = delete;

  std::vector<T> all;
  sb::gru_weights<T> weights;
};

/// Whether the call throws an Error, and that is a Base.
template <class Error, class Base>
bool throws([[maybe_unused]] auto call) {
#if defined(__cpp_exceptions)
  try {
    call();
    return false;
  } catch (const Error&) {
    return std::is_base_of_v<Base, Error>;
  }
#else
  return std::is_base_of_v<Base, Error>;
#endif
}

}  // namespace test::compatibility

// These take `record` and `ctx` from their scope.
#define NOTE(...) record.note(#__VA_ARGS__, __VA_ARGS__)
#define NOTE_AFTER(output, ...) (__VA_ARGS__, record.note(#__VA_ARGS__, output))
// Without a context, and with one.
#define NOTE_RESULT(f, ...) record.note(#f "(" #__VA_ARGS__ ")", f(__VA_ARGS__), f(ctx, __VA_ARGS__))
#define NOTE_OUTPUT(output, f, ...)                                                   \
  (f(__VA_ARGS__), record.note(#f "(" #__VA_ARGS__ ")", output), f(ctx, __VA_ARGS__), \
   record.note(#f "(" #__VA_ARGS__ ")", output))
