// Compares what a release's program gives now with its record.
#pragma once

#include <fstream>
#include <sstream>

#include "compatibility/transcript.hpp"

namespace test::compatibility {

/// A line for each call that differs from `tests_dir`/compatibility/`name`.txt. For a new program, that is its whole
/// record.
inline std::string departures(const transcript& found, const std::string& tests_dir, const std::string& name) {
  std::ifstream recorded(tests_dir + "/compatibility/" + name + ".txt");
  std::istringstream lines(found.text());
  std::string faults;
  std::string wanted;
  for (std::string line; std::getline(lines, line);) {
    if (!std::getline(recorded, wanted) || wanted != line) faults += line + "\n";
  }
  while (std::getline(recorded, wanted)) faults += "not run: " + wanted + "\n";
  return faults;
}

}  // namespace test::compatibility
