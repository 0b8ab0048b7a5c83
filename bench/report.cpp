#include "comparison.hpp"

#include <cstdio>

namespace bench {
namespace {

std::vector<row>& rows() {
  static std::vector<row> all;
  return all;
}

std::string cell(const timing& time) {
  return time_text(time.median) + " +-" + std::to_string(std::lround(50 * time.spread)) + "%";
}

/// `speed` is samebits' over the rival's.
void print_line(const std::string& work, const std::string& ours, double speed, target aim, const std::string& rivals) {
  const double ratio = aim.on_time ? 1 / speed : speed;
  char verdict[32] = "";
  if (aim.bound != 0) {
    std::snprintf(verdict, sizeof verdict, "%s %-4g %s", aim.on_time ? "<=" : ">=", aim.bound,
                  (aim.on_time ? ratio <= aim.bound : ratio >= aim.bound) ? "met" : "MISSED");
  }
  std::printf("%-46s %-14s %-5s %5.2f %-14s %s\n", work.c_str(), ours.c_str(), aim.on_time ? "time" : "speed", ratio,
              verdict, rivals.c_str());
}

struct group_mean {
  target aim;
  double sum_of_logs = 0;
  int rows = 0;
};

}  // namespace

void add_row(row added) { rows().push_back(std::move(added)); }

void print_report(const std::map<std::string, timing>& times) {
  std::printf(
      "\nMedians, +- half the distance between the quartiles. Ratios are samebits' over the fastest rival's.\n\n");
  std::printf("%-46s %-14s %-11s %-14s %s\n", "work", "samebits", "ratio", "target", "rivals");
  std::map<std::string, group_mean> groups;
  for (const row& r : rows()) {
    const std::string prefix = r.work + "/";
    const auto ours = times.find(prefix + "samebits");
    if (ours == times.end()) continue;
    double fastest = INFINITY;
    std::string rivals;
    for (auto other = times.lower_bound(prefix); other != times.end() && other->first.starts_with(prefix); ++other) {
      if (other == ours) continue;
      fastest = std::min(fastest, other->second.median);
      rivals.append(rivals.empty() ? "" : ", ").append(other->first.substr(prefix.size()) + " " + cell(other->second));
    }
    if (rivals.empty()) {
      std::printf("%-46s %-14s no rival ran\n", r.work.c_str(), cell(ours->second).c_str());
      continue;
    }
    const double speed = fastest / ours->second.median;
    print_line(r.work, cell(ours->second), speed, r.aim, rivals);
    if (r.group.empty()) continue;
    group_mean& mean = groups[r.group];
    mean = {r.group_aim, mean.sum_of_logs + std::log(speed), mean.rows + 1};
  }
  for (const auto& [name, mean] : groups) {
    print_line(name, "", std::exp(mean.sum_of_logs / mean.rows), mean.aim,
               "geometric mean of " + std::to_string(mean.rows) + " rows");
  }
}

}  // namespace bench
