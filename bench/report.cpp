#include "report.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace bench {
namespace {

using timings = std::map<std::string, timing>;

std::vector<row> all_rows;
std::set<std::string> bystanders;
std::map<std::string, differences> differences_by_case;
std::map<std::string, differences> isa_differences_by_case;

std::string cell(const std::string& name, const timing& time) {
  std::string text = time_text(time.median) + " +-" + std::to_string(std::lround(50 * time.spread)) + "%";
  if (const auto found = differences_by_case.find(name); found != differences_by_case.end())
    text += " [" + std::to_string(found->second.differing) + "/" + std::to_string(found->second.compared) + "]";
  if (const auto found = isa_differences_by_case.find(name); found != isa_differences_by_case.end())
    text += " {" + std::to_string(found->second.differing) + "/" + std::to_string(found->second.compared) + "}";
  return text;
}

void append(std::string& list, const std::string& item) { list += (list.empty() ? "" : ", ") + item; }

double ratio_for(target aim, double speed) { return aim.on_time ? 1 / speed : speed; }
const char* measure_for(target aim) { return aim.on_time ? "time" : "speed"; }

paired_ratio paired(const row& r, const std::string& rival) {
  const std::string ours = r.work + "/samebits";
  const std::string theirs = r.work + "/" + rival;
  if (!r.single_threaded.empty())
    return pair_cases({r.single_threaded + "/samebits", theirs}, {ours, r.single_threaded + "/" + rival}, r.aim.bound);
  return r.aim.on_time ? pair_cases({ours}, {theirs}, r.aim.bound) : pair_cases({theirs}, {ours}, r.aim.bound);
}

report_line line_of(const row& r, const timings& times) {
  const std::string prefix = r.work + "/";
  const timing& ours = times.at(prefix + "samebits");
  const auto speed_up = [&](const std::string& who) {
    const auto single = times.find(r.single_threaded + "/" + who);
    return single == times.end() ? NAN : single->second.median / times.at(prefix + who).median;
  };
  const auto cell_of = [&](const std::string& who) {
    return cell(prefix + who, times.at(prefix + who)) +
           (r.single_threaded.empty() ? "" : " (" + decimal_text(speed_up(who)) + "x)");
  };
  const char* const measure = r.single_threaded.empty() ? measure_for(r.aim) : "speed-up";
  report_line line = {r.work, cell_of("samebits"), NAN, measure, "", r.aim, "", ""};
  double fastest = INFINITY;
  for (auto other = times.lower_bound(prefix); other != times.end() && other->first.starts_with(prefix); ++other) {
    const std::string who = other->first.substr(prefix.size());
    if (who == "samebits") continue;
    append(line.rivals, who + " " + cell_of(who));
    if (other->second.median > fastest || bystanders.contains(who)) continue;
    fastest = other->second.median;
    line.over = who;
    line.ratio =
        r.single_threaded.empty() ? ratio_for(r.aim, fastest / ours.median) : speed_up("samebits") / speed_up(who);
  }
  if (!std::isnan(line.ratio) && ours.runs > 1) {
    line.interval = paired(r, line.over);
    line.ratio = line.interval.median;
  }
  if (r.peak_runs > 0 && times.contains(peak_case(r)))
    line.share_of_peak =
        std::to_string(std::lround(100 * r.peak_runs * times.at(peak_case(r)).median / ours.median)) + "%";
  return line;
}

}  // namespace

void add_row(row added) { all_rows.push_back(std::move(added)); }
void record_bystander(const std::string& name) { bystanders.insert(name); }
void record_differences(const std::string& case_name, differences found) { differences_by_case[case_name] = found; }

void record_isa_differences(const std::string& case_name, differences found) {
  isa_differences_by_case[case_name] = found;
}

std::vector<report_line> report_lines(const timings& times) {
  std::vector<report_line> lines;
  std::map<std::string, std::vector<double>> logs_by_group;
  for (auto r = all_rows.begin(); r != all_rows.end(); ++r) {
    std::vector<double>& logs = logs_by_group[r->group];
    if (times.contains(r->work + "/samebits")) {
      const double ratio = lines.emplace_back(line_of(*r, times)).ratio;
      if (!r->group.empty() && !std::isnan(ratio)) logs.push_back(std::log(ratio));
    }
    if (logs.empty() || std::any_of(r + 1, all_rows.end(), [&](const row& later) { return later.group == r->group; }))
      continue;
    const double mean = std::accumulate(logs.begin(), logs.end(), 0.0) / static_cast<double>(logs.size());
    lines.push_back({r->group + ", mean", "", std::exp(mean), measure_for(r->group_aim), "each row's fastest",
                     r->group_aim, "", "geometric mean of " + std::to_string(logs.size()) + " rows"});
  }
  return lines;
}

}  // namespace bench
