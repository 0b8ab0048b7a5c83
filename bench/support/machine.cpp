#include "support/machine.hpp"

#include <fstream>
#include <samebits/context.hpp>

namespace bench {
namespace {

std::string cpu_field(const std::string& name) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(name + "\t") && line.find(": ") != std::string::npos) return line.substr(line.find(": ") + 2);
  }
  return "unknown";
}

}  // namespace

std::string describe_machine() {
  return cpu_field("model name") + " (family " + cpu_field("cpu family") + ", model " + cpu_field("model") + "), ISA " +
         samebits::name(samebits::context().target()) +
#if defined(__clang__)
         ", " __VERSION__;
#else
         ", GCC " __VERSION__;
#endif
}

}  // namespace bench
