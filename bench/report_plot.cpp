// The ratios as bars on a logarithmic scale, for the rows whose target is a speed.
#include <algorithm>
#include <cmath>

#include "report.hpp"
#include "support/svg.hpp"

namespace bench {

std::string as_plot(const std::vector<report_line>& lines, const std::string& machine) {
  std::vector<report_line> shown;
  std::copy_if(lines.begin(), lines.end(), std::back_inserter(shown),
               [](const report_line& line) { return !line.aim.on_time && !std::isnan(line.ratio); });
  constexpr double top = 84;
  constexpr double pitch = 16;
  const double bottom = top + pitch * static_cast<double>(shown.size());
  const auto x_of = [](double ratio) { return 510 + 90 * std::log2(std::clamp(ratio, 0.25, 16.0)); };
  canvas svg;
  svg.text(20, 22, "Speed of samebits over the fastest rival", "font-size='15' font-weight='bold'");
  svg.text(20, 40, machine + ". A black mark is a target, and an orange bar misses it.", "");
  for (const double ratio : {0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0}) {
    svg.line(x_of(ratio), top - 8, x_of(ratio), bottom, ratio == 1 ? "#777777" : "#e5e5e5");
    svg.text(x_of(ratio), top - 14, decimal_text(ratio));
  }
  double y = top;
  for (const report_line& line : shown) {
    svg.text(x_of(0.25) - 10, y + 4, line.work, "text-anchor='end'");
    svg.bar(x_of(1), x_of(line.ratio), y, line.aim.is_met_by(line.ratio) ? "#0072b2" : "#d55e00");
    if (line.aim.bound != 0) svg.line(x_of(line.aim.bound), y - 7, x_of(line.aim.bound), y + 7, "#000000");
    svg.text(x_of(std::max({line.ratio, line.aim.bound, 1.0})) + 6, y + 4, decimal_text(line.ratio), "");
    y += pitch;
  }
  return svg.document(920, bottom + 10);
}

}  // namespace bench
