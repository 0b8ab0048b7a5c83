// The report on the peers as a table for the terminal, a table for the manual, and a plot.
#include <algorithm>
#include <cmath>

#include "report.hpp"
#include "support/plot.hpp"

namespace bench {
namespace {

using table_cells = std::vector<std::vector<std::string>>;

std::string verdict(const report_line& line) {
  if (line.aim.bound == 0) return "";
  const bool is_open = line.interval.low < line.aim.bound && line.aim.bound < line.interval.high;
  const char* const outcome = std::isnan(line.ratio)           ? ""
                              : is_open                        ? " undecided"
                              : line.aim.is_met_by(line.ratio) ? " met"
                                                               : " MISSED";
  return (line.aim.on_time ? "<= " : ">= ") + decimal_text(line.aim.bound) + outcome;
}

table_cells cells_of(const std::vector<report_line>& lines, bool with_targets) {
  table_cells table = {{"work", "samebits", "ratio", "interval", "over", "target", "peak", "rivals"}};
  table.emplace_back(table[0].size(), "---");
  for (const report_line& line : lines) {
    const std::string ratio = std::isnan(line.ratio) ? "no rival ran" : line.measure + " " + decimal_text(line.ratio);
    const std::string interval = std::isnan(line.interval.low)
                                     ? ""
                                     : decimal_text(line.interval.low) + " to " + decimal_text(line.interval.high);
    table.push_back({line.work, line.ours, ratio, interval, line.over, verdict(line), line.share_of_peak, line.rivals});
  }
  if (with_targets) return table;
  const auto targets = std::find(table[0].begin(), table[0].end(), "target") - table[0].begin();
  for (auto& cells : table) cells.erase(cells.begin() + targets);
  return table;
}

std::string joined(const table_cells& table) {
  std::string text;
  for (const auto& cells : table) {
    for (const std::string& cell : cells) text += "| " + cell + " ";
    text += "|\n";
  }
  return text;
}

}  // namespace

std::string as_terminal_table(const std::vector<report_line>& lines) {
  table_cells table = cells_of(lines, true);
  // The last column is too wide to line up.
  for (std::size_t i = 0; i + 1 < table[0].size(); ++i) {
    std::size_t width = 0;
    for (const auto& cells : table) width = std::max(width, cells[i].size());
    for (auto& cells : table) cells[i].resize(width, cells[i] == "---" ? '-' : ' ');
  }
  return joined(table);
}

std::string as_markdown(const std::vector<report_line>& lines) { return joined(cells_of(lines, false)); }

std::string as_plot(const std::vector<report_line>& lines, const std::string& machine) {
  std::vector<plot::bar> bars;
  for (const report_line& line : lines) {
    if (line.measure != "time" && !std::isnan(line.ratio))
      bars.push_back({line.work, line.ratio, decimal_text(line.ratio) + " over " + line.over});
  }
  return plot::of_ratios(
      {"Speed of samebits over the fastest rival", machine + ". Where a bar is orange, samebits is slower."}, bars);
}

}  // namespace bench
