// What the report on the peers says of each piece of work.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/timing.hpp"

namespace bench {

/// A bound on samebits' speed over the fastest rival's, or on its time over that rival's. 0 for none.
struct target {
  double bound = 0;
  bool on_time = false;

  bool is_met_by(double ratio) const { return on_time ? ratio <= bound : ratio >= bound; }
};
inline target speed_at_least(double bound) { return {bound, false}; }
inline target time_at_most(double bound) { return {bound, true}; }

struct row {
  std::string work;
  target aim = {};
  /// Rows with the same text here also share a geometric mean.
  std::string group = {};
  target group_aim = {};
  /// Of a product: how many runs of its `peak_case` its multiply-adds come to.
  double peak_runs = 0;
  /// If not empty, the target is on each library's speed-up over that row.
  std::string single_threaded = {};
  bool is_small_product = false;

  const std::string& round() const { return single_threaded.empty() ? work : single_threaded; }
};

/// Each product has its own, since a shared machine's peak changes from one round to the next.
inline std::string peak_case(const row& product) { return product.work + " peak/FMA"; }

/// Between per-sample and batched evaluation, or between two ISAs.
struct differences {
  std::int64_t differing;
  std::int64_t compared;
};

struct report_line {
  std::string work;
  std::string ours;
  /// NaN if no rival ran.
  double ratio;
  /// "speed", "time" or "speed-up".
  std::string measure;
  /// The rival that the ratio is over.
  std::string over;
  target aim;
  std::string share_of_peak;
  std::string rivals;
  /// Of `ratio`. NaN in a quick run, which pairs nothing.
  paired_ratio interval = {};
};

void add_row(row added);
/// A library that is listed among the rivals, but that no ratio is over.
void record_bystander(const std::string& name);
void record_differences(const std::string& case_name, differences found);
void record_isa_differences(const std::string& case_name, differences found);
/// It times each row again, in turns with the rival that `times` shows to be fastest.
std::vector<report_line> report_lines(const std::map<std::string, timing>& times);

/// With each row's target and whether it was met, and with the columns lined up.
std::string as_terminal_table(const std::vector<report_line>& lines);
/// What was measured, without the targets.
std::string as_markdown(const std::vector<report_line>& lines);
/// The ratios that are not times, as SVG.
std::string as_plot(const std::vector<report_line>& lines, const std::string& machine);

}  // namespace bench
