// Numbers as people write them.
#pragma once

#include <optional>
#include <string>

namespace tradeoff {

/// The nearest double, if `text` is a number with that decimal mark. It may have a sign, an exponent, and digits
/// grouped in threes. A number beyond the range of double gives an infinity.
std::optional<double> parse_number(const std::string& text, char decimal_mark);

inline bool is_number(const std::string& text) { return parse_number(text, '.') || parse_number(text, ','); }

}  // namespace tradeoff
