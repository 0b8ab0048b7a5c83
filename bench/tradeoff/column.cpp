#include "tradeoff/column.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <span>
#include <stdexcept>

#include "tradeoff/numbers.hpp"
#include "tradeoff/table.hpp"
#include "tradeoff/text.hpp"

namespace tradeoff {
namespace {

using rows_view = std::span<const table_row>;

[[noreturn]] void refuse(const table_row& row, const std::string& cause) {
  throw std::runtime_error("line " + std::to_string(row.line) + ": " + cause);
}

std::string in_quotes(const std::string& text) {
  return "\"" + printable(text.size() > 60 ? text.substr(0, 60) + "..." : text) + "\"";
}

std::string folded(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

bool is_among(const std::string& text, std::initializer_list<const char*> words) {
  return std::find(words.begin(), words.end(), folded(text)) != words.end();
}

/// A number, or what stands in for a missing or broken one. Such a cell is never taken for a title.
bool looks_like_data(const std::string& cell) {
  const bool has_digit = cell.find_first_of("0123456789") != std::string::npos;
  const bool has_letter =
      std::any_of(cell.begin(), cell.end(), [](unsigned char c) { return std::isalpha(c) != 0 || c >= 0xc3; });
  return is_number(cell) || (has_digit && !has_letter) ||
         is_among(cell, {"nan", "-nan", "inf", "-inf", "infinity", "na", "n/a", "#n/a", "null", "none", "-", "?"});
}

bool has_data(const table_row& row) { return std::any_of(row.cells.begin(), row.cells.end(), looks_like_data); }

/// In lines such as 1,5 the comma may part two columns, or belong to one number. A header or a choice can tell.
bool commas_part_columns(const std::string& text, const table& split, const column_choice& choice) {
  const table whole = split_table(text, no_delimiter);
  const auto first =
      std::find_if(whole.rows.begin(), whole.rows.end(), [](const table_row& row) { return has_data(row); });
  const auto is_one_number = [](const table_row& row) { return is_number(row.cells[0]); };
  if (2 * std::count_if(first, whole.rows.end(), is_one_number) <= whole.rows.end() - first ||
      first == whole.rows.end())
    return true;
  const auto same =
      std::find_if(split.rows.begin(), split.rows.end(), [&](const table_row& row) { return row.line >= first->line; });
  if (same != split.rows.begin()) return std::prev(same)->cells.size() == usual_width(split);
  if (choice.decimal_mark == ',' ||
      std::any_of(split.rows.begin(), split.rows.end(), [](const table_row& row) { return row.cells.size() == 1; }))
    return false;
  if (!choice.column.empty() && choice.column != "1") return true;
  refuse(*first, in_quotes(first->cells[0]) +
                     " may be one number or several columns; say which with --delimiter none or --delimiter comma");
}

char find_delimiter(const std::string& text, const column_choice& choice) {
  if (choice.delimiter != 0) return choice.delimiter;
  if (text.starts_with("sep=") && text.size() > 4) return text[4];
  for (const char delimiter : {'\t', ';', '|', ','}) {
    if (text.find(delimiter) == std::string::npos) continue;
    const table split = split_table(text, delimiter);
    if (usual_width(split) > 1 && (delimiter != ',' || commas_part_columns(text, split, choice))) return delimiter;
  }
  // A space may also group digits.
  const table whole = split_table(text, no_delimiter);
  const auto numbers =
      std::count_if(whole.rows.begin(), whole.rows.end(), [](const table_row& row) { return is_number(row.cells[0]); });
  return 2 * numbers < std::ssize(whole.rows) && usual_width(split_table(text, ' ')) > 1 ? ' ' : no_delimiter;
}

struct layout {
  /// The last row above the data, if it has a cell for each column.
  const table_row* header;
  rows_view data;
  std::size_t width;

  std::string name(std::size_t index) const {
    return header != nullptr && !header->cells[index].empty() ? header->cells[index]
                                                              : "column " + std::to_string(index + 1);
  }

  std::string list() const {
    std::string all;
    for (std::size_t i = 0; i < width && i < 30; ++i)
      all += (i > 0 ? ", " : "") + std::to_string(i + 1) + " " + in_quotes(name(i));
    return all;
  }
};

layout find_layout(const table& split, const std::string& wanted) {
  const std::size_t width = usual_width(split);
  const rows_view rows = split.rows;
  // Even a header of numbers, such as years, is known by the name that was asked for.
  const bool is_name =
      !wanted.empty() && (!is_number(wanted) || std::strtod(wanted.c_str(), nullptr) > static_cast<double>(width));
  const auto is_title = [&](const table_row& row) {
    const auto filled =
        std::count_if(row.cells.begin(), row.cells.end(), [](const std::string& cell) { return !cell.empty(); });
    // A lone date or year above a wider table is a title too, if a header follows.
    return !has_data(row) || (filled < std::ssize(rows.back().cells) && &row != &rows.back() && !has_data((&row)[1]));
  };
  auto first = std::find_if_not(rows.begin(), rows.end(), is_title);
  if (first != rows.end() && is_name && is_number(wanted) &&
      std::count(first->cells.begin(), first->cells.end(), wanted) > 0)
    ++first;
  // Below a header that was asked for by name, every row is data.
  const auto names_it = [&](const table_row& row) {
    return std::any_of(row.cells.begin(), row.cells.end(),
                       [&](const std::string& cell) { return folded(cell) == folded(wanted); });
  };
  const auto named = std::find_if(std::make_reverse_iterator(first), rows.rend(), names_it);
  if (is_name && named != rows.rend()) first = named.base();
  if (first == rows.end()) throw std::runtime_error("holds no numbers");
  const table_row* header =
      first != rows.begin() && std::prev(first)->cells.size() >= width ? &*std::prev(first) : nullptr;
  // Rows that end in a delimiter have one cell more than their header.
  if (header == nullptr && first != rows.begin() && std::prev(first)->cells.size() + 1 == width &&
      first->cells.back().empty())
    return {&*std::prev(first), {first, rows.end()}, width - 1};
  return {header, {first, rows.end()}, width};
}

std::size_t find_column(const layout& found, const std::string& wanted) {
  std::vector<std::size_t> matches;
  const auto collect = [&](auto fits) {
    if (!matches.empty()) return;
    for (std::size_t i = 0; i < found.width; ++i) {
      if (fits(i)) matches.push_back(i);
    }
  };
  if (wanted.empty()) {
    collect([&](std::size_t i) {
      return found.width == 1 || std::any_of(found.data.begin(), found.data.end(), [&](const table_row& row) {
               return i < row.cells.size() && is_number(row.cells[i]);
             });
    });
  } else {
    collect([&](std::size_t i) { return found.name(i) == trimmed(wanted); });
    collect([&](std::size_t i) { return folded(found.name(i)) == folded(trimmed(wanted)); });
    collect([&](std::size_t i) { return std::to_string(i + 1) == wanted; });
  }
  if (matches.size() == 1) return matches[0];
  const std::string count = matches.empty() ? "has no column" : "has " + std::to_string(matches.size()) + " columns";
  throw std::runtime_error(count + (wanted.empty() ? " of numbers" : " named " + in_quotes(wanted)) +
                           "; choose one with --column: " + found.list());
}

void check_rows(const layout& found, std::size_t index) {
  for (const table_row& row : found.data) {
    const bool extra =
        std::any_of(row.cells.begin() + static_cast<std::ptrdiff_t>(std::min(found.width, row.cells.size())),
                    row.cells.end(), [](const std::string& cell) { return !cell.empty(); });
    if (extra || row.cells.size() <= index)
      refuse(row,
             "has " + std::to_string(row.cells.size()) + " cells, where most rows have " + std::to_string(found.width));
    if (row.cells[index].empty()) refuse(row, "the cell of " + in_quotes(found.name(index)) + " is empty");
    if (!is_number(row.cells[index])) refuse(row, in_quotes(row.cells[index]) + " is not a finite number");
  }
  const table_row& last = found.data.back();
  if (index > 0 && is_among(last.cells[0], {"total", "total:", "totals", "grand total", "sum"}))
    refuse(last, "looks like a total of the rows above, not a value; remove or rename it");
}

/// The mark under which every cell is a number. If both will do and they disagree, the file cannot tell.
char find_decimal_mark(const layout& found, std::size_t index, char delimiter) {
  const auto first_failure = [&](char mark) {
    return std::find_if(found.data.begin(), found.data.end(),
                        [&](const table_row& row) { return !parse_number(row.cells[index], mark); });
  };
  const auto with_point = first_failure('.');
  const auto with_comma = first_failure(',');
  if (with_point != with_comma) return with_point > with_comma ? '.' : ',';
  for (const table_row& row : found.data) {
    const std::string& cell = row.cells[index];
    // Where semicolons part the columns, a point often groups thousands.
    if (cell.find(',') != std::string::npos || (delimiter == ';' && cell.find('.') != std::string::npos)) {
      refuse(row,
             in_quotes(cell) +
                 " may have a decimal mark or grouped thousands; say which with --decimal point or --decimal comma");
    }
  }
  return '.';
}

}  // namespace

column read_column(const std::string& bytes, const column_choice& choice) {
  const std::string text = decode(bytes);
  const char delimiter = find_delimiter(text, choice);
  const table split = split_table(text, delimiter);
  if (split.open_quote != 0) refuse({split.open_quote, {}}, "a quote opens and never closes");
  const layout found = find_layout(split, trimmed(choice.column));
  const std::size_t index = find_column(found, choice.column);
  check_rows(found, index);
  const char mark = choice.decimal_mark != 0 ? choice.decimal_mark : find_decimal_mark(found, index, delimiter);
  const std::string mark_name = mark == '.' ? "point" : "comma";

  column result = {found.name(index), {}, {}};
  for (const table_row& row : found.data) {
    const auto value = parse_number(row.cells[index], mark);
    if (!value)
      refuse(row, in_quotes(row.cells[index]) + " is not a number with a decimal " + mark_name +
                      ", as the others are taken to be");
    if (!std::isfinite(*value)) refuse(row, in_quotes(row.cells[index]) + " is beyond the range of double");
    result.values.push_back(*value);
  }
  result.account = std::to_string(result.values.size()) + " values from lines " +
                   std::to_string(found.data.front().line) + " to " + std::to_string(found.data.back().line) +
                   ", with a decimal " + mark_name;
  for (const table_row& row : rows_view(split.rows).first(split.rows.size() - found.data.size())) {
    result.account += "; line " + std::to_string(row.line) +
                      (&row == found.header ? " is the header" : " is a title, " + in_quotes(row.cells[0]));
  }
  if (split.blank_lines > 0)
    result.account += "; " + std::to_string(split.blank_lines) + " lines are blank or comments";
  return result;
}

}  // namespace tradeoff
