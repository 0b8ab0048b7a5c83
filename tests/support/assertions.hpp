// Assertions on bits and on errors.
#pragma once

#include <catch2/catch.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "support/placed.hpp"

namespace sb = samebits;

namespace test {

/// "" if the bits are equal, and otherwise where they first differ.
template <class Bits>
std::string difference(const std::vector<Bits>& found, const std::vector<Bits>& expected) {
  if (found == expected) return "";
  if (found.size() != expected.size()) return "the sizes differ";
  const auto [a, b] = std::mismatch(found.begin(), found.end(), expected.begin());
  std::ostringstream text;
  text << "element " << a - found.begin() << " of " << found.size() << " is " << std::hex << *a << ", not " << *b;
  return text.str();
}

/// The message of the `Error` that `call` throws.
template <class Error = sb::argument_error, class Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "nothing was thrown";
}

template <class T>
std::vector<T> filled(index_t count, T value = 0) {
  return std::vector<T>(static_cast<std::size_t>(count), value);
}

template <class T>
std::vector<T> part(const std::vector<T>& values, index_t first, index_t count) {
  return {values.begin() + first, values.begin() + first + count};
}

}  // namespace test

#define REQUIRE_SAME_BITS(found, expected) REQUIRE(test::difference(found, test::bits(expected)) == "")
#define CHECK_REFUSED(call, text) CHECK_THAT(test::error_of([&] { call; }), Catch::Contains(text))
