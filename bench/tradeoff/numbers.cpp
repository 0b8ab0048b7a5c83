#include "tradeoff/numbers.hpp"

#include <cmath>
#include <cstdlib>

#include "tradeoff/text.hpp"

namespace tradeoff {
namespace {

/// Takes the marks out of 1,234,567. Leaves `text` alone unless it starts with such groups.
void ungroup(std::string& text, std::size_t start, char decimal_mark) {
  const char* const digits = "0123456789";
  std::size_t at = text.find_first_not_of(digits, start);
  if (at == std::string::npos || at == start || at - start > 3 || text[start] == '0') return;
  const char mark = text[at];
  if (mark == decimal_mark || std::string_view(".,' ").find(mark) == std::string_view::npos) return;
  while (at < text.size() && text[at] == mark &&
         std::min(text.find_first_not_of(digits, at + 1), text.size()) == at + 4) {
    text.erase(at, 1);
    at += 3;
  }
}

}  // namespace

std::optional<double> parse_number(const std::string& text, char decimal_mark) {
  std::string plain = text;
  for (const auto& [from, to] :
       {std::pair{"\u2212", "-"}, {"\u00a0", " "}, {"\u202f", " "}, {"\u2009", " "}, {"\u2019", "'"}})
    plain = replaced(std::move(plain), from, to);
  const std::size_t start = plain.starts_with('-') || plain.starts_with('+') ? 1 : 0;
  const bool hexadecimal = plain.compare(start, 2, "0x") == 0 || plain.compare(start, 2, "0X") == 0;
  ungroup(plain, start, decimal_mark);
  for (char& c : plain) {
    if (c == decimal_mark) {
      c = '.';
    } else if (!hexadecimal && (c == 'D' || c == 'd')) {
      c = 'e';  // Fortran's exponent.
    } else if (c == '.' || (!hexadecimal && std::string_view("0123456789+-eE").find(c) == std::string_view::npos)) {
      return std::nullopt;
    }
  }
  char* end = nullptr;
  const double value = std::strtod(plain.c_str(), &end);
  if (plain.empty() || *end != '\0') return std::nullopt;
  return value;
}

}  // namespace tradeoff
