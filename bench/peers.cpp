// samebits beside the libraries that are not reproducible.
#include <cstdio>

#include "comparison.hpp"
#include "support/machine.hpp"

int main(int argc, char** argv) try {
  bench::set_flags({argv + 1, argv + argc});
  std::printf("%s, one thread\n", bench::describe_machine().c_str());
  for (const char* name : {"OpenBLAS", "oneDNN", "Eigen", "SLEEF"}) {
    const auto& linked = bench::peers();
    const auto peer = std::find_if(linked.begin(), linked.end(), [&](const auto& each) { return each.name == name; });
    std::printf("%s: %s\n", name, peer == linked.end() ? "MISSING" : peer->version.c_str());
  }
  std::fflush(stdout);
  bench::add_product_rows();
  bench::add_gru_rows();
  bench::add_sum_rows();
  bench::add_function_rows();
  bench::print_report(bench::run_cases());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
