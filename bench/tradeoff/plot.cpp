// The report as SVG. Each operation and type has two panels: error by condition number, and time by size.
#include <algorithm>
#include <cmath>
#include <map>

#include "support/svg.hpp"
#include "tradeoff/results.hpp"
#include "tradeoff/text.hpp"

namespace tradeoff {
namespace {

constexpr double cell_width = 300;
constexpr double cell_height = 230;
constexpr double plot_width = 235;
constexpr double plot_height = 160;
constexpr double top_margin = 95;

/// Okabe and Ito's colours, which most colour-blind readers can tell apart.
const char* colour_of(const std::string& method) {
  static const std::map<std::string, const char*> colours = {
      {"naive loop", "#999999"}, {"Eigen", "#000000"}, {"pairwise", "#0072b2"}, {"blocked", "#56b4e9"},
      {"kahan", "#009e73"},      {"exact", "#d55e00"}, {"float", "#e69f00"}};
  const auto found = colours.find(method);
  return found != colours.end() ? found->second : "#cc79a7";
}

using bench::canvas;

/// The experiments are the categories along x. `value` is drawn on a logarithmic scale.
struct panel {
  std::string title;
  std::string x_title;
  std::vector<std::pair<std::string, const experiment*>> points;
  double (*value)(const experiment&, const measurement&);
  /// Whether the bottom of the scale stands for 0.
  bool from_zero;
};

void draw(canvas& svg, const panel& p, double left, double top) {
  double low = p.from_zero ? -1 : 0;
  double high = 1;
  for (const auto& [label, e] : p.points) {
    for (const measurement& m : e->methods) {
      const double power = std::log10(p.value(*e, m));
      if (std::isfinite(power)) high = std::max(high, std::ceil(power));
      if (std::isfinite(power) && !p.from_zero) low = std::min(low, std::floor(power));
    }
  }
  const auto y_of = [&](double power) {
    return top + plot_height * (high - std::clamp(power, low, high)) / (high - low);
  };
  svg.text(left + plot_width / 2, top - 10, p.title, "text-anchor='middle' font-weight='bold'");
  svg.text(left + plot_width / 2, top + plot_height + 32, p.x_title);
  const int tick = 1 + static_cast<int>(high - low) / 7;
  for (auto power = static_cast<int>(low); power <= high; power += p.from_zero && power < 0 ? 1 : tick) {
    svg.line(left, y_of(power), left + plot_width, y_of(power), "#e5e5e5");
    const bool crowded = p.from_zero && power == 0 && high > 12;
    if (!crowded)
      svg.text(left - 5, y_of(power) + 4, p.from_zero && power < 0 ? "0" : short_number(std::pow(10, power)),
               "text-anchor='end'");
  }
  const double step = plot_width / static_cast<double>(p.points.size());
  for (std::size_t i = 0; i < p.points.size(); ++i) {
    const auto& [label, e] = p.points[i];
    const double centre = left + step * (static_cast<double>(i) + 0.5);
    svg.text(centre, top + plot_height + 17, label);
    for (std::size_t j = 0; j < e->methods.size(); ++j) {
      const measurement& m = e->methods[j];
      // Side by side, so that equal values do not hide each other.
      const double x = centre + 4 * (static_cast<double>(j) - static_cast<double>(e->methods.size() - 1) / 2);
      const double y = y_of(std::log10(p.value(*e, m)));
      if (std::isnan(y)) continue;
      svg.dot(x, y, colour_of(m.method));
      if (i == 0) continue;
      const experiment& before = *p.points[i - 1].second;
      const double earlier = y_of(std::log10(p.value(before, before.methods[j])));
      if (!std::isnan(earlier)) svg.line(x - step, earlier, x, y, colour_of(m.method), !m.reproducible);
    }
  }
}

double error_of(const experiment& /*e*/, const measurement& m) { return m.ulps; }

double relative_time(const experiment& e, const measurement& m) {
  const auto usual =
      std::find_if(e.methods.begin(), e.methods.end(), [](const measurement& each) { return each.reproducible; });
  return m.seconds > 0 && usual->seconds > 0 ? m.seconds / usual->seconds : NAN;
}

/// `group` is one operation and type, by size and then by condition.
std::pair<panel, panel> panels_of(const std::vector<const experiment*>& group) {
  const std::string name = group[0]->operation + ", " + group[0]->type;
  std::map<std::string, int> counts;
  std::string swept;
  for (const experiment* e : group) {
    if (++counts[e->size] >= counts[swept]) swept = e->size;
  }
  panel errors = {name + ": error in ulps", "condition number, at size " + swept, {}, error_of, true};
  panel times = {name + ": relative time", "size", {}, relative_time, false};
  for (std::size_t i = 0; i < group.size(); ++i) {
    if (group[i]->size == swept) errors.points.emplace_back(short_number(group[i]->condition), group[i]);
    if (i == 0 || group[i]->size != group[i - 1]->size) times.points.emplace_back(group[i]->size, group[i]);
  }
  if (std::isnan(group[0]->condition)) {
    errors.x_title = times.x_title;
    errors.points = times.points;
  }
  return {errors, times};
}

}  // namespace

std::string as_svg(const report& results) {
  canvas svg;
  svg.text(20, 22,
           results.source ? printable(results.source->file + ": " + results.source->column)
                          : "Error and time of each method",
           "font-size='15' font-weight='bold'");
  svg.text(20, 40, results.machine + ". Dashed methods are not reproducible.", "");
  std::vector<std::vector<const experiment*>> groups;
  std::vector<std::string> legend;
  for (const experiment& e : results.experiments) {
    if (groups.empty() || groups.back()[0]->operation != e.operation || groups.back()[0]->type != e.type)
      groups.emplace_back();
    groups.back().push_back(&e);
    for (const measurement& m : e.methods) {
      if (std::find(legend.begin(), legend.end(), m.method) != legend.end()) continue;
      const double x = 25 + 95 * static_cast<double>(legend.size());
      svg.dot(x, 57, colour_of(m.method));
      svg.text(x + 8, 61, legend.emplace_back(m.method), "");
    }
  }
  double top = top_margin - cell_height;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    top += i % 2 == 0 ? cell_height : 0;
    const double left = 50 + (i % 2 == 0 ? 0 : 2 * cell_width);
    const auto [errors, times] = panels_of(groups[i]);
    draw(svg, errors, left, top);
    draw(svg, times, left + cell_width, top);
  }
  return svg.document(4 * cell_width, top + cell_height - 20);
}

}  // namespace tradeoff
