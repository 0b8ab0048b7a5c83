// Text files as people save them.
#pragma once

#include <string>
#include <string_view>

namespace tradeoff {

/// UTF-8, from UTF-8, UTF-16, UTF-32 or Windows-1252, without a byte-order mark. Throws if it is not text.
std::string decode(const std::string& bytes);

/// Without spaces, tabs and no-break spaces at the ends.
std::string trimmed(std::string_view text);

std::string replaced(std::string text, std::string_view from, std::string_view to);

/// For a terminal or a plot: valid UTF-8, with control characters as spaces.
std::string printable(const std::string& text);

}  // namespace tradeoff
