// Times the self-check as a program would meet it: its one call in a new process.
#include <chrono>
#include <cstdio>
#include <samebits/self_check.hpp>

int main() {
  const auto start = std::chrono::steady_clock::now();
  const samebits::self_check_report report = samebits::self_check();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  std::printf("%s\n%.1f ms, target 50\n", report.text().c_str(), time.count());
  return report.passed() ? 0 : 1;
}
