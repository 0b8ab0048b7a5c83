#include "tradeoff/table.hpp"

#include <algorithm>
#include <map>

#include "tradeoff/text.hpp"

namespace tradeoff {
namespace {

class splitter {
 public:
  splitter(const std::string& text, char delimiter)
      : text_(replaced(replaced(text, "\r\n", "\n"), "\r", "\n")), delimiter_(delimiter) {}

  table split() {
    for (; at_ < text_.size(); ++at_, ++line_) {
      table_row row = {line_, {}};
      if (is_comment()) {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else {
        do {
          row.cells.push_back(read_cell());
        } while (pass_delimiter());
      }
      if (std::all_of(row.cells.begin(), row.cells.end(), [](const std::string& cell) { return cell.empty(); })) {
        ++result_.blank_lines;
      } else {
        result_.rows.push_back(std::move(row));
      }
    }
    return std::move(result_);
  }

 private:
  /// Not "#N/A", which is a spreadsheet's missing value, nor a header's "#".
  bool is_comment() const {
    return text_.compare(at_, 2, "# ") == 0 || text_.compare(at_, 2, "#\n") == 0 || text_.compare(at_, 4, "sep=") == 0;
  }
  bool at_line_end() const { return at_ == text_.size() || text_[at_] == '\n'; }
  bool at_delimiter() const { return text_[at_] == delimiter_ || (delimiter_ == ' ' && text_[at_] == '\t'); }

  void pass_spaces() {
    while (!at_line_end() && (text_[at_] == ' ' || (delimiter_ == ' ' && text_[at_] == '\t'))) ++at_;
  }

  bool pass_delimiter() {
    if (delimiter_ == ' ') pass_spaces();
    if (at_line_end()) return false;
    at_ += delimiter_ == ' ' ? 0 : 1;
    return true;
  }

  void read_quoted(std::string& cell) {
    const std::size_t opened = line_;
    for (++at_; at_ < text_.size(); ++at_) {
      const bool is_quote = text_[at_] == '"';
      if (is_quote) ++at_;
      if (is_quote && text_[at_] != '"') return;
      line_ += text_[at_] == '\n' ? 1 : 0;
      cell += text_[at_];
    }
    result_.open_quote = opened;
  }

  std::string read_cell() {
    std::string cell;
    pass_spaces();
    if (!at_line_end() && text_[at_] == '"') read_quoted(cell);
    for (; !at_line_end() && !at_delimiter(); ++at_) cell += text_[at_];
    return trimmed(cell);
  }

  std::string text_;
  char delimiter_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  table result_;
};

}  // namespace

table split_table(const std::string& text, char delimiter) { return splitter(text, delimiter).split(); }

std::size_t usual_width(const table& split) {
  std::map<std::size_t, std::size_t> counts = {{0, 0}};
  for (const table_row& row : split.rows) ++counts[row.cells.size()];
  return std::max_element(counts.rbegin(), counts.rend(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

}  // namespace tradeoff
