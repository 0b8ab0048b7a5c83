// Cutting text into rows and cells.
#pragma once

#include <string>
#include <vector>

namespace tradeoff {

struct table_row {
  /// From 1.
  std::size_t line;
  /// Trimmed, and without their quotes.
  std::vector<std::string> cells;
};

/// As a delimiter: a line is one cell.
inline constexpr char no_delimiter = '\n';

struct table {
  std::vector<table_row> rows;
  /// Lines that are empty, hold only delimiters, or are comments.
  std::size_t blank_lines = 0;
  /// The line where a quote opens that never closes, or 0.
  std::size_t open_quote = 0;
};

/// With RFC 4180's quotes and any line ending. A space stands for any run of spaces and tabs.
table split_table(const std::string& text, char delimiter);

/// The number of cells that most rows have.
std::size_t usual_width(const table& split);

}  // namespace tradeoff
