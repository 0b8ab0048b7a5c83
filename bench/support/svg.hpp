// Drawing a plot.
#pragma once

#include <algorithm>
#include <cmath>
#include <sstream>
#include <string>

namespace bench {

class canvas {
 public:
  /// `content` is UTF-8 without control characters.
  void text(double x, double y, const std::string& content, const char* style = "text-anchor='middle'") {
    body_ << "<text x='" << x << "' y='" << y << "' " << style << ">";
    for (const char c : content) body_ << (c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string{c});
    body_ << "</text>\n";
  }
  void line(double x1, double y1, double x2, double y2, const char* colour, bool dashed = false) {
    body_ << "<line x1='" << x1 << "' y1='" << y1 << "' x2='" << x2 << "' y2='" << y2 << "' stroke='" << colour
          << (dashed ? "' stroke-dasharray='4 3" : "") << "'/>\n";
  }
  void dot(double x, double y, const char* colour) {
    body_ << "<circle cx='" << x << "' cy='" << y << "' r='3' fill='" << colour << "'/>\n";
  }
  void bar(double x1, double x2, double y, const char* colour) {
    body_ << "<rect x='" << std::min(x1, x2) << "' y='" << y - 5 << "' width='" << std::abs(x2 - x1)
          << "' height='10' fill='" << colour << "'/>\n";
  }

  std::string document(double width, double height) const {
    std::ostringstream out;
    out << "<svg xmlns='http://www.w3.org/2000/svg' width='" << width << "' height='" << height
        << "' font-family='sans-serif' font-size='11' stroke-width='1.5'>\n"
        << "<rect width='100%' height='100%' fill='white'/>\n"
        << body_.str() << "</svg>\n";
    return out.str();
  }

 private:
  std::ostringstream body_;
};

}  // namespace bench
