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

}  // namespace

void add_row(row added) { rows().push_back(std::move(added)); }

void print_report(const std::map<std::string, timing>& times) {
  std::printf("\nMedians, +- half the distance between the quartiles. Speed is samebits' over the fastest peer's.\n\n");
  std::printf("%-36s %-15s %6s %6s %-6s %s\n", "work", "samebits", "speed", "target", "", "peers");
  for (const row& r : rows()) {
    const auto ours = times.find(r.work + "/samebits");
    if (ours == times.end()) continue;
    double fastest = INFINITY;
    std::string others;
    for (const library& peer : peers()) {
      const auto found = times.find(r.work + "/" + peer.name);
      if (found == times.end()) continue;
      fastest = std::min(fastest, found->second.median);
      others.append(others.empty() ? "" : ", ").append(peer.name + " " + cell(found->second));
    }
    std::printf("%-36s %-15s ", r.work.c_str(), cell(ours->second).c_str());
    const double speed = fastest / ours->second.median;
    if (others.empty()) {
      std::printf("%6s %6s %-6s no peer ran\n", "", "", "");
    } else if (r.target == 0) {
      std::printf("%6.2f %6s %-6s %s\n", speed, "", "", others.c_str());
    } else {
      std::printf("%6.2f %6.2f %-6s %s\n", speed, r.target, speed >= r.target ? "met" : "MISSED", others.c_str());
    }
  }
}

}  // namespace bench
