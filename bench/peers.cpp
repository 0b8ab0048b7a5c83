// samebits beside the libraries that are not reproducible.
// usage: peers [--out FOLDER] [GOOGLE BENCHMARK FLAGS]
#include <algorithm>

#include "comparison.hpp"
#include "support/files.hpp"
#include "support/machine.hpp"

namespace bench {
namespace {

std::string describe_peers() {
  std::string text;
  for (const std::string name : {"OpenBLAS", "MKL", "oneDNN", "Eigen", "SLEEF"}) {
    const auto peer = std::find_if(peers().begin(), peers().end(), [&](const auto& each) { return each.name == name; });
    text += "- " + name + ": " + (peer == peers().end() ? "MISSING" : peer->version) + "\n";
  }
  return text;
}

constexpr const char* legend = R"(
Times are medians, +- half the distance between the quartiles, on one thread unless stated. [d/n] says that d of n
outputs differ between per-sample and batched evaluation. A ratio is samebits' over the fastest rival's, and "peak" is
its share of the measured FMA peak.

)";

void run(std::vector<std::string> flags) {
  std::filesystem::path out = ".";
  for (auto flag = flags.begin(); (flag = std::find(flag, flags.end(), "--out")) != flags.end();) {
    if (flag + 1 == flags.end()) throw std::invalid_argument("--out needs a folder");
    out = flag[1];
    flag = flags.erase(flag, flag + 2);
  }
  set_flags(flags);
  require_writable_folder(out);
  const std::string heading = describe_machine() + "\n\n" + describe_peers();
  std::cout << heading << std::flush;
  add_product_rows();
  add_gru_rows();
  add_exact_product_rows();
  add_sum_rows();
  add_function_rows();
  const std::vector<report_line> lines = report_lines(run_cases());
  const std::string table = legend + as_table(lines);
  std::cout << table << "\n";
  write_file(out / "peers.md", heading + table);
  write_file(out / "peers.svg", as_plot(lines, describe_machine()));
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  bench::run({argv + 1, argv + argc});
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 2;
}
