// Runs the lines of tests/vectors/training-v1.txt.
#pragma once

#include "conformance/training.hpp"
#include "conformance/vectors.hpp"

namespace test::conformance {

inline std::string check_training(const sb::context& ctx, const std::string& folder, mode wanted,
                                  words* found = nullptr) {
  return check_lines(
      read_lines(folder, {"/training-v1.txt"}), 32, wanted, found, [&]<class T>(T /*type*/, const line& l) {
        std::vector<index_t> numbers;
        for (std::size_t i = 2; i + 1 < l.tokens.size(); ++i) numbers.push_back(l.integer(i));
        random splits(static_cast<std::uint64_t>(wanted));
        return outcome{{digest_of(with_training_case<T>(
                           l.tokens[0], numbers, [&](const auto& c) { return results<dense>(ctx, splits, c); }))},
                       l.results(1)};
      });
}

}  // namespace test::conformance
